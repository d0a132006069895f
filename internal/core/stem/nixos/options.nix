# Tells of the system's options: of the one that `path` names, of those just below it or, where it
# names nothing, of all. Nix cannot catch every error, so with `wary` it forces less.
{ path, wary }:
system:
let
  inherit (builtins) attrNames concatMap concatStringsSep deepSeq elem filter head isAttrs isList isString
    length mapAttrs tail tryEval;

  attempt = fallback: value: let result = tryEval (deepSeq value value); in if result.success then result.value else fallback;
  isOption = it: it._type or "" == "option";
  visible = option: attempt false (option.visible or true != false && option.visible or true != "transparent" && !option.internal or false);
  names = tree: filter (name: !elem name [ "_module" "_freeformOptions" ]) (attrNames tree);
  text = it: if isString it then it else it.text or "";

  # A value as JSON can hold it. What is left out or has no such form is a string in guillemets.
  most = 100;
  plain = depth: value:
    let
      forced = tryEval value;
      each = builtins.genList (i: plain (depth - 1) (builtins.elemAt value i)) (if length value > most then most else length value);
    in
    if !forced.success then "«no value»"
    else if builtins.isFunction value then "«function»"
    else if builtins.isPath value then toString value
    else if isList value then
      if value != [ ] && depth == 0 then "«list»" else each ++ (if length value > most then [ "«${toString (length value - most)} more»" ] else [ ])
    else if !isAttrs value then value
    else if attempt false (value ? outPath) then "«${attempt "package" value.name or "package"}»"
    else if depth < 2 && attrNames value != [ ] || length (attrNames value) > most then "«set of ${toString (length (attrNames value))}»"
    else mapAttrs (_: plain (depth - 1)) (removeAttrs value [ "_module" "__toString" ]);

  # A list of the value at a path, or an empty one.
  at = value: rest:
    if rest == [ ] then [ value ]
    else if attempt true (isAttrs value && value ? ${head rest}) then at value.${head rest} (tail rest)
    else [ ];

  # What a definition says at a path inside its option's value, and at which priority.
  said = priority: rest: value:
    if value._type or "" == "merge" then concatMap (said priority rest) value.contents
    else if value._type or "" == "if" then (if value.condition then said priority rest value.content else [ ])
    else if value._type or "" == "override" then said value.priority rest value.content
    else if value._type or "" == "order" then said priority rest value.content
    else if rest == [ ] then [ { inherit priority; empty = value == [ ] || value == ""; } ]
    else if value ? ${head rest} then said priority (tail rest) value.${head rest}
    else if value ? config then said priority rest value.config
    else [ ];

  # The files whose definitions win. 1500 is the priority of an option's own default, and 100 the usual one.
  setIn = outer: rest: attempt [ ] (
    let
      each = concatMap (it: map (one: one // { file = toString it.file; }) (attempt [ ] (said 100 rest it.value))) outer.definitionsWithLocations;
      best = builtins.foldl' (least: it: if it.priority < least then it.priority else least) 1500 each;
      winners = filter (it: it.priority == best) each;
      telling = filter (it: !it.empty) winners;
    in
    if wary || outer.highestPrio or 0 >= 1500 then [ ] else map (it: it.file) (if telling == [ ] then winners else telling));

  # The options inside a type, and how many names of entries come before them.
  inside = entries: type:
    if elem type.name or "" [ "attrsOf" "lazyAttrsOf" ] then inside (entries + 1) type.nestedTypes.elemType
    else if elem type.name or "" [ "nullOr" "unique" ] then inside entries type.nestedTypes.elemType
    else if type.name or "" == "coercedTo" then inside entries type.nestedTypes.finalType
    else { inherit entries; tree = if type.name or "" == "submodule" then type.getSubOptions [ ] else { }; };

  drop = count: list: if count == 0 || list == [ ] then list else drop (count - 1) (tail list);

  # `outer` is the first option on the way, which has the definitions, and `within` the path below it.
  find = here: node: rest:
    if isOption node then
      let
        found = { outer = node; within = rest; } // here;
        inner = inside 0 node.type;
        below = drop inner.entries rest;
      in
      if below != [ ] && inner.tree ? ${head below} then find found inner.tree below
      else if below != [ ] && at system.config path == [ ] then null
      else found // { inherit node; entry = rest != [ ]; tree = if length rest == inner.entries then inner.tree else { }; }
    else if rest == [ ] then here // { tree = node; }
    else if node ? ${head rest} then find here node.${head rest} (tail rest)
    else null;

  found = if path == [ ] then null else find { } system.options path;

  # A set of submodules is told only by its names: one of their options that cannot be evaluated would spoil all.
  depthOf = option: if (inside 0 option.type).tree == { } then 5 else 2;
  valueAt = depth: where: if wary then [ ] else attempt [ "«no value»" ] (map (plain depth) (at system.config where));

  sample = option: key: attempt [ ] (
    if option ? "${key}Text" then [ { literal = text option."${key}Text"; } ]
    else if !option ? ${key} || wary then [ ]
    else if option.${key} ? _type then [ { literal = text option.${key}; } ]
    else [ { value = plain 4 option.${key}; } ]);

  describe = option: {
    type = attempt "" option.type.description;
    description = attempt "" (text option.description or "");
    declared = attempt [ ] (map toString option.declarations);
    default = if found.entry then [ ] else sample option "default";
    example = if found.entry then [ ] else sample option "example";
    value = if found.tree != { } then [ ] else valueAt (depthOf option) path;
    set = setIn found.outer found.within;
  };

  member = name:
    let
      it = found.tree.${name} or { _type = "option"; };
      set = if found ? outer then setIn found.outer (found.within ++ [ name ]) else setIn it [ ];
    in
    if !isOption it then
      [ { inherit name; group = true; description = if wary then "" else attempt "" (text it.enable.description or ""); } ]
    else if !visible it then [ ]
    else [ {
      inherit name set;
      description = attempt "" (text it.description or "");
      value = if set == [ ] then [ ] else valueAt 1 (path ++ [ name ]);
    } ];

  # A submodule may take settings that it does not declare.
  undeclared = attempt [ ] (
    if wary || !found ? node || found.tree == { } then [ ]
    else filter (name: !found.tree ? ${name}) (concatMap (value: if isAttrs value then names value else [ ]) (at system.config path)));

  # A submodule may hold itself, or a whole system.
  all = depth: prefix: node:
    if !isOption node then concatMap (name: all depth (prefix ++ [ name ]) node.${name}) (names node)
    else if !visible node then [ ]
    else
      let inner = inside 0 node.type; in
      [ { name = concatStringsSep "." prefix; description = if wary then "" else attempt "" (text node.description or ""); } ]
      ++ (if wary || depth == 0 || node.visible or true == "shallow" then [ ]
      else attempt [ ] (all (depth - 1) (prefix ++ builtins.genList (_: "<name>") inner.entries) inner.tree));
in
{
  nixpkgs = toString system._module.args.pkgs.path;
} // (
  if found == null then { all = all 2 [ ] system.options; }
  else {
    option = if found ? node then describe found.node else null;
    members = concatMap member (names found.tree ++ undeclared);
  }
)
