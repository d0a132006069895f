// Package nixos is the back end for NixOS. It keeps one generated module in
// the owner's configuration, and applies a change as a generation.
//
// A plan evaluates the owner's configuration where it is, with the module's
// next text handed in as an argument, and so yields the derivation of the
// whole system without writing anything. That derivation, and no later
// evaluation, is what gets built and activated.
package nixos

import (
	"context"
	"os"

	"reeve/internal/core/host"
	"reeve/internal/core/policy"
	stem "reeve/internal/core/stem/nixos"
)

// Present reports whether this machine runs NixOS.
func Present() bool {
	_, err := os.Stat("/etc/NIXOS")
	return err == nil
}

type backend struct {
	stem   host.Stem
	config policy.NixOS
}

// New returns the back end. The stem is never told where the configuration
// is: it reads that from the policy file itself.
func New(stem host.Stem, config policy.NixOS) host.Driver { return &backend{stem, config} }

// Connect works out the connection, and changes nothing. It offers to edit
// only a configuration.nix that imports hardware-configuration.nix in the
// usual way, and only if Nix's parser sees that one import added and no more.
// Given the folder of a flake, it also links that into /etc/nixos.
func Connect(ctx context.Context, config policy.NixOS, flake string) (*stem.Connection, error) {
	if flake != "" {
		return stem.Linking(ctx, flake, stem.Place(config))
	}
	c, err := stem.Locate(stem.Place(config))
	if err != nil {
		return nil, err
	}
	return c.Connection(ctx)
}
