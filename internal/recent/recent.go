// Package recent keeps the one package that "it" may mean to a model, for an hour.
package recent

import (
	"os"
	"path/filepath"
	"time"

	"reeve/internal/agent/provider"
	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/core/action"
)

type mention struct {
	Package action.Package `json:"package"`
	Time    time.Time      `json:"time"`
}

func file(person account.Account) string { return filepath.Join(person.CacheDir(), "recent.json") }

// own is false for root with a person behind it, which neither reads nor writes in their home.
func own(person account.Account) bool { return uint32(os.Geteuid()) == person.UID }

// Package returns the package that was last mentioned, or the zero value.
func Package(person account.Account) action.Package {
	var m mention
	if !own(person) || durable.Load(file(person), 1, &m) != nil || time.Since(m.Time).Abs() > time.Hour {
		return action.Package{}
	}
	return m.Package
}

// Mention notes the package that a request was about. It keeps nothing for a person who has no model.
func Mention(person account.Account, name string) {
	p, err := action.ParsePackage(name)
	if err != nil || !own(person) {
		return
	}
	if _, err := provider.Load(person); err == nil && durable.Mkdir(person.CacheDir(), 0o700) == nil {
		durable.Save(file(person), 1, mention{p, time.Now()}, 0o600)
	}
}
