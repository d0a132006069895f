package genome

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"reeve/internal/core/plain"
)

// Nixpkgs is the name of the source from which NixOS is built.
const Nixpkgs = "nixpkgs"

// A Source is where packages come from. Only the owner moves one.
type Source struct {
	Revision string `json:"revision"`
}

// A CacheKey is a public key whose signature lets a binary cache supply any part of a NixOS system.
type CacheKey struct {
	Key string `json:"key"` // Ed25519, in base64
}

// MaxCacheKeys is the limit on the cache keys of a genome or of a manifest.
const MaxCacheKeys = 16

// ParseCacheKeys reads keys in the form of Nix's trusted-public-keys, NAME:BASE64, and returns them by name.
func ParseCacheKeys(list []string) (map[string]CacheKey, error) {
	keys := map[string]CacheKey{}
	for _, text := range list {
		name, key, _ := strings.Cut(text, ":")
		if _, twice := keys[name]; twice {
			return nil, fmt.Errorf("two cache keys are named %.64q, and Nix would use only the first", name)
		}
		keys[name] = CacheKey{key}
	}
	return keys, CheckCacheKeys(keys)
}

// CheckCacheKeys accepts only keys that are safe to write into nix.conf.
func CheckCacheKeys(keys map[string]CacheKey) error {
	if len(keys) > MaxCacheKeys {
		return fmt.Errorf("there are %d cache keys, and the limit is %d", len(keys), MaxCacheKeys)
	}
	for name, key := range keys {
		raw, err := base64.StdEncoding.DecodeString(key.Key)
		if err != nil || len(raw) != 32 || len(key.Key) != 44 || len(name) > 128 || !plain.MadeOf(name, bareKey+".") {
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
