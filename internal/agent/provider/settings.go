// Package provider keeps a person's choice of model, and the key to it.
package provider

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"reeve/internal/agent/model"
	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/secret"
)

// Settings say which model a person uses.
type Settings struct {
	Kind  model.Kind `toml:"kind" json:"kind"`
	Model string     `toml:"model" json:"model"`
	URL   string     `toml:"url" json:"url"`
	// Cloud is set where requests leave the machine, even through a server on loopback.
	Cloud   bool `toml:"cloud" json:"cloud"`
	Context int  `toml:"context" json:"context"` // tokens
	Timeout int  `toml:"timeout" json:"timeout"` // seconds for one reply
}

// Endpoint is the model that the settings name.
func (s Settings) Endpoint() model.Endpoint {
	return model.Endpoint{Kind: s.Kind, URL: s.URL, Model: s.Model, Context: s.Context, Local: !s.Cloud}
}

// Origin is the scheme, host and port of the provider.
func (s Settings) Origin() string {
	u, err := url.Parse(s.URL)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// Complete checks the settings, and fills in all but the kind and the model
// where they are left out.
func (s Settings) Complete() (Settings, error) {
	dialect, known := s.Kind.Dialect()
	if !known {
		return s, fmt.Errorf("the kind %.40q is not one of ollama, openai and anthropic", s.Kind)
	}
	s.Model = strings.TrimSpace(s.Model)
	if s.Model == "" || len(s.Model) > 256 || plain.Line(s.Model) != s.Model {
		return s, errors.New("the model needs a name of at most 256 bytes, on one line")
	}
	u, err := url.Parse(strings.TrimSpace(cmp.Or(s.URL, dialect.URL)))
	switch { // these do not quote the URL, which may hold a key
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || len(s.URL) > 2048:
		return s, errors.New("the URL must have the form https://HOST/PATH, or http://127.0.0.1:PORT/PATH")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return s, errors.New("the URL may have no password, query or fragment; a key goes to `reeve provider key`")
	}
	u.Host = strings.ToLower(u.Host)
	loopback := secret.Loopback(u.Hostname())
	switch {
	case !loopback && s.Kind == model.Ollama:
		return s, errors.New("reeve uses Ollama only on loopback; for one elsewhere, use the kind openai with an https URL")
	case !loopback && u.Scheme != "https":
		return s, errors.New("a provider on another machine needs an https URL")
	}
	s.URL = strings.TrimRight(u.Scheme+"://"+u.Host+u.EscapedPath(), "/")
	// The local Ollama forwards these to its makers.
	forwarded := s.Kind == model.Ollama && (strings.HasSuffix(strings.ToLower(s.Model), "-cloud") || strings.HasSuffix(strings.ToLower(s.Model), ":cloud"))
	s.Cloud = s.Cloud || !loopback || forwarded
	if s.Cloud {
		s.Context = cmp.Or(s.Context, 128000)
	}
	s.Context, s.Timeout = cmp.Or(s.Context, 16384), cmp.Or(s.Timeout, 300)
	if s.Timeout < 1 || s.Timeout > 3600 {
		return s, errors.New("the timeout must be from 1 to 3600 seconds")
	}
	if s.Context < 4096 || s.Context > 1<<24 {
		return s, fmt.Errorf("the context must be from 4096 to %d tokens", 1<<24)
	}
	return s, nil
}

const (
	settingsName = "provider.toml"
	format       = 1
	maxSettings  = 16 << 10
)

type document struct {
	Format int `toml:"format"`
	Settings
}

// Unset is the code of the fault that Load returns where no provider is set.
const Unset = "no-provider"

const newer = "newer-format"

// Load returns the person's settings, which are complete.
func Load(person account.Account) (Settings, error) {
	data, err := read(person, settingsName, maxSettings)
	if errors.Is(err, fs.ErrNotExist) {
		return Settings{}, fault.Usage("cannot ask a model: none is set").WithCode(Unset).
			Then("Choose one with `reeve provider set ollama|openai|anthropic --model NAME`.")
	} else if err != nil {
		return Settings{}, err
	}
	path := filepath.Join(person.ConfigDir(), settingsName)
	var doc document
	// Beside an unknown key, the known ones are still decoded.
	if err = durable.DecodeTOML(path, data, &doc); doc.Format > format {
		return Settings{}, fault.Failed("cannot read %s: a newer reeve wrote it (format %d)", path, doc.Format).WithCode(newer).
			Then("Use that reeve, or start afresh with `reeve provider clear`, which deletes the settings and the stored key.")
	} else if err == nil {
		if doc.Settings, err = doc.Complete(); err == nil {
			return doc.Settings, nil
		}
		err = fmt.Errorf("%s: %w", path, err)
	}
	return Settings{}, fault.Failed("cannot read %w", err).Then("Correct it, or write it afresh with `reeve provider set`.")
}

// Save completes and stores the settings. A key that was given for another
// origin is removed, so that it is never sent to this one; dropped says so.
// The process must run as the person.
func Save(person account.Account, s Settings) (saved Settings, dropped bool, err error) {
	if s, err = s.Complete(); err != nil {
		return s, false, fault.Usage("cannot set the provider: %w", err)
	}
	data, err := toml.Marshal(document{format, s})
	if err != nil {
		return s, false, err
	}
	if old, err := Load(person); fault.Has(err, newer) {
		return s, false, err
	} else if !fault.Has(err, Unset) && old.Origin() != s.Origin() {
		if dropped, err = remove(person, keyName); err != nil {
			return s, false, err
		}
	}
	return s, dropped, write(person, settingsName, data)
}

// Clear removes the key and the settings.
func Clear(person account.Account) error {
	err := ClearKey(person)
	if err == nil {
		_, err = remove(person, settingsName)
	}
	return err
}
