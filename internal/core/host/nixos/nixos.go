// Package nixos is the back end for NixOS.
package nixos

import (
	"context"
	"errors"
	"os"

	"reeve/internal/core/host"
	"reeve/internal/core/policy"
)

// Present reports whether this machine runs NixOS.
func Present() bool {
	_, err := os.Stat("/etc/NIXOS")
	return err == nil
}

// New returns the back end.
func New(stem host.Stem, config policy.NixOS) host.Host { return nil }

// Operations returns the zero value of each of this package's operations.
func Operations() []host.Operation { return nil }

// Nixpkgs returns the folder of the nixpkgs that the system is pinned to, and a
// revision that changes whenever its content does. It needs no root.
func Nixpkgs(ctx context.Context) (path, revision string, err error) {
	return "", "", errors.ErrUnsupported
}
