# A module system in miniature: sets merge, lists join, and other values must agree.
args@{ modules, specialArgs ? { }, modulesLocation ? (builtins.unsafeGetAttrPos "modules" args).file or null
, revision ? builtins.replaceStrings [ "\n" ] [ "" ] (builtins.readFile ../../.git-revision) }:
let
  lib = import ../../lib.nix;
  pkgs = import ../.. { config = config.nixpkgs.config or { }; };
  options.nixpkgs.pkgs.isDefined = false;

  load = module:
    let
      value = if builtins.isPath module then import module else module;
      set = if builtins.isFunction value then value ({ inherit config lib options pkgs; } // specialArgs) else value;
    in
    [ { file = if builtins.isPath module then toString module else "<unknown-file>"; set = removeAttrs set [ "imports" ]; } ] ++ builtins.concatMap load (set.imports or [ ]);

  merge = path: values:
    let first = builtins.head values; in
    if builtins.length values == 1 then first
    else if builtins.isAttrs first then builtins.zipAttrsWith (name: merge (path ++ [ name ])) values
    else if builtins.isList first then builtins.concatLists values
    else if builtins.all (value: value == first) values then first
    else throw "The option `${builtins.concatStringsSep "." path}' has conflicting definition values:${toString (map (where path) loaded)}";

  where = path: { file, set }:
    let value = lib.attrByPath path null set; in
    if value == null then "" else "\n- In `${file}': ${builtins.toJSON value}";

  # As in NixOS, modules with no location come in another order.
  loaded = builtins.concatMap load (if modulesLocation == null then modules ++ [ ../system.nix ] else [ ../system.nix ] ++ modules);
  merged = merge [ ] (map (module: module.set) loaded);

  # `forced` stands for a definition with mkForce.
  etcFile = target: { text ? "", forced ? text }: {
    inherit target;
    enable = true;
    source = pkgs.run "etc-${target}" { text = forced; } ''printf %s "$text" >$out'';
  };
  config = merged // {
    environment = merged.environment // { etc = builtins.mapAttrs etcFile merged.environment.etc; };
    time.timeZone = merged.time.forcedZone or merged.time.timeZone or null;
    system = merged.system // { nixos.revision = merged.system.nixos.forcedRevision or revision; };
  };
in
{
  inherit config;
  options = import ../options.nix { inherit lib loaded; };
  _module.args = { inherit pkgs; };
  extendModules = more: import ./eval-config.nix { inherit modules modulesLocation revision; inherit (more) specialArgs; };
}
