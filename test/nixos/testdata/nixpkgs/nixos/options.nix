# A few declarations, with the fields that NixOS's have. `loaded` is each module's file and definitions.
{ lib, loaded }:
let
  type = name: description: { inherit name description; };
  bool = type "bool" "boolean";
  text = type "str" "string";
  submodules = options: type "attrsOf" "attribute set of (submodule)" // {
    nestedTypes.elemType = type "submodule" "submodule" // { getSubOptions = _: options; };
  };

  option = name: type: default: description:
    let
      definitions = builtins.filter (it: it.value != null)
        (map (module: { inherit (module) file; value = lib.attrByPath (lib.splitString "." name) null module.set; }) loaded);
    in
    {
      _type = "option";
      inherit type default description;
      declarations = [ (toString ./options.nix) ];
      definitionsWithLocations = definitions;
      highestPrio = if definitions == [ ] then 1500 else 100;
    };
in
{
  services.nginx.enable = option "services.nginx.enable" bool false "Whether to enable Nginx Web Server.";
  services.nginx.appendConfig = option "services.nginx.appendConfig" text "" "Lines to append to {file}`nginx.conf`.";
  virtualisation.docker.enable = option "virtualisation.docker.enable" bool false "Whether to run containers.";
  users.users = option "users.users"
    (submodules {
      isNormalUser = option "isNormalUser" bool false "Whether this is the account of a person.";
      password = option "password" text null "The clear text password of the account.";
      description = option "description" text "" "The full name of the account's person.";
    })
    { } "The accounts.";
}
