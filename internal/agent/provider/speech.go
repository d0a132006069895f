package provider

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"reeve/internal/agent/model"
	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
)

const speechName = "speech.toml"

// Speech names the server that turns speech into words, by OpenAI's route for transcriptions.
type Speech struct {
	Format int    `toml:"format" json:"-"`
	URL    string `toml:"url" json:"url"`
	Model  string `toml:"model" json:"model"`
	Cloud  bool   `toml:"cloud" json:"cloud"`
}

// Origin is the scheme, host and port of the server.
func (s Speech) Origin() string { return Settings{URL: s.URL}.Origin() }

// complete holds the server to the rules for a model's.
func (s Speech) complete() (Speech, error) {
	checked, err := Settings{Kind: model.OpenAI, URL: s.URL, Model: cmp.Or(s.Model, "whisper-1"), Cloud: s.Cloud}.Complete()
	return Speech{format, checked.URL, checked.Model, checked.Cloud}, err
}

// SaveSpeech completes and stores the choice. The process must run as the person.
func SaveSpeech(person account.Account, s Speech) (_ Speech, err error) {
	if s, err = s.complete(); err != nil {
		return s, fault.Usage("cannot set the speech server: %w", err)
	} else if _, err := LoadSpeech(person); fault.Has(err, newer) {
		return s, err
	}
	data, err := toml.Marshal(s)
	if err != nil {
		return s, err
	}
	return s, write(person, speechName, data)
}

// LoadSpeech returns the person's choice.
func LoadSpeech(person account.Account) (s Speech, err error) {
	data, err := read(person, speechName, maxSettings)
	if errors.Is(err, fs.ErrNotExist) {
		return s, fault.Usage("cannot listen: no speech server is set").Then("Set one with `reeve provider speech URL`.")
	} else if err != nil {
		return s, err
	}
	path := filepath.Join(person.ConfigDir(), speechName)
	if err = durable.DecodeTOML(path, data, &s); s.Format > format {
		return s, fault.Failed("cannot read %s: a newer reeve wrote it (format %d)", path, s.Format).WithCode(newer)
	} else if err == nil && s.URL == "" { // a model's default is OpenAI's, and nobody chose to send their voice there
		err = errors.New(path + " has no url")
	} else if err == nil {
		s, err = s.complete()
	}
	if err != nil {
		return s, fault.Failed("cannot read the speech server's settings: %w", err).Then("Write them afresh with `reeve provider speech URL`.")
	}
	return s, nil
}
