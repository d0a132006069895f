# Says what a package needs, beyond a place on the system's path, to be of any use.
{ config, options, lib, attribute, package }:
let
  inherit (builtins) any concatMap filter head isString;

  mentions = pattern: text: isString text && builtins.length (builtins.split pattern text) > 1;
  meta = package.meta or { };
  name = lib.getName package;
  licences = if builtins.isList meta.license or null then meta.license else [ meta.license or { } ];

  # Nothing is built yet, so this goes by how it will be.
  font = any (input: input.name or "" == "install-fonts-hook") package.nativeBuildInputs or [ ]
    || !meta ? mainProgram && (
      mentions "/data/fonts/" meta.position or ""
      || any (step: mentions "share/fonts" package.${step} or "") [ "installPhase" "postInstall" "buildCommand" "postFetch" ]
      || mentions "(^|-)fonts?(-|$)" name && mentions "[Ff]onts?|[Tt]ypeface" meta.description or "" && package.buildInputs or [ ] == [ ]
      || any (licence: mentions "^OFL-" licence.spdxId or "") licences);

  # An application that is made from a library has false there.
  language = filter (it: package."${it}Module" or false != false) [ "python" "perl" "lua" ];

  # The modules that are not called what their packages are.
  otherwise = {
    apacheHttpd = "httpd"; bluez = "bluetooth"; cups = "printing"; libvirt = "libvirtd"; mariadb = "mysql";
    pcsclite = "pcscd"; kdeconnect-kde = "kdeconnect"; _1password-cli = "_1password";
  };
  switches = concatMap (it: [
    [ "services" it "enable" ] [ "virtualisation" it "enable" ] [ "virtualisation" it "host" "enable" ]
    [ "programs" it "enable" ] [ "hardware" it "enable" ] [ "networking" it "enable" ]
  ]) [ otherwise.${attribute} or attribute otherwise.${name} or name ];
  # These have a module for an extra, and are of use without it.
  whole = builtins.elem name [ "emacs" "obs-studio" "openssh" "rsync" "tmux" ];
  option = path: lib.attrByPath path { } options;
  usable = it: it._type or "" == "option" && it.visible or true != false;
  declared = filter (path: usable (option path)) switches;
  # A service that can run several times has no one switch.
  service = option [ "services" name ];
  instances = usable service || !service ? _type && any usable (builtins.attrValues service);

  # Most modules under `programs` only write settings, and their packages work without them.
  privileged = file: builtins.match "/.*[.]nix" (toString file) != null && builtins.pathExists file
    && mentions "security[.](wrappers|pam)|udev[.]|systemd[.](packages|services)|dbus[.]packages|sessionPackages|[kK]ernelModules|firewall"
      (builtins.readFile file);
  needed = filter (path: head path != "programs" || any privileged (option path).declarations) declared;
  on = path: (builtins.tryEval (lib.attrByPath path false config == true)).value;
in
{
  inherit font;
  language = if language == [ ] || meta ? mainProgram && !mentions "[.]" attribute then "" else head language;
  option =
    if whole || language != [ ] || any on declared then ""
    else if needed != [ ] then builtins.concatStringsSep "." (head needed)
    else if instances then "services.${name}"
    else "";
}
