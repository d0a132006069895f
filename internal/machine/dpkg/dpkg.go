// Package dpkg reads the packages of a machine that has dpkg and apt.
package dpkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/core/host/apt/lists"
	"reeve/internal/machine"
)

// A Reader is the machine.Packages of the system below Root.
type Reader struct{ Root string }

func (r Reader) path(name string) string { return filepath.Join(r.Root, name) }

// A stanza's fields go by their names in lower case.
type stanza map[string]string

// stanzas reads those of the packages named or, with none, all.
func stanzas(text io.Reader, only ...string) (all []stanza, err error) {
	err = lists.Stanzas(text, func(s lists.Stanza) {
		if len(only) > 0 && !slices.Contains(only, packageOf(s)) {
			return
		}
		fields := stanza{}
		for name, value := range s.Fields() {
			fields[strings.ToLower(string(name))] = string(value)
		}
		all = append(all, fields)
	})
	return all, err
}

func packageOf(s lists.Stanza) string {
	for name, value := range s.Fields() {
		if strings.EqualFold(string(name), "package") {
			return string(value)
		}
	}
	return ""
}

func (r Reader) stanzasIn(name string, only ...string) ([]stanza, error) {
	file, err := os.Open(r.path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return stanzas(file, only...)
}

// A database is the installed packages. Only those of a foreign architecture have it in their names.
type database struct {
	installed map[string]stanza
	automatic map[string]bool
	base      map[string]bool
	native    string
}

func (db database) id(name, architecture string) string {
	if architecture == "" || architecture == "all" || architecture == db.native {
		return name
	}
	return name + ":" + architecture
}

// plain drops a native architecture from a name.
func (db database) plain(name string) string {
	name, architecture, _ := strings.Cut(name, ":")
	return db.id(name, architecture)
}

// database reads every package or, more quickly, only those named. The machine's architecture is that of dpkg.
func (r Reader) database(only ...string) (database, error) {
	db := database{installed: map[string]stanza{}, automatic: map[string]bool{}, base: map[string]bool{}}
	all, err := r.stanzasIn("var/lib/dpkg/status", only...)
	marks, marksErr := r.stanzasIn("var/lib/apt/extended_states", only...)
	if errors.Is(marksErr, fs.ErrNotExist) {
		marksErr = nil
	}
	if err = cmp.Or(err, marksErr); err != nil {
		return db, fmt.Errorf("cannot read what is installed: %w", err)
	}
	all = slices.DeleteFunc(all, func(s stanza) bool {
		return strings.HasSuffix(s["status"], " config-files") || strings.HasSuffix(s["status"], " not-installed")
	})
	if i := slices.IndexFunc(all, func(s stanza) bool { return s["package"] == "dpkg" }); i >= 0 {
		db.native = all[i]["architecture"]
	}
	for _, s := range all {
		db.installed[db.id(s["package"], s["architecture"])] = s
	}
	for _, s := range marks {
		db.automatic[db.id(s["package"], s["architecture"])] = s["auto-installed"] == "1"
	}
	for id, s := range db.installed {
		if s["essential"] == "yes" || s["priority"] == "required" || s["priority"] == "important" {
			db.addBase(id)
		}
	}
	return db, nil
}

// addBase marks a package, and all that it needs, as part of every installation. An installer marks some of those as chosen.
func (db database) addBase(id string) {
	if s := db.installed[id]; s != nil && !db.base[id] {
		db.base[id] = true
		for relation := range strings.SplitSeq(s["depends"]+","+s["pre-depends"], ",") {
			if names := named(relation); len(names) == 1 { // among alternatives, somebody may have chosen
				db.addBase(names[0])
			}
		}
	}
}

func (db database) brief(id string, s stanza) machine.Package {
	summary, _, _ := strings.Cut(cmp.Or(s["description"], s["description-en"]), "\n")
	kibibytes, _ := strconv.ParseInt(s["installed-size"], 10, 64)
	return machine.Package{Name: id, Installed: s["status"] != "", Version: s["version"], Summary: summary, Base: db.base[id], Bytes: kibibytes << 10}
}

func (r Reader) Chosen(context.Context) (chosen []machine.Package, err error) {
	db, err := r.database()
	for _, id := range slices.Sorted(maps.Keys(db.installed)) {
		if !db.automatic[id] {
			chosen = append(chosen, db.brief(id, db.installed[id]))
		}
	}
	return chosen, err
}

// named returns the packages that a field of relations names, alternatives included.
func named(field string) (names []string) {
	for relation := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == ',' || r == '|' }) {
		if words := strings.FieldsFunc(relation, func(r rune) bool { return strings.ContainsRune(" \n\t(:", r) }); len(words) > 0 {
			names = append(names, words[0])
		}
	}
	return names
}

// Chain takes a weaker relation only where the stronger ones lead to nothing that was asked for.
func (r Reader) Chain(_ context.Context, name string) ([]machine.Link, error) {
	db, err := r.database()
	if name = db.plain(name); err != nil || db.installed[name] == nil {
		return nil, err
	}
	link := func(id, relation string) machine.Link {
		return machine.Link{Package: id, Relation: relation, Chosen: !db.automatic[id], Base: db.base[id]}
	}
	holders, ids := map[string][]machine.Link{}, slices.Sorted(maps.Keys(db.installed))
	for _, strength := range [][]string{{"needs", "depends", "pre-depends"}, {"recommends", "recommends"}, {"suggests", "suggests"}} {
		for _, id := range ids {
			for _, field := range strength[1:] {
				for _, held := range named(db.installed[id][field]) {
					holders[held] = append(holders[held], link(id, strength[0]))
				}
			}
		}
		seen := map[string]bool{name: true}
		for queue := [][]machine.Link{{link(name, "")}}; len(queue) > 0; queue = queue[1:] {
			chain := queue[0]
			last := chain[len(chain)-1]
			if last.Chosen || last.Base {
				return chain, nil
			}
			s := db.installed[last.Package]
			for _, as := range append([]string{s["package"]}, named(s["provides"])...) {
				for _, holder := range holders[as] {
					if !seen[holder.Package] && db.serves(s, db.installed[holder.Package]) {
						seen[holder.Package], queue = true, append(queue, append(slices.Clip(chain), holder))
					}
				}
			}
		}
	}
	return []machine.Link{link(name, "")}, nil
}

// serves reports whether a package's architecture lets it meet another's relations.
func (db database) serves(held, holder stanza) bool {
	return held["multi-arch"] == "foreign" || held["multi-arch"] == "allowed" || db.id("", held["architecture"]) == db.id("", holder["architecture"])
}
