{
  description = "Tell a Linux machine what you want, see exactly what will change, and undo it";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs = { nixpkgs, ... }: {
    packages = nixpkgs.lib.genAttrs [ "x86_64-linux" "aarch64-linux" ] (system: {
      default = import ./. { pkgs = nixpkgs.legacyPackages.${system}; };
    });

    # The module builds reeve from the nixpkgs of the system that imports it.
    nixosModules.default = ./packaging/nix/module.nix;
  };
}
