package genome

import (
	"maps"
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/policy"
)

// A section is one field of Genome.
type section struct {
	// root is the option root that holds an entry. One with none is the owner's alone.
	root func(name string) policy.Root
	// since is the format that a file needs to hold it.
	since int
}

// sections is the table, by JSON name.
func sections() map[string]section {
	always := func(root policy.Root) func(string) policy.Root { return func(string) policy.Root { return root } }
	return map[string]section{
		"packages":     {always("packages"), 1},
		"holds":        {always("packages"), 1},
		"appimages":    {always("packages"), 1},
		"units":        {always("services"), 1},
		"themes":       {always("desktop"), 1},
		"sources":      {always(""), 1},
		"ports":        {always(""), 2},
		"cache_keys":   {always(""), 1},
		"capabilities": {func(name string) policy.Root { return policy.Root(action.Capability(name).Row().Root) }, 1},
		"settings":     {func(name string) policy.Root { return policy.Root(action.SystemSetting(name).Root()) }, 2},

		"package_sources": {always(""), 2},
		"flatpaks":        {always("packages"), 2},
		"flatpak_holds":   {always("packages"), 2},
		"flatpak_sources": {always(""), 2},
	}
}

// Sections names the genome's sections.
func Sections() []string { return slices.Sorted(maps.Keys(sections())) }

// Root is the option root that holds the entry. Sources and cache keys have none.
func (k Key) Root() policy.Root {
	if s, known := sections()[k.Section]; known {
		return s.root(k.Name)
	}
	return ""
}

// formats gives each version of the files' format as a file spells it. From 2 on
// that names the release which reads it, since an earlier one quotes it in its refusal.
func formats() []any { return []any{int64(1), "2, which needs reeve 0.2.0"} }
