package genome

import "reeve/internal/core/genome/entry"

// The entries that the stem knows too.
type (
	AppImage = entry.AppImage
	Grant    = entry.Grant
	CacheKey = entry.CacheKey
)

// Their constants.
const (
	MaxAppImageSize = entry.MaxAppImageSize
	MaxCacheKeys    = entry.MaxCacheKeys
	Nixpkgs         = entry.Nixpkgs
)

// SRI writes a SHA-256 sum in the form of an AppImage's Hash.
func SRI(sum []byte) string { return entry.SRI(sum) }

// CheckCacheKeys accepts only keys that are safe to write into nix.conf.
func CheckCacheKeys(keys map[string]CacheKey) error { return entry.CheckCacheKeys(keys) }

// CheckRevision accepts the whole name of a git commit.
func CheckRevision(revision string) error { return entry.CheckRevision(revision) }
