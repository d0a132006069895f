{ pkgs, ... }:
{
  imports =
    [ # the results of the hardware scan
      ./.reeve/managed.nix
      ./hardware-configuration.nix
    ];
  users.users.alice.isNormalUser = true;
  environment.systemPackages = [ pkgs.htop ];
  # more
}
