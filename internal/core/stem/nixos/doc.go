// Package nixos holds the operations of the stem on NixOS, and what they read and write: the
// configuration, the generated module, the store and the profiles. Package host/nixos plans with them.
package nixos
