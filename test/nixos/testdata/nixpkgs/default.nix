# A package set that builds with /bin/sh. Its refusals have the wording that
# reeve looks for, which TestRealNixpkgs checks against nixpkgs itself.
{ config ? { }, ... }:
let
  lib = import ./lib.nix;
  release = import ./release.nix;

  run = name: attrs: script: derivation (attrs // {
    inherit name;
    system = builtins.currentSystem or "@system@";
    builder = "/bin/sh";
    PATH = "/usr/bin";
    args = [ "-ec" script ];
  });

  package = name: version: { meta ? { }, needs ? [ ], script ? "" }:
    let
      built = run "${name}-${version}" { src = ./lib.nix; } ''
        ${script}
        mkdir -p $out/bin
        printf '#!/bin/sh\n# %s\necho %s\n' '${toString needs}' '${name} ${version}' >$out/bin/${name}
        chmod +x $out/bin/${name}
      '';
      refuse = why: throw "Refusing to evaluate package '${name}-${version}' in default.nix:1 because it ${why}";
      check = value:
        if meta.unfree or false && !config.allowUnfree or false && !builtins.elem name (config.allowUnfreePackages or [ ])
        then refuse ''has an unfree license: builtins.elem (lib.getName pkg) [ "${name}" ]''
        else if meta.broken or false then refuse "is marked as broken"
        else value;
    in
    built // { inherit meta; outPath = check built.outPath; drvPath = check built.drvPath; };
in
rec {
  inherit lib run;
  path = ./.;

  coreutils = package "base" "1.0" { };
  hello = package "hello" release.version { meta.description = "Says hello"; };
  cowsay = package "cowsay" "3.8" { };
  htop = package "htop" "3.4" { };
  tools = { recurseForDerivations = true; jq = package "jq" "1.8" { }; };
  inter = package "inter" "4.1" { } // { nativeBuildInputs = [ { name = "install-fonts-hook"; } ]; };
  nginx = package "nginx" "1.28" { };
  python3Packages.requests = package "python3.13-requests" "2.32" { } // { pythonModule = coreutils; };
  simple-scan = package "simple-scan" "48" { };
  bulky = package "bulky" "1.0" { script = "mkdir $out; head -c 3000000 /dev/zero >$out/bulk"; };
  cached = package "cached" "2.0" { needs = [ libcached ]; };
  libcached = package "libcached" "0.9" { script = "mkdir $out; seq 100000 >$out/data"; };
  studio = package "studio" "5" { meta.unfree = true; needs = [ codec ]; };
  codec = package "codec" "1" { meta.unfree = true; };
  wreck = package "wreck" "0.1" { meta.broken = true; };
  unbuildable = package "unbuildable" "1" { script = "exit 1"; };
  oldname = throw "'oldname' has been renamed to/replaced by 'hello'";
  linux = package "linux" release.kernel { };

  fetchurl = { name, url, hash }: run name { inherit url hash; } "echo $url $hash >$out";
  appimageTools.wrapType2 = { pname, version, src }: package pname version { needs = [ src ]; };
}
