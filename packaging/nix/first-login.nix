# What a system from the installer imports: services.reeve, and its setup in an administrator's first terminal.
{ config, lib, pkgs, ... }:
let
  reeve = "${config.services.reeve.package}/bin/reeve";

  greet = pkgs.writeShellApplication {
    name = "reeve-first-login";
    runtimeInputs = [ pkgs.coreutils ];
    text = ''
      asked=''${XDG_STATE_HOME:-$HOME/.local/state}/reeve-first-login
      if [ ! -t 0 ] || [ ! -t 1 ] || [ -e /var/lib/reeve/owner.json ] || [ -e "$asked" ]; then exit; fi
      case " $(id -Gn) " in
        *" root "*) elevate=() ;;
        *" wheel "*) elevate=(${config.security.wrapperDir}/sudo) ;;
        *) exit ;;
      esac
      mkdir -p "$(dirname "$asked")"
      touch "$asked"

      echo "reeve has no owner yet. Its setup records your key, and connects it to this system's configuration."
      "''${elevate[@]}" ${reeve} setup || true
      if [ -e /var/lib/reeve/owner.json ]; then
        echo "Keep a copy of the key away from this machine. If it is lost, 'sudo reeve setup --recover' replaces it."
      else
        echo "You will not be asked again. 'sudo reeve setup' does this at any time."
      fi
    '';
  };
in
{
  imports = [ ./module.nix ];

  services.reeve.enable = lib.mkDefault true;
  # A desktop's terminal starts no login shell.
  environment.interactiveShellInit = lib.mkIf config.services.reeve.enable (lib.getExe greet);
}
