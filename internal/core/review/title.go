package review

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/plain"
)

// Name says in a few words what the change is: "Install ripgrep".
func (s Subject) Name() string {
	list := func(packages []action.Package) string { return plain.Some(action.Names(packages), 6) }
	switch a := s.Action.(type) {
	case nil:
		if s.Update {
			return "Update the system's sources"
		}
		return "Bring the machine to the genome"
	case action.Install:
		return "Install " + list(a.Packages)
	case action.Remove:
		return "Remove " + list(a.Packages)
	case action.Try:
		return "Try " + list(a.Packages)
	case action.Hold:
		return "Hold " + list(a.Packages)
	case action.Release:
		return "Release the hold on " + list(a.Packages)
	case action.Adopt:
		if len(a.Packages) == 0 {
			return "Adopt the packages that were chosen by hand"
		}
		return "Adopt " + list(a.Packages)
	case action.Upgrade:
		switch {
		case len(a.Packages) > 0:
			return "Upgrade " + list(a.Packages)
		case a.Security:
			return "Install security updates"
		}
		return "Upgrade the system"
	case action.Setup:
		if a.Off {
			return "Turn off " + string(a.Capability)
		}
		return "Set up " + string(a.Capability)
	case action.Undo:
		return fmt.Sprintf("Undo change %d (%s)", s.Undoes, s.Undoing)
	case action.Follow:
		return "Follow the running generation"
	case action.Service:
		return plain.Capital(string(a.Verb)) + " " + a.Unit.String()
	case action.Clean:
		return "Free disk space"
	case action.Theme:
		return "Set the theme to " + theme(genome.Theme(a))
	case action.AppImage:
		if a.Remove {
			return "Remove the AppImage of " + a.Repository.String()
		}
		return "Install the AppImage of " + a.Repository.String()
	}
	return string(s.Action.Kind())
}

// about goes after the name, where the change is about one thing that can be described.
func (s Subject) about() string {
	var wanted []action.Package
	switch a := s.Action.(type) {
	case action.Setup:
		if !a.Off {
			return ": " + a.Capability.Row().Summary
		}
	case action.Install:
		wanted = a.Packages
	case action.Try:
		return " until the end of the day"
	}
	for _, p := range s.Facts.Add {
		if len(wanted) == 1 && p.Name == wanted[0].String() && p.Summary != "" {
			return ": " + plain.Clip(p.Summary, 100)
		}
	}
	return ""
}

func (s Subject) whyNothing() string {
	are := func(packages []action.Package, state string) string {
		verb := " is "
		if len(packages) > 1 {
			verb = " are "
		}
		return plain.List(action.Names(packages)) + verb + state + "."
	}
	switch a := s.Action.(type) {
	case action.Install:
		return are(a.Packages, "already installed")
	case action.Try:
		return are(a.Packages, "already installed")
	case action.Remove:
		return are(a.Packages, "not installed")
	case action.Hold:
		return are(a.Packages, "already held")
	case action.Release:
		return are(a.Packages, "not held")
	case action.Upgrade:
		if kept := s.Facts.KeptBack; len(kept) > 0 {
			var items []string
			for _, p := range kept {
				if items = append(items, p.Name); p.Why != "" {
					items[len(items)-1] += fmt.Sprintf(" (%s%s,%s)", p.Version, map[bool]string{true: ", a security fix"}[p.Security], by(p))
				}
			}
			return "There is nothing to upgrade, apart from what is kept back: " + plain.Some(items, 8) + "."
		}
		return "There is nothing to upgrade."
	case action.Setup:
		if a.Off {
			return "reeve has not set up " + string(a.Capability) + "."
		}
		return string(a.Capability) + " is already set up."
	case action.Clean:
		return "There is nothing to free."
	}
	if s.Update {
		return "The system's sources are up to date."
	}
	return "The machine is already as you asked."
}

func theme(t genome.Theme) string {
	parts := []string{string(t.Scheme)}
	if t.Accent != "" {
		parts = append(parts, string(t.Accent)+" accent")
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ", ")
}

// describe words a difference that the host's facts have no line for.
func describe(d genome.Difference) (mark, name, detail string) {
	gone := len(d.After) == 0
	switch d.Section {
	case "packages":
		var want genome.Want
		json.Unmarshal(d.After, &want)
		switch {
		case gone:
			return "=", d.Name, "no longer managed by reeve"
		case want.Absent:
			return "=", d.Name, "recorded as not wanted"
		case !want.Until.IsZero():
			return "=", d.Name, "tried until " + want.Until.Local().Format(time.DateTime)
		}
		return "=", d.Name, "already installed; managed by reeve from now on"
	case "holds":
		if gone {
			return "~", d.Name, "may be upgraded again"
		}
		return "=", d.Name, "held at its version"
	case "themes":
		var t genome.Theme
		if json.Unmarshal(d.After, &t) != nil {
			return "~", "theme of " + d.Name, "as it was before reeve set it"
		}
		return "~", "theme of " + d.Name, theme(t)
	case "appimages":
		var image genome.AppImage
		if json.Unmarshal(d.After, &image) == nil {
			return "+", image.URL, image.Hash
		}
	case "cache_keys":
		var key genome.CacheKey
		if json.Unmarshal(d.After, &key) == nil {
			return "+", "cache key " + d.Name, key.Key
		}
		return "-", "cache key " + d.Name, "what it signed stays installed"
	case "sources":
		var before, after genome.Source
		json.Unmarshal(d.Before, &before)
		json.Unmarshal(d.After, &after)
		return "~", "source " + d.Name, strings.TrimSpace(before.Revision + " → " + after.Revision)
	}
	noun := map[string]string{"capabilities": "capability", "units": "setting of", "appimages": "AppImage of"}[d.Section]
	if gone {
		return "-", noun + " " + d.Name, ""
	}
	return "+", noun + " " + d.Name, ""
}
