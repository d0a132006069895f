{
  outputs = _: { lib.nixosSystem = import ./nixos/lib/eval-config.nix; };
}
