package request

import (
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/language"
)

// TellGuesses says how words that named no package were taken, and which words were left out.
func (s *Session) TellGuesses(reading language.Reading) {
	for _, g := range reading.Guesses {
		text := fmt.Sprintf("Did you mean %s? It is the best match for %q", g.Name, g.Said)
		if g.Summary != "" {
			text += ": " + strings.TrimSuffix(plain.Clip(g.Summary, 100), ".")
		}
		if text += "."; len(g.Others) > 0 {
			text += "\nOthers: " + strings.Join(g.Others, ", ") + "."
		}
		s.front.Tell(text)
	}
	for _, note := range reading.Notes {
		s.front.Tell(note)
	}
	if len(reading.Missing) > 0 {
		s.front.Tell(fmt.Sprintf("Left out, because the catalogue has no such thing: %s.", plain.List(reading.Missing)))
	}
	if len(reading.Unread) > 0 {
		s.front.Tell(fmt.Sprintf(`Not understood, and left out: "%s".`, strings.Join(reading.Unread, `", "`)))
	}
}

// pick lets a person at a terminal choose between close candidates for an install or a try. The reading stays inexact.
func (s *Session) pick(reading language.Reading) (language.Reading, error) {
	install, installs := reading.Action.(action.Install)
	_, tries := reading.Action.(action.Try)
	if !installs && !tries || !s.front.Interactive() {
		return reading, nil
	}
	names, guesses := action.Names(action.PackagesOf(reading.Action)), reading.Guesses
	reading.Guesses = nil
	for _, g := range guesses {
		at := slices.Index(names, g.Name)
		if len(g.Rivals) == 0 || at < 0 {
			reading.Guesses = append(reading.Guesses, g)
			continue
		}
		candidates := append([]catalogue.Entry{{Name: g.Name, Summary: g.Summary}}, g.Rivals...)
		chosen, err := s.front.Choose(fmt.Sprintf("Several packages fit %q.", g.Said), described(candidates))
		if err != nil {
			return reading, err
		}
		if name := candidates[chosen].Name; name != g.Name && slices.Contains(names, name) {
			names = slices.Delete(names, at, at+1)
		} else {
			names[at] = name
		}
	}
	packages, err := action.ParsePackages(names...)
	install.Packages = packages
	if reading.Action = install; tries {
		reading.Action = action.Try{Packages: packages}
	}
	return reading, err
}

func described(entries []catalogue.Entry) (lines []string) {
	for _, entry := range entries {
		lines = append(lines, strings.TrimSuffix(entry.Name+": "+plain.Clip(entry.Summary, 70), ": "))
	}
	return lines
}

// nearest is the way on from an unclear reading: the catalogue's notes, and what a search finds.
func nearest(reading language.Reading) string {
	text := strings.Join(reading.Notes, " ")
	if len(reading.Results) > 0 {
		text += "\nThe nearest that a search finds:\n  " + strings.Join(described(reading.Results), "\n  ")
	}
	return strings.TrimPrefix(text, "\n")
}
