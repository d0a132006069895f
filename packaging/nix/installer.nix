# NixOS's minimal installer, whose nixos-generate-config writes a configuration with reeve in it.
#
# reeve does not run in the live system. A journal there would be sealed to the machine's TPM
# and then vanish, which the installed system could not tell from a journal that was cut.
{ config, lib, options, pkgs, modulesPath, ... }:
let
  reeve = pkgs.callPackage ./package.nix { nix = config.nix.package; systemd = config.systemd.package; withWindow = false; };

  template = options.system.nixos-generate-config.configuration.default;
  hardware = "      ./hardware-configuration.nix\n";

  # It finds the folder as the tool itself does, and copies the source only beside a configuration that imports it.
  generate = pkgs.writeShellApplication {
    name = "nixos-generate-config";
    runtimeInputs = [ pkgs.coreutils pkgs.gnugrep ];
    text = ''
      ${config.system.build.nixos-generate-config}/bin/nixos-generate-config "$@"
      root="" dir=/etc/nixos
      while [ $# -gt 0 ]; do
        case $1 in
          --root) root=$2; shift ;;
          --dir) dir=$2; shift ;;
          --show-hardware-config | --help) exit ;;
        esac
        shift
      done
      if [ "$dir" = /etc/nixos ]; then dir=$root$dir; fi
      if [ ! -e "$dir/reeve" ] && grep -qF ./reeve/packaging/nix/first-login.nix "$dir/configuration.nix"; then
        echo "writing $dir/reeve..." >&2
        cp -rT ${reeve.src} "$dir/reeve"
        chmod -R u+w "$dir/reeve"
      fi
    '';
  };
in
{
  imports = [ (modulesPath + "/installer/cd-dvd/installation-cd-minimal.nix") ];

  isoImage.edition = "reeve";
  environment.systemPackages = [ (lib.hiPrio generate) ];
  # A system with no desktop then installs without compiling reeve.
  system.extraDependencies = [ reeve ];

  system.nixos-generate-config.configuration = builtins.replaceStrings [ hardware ]
    [ (hardware + "      # reeve, and its setup at an administrator's first login.\n      ./reeve/packaging/nix/first-login.nix\n") ]
    template;

  assertions = [
    {
      assertion = lib.hasInfix hardware template;
      message = "reeve's installer cannot find the imports in the template of nixos-generate-config.";
    }
    {
      assertion = !(config.services.reeve.enable or false);
      message = "reeve must not run in the live system: its journal would move the TPM's counter, and then be lost.";
    }
  ];
}
