{
  outputs = { self }: { lib.nixosSystem = args: import ./nixos/lib/eval-config.nix (args // {
    revision = self.rev;
    modules = args.modules ++ [ { nix.nixPath = "nixpkgs=flake:nixpkgs"; } ];
  }); };
}
