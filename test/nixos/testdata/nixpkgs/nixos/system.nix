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

  sw = glue "system-path" { paths = config.environment.systemPackages; } ''
    mkdir -p $out/bin
    for path in $paths; do ln -sf $path/bin/* $out/bin; done
  '';
in
{
  environment.systemPackages = [ pkgs.coreutils ];
  environment.etc.members.text = each (config.users.groups or { }) (group: it: "${group}:${toString it.members}");
  environment.etc."nix.conf".text = "trusted-public-keys = ${toString config.nix.settings.trusted-public-keys or [ ]}";

  boot = { kernel.enable = true; initrd.enable = false; kernelPackages.kernel = pkgs.linux; };
  system.modulesTree = pkgs.linux;

  systemd.services = builtins.mapAttrs (_: _: { restartIfChanged = true; reloadIfChanged = false; }) services;
  systemd.units = builtins.listToAttrs (map (name: { name = "${name}.service"; value.unit = unit name services.${name}; }) (builtins.attrNames services));

  system.build.toplevel = glue "nixos-system-bed" { } ''
    mkdir -p $out/bin $out/etc/systemd/system
    echo 26.05 >$out/nixos-version
    printf %s '${toString config.time.timeZone}' >$out/time-zone
    ln -s ${sw} $out/sw
    ln -s ${pkgs.linux}/bin/linux $out/kernel
    ${each config.environment.etc (name: it: "ln -s ${it.source} $out/etc/${name}")}
    ${each config.systemd.units (name: it: "ln -s ${it.unit}/${name} $out/etc/systemd/system")}
    sed "s|@out@|$out|" ${./switch-to-configuration} >$out/bin/switch-to-configuration
    chmod +x $out/bin/switch-to-configuration
  '';
}
