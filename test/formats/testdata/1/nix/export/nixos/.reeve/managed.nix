# Written by reeve, which replaces this file at each change. Do not edit it.
{ config, lib, options, pkgs, ... }@args:

# To plan a change, reeve passes this file's next text in.
if args ? reeveCandidate then args.reeveCandidate (removeAttrs args [ "reeveCandidate" ]) else

let
  state = "{\"format\":1,\"packages\":{\"cowsay\":[],\"hello\":[],\"studio\":[\"codec\",\"studio\"]},\"capabilities\":{\"docker\":{\"accounts\":[\"alice\"]}},\"cache_keys\":{\"cache.example.org-1\":{\"key\":\"jR7c4vqMHF4xBmovRpymOIJ6CeerA8w7cbIjTR2bNnc=\"}}}";
in
{
  system.build.reeve = state;
  environment.etc."reeve-managed.json".text = state;

  environment.systemPackages = [
    pkgs."cowsay"
    pkgs."hello"
    pkgs."studio"
  ];

  virtualisation.docker.enable = true;
  users.groups."docker".members =
    builtins.filter (name: config.users.users.${name}.isNormalUser or false) [ "alice" ];

  nix.settings.trusted-public-keys = lib.mkAfter [ "cache.example.org-1:jR7c4vqMHF4xBmovRpymOIJ6CeerA8w7cbIjTR2bNnc=" ];

  nixpkgs.config = let names = [ "codec" "studio" ]; in lib.mkIf (!options.nixpkgs.pkgs.isDefined) (
    if lib.versionAtLeast lib.trivial.release "26.05"
    then { allowUnfreePackages = names; }
    else { allowUnfreePredicate = package: builtins.elem (lib.getName package) names; });
}
