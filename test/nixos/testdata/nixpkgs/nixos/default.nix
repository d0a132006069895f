# The way in that nixos-rebuild takes without a flake.
{ configuration ? <nixos-config> }:
let eval = import ./lib/eval-config.nix { modules = [ configuration ]; }; in
{ inherit (eval) config; system = eval.config.system.build.toplevel; }
