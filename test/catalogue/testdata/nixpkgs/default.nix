# A package set with nixpkgs' shape, and each way in which an attribute can fail.
{ ... }:
let
  package = name: meta: { type = "derivation"; name = "${name}-1.0"; inherit meta; };
in
{
  lib = {
    isDerivation = value: value.type or null == "derivation";
    genAttrs = names: f: builtins.listToAttrs (map (name: { inherit name; value = f name; }) names);
  };
  finder = package "finder" { description = "Looks through files"; mainProgram = "fnd"; };
  thrown = throw "not for this platform";
  fatal = abort "Nix cannot catch this";
  odd = package "odd" { description = throw "no description"; maintainers = "not a list"; };
  emptyPackages = { recurseForDerivations = true; helper = x: x; };
  kdePackages = {
    recurseForDerivations = true;
    kloom = package "kloom" { description = "Weaves cloth"; };
  };
}
