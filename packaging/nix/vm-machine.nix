# The machine of vm-test.nix. The test starts from it, and its /etc/nixos imports it too.
{ config, lib, pkgs, ... }:
{
  imports = [ ./module.nix ];
  services.reeve.enable = true;

  documentation.enable = false;
  nix.settings = { substituters = lib.mkForce [ ]; hashed-mirrors = null; };
  nix.nixPath = [ "nixpkgs=${pkgs.path}" "nixos-config=/etc/nixos/configuration.nix" ];
  system.switch.enable = true;

  # Something for the gate to find: it restarts with each new path, and cannot run beside cowsay.
  systemd.services.canary = {
    wantedBy = [ "multi-user.target" ];
    script = ''
      test ! -e ${config.system.path}/bin/cowsay
      exec sleep infinity
    '';
  };
}
