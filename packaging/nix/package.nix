# Builds and installs with the Makefile, so the files are those of every other package.
{
  lib,
  buildGo126Module,
  bubblewrap,
  getent,
  gitMinimal,
  nix,
  openssh,
  polkit,
  systemd,
  gtk4,
  libadwaita,
  glib,
  wrapGAppsHook4,
  withWindow ? true,
}:
let
  # reeve looks for programs here first, and never on the caller's PATH.
  tools = lib.makeBinPath [ bubblewrap getent gitMinimal nix openssh polkit systemd ];
  constant = "const Version = \"";
  versionLine = lib.findFirst (lib.hasPrefix constant) (throw "layout.go names no version")
    (lib.splitString "\n" (builtins.readFile ../../internal/base/layout/layout.go));
in
buildGo126Module {
  pname = "reeve";
  version = lib.removeSuffix "\"" (lib.removePrefix constant versionLine);

  # The tests are here because `go mod vendor` follows their imports too.
  src = lib.fileset.toSource {
    root = ../..;
    fileset = lib.fileset.unions (map (name: ../.. + "/${name}")
      [ "Makefile" "make" "go.mod" "go.sum" "cmd" "internal" "packaging" "docs" "test" "flake.nix" "default.nix" ]
      ++ [ (lib.fileset.maybeMissing ../../LICENSE) ]);
  };
  # `make vendor-hash` writes it.
  vendorHash = lib.fileContents ./vendor-hash;

  env.CGO_ENABLED = 0;
  nativeBuildInputs = lib.optional withWindow wrapGAppsHook4;
  buildInputs = lib.optionals withWindow [ gtk4 libadwaita ];
  dontWrapGApps = true;

  buildPhase = ''
    runHook preBuild
    make GO_LDFLAGS='-X reeve/internal/base/process.packagedPath=${tools}'
    runHook postBuild
  '';

  # They need root and a container.
  doCheck = false;

  installPhase = ''
    runHook preInstall
    ${lib.optionalString (!withWindow) "rm -f bin/reeve-window"}
    make --old-file=all install PREFIX="$out"
    rm -r "$out/libexec/reeve/prepare" "$out/share/reeve/installed" "$out/share/reeve/apparmor"
    substituteInPlace "$out/lib/systemd/system/reeve-keeper.socket" --replace-fail SocketGroup=sudo SocketGroup=wheel
    substituteInPlace "$out/lib/systemd/system/reeve-updates.service" --replace-fail SupplementaryGroups=sudo SupplementaryGroups=wheel
    runHook postInstall
  '';

  # `reeve export` copies the source, which comes last so that no fixup rewrites its scripts.
  # The window loads GTK when it starts, so nothing links it.
  postFixup = ''
    cp -r "$src" "$out/share/reeve/source"
  '' + lib.optionalString withWindow ''
    if [ -e "$out/bin/reeve-window" ]; then
      wrapProgram "$out/bin/reeve-window" "''${gappsWrapperArgs[@]}" \
        --prefix LD_LIBRARY_PATH : ${lib.makeLibraryPath [ glib gtk4 libadwaita ]}
    fi
  '';

  meta = {
    description = "Tell a Linux machine what you want, see exactly what will change, and undo it";
    license = lib.licenses.mit;
    mainProgram = "reeve";
    platforms = lib.platforms.linux;
  };
}
