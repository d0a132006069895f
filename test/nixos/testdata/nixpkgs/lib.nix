# As much of nixpkgs' library as reeve's Nix code uses.
rec {
  trivial.release = "26.05";
  versionAtLeast = a: b: builtins.compareVersions a b >= 0;
  optionalAttrs = condition: attrs: if condition then attrs else { };
  mkIf = optionalAttrs;
  mkAfter = list: list;
  lowPrio = package: package;
  getName = package: (builtins.parseDrvName package.name).name;
  isDerivation = value: value.type or null == "derivation";
  splitString = _: text: builtins.filter builtins.isString (builtins.split "[.]" text);
  removeSuffix = suffix: text: builtins.replaceStrings [ suffix ] [ "" ] text;
  filterAttrs = keep: set: removeAttrs set (builtins.filter (name: !keep name set.${name}) (builtins.attrNames set));
  genAttrs = names: value: builtins.listToAttrs (map (name: { inherit name; value = value name; }) names);
  attrByPath = path: default: set: builtins.foldl' (value: name: value.${name} or default) set path;
}
