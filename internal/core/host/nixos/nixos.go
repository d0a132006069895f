// Package nixos is the back end for NixOS. It keeps one generated module in
// the owner's configuration, and applies a change as a generation.
//
// A plan evaluates the owner's configuration where it is, with the module's
// next text handed in as an argument, and so yields the derivation of the
// whole system without writing anything. That derivation, and no later
// evaluation, is what gets built and activated.
package nixos

import (
	"os"

	"reeve/internal/core/host"
	"reeve/internal/core/policy"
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
func New(stem host.Stem, config policy.NixOS) host.Host { return &backend{stem, config} }

func (*backend) Name() string { return "nixos" }

// Operations returns the zero value of each of this package's operations.
func Operations() []host.Operation {
	return []host.Operation{
		&digest{}, &examine{}, &evaluate{}, &refresh{}, &survey{}, // these change nothing but the store
		&build{}, &write{}, &activate{}, &release{}, &collect{},
	}
}
