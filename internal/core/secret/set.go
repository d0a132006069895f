package secret

import (
	"bytes"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
)

// A Set is the registered secrets at one moment. The zero Set has none.
type Set struct{ stored stored }

// List returns what may be shown of each secret, oldest first.
func (s *Set) List() []Entry {
	entries := make([]Entry, len(s.stored.Secrets))
	for i, r := range s.stored.Secrets {
		entries[i] = r.Entry
	}
	return entries
}

// Matcher returns a Matcher for the values, which labels each as label says.
func (s *Set) Matcher(label func(Entry) string) *Matcher {
	m := new(Matcher)
	for _, r := range s.stored.Secrets {
		m.Add(label(r.Entry), r.Value)
	}
	return m
}

// Scrub is ScrubValues, and then removes every known shape.
func (s *Set) Scrub(text string) string { return Scrub(s.ScrubValues(text)) }

// ScrubValues removes the values from text. One that has a name leaves its handle behind.
func (s *Set) ScrubValues(text string) string {
	m := s.Matcher(Entry.standIn)
	defer m.Wipe()
	return m.Scrub(text)
}

// standIn is what is left of a value that has been scrubbed.
func (e Entry) standIn() string {
	if e.Name == "" {
		return Redacted
	}
	return HandlePrefix + e.Name
}

// Resolve replaces each handle in text by its value, and adds the values to
// used. It refuses a handle that the owner has not bound to origin.
func (s *Set) Resolve(text, origin string, used *Matcher) (resolved string, err error) {
	if !strings.Contains(text, HandlePrefix) {
		return text, nil
	}
	resolved = handle().ReplaceAllStringFunc(text, func(h string) string {
		value, refusal := s.bound(h, origin, func(b Binding) string { return b.Origin })
		if refusal != nil {
			err = refusal
		}
		used.Add(h, value)
		return string(value)
	})
	if err != nil {
		return "", err
	}
	return resolved, nil
}

// ForProgram returns the value of the secret with that name or handle, if the
// owner bound it to the program with that path.
func (s *Set) ForProgram(name, program string) ([]byte, error) {
	value, err := s.bound(name, program, func(b Binding) string { return b.Program })
	return bytes.Clone(value), err
}

func (s *Set) bound(name, target string, boundTo func(Binding) string) ([]byte, error) {
	name = strings.TrimPrefix(name, HandlePrefix)
	i := slices.IndexFunc(s.stored.Secrets, func(r record) bool { return r.Name == name && boundTo(r.Binding) == target })
	if i < 0 || target == "" {
		return nil, fault.Refused("cannot use %s%s: the owner has not bound it to %s", HandlePrefix, plain.Clip(name, 64), plain.Clip(target, 200)).
			Then("See `reeve secret list`.")
	}
	return s.stored.Secrets[i].Value, nil
}
