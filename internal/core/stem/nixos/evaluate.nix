# Describes the system that the owner's configuration gives when `module` stands
# in for .reeve/managed.nix. diagnose.go reads what is traced and thrown here.
{ module, stateHash, attributes, unfree, accounts, options, use }:
system:
let
  inherit (builtins) deepSeq elem filter hashString listToAttrs mapAttrs seq trace;

  candidate = system.extendModules { specialArgs.reeveCandidate = module; };
  inherit (candidate) config;
  inherit (candidate._module.args) pkgs;
  inherit (pkgs) lib;

  imported =
    if !(config.system.build ? reeve) then throw "reeve-unimported"
    else if hashString "sha256" config.system.build.reeve != stateHash then throw "reeve-edited"
    else true;

  declared = name: config.users.users.${name}.isNormalUser or false || throw "reeve-account ${name}";

  # The trace says to which attribute an error that follows belongs.
  describe = attribute: trace "reeve-at ${attribute}" (
    let
      package = lib.attrByPath (lib.splitString "." attribute) null pkgs;
      description = {
        inherit attribute;
        path = package.outPath;
        summary = package.meta.description or "";
      } // use { inherit config lib attribute package; options = candidate.options or { }; };
    in
    if !lib.isDerivation package then throw "reeve-missing"
    else if package.meta.unfree or false && !elem (lib.getName package) unfree
    then throw "reeve-unfree ${lib.getName package}"
    else deepSeq description description);

  managed = map describe attributes;

  enabled = lib.filterAttrs (_: item: item.enable);
  users = lib.filterAttrs (_: user: user.enable or true) config.users.users or { };
  personal = builtins.concatMap (user: user.packages or [ ]) (builtins.attrValues users)
    ++ builtins.concatMap (user: user.home.packages) (builtins.attrValues config.home-manager.users or { });

  restarts = name:
    let service = config.systemd.services.${lib.removeSuffix ".service" name} or null;
    in service != null && service.restartIfChanged && !service.reloadIfChanged;

  boot = lib.optionalAttrs config.boot.kernel.enable {
    kernel = "${config.boot.kernelPackages.kernel}";
    kernel-modules = "${config.system.modulesTree}";
  } // lib.optionalAttrs (config.boot.kernel.enable && config.boot.initrd.enable) {
    initrd = "${config.system.build.initialRamdisk}";
  };

  eachOption = f: listToAttrs (map (name: { inherit name; value = f (lib.splitString "." name); }) options);

  # A package is told by its command where it is a shell, and a list or a set is not told.
  text = value:
    if builtins.isBool value then builtins.toJSON value
    else if lib.isDerivation value then baseNameOf (value.shellPath or value.pname or value.name)
    else if builtins.isList value || builtins.isAttrs value then ""
    else toString value;

  # The path may go on inside an option's value, as in environment.variables.EDITOR.
  definers = tree: path:
    if tree._type or "" == "option" then
      map (it: toString it.file) (filter (it: lib.attrByPath path null it.value != null) tree.definitionsWithLocations or [ ])
    else if path == [ ] then [ ]
    else definers (tree.${builtins.head path} or { }) (builtins.tail path);

  firewall =
    let
      wall = config.networking.firewall or { };
      open = kind: map (port: { from = port; to = port; }) wall."allowed${kind}Ports" or [ ] ++ wall."allowed${kind}PortRanges" or [ ];
      listed = kind: protocol: builtins.concatMap
        (it: map (port: { port = "${toString port}/${protocol}"; file = toString it.file; }) it.value)
        candidate.options.networking.firewall."allowed${kind}Ports".definitionsWithLocations or [ ];
    in
    {
      on = wall.enable or true;
      open = { tcp = open "TCP"; udp = open "UDP"; };
      definers = listed "TCP" "tcp" ++ listed "UDP" "udp";
      ssh = if config.services.openssh.enable or false then config.services.openssh.ports or [ 22 ] else [ ];
    };

  # The system comes first: its assertions explain more than what they guard against.
  result = seq config.system.build.toplevel.drvPath {
    inherit managed boot;
    revision = config.system.nixos.revision or null;
    options = eachOption (path: text (lib.attrByPath path null config)) // { "networking.firewall" = builtins.toJSON firewall; };
    definers = eachOption (definers (candidate.options or { }));
    derivation = config.system.build.toplevel.drvPath;
    system = config.system.build.toplevel.outPath;
    packages = map (package: "${package}") config.environment.systemPackages;
    personal = map (package: "${package}") personal;
    accounts = map (name: users.${name}.name or name) (builtins.attrNames users);
    units = mapAttrs (_: unit: "${unit.unit}") config.systemd.units;
    restarting = filter restarts (builtins.attrNames config.systemd.units);
    etc = listToAttrs (map (file: { name = file.target; value = "${file.source}"; })
      (builtins.attrValues (enabled config.environment.etc)));
  };
in
# The quick checks come before the slow evaluation of the whole system.
seq imported (deepSeq (map declared accounts) (deepSeq managed (trace "reeve-at" result)))
