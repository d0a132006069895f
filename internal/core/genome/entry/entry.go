// Package entry has those of the genome's entries that reach the stem, with their checks. It does no I/O.
package entry

import (
	"encoding/base64"
	"errors"
	"fmt"

	"reeve/internal/base/plain"
)

// A Grant is a capability that is on.
type Grant struct {
	Accounts []string `json:"accounts,omitempty"` // sorted; they are in its groups
}

// Nixpkgs is the name of the source from which NixOS is built.
const Nixpkgs = "nixpkgs"

// A CacheKey is a public key whose signature lets a binary cache supply any part of a NixOS system.
type CacheKey struct {
	Key string `json:"key"` // Ed25519, in base64
}

// MaxCacheKeys is the limit on the cache keys of a genome or of a manifest.
const MaxCacheKeys = 16

// CheckCacheKeys accepts only keys that are safe to write into nix.conf.
func CheckCacheKeys(keys map[string]CacheKey) error {
	if len(keys) > MaxCacheKeys {
		return fmt.Errorf("there are %d cache keys, and the limit is %d", len(keys), MaxCacheKeys)
	}
	for name, key := range keys {
		raw, err := base64.StdEncoding.DecodeString(key.Key)
		if err != nil || len(raw) != 32 || len(key.Key) != 44 || len(name) > 128 || !plain.MadeOf(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.") {
			return fmt.Errorf("the cache key named %.64q is not a Nix public key", name)
		}
	}
	return nil
}

// CheckRevision accepts the whole name of a git commit.
func CheckRevision(revision string) error {
	if len(revision) != 40 || !plain.MadeOf(revision, "0123456789abcdef") {
		return errors.New("the nixpkgs revision is not 40 lower-case hex digits")
	}
	return nil
}
