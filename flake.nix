{
  description = "Tell a Linux machine what you want, see exactly what will change, and undo it";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs = { nixpkgs, ... }:
    let eachSystem = nixpkgs.lib.genAttrs [ "x86_64-linux" "aarch64-linux" ]; in
    {
      packages = eachSystem (system: {
        default = import ./. { pkgs = nixpkgs.legacyPackages.${system}; };
        installer = (nixpkgs.lib.nixosSystem {
          modules = [ ./packaging/nix/installer.nix { nixpkgs.hostPlatform = system; } ];
        }).config.system.build.isoImage;
      });

      # The test's machine boots through a BIOS.
      checks.x86_64-linux.vm = nixpkgs.legacyPackages.x86_64-linux.testers.runNixOSTest ./packaging/nix/vm-test.nix;

      # The module builds reeve from the nixpkgs of the system that imports it.
      nixosModules.default = ./packaging/nix/module.nix;
    };
}
