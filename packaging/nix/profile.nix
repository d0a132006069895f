# All that a model is told about this machine: names, and nothing else.
{ config, lib, pkgs }:
let
  enabled = path: lib.attrByPath (lib.splitString "." path ++ [ "enable" ]) null config;
  # Each desktop's option, with its newer name first: reading an older one warns.
  desktops = [
    [ "gnome" "services.desktopManager.gnome" "services.xserver.desktopManager.gnome" ]
    [ "plasma" "services.desktopManager.plasma6" ]
    [ "hyprland" "programs.hyprland" ]
    [ "sway" "programs.sway" ]
    [ "xfce" "services.xserver.desktopManager.xfce" ]
    [ "cinnamon" "services.xserver.desktopManager.cinnamon" ]
    [ "mate" "services.xserver.desktopManager.mate" ]
    [ "cosmic" "services.desktopManager.cosmic" ]
    [ "other" "services.graphical-desktop" ]
  ];
  isOn = row: lib.findFirst (value: value != null) false (map enabled (lib.tail row));

  names = packages: map lib.getName (lib.filter lib.isDerivation packages);
  isAttribute = name: lib.stringLength name <= 128 && builtins.match "[A-Za-z0-9_+][A-Za-z0-9_+-]*([.][A-Za-z0-9_+-]+)*" name != null;
  # What every NixOS has says nothing about this one.
  chosen = lib.subtractLists (names config.environment.corePackages or [ ]) (names config.environment.systemPackages);
in
{
  format = 1;
  release = "nixos ${config.system.nixos.release}";
  platform = pkgs.stdenv.hostPlatform.system;
  desktop = lib.head (lib.findFirst isOn [ "none" ] desktops);
  packages = lib.sort lib.lessThan (lib.take 256 (lib.unique (lib.filter isAttribute chosen)));
}
