package planner

import (
	"reflect"
	"slices"
	"strings"

	"reeve/internal/agent/model"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/language"
)

// Limits on the candidates in a request.
const (
	maxOpening = 8 // for the words
	maxEach    = 6 // for one thing that the model named
	maxOffered = 48
)

// candidates returns the packages that fit the words, and none that is below the catalogue's floor: a small model
// copies what it is shown. Most actions name no package, so a catalogue that cannot be opened is an error only later.
func (in Input) candidates(words string) []catalogue.Entry {
	c, err := in.Catalogue()
	if err != nil {
		return nil
	}
	return c.Candidates(language.Subject(words), maxOpening)
}

// ground replaces the names that the model wrote with real packages. A name that
// the catalogue knows for certain has one candidate. If any other has some, the
// model chooses again, among the candidates and nothing else.
func (in Input) ground(words string, a action.Action, ask func(model.Request) (action.Action, error)) (language.Reading, error) {
	c, err := in.Catalogue()
	if err != nil {
		return language.Reading{}, err
	}
	if setup, ok := in.instead(a, c.Host()); ok {
		return language.Reading{Action: setup}, nil
	}
	var reading language.Reading
	var certain, doubtful []catalogue.Entry
	for _, name := range packagesOf(a) {
		if in.present(a, name) {
			entry, _ := c.Lookup(name.String())
			entry.Name = name.String()
			certain = append(certain, entry)
			continue
		}
		match := c.Resolve(name.String(), catalogue.Any)
		if match.Exact {
			certain = append(certain, match.Entry)
			continue
		}
		found := c.Candidates(strings.NewReplacer("-", " ", "_", " ").Replace(name.String()), maxEach)
		if match.Found {
			found = slices.Concat([]catalogue.Entry{match.Entry}, found, match.Others)
		}
		if len(found) == 0 {
			reading.Missing = append(reading.Missing, name.String())
		}
		doubtful = append(doubtful, first(found, maxEach)...)
	}
	entries, chosen := distinct(slices.Concat(certain, doubtful))
	if len(entries) == 0 {
		reading.Action = action.Unclear{Reason: plain.Clip("the model named "+plain.List(reading.Missing)+", which the catalogue does not have", 200)}
		return reading, nil
	}
	offered := chosen
	if len(doubtful) > 0 {
		choice, err := ask(choosing(words, a, entries, offered))
		if err != nil || choice.Kind().Class() == action.Verdict {
			return language.Reading{Action: choice}, err
		}
		// An empty list would widen the action: to upgrade nothing is to upgrade everything.
		if chosen = packagesOf(choice); choice.Kind() != a.Kind() || len(chosen) == 0 {
			return language.Reading{}, fault.Failed("cannot use the model's reply: it did not choose among the candidates")
		}
	}
	for _, name := range chosen {
		i := slices.Index(offered, name)
		if i < 0 {
			return language.Reading{}, fault.Failed("cannot use the model's reply: it chose %s, which was not offered", name)
		}
		names := func(word string) bool { return strings.EqualFold(strings.Trim(word, `.,;:!?"'()`), name.String()) }
		if !slices.ContainsFunc(strings.Fields(words), names) {
			reading.Guesses = append(reading.Guesses, language.Guess{Said: plain.Clip(words, 60), Name: name.String(), Summary: entries[i].Summary})
		}
	}
	reading.Action = withPackages(a, chosen)
	if setup, ok := in.instead(reading.Action, c.Host()); ok {
		reading.Action, reading.Guesses = setup, nil
	}
	return reading, nil
}

// instead returns the setup that stands for installing one package, such as
// docker, or for removing it again, as it does for the parser.
func (in Input) instead(a action.Action, host string) (action.Setup, bool) {
	_, installs := a.(action.Install)
	_, removes := a.(action.Remove)
	for _, row := range capability.All() {
		names := row.Debian.Instead
		if host == catalogue.NixOS {
			names = row.NixOS.Instead
		}
		_, on := in.Genome.Capabilities[action.Capability(row.Name)]
		if packages := packagesOf(a); (installs || removes && on) && len(packages) == 1 && slices.Contains(names, packages[0].String()) {
			return action.Setup{Capability: action.Capability(row.Name), Off: removes}, true
		}
	}
	return action.Setup{}, false
}

// present reports whether a concerns what is on the machine, and name is there.
func (in Input) present(a action.Action, name action.Package) bool {
	switch a.(type) {
	case action.Install, action.Try:
		return false
	}
	want, managed := in.Genome.Packages[name]
	_, held := in.Genome.Holds[name]
	return managed && !want.Absent || held || in.Installed != nil && in.Installed(name.String())
}

// distinct returns the first entry of each valid name, and those names.
func distinct(all []catalogue.Entry) (entries []catalogue.Entry, names []action.Package) {
	for _, entry := range all {
		if name, err := action.ParsePackage(entry.Name); err == nil && !slices.Contains(names, name) && len(names) < maxOffered {
			entries, names = append(entries, entry), append(names, name)
		}
	}
	return entries, names
}

func packagesOf(a action.Action) []action.Package {
	if field := reflect.ValueOf(a).FieldByName("Packages"); field.IsValid() {
		return field.Interface().([]action.Package)
	}
	return nil
}

func withPackages(a action.Action, packages []action.Package) action.Action {
	value := reflect.New(reflect.TypeOf(a)).Elem()
	value.Set(reflect.ValueOf(a))
	value.FieldByName("Packages").Set(reflect.ValueOf(packages))
	return value.Interface().(action.Action)
}
