# reeve's package, for nix-build. The NixOS module is packaging/nix/module.nix.
{ pkgs ? import <nixpkgs> { } }:
pkgs.callPackage ./packaging/nix/package.nix { }
