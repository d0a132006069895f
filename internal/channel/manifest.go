// Package channel is the update channel as reeve sees it: the owner's settings,
// the signed manifest, and the models that it lists. The signatures are checked
// in package tuf, which only reeve-channel links.
package channel

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/genome"

	"github.com/go-json-experiment/json"
	"reeve/internal/base/misfit"
)

// MaxManifest is the limit on a manifest, in bytes.
const MaxManifest = 1 << 20

const (
	format = 1
	digits = "0123456789"
	lower  = "abcdefghijklmnopqrstuvwxyz"
)

// A Manifest is what a channel's maintainer vouches for.
type Manifest struct {
	Format    int      `json:"format"`
	Release   string   `json:"release"`              // of reeve, such as "1.2.0"
	Nixpkgs   string   `json:"nixpkgs,omitempty"`    // a git revision
	CacheKeys []string `json:"cache_keys,omitempty"` // as in Nix's trusted-public-keys
	Models    []Model  `json:"models,omitempty"`
}

// A Model is one GGUF file.
type Model struct {
	Name    string `json:"name"` // as Ollama is to know it
	Summary string `json:"summary,omitempty"`
	Size    int64  `json:"size"`
	SHA256  string `json:"sha256"`
	// URL is where the file is. Without one it is the channel's models/SHA256.gguf.
	URL string `json:"url,omitempty"`
	// Redirects are the further origins to which URL may lead.
	Redirects []string `json:"redirects,omitempty"`
}

// ParseManifest reads a manifest, and checks every field. It passes over those that a
// later release has added: a reeve that refused them could never update to that release.
func ParseManifest(data []byte) (Manifest, error) { return parse(data, false) }

// CheckManifest is ParseManifest for the maintainer, whose unknown field is a misspelt one.
func CheckManifest(data []byte) error {
	_, err := parse(data, true)
	return err
}

func parse(data []byte, strict bool) (Manifest, error) {
	if len(data) > MaxManifest {
		return Manifest{}, fmt.Errorf("it is larger than %d bytes", MaxManifest)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var head struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return Manifest{}, misfit.Plain(err)
	} else if head.Format != format {
		return Manifest{}, fmt.Errorf("it has format %d, and this reeve reads format %d", head.Format, format)
	}
	var m Manifest
	if err := json.Unmarshal(data, &m, json.RejectUnknownMembers(strict)); err != nil {
		return Manifest{}, misfit.Plain(err)
	}
	return m, m.check()
}

func (m Manifest) check() error {
	if !plain.MadeOf(m.Release, digits+lower+".+~") || !plain.MadeOf(m.Release[:1], digits) || len(m.Release) > 64 {
		return fmt.Errorf("the release %.64q is not a version such as 1.2.0", m.Release)
	}
	if err := genome.CheckRevision(m.Nixpkgs); m.Nixpkgs != "" && err != nil {
		return err
	}
	if _, err := genome.ParseCacheKeys(m.CacheKeys); err != nil {
		return err
	}
	for i, model := range m.Models {
		if err := model.check(); err != nil {
			return fmt.Errorf("the model %.80q: %w", model.Name, err)
		}
		if slices.ContainsFunc(m.Models[:i], func(other Model) bool { return other.Name == model.Name }) {
			return fmt.Errorf("the model %q is listed twice", model.Name)
		}
	}
	return nil
}

func (m Model) check() error {
	for _, part := range strings.SplitN(m.Name, ":", 2) {
		if !plain.MadeOf(part, digits+lower+"._-") || !plain.MadeOf(part[:1], digits+lower) || len(part) > 80 {
			return errors.New("its name is not NAME or NAME:TAG, in lower case")
		}
	}
	switch u, err := url.Parse(m.URL); {
	case m.Size <= 0 || m.Size > 1<<40:
		return errors.New("its size is not between one byte and one tebibyte")
	case !isHex(m.SHA256, 64):
		return errors.New("its sha256 is not 64 lower-case hex digits")
	case m.URL != "" && (err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil):
		return errors.New("its url is not an https address without credentials")
	case slices.ContainsFunc(m.Redirects, func(origin string) bool { return !strings.HasPrefix(origin, "https://") }):
		return errors.New("one of its redirects is not an https origin")
	}
	return nil
}

func isHex(s string, length int) bool { return len(s) == length && plain.MadeOf(s, digits+"abcdef") }
