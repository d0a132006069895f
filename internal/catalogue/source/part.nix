# Evaluates one part of nixpkgs. With `names` null, it lists the attributes of
# `set` (the top level where that is empty). Otherwise it describes those
# attributes as `nix-env -qa --json --meta` would, and names the sets among them.
{ nixpkgs, request }:
let
  inherit (builtins.fromJSON request) set names;
  pkgs = import (/. + nixpkgs) {
    overlays = [ ];
    config = { allowAliases = false; allowVariants = false; allowUnfree = true; };
  };
  inherit (pkgs) lib;
  parent = if set == "" then pkgs else pkgs.${set};

  attempt = fallback: value:
    let result = builtins.tryEval (builtins.deepSeq value value);
    in if result.success then result.value else fallback;
  text = value: attempt "" (if builtins.isString value then value else "");
  tally = value: attempt [ ] (if builtins.isList value then map (_: 0) value else [ ]);

  describe = drv: let meta = drv.meta or { }; parsed = builtins.parseDrvName drv.name; in {
    pname = text parsed.name;
    version = text parsed.version;
    meta = lib.genAttrs [ "description" "longDescription" "mainProgram" "position" ] (key: text (meta.${key} or ""))
      // lib.genAttrs [ "maintainers" "teams" ] (key: tally (meta.${key} or [ ]))
      // lib.genAttrs [ "broken" "insecure" "unsupported" ] (key: attempt false (meta.${key} or false == true));
  };
  where = test: builtins.filter (name: attempt false (test parent.${name})) names;
in
if names == null then
  { names = builtins.attrNames parent; }
else
  {
    packages = lib.genAttrs (where lib.isDerivation) (name: attempt { } (describe parent.${name}));
    sets = where (value: set == "" && builtins.isAttrs value && !lib.isDerivation value && value.recurseForDerivations or false == true);
  }
