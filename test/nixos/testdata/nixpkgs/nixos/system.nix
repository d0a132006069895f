# A system with the layout of NixOS's, and a stand-in for its switch.
{ config, lib, pkgs, ... }:
let
  each = set: line: builtins.concatStringsSep "\n" (map (name: line name set.${name}) (builtins.attrNames set));
  glue = name: attrs: pkgs.run name (attrs // { allowSubstitutes = false; });

  services = lib.optionalAttrs (config.virtualisation.docker.enable or false) { docker = "/bin/sleep infinity"; }
    // config.commands or { };
  unit = name: command: glue "unit-${name}.service" { } ''
    mkdir $out
    printf '[Service]\nExecStart=%s\n' '${command}' >$out/${name}.service
  '';

  profile = name: paths: glue name { inherit paths; } ''
    mkdir -p $out/bin
    for path in $paths; do ln -sf $path/bin/* $out/bin; done
  '';
  sw = profile "system-path" config.environment.systemPackages;

  # home-manager is here as with useUserPackages.
  users = config.users.users or { };
  own = name: users.${name}.packages or [ ]
    ++ (if config ? home-manager.users.${name} then [ (profile "home-manager-path" config.home-manager.users.${name}.home.packages) ] else [ ]);
  accounts = builtins.toFile "users-groups.json" (builtins.toJSON { users = map (name: { inherit name; }) (builtins.attrNames users); });

  activate = builtins.toFile "activate" ''
    # ${accounts}
    status=0
    ${each (config.system.activationScripts or { }) (name: text: ''
      (${text}) || { printf "Activation script snippet '%s' failed (%s)\n" ${name} $?; status=1; }
    '')}
    exit $status
  '';
  nixPath = config.nix.nixPath or "nixpkgs=/nix/var/nix/profiles/per-user/root/channels/nixos:nixos-config=/etc/nixos/configuration.nix";
in
{
  environment.systemPackages = [ pkgs.coreutils ];
  environment.etc."fonts.conf".text = toString config.fonts.packages or [ ];
  environment.etc.members.text = each (config.users.groups or { }) (group: it: "${group}:${toString it.members}");
  environment.etc.set-environment.text = "export NIX_PATH=\"${nixPath}\"\n";
  environment.etc."nix.conf".text = "trusted-public-keys = ${toString config.nix.settings.trusted-public-keys or [ ]}";

  boot = { kernel.enable = true; initrd.enable = false; kernelPackages.kernel = pkgs.linux; };
  system.modulesTree = pkgs.linux;

  systemd.services = builtins.mapAttrs (_: _: { restartIfChanged = true; reloadIfChanged = false; }) services;
  systemd.units = builtins.listToAttrs (map (name: { name = "${name}.service"; value.unit = unit name services.${name}; }) (builtins.attrNames services));

  system.build.toplevel = glue "nixos-system-bed" { } ''
    mkdir -p $out/bin $out/etc/systemd/system/multi-user.target.wants $out/etc/profiles/per-user
    cp ${activate} $out/activate
    ${each users (name: _: if own name == [ ] then "" else "ln -s ${profile "user-environment" (own name)} $out/etc/profiles/per-user/${name}")}
    echo 26.05 >$out/nixos-version
    printf %s '${toString config.time.timeZone}' >$out/time-zone
    ln -s ${sw} $out/sw
    ln -s ${pkgs.linux}/bin/linux $out/kernel
    ${each config.environment.etc (name: it: "ln -s ${it.source} $out/etc/${name}")}
    ${each config.systemd.units (name: it: "ln -s ${it.unit}/${name} $out/etc/systemd/system; ln -s ../${name} $out/etc/systemd/system/multi-user.target.wants")}
    sed "s|@out@|$out|" ${./switch-to-configuration} >$out/bin/switch-to-configuration
    chmod +x $out/bin/switch-to-configuration
  '';
}
