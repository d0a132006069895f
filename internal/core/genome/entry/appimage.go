package entry

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/ident"
)

// An AppImage is one file of one release, pinned by its hash.
type AppImage struct {
	URL          string `json:"url"`
	Hash         string `json:"hash"` // SHA-256, in SRI form
	Size         int64  `json:"size"`
	Architecture string `json:"architecture"` // x86_64 or aarch64
	Name         string `json:"name"`         // for display
	Version      string `json:"version"`
}

// MaxAppImageSize is the limit on an AppImage, in bytes.
const MaxAppImageSize = 1 << 30

// SRI writes a SHA-256 sum in the form of Hash.
func SRI(sum []byte) string { return "sha256-" + base64.StdEncoding.EncodeToString(sum) }

// Sum is the Hash of a valid record, as bytes.
func (a AppImage) Sum() []byte {
	sum, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(a.Hash, "sha256-"))
	return sum
}

// Validate checks that the record is a release download of that repository.
func (a AppImage) Validate(repository ident.Repository) error {
	fail := func(why string) error { return fmt.Errorf("the AppImage of %s %s", repository, why) }
	rest, ok := strings.CutPrefix(a.URL, "https://github.com/"+repository.String()+"/releases/download/")
	tag, file, _ := strings.Cut(rest, "/")
	if !ok || len(a.URL) > 1024 || !pathSegment(tag) || !pathSegment(file) || !strings.HasSuffix(strings.ToLower(file), ".appimage") {
		return fail("is not a release download of that repository")
	}
	if sum := a.Sum(); len(sum) != sha256.Size || SRI(sum) != a.Hash {
		return fail("has no SHA-256 hash in SRI form")
	}
	if a.Size < 1 || a.Size > MaxAppImageSize {
		return fail("is empty, or larger than 1 GiB")
	}
	if a.Architecture != "x86_64" && a.Architecture != "aarch64" {
		return fail("is for neither x86_64 nor aarch64")
	}
	for _, text := range []string{a.Name, a.Version} {
		if text == "" || len(text) > 128 || plain.Line(text) != text {
			return fail("has a name or version that is not one short line")
		}
	}
	return nil
}

// pathSegment reports whether s is one escaped segment that cannot climb out of its folder.
func pathSegment(s string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~+@%"
	decoded, err := url.PathUnescape(s)
	return err == nil && strings.Trim(s, allowed) == "" && strings.Trim(decoded, ".") != "" && !strings.Contains(decoded, "..")
}
