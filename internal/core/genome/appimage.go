package genome

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/plain"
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

// Validate checks that the record is a release download of that repository.
func (a AppImage) Validate(repository action.Repository) error {
	fail := func(why string) error { return fmt.Errorf("the AppImage of %s %s", repository, why) }
	rest, ok := strings.CutPrefix(a.URL, "https://github.com/"+repository.String()+"/releases/download/")
	tag, file, _ := strings.Cut(rest, "/")
	if !ok || len(a.URL) > 1024 || !pathSegment(tag) || !pathSegment(file) || !strings.HasSuffix(strings.ToLower(file), ".appimage") {
		return fail("is not a release download of that repository")
	}
	encoded, ok := strings.CutPrefix(a.Hash, "sha256-")
	if sum, err := base64.StdEncoding.DecodeString(encoded); !ok || err != nil || len(sum) != sha256.Size || base64.StdEncoding.EncodeToString(sum) != encoded {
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
