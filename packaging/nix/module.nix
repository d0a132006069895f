# services.reeve. The units, tmpfiles entries and polkit action are the
# package's own files; only what NixOS does its own way is said here.
{ config, lib, pkgs, ... }:
let
  cfg = config.services.reeve;
  toml = pkgs.formats.toml { };
  profile = import ./profile.nix { inherit config lib pkgs; };

  withoutNulls = value:
    if lib.isAttrs value then lib.mapAttrs (_: withoutNulls) (lib.filterAttrs (_: item: item != null) value)
    else if lib.isList value then map withoutNulls value
    else value;

  homes = lib.unique (map (path: lib.head (builtins.match "(/home/[^/]+)/.*" path)) cfg.readOnlyPaths);
  folder = cfg.policy.nixos.configuration;
in
{
  imports = [ (lib.mkAliasOptionModule [ "services" "reeve" "configuration" ] [ "services" "reeve" "policy" "nixos" "configuration" ]) ];

  options.services.reeve = {
    enable = lib.mkEnableOption "reeve, which changes the system on request, with a review and an undo";

    package = lib.mkOption {
      type = lib.types.package;
      default = pkgs.callPackage ./package.nix {
        nix = config.nix.package;
        systemd = config.systemd.package;
        withWindow = profile.desktop != "none";
      };
      defaultText = lib.literalMD "reeve, built with this system's Nix and systemd";
      description = "The package of reeve.";
    };

    policy = import ./policy.nix lib;

    automaticUpdates = lib.mkOption {
      type = lib.types.enum [ "off" "all" ];
      default = "off";
      internal = true;
      description = "Set by `reeve turn on automatic updates`. The service goes by that approval, and not by this option.";
    };

    approvedAppImages = lib.mkOption {
      type = lib.types.nullOr (lib.types.attrsOf (lib.types.strMatching "sha256-.{44}"));
      default = null;
      description = "The only AppImages that may be installed: a hash for each owner/name. With null, any that a person reviews.";
    };

    readOnlyPaths = lib.mkOption {
      type = lib.types.listOf (lib.types.strMatching "/home/[^/:[:space:]]+/[^:[:space:]]+");
      default = [ ];
      example = [ "/home/alice/modules" ];
      description = ''
        Folders in a closed home from which a configuration of root's imports modules.
        reeve evaluates without root, and then sees these and nothing else of that home.
      '';
    };
  };

  config = lib.mkIf cfg.enable {
    environment.systemPackages = [ cfg.package ];
    security.polkit.enable = true;

    assertions = [{
      assertion = cfg.automaticUpdates == "off" || !(config.system.autoUpgrade.enable or false);
      message = "system.autoUpgrade cannot run beside reeve's automatic updates. Take it out, or say `reeve turn off automatic updates`.";
    }];
    environment.loginShellInit = lib.mkIf (cfg.automaticUpdates != "off") ''
      if [ -t 1 ]; then ${cfg.package}/bin/reeve updates-notice; fi
    '';

    environment.etc = {
      "reeve/policy.toml".source = toml.generate "policy.toml" (withoutNulls cfg.policy);
      "reeve/automatic-updates".text = cfg.automaticUpdates;
      "reeve/profile.json".text = builtins.toJSON profile;
      "reeve/appimages.toml".source =
        if cfg.approvedAppImages == null then ../appimage/appimages.toml
        else toml.generate "appimages.toml" { approved = cfg.approvedAppImages; };
    };

    users.users.reeve-egress = { isSystemUser = true; group = "reeve-egress"; description = "reeve's way out"; };
    users.groups.reeve-egress = { };
    users.users.reeve-updates = { isSystemUser = true; group = "reeve-updates"; description = "reeve's automatic updates"; };
    users.groups.reeve-updates = { };
    users.groups.tss = { };

    # It evaluates a configuration of root's. Setting allowed-users itself would displace the default, which admits everyone.
    users.users.reeve-nix = { isSystemUser = true; uid = 65529; group = "nogroup"; description = "reeve's evaluations"; };
    nix.settings.extra-allowed-users = [ "reeve-nix" ];

    systemd = {
      packages = [ cfg.package ];
      tmpfiles.packages = [ cfg.package ];

      # NixOS does not read a unit's [Install] section.
      sockets.reeve-keeper.wantedBy = [ "sockets.target" ];
      sockets.reeve-egress.wantedBy = [ "sockets.target" ];
      services.reeve-keeper.wantedBy = [ "multi-user.target" ];
      timers.reeve-updates.wantedBy = lib.mkIf (cfg.automaticUpdates != "off") [ "timers.target" ];

      # The switch may be reeve's own. The sockets and the stem stay up, and the
      # new keeper takes the change over from the old one.
      services.reeve-keeper.stopIfChanged = false;
      services.reeve-egress.stopIfChanged = false;
      services.reeve-updates.restartIfChanged = false;
      services.reeve-stem = {
        restartIfChanged = false;
        # The stem waits for the switch, so a switch that waited for the stem would never end.
        unitConfig.X-StopOnRemoval = false;
        environment = config.networking.proxy.envVars;
        serviceConfig = lib.mkIf (homes != [ ]) {
          TemporaryFileSystem = map (home: "${home}:ro,mode=755") homes;
          BindReadOnlyPaths = cfg.readOnlyPaths;
          BindPaths = lib.optional (folder != null && lib.any (home: lib.hasPrefix "${home}/" folder) homes) folder;
        };
      };
    };
  };
}
