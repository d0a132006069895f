package query

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/host"
	"reeve/internal/core/stem/nixos"
)

// An Option is one of NixOS's, as it is told.
type Option struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Group       bool   `json:"group,omitzero"` // it only holds others
	Type        string `json:"type,omitempty"`
	// Value is absent where there is none, or it was not looked at.
	Value      *any     `json:"value,omitzero"`
	SetIn      []string `json:"set_in,omitempty"`
	Default    string   `json:"default,omitempty"` // as Nix text
	Example    string   `json:"example,omitempty"`
	DeclaredIn []string `json:"declared_in,omitempty"`
}

// Limits on the options that are listed.
const (
	maxOptionsFound = 20
	maxOptionsBelow = 150
)

// optionPath splits a name at the dots outside quotes. It returns nil for words to search for.
func optionPath(subject string) (path []string) {
	const part = `"[^"]*"|[^."\s]+`
	name := strings.TrimRight(strings.TrimSpace(subject), ".;")
	if before, _, assigned := strings.Cut(name, "="); assigned { // a line of a configuration
		name = strings.TrimSpace(before)
	}
	if !regexp.MustCompile(`^(` + part + `)(\.(` + part + `))*$`).MatchString(name) {
		return nil
	}
	path = each(regexp.MustCompile(part).FindAllString(name, -1), func(s string) string { return strings.Trim(s, `"`) })
	if len(path) > 1 && (path[0] == "config" || path[0] == "options") {
		return path[1:]
	}
	return path
}

func optionName(path ...string) string { return strings.Join(each(path, nixName), ".") }

func (a Asker) option(ctx context.Context, subject string) (v View, err error) {
	if a.Host.Configuration == nil {
		return v, fault.Usage("cannot show an option: only NixOS has them").Then("`reeve show setting` lists the settings.")
	}
	if a.Report != nil {
		a.Report(host.Progress{Step: "Evaluating the configuration", Percent: -1})
	}
	path := optionPath(subject)
	found, err := nixos.ReadOptions(ctx, path)
	if err != nil {
		return v, a.evaluationFault(err)
	}
	if found.Spoiled != nil {
		left := plain.Either(found.All == nil, "Values are left out", "Only the names of options were searched")
		v.miss("%s: %s.", left, fault.From(a.evaluationFault(found.Spoiled)).Message)
	}
	if found.All != nil {
		v.addFound(subject, len(path) > 1, searchOptions(found.All, subject))
		return v, nil
	}
	if err := a.scrubOptions(ctx, &v, path, &found); err != nil {
		return View{}, err
	}
	value := fields{}
	v.Value = value
	if found.Option != nil {
		o := optionOf(path, *found.Option)
		value["option"] = o
		v.addOption(o, found.Spoiled == nil && len(found.Members) == 0)
	}
	// What the configuration sets comes first.
	slices.SortStableFunc(found.Members, func(a, b nixos.Option) int { return min(len(b.Set), 1) - min(len(a.Set), 1) })
	members := each(found.Members[:min(len(found.Members), maxOptionsBelow)], func(o nixos.Option) Option {
		return optionOf(append(slices.Clone(path), o.Name), o)
	})
	value["options"] = members
	v.addOptions(members, len(found.Members))
	if found.Option == nil && len(members) == 0 {
		v.add("", say("%s has no options any more.", optionName(path...)))
	}
	return v, nil
}

// evaluationFault keeps Nix's words, which may quote the configuration's values, for the person.
func (a Asker) evaluationFault(err error) error {
	if a.Audience != Person {
		return fault.Failed("cannot read or evaluate all of the configuration").Then("`reeve show option` tells the person why.")
	}
	return err
}

func optionOf(path []string, o nixos.Option) Option {
	sample := func(samples []nixos.Sample) string {
		if len(samples) == 0 {
			return ""
		}
		return cmp.Or(strings.TrimSpace(samples[0].Literal), nixText(samples[0].Value))
	}
	told := Option{
		Name: optionName(path...), Description: prose(o.Description), Group: o.Group, Type: o.Type,
		SetIn: o.Set, Default: sample(o.Default), Example: sample(o.Example), DeclaredIn: o.Declared,
	}
	if len(o.Value) > 0 {
		told.Value = &o.Value[0]
	}
	return told
}

// prose takes the manual's markup out of a description.
func prose(markdown string) string {
	return strings.TrimSpace(regexp.MustCompile("\\{[a-z]+\\}(`)|(?m)^ *:::.*$").ReplaceAllString(markdown, "$1"))
}

func (v *View) addOption(o Option, hasValue bool) {
	var rows []Row
	lines := func(label string, limit int, texts ...string) {
		for i, text := range texts[:min(len(texts), limit)] {
			rows = append(rows, detail(plain.Either(i == 0, label, ""), text)...)
		}
		if len(texts) > limit {
			rows = append(rows, row("", fmt.Sprintf("and %d more", len(texts)-limit)))
		}
	}
	if o.Value != nil {
		lines("Value", 200, nixLines(*o.Value)...)
	} else if hasValue {
		lines("Value", 1, "none: the configuration has no such entry")
	}
	// The owner's own files come before nixpkgs'.
	own := func(file string) int { return plain.Either(strings.HasPrefix(file, "<"), 1, 0) }
	files := slices.SortedStableFunc(slices.Values(o.SetIn), func(a, b string) int { return own(a) - own(b) })
	if lines("Set in", 12, files...); len(files) == 0 && o.Value != nil {
		lines("Set in", 1, "no file: this is the default")
	}
	lines("Type", 1, o.Type)
	lines("Default", 20, strings.Split(o.Default, "\n")...)
	lines("Example", 20, strings.Split(o.Example, "\n")...)
	lines("Declared in", 3, o.DeclaredIn...)
	paragraphs := slices.DeleteFunc(each(strings.Split(o.Description, "\n\n"), plain.Line), func(p string) bool { return p == "" })
	v.add("", append([]Row{row(o.Name)}, sentences(0, paragraphs...)...)...)
	v.add("", rows...)
}

func (v *View) addOptions(options []Option, of int) {
	var set, rest []Row
	for _, o := range options {
		if o.Value != nil {
			r := say("%s = %s", o.Name, plain.Clip(nixText(*o.Value), 200))
			r.More = sentences(Aside, "in "+plain.Some(o.SetIn, 3))
			set = append(set, r)
		} else {
			first, _, _ := strings.Cut(plain.Line(o.Description), ". ")
			rest = append(rest, row(o.Name+plain.Either(o.Group, ".*", ""), plain.Clip(first, 160)))
		}
	}
	v.add("Set", set...)
	if v.add(plain.Either(len(set) > 0, "Not set", ""), rest...); len(rest) > 0 {
		v.Sections[len(v.Sections)-1].Brief = true
	}
	if of > len(options) {
		v.Notes = append(v.Notes, fmt.Sprintf("These are %d of %d options. A longer name or more words narrow them.", len(options), of))
	}
}

func (v *View) addFound(subject string, named bool, found []nixos.Option) {
	options := each(found[:min(len(found), maxOptionsFound)], func(o nixos.Option) Option {
		return Option{Name: o.Name, Description: prose(o.Description)}
	})
	v.Value = fields{"options": options}
	if named {
		v.add("", say("There is no option %s.%s", subject, plain.Either(len(found) > 0, " These are the nearest:", "")))
	} else if len(found) == 0 {
		v.add("", say("No option has the words %q in its name or its description.", subject))
	}
	v.addOptions(options, len(found))
}

// searchOptions returns the options that fit the most words, best first. A word counts
// most as a whole part of the name, and least in the description or through a slip.
func searchOptions(all []nixos.Option, subject string) []nixos.Option {
	words := slices.DeleteFunc(regexp.MustCompile(`[\pL\d_-]+`).FindAllString(strings.ToLower(subject), 16), func(word string) bool {
		return slices.Contains(strings.Fields("a an the for to of in on my nixos option options"), word)
	})
	type hit struct {
		nixos.Option
		fitting, score int
	}
	var hits []hit
	most := max(1, (len(words)+1)/2)
	for _, o := range all {
		h, name, description := hit{Option: o}, strings.ToLower(o.Name), strings.ToLower(o.Description)
		parts := strings.Split(name, ".")
		for _, word := range words {
			switch stem := strings.TrimSuffix(word, plain.Either(len(word) > 4, "s", "")); {
			case slices.Contains(parts, word):
				h.score += 8
			case strings.Contains(name, stem):
				h.score += 6
			case len(word) > 3 && slices.ContainsFunc(parts, func(part string) bool { return plain.OneSlip(word, part) }):
				h.score += 3
			case strings.Contains(description, stem):
				h.score += 2
			default:
				continue
			}
			h.fitting++
		}
		if h.score -= len(parts); strings.HasSuffix(name, ".enable") {
			h.score++
		}
		if h.fitting >= most {
			hits, most = append(hits, h), h.fitting
		}
	}
	hits = slices.DeleteFunc(hits, func(h hit) bool { return h.fitting < most })
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Or(b.score-a.score, len(a.Name)-len(b.Name)) })
	return each(hits, func(h hit) nixos.Option { return h.Option })
}
