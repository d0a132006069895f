package apt

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	stem "reeve/internal/core/stem/apt"
)

// A file is a package that no source vouches for.
type file struct {
	stem.Contents
	hash  action.Hash
	index string // a Packages file with its entry, through which apt learns of it without opening it
}

// TakesFiles returns the function that copies a package for the back end with that cacheDir.
func TakesFiles(cacheDir string) func(*os.File, action.Hash) error {
	return func(f *os.File, hash action.Hash) error { return stem.TakeFile(cacheDir, f, hash) }
}

// askFile asks for the package in the file with that hash.
func (d *draft) askFile(ctx context.Context, id string, hash action.Hash) error {
	peruse := &stem.Peruse{Package: id, Hash: hash}
	if peruse.Find(d.cacheDir) == "" {
		return d.withoutFile(id)
	}
	f := &file{hash: hash, index: stem.FilesDir(d.cacheDir) + "/" + string(hash) + "_Packages"}
	var err error
	if os.Geteuid() == 0 {
		err = d.stem.Do(ctx, peruse, &f.Contents, d.report)
	} else {
		f.Contents, err = peruse.Read(ctx, d.cacheDir)
	}
	if err != nil {
		return err
	}
	p, err := stem.EntryOf(f.Entry)
	if err != nil {
		return err
	}
	if p.ID = d.db.ID(p.Deb); p.ID != id {
		return fault.Usage("the file holds %s, and not %s", p.ID, id).Unchanged()
	} else if err := d.checkArchitecture(id); err != nil {
		return fault.Failed("the file is for the architecture %s, and this machine is %s", p.Arch, d.db.Native).
			Then("Get the file for %s.", d.db.Native).Unchanged()
	}
	old := d.db.Installed[id]
	if old != nil && old.Version == p.Version && d.Before.Packages[key(id)].File == hash {
		return nil
	}
	d.files[id], d.known[release{id, p.Version}] = f, p
	add, load := tally(old)
	for _, member := range f.Members {
		add(member.Name, member.Mode)
	}
	load.covers = f.Covers
	if len(f.sourceScripts()) > 0 {
		load.traits = append(load.traits, lists.Trait(host.GrantSource))
	}
	if d.examined[id] = *load; old != nil && old.Version == p.Version {
		d.again[id], d.arriving[id] = true, p
		return nil
	}
	d.install[id] = p.Version
	if err := durable.Mkdir(stem.FilesDir(d.cacheDir), 0o700); err != nil {
		return err
	} else if err := durable.Write(f.index, []byte(f.Entry), 0o600); err != nil {
		return err
	}
	if p.Depends == "" && p.Recommends == "" {
		return nil
	}
	return d.needLists(ctx)
}

// withoutFile deals with a package whose file this machine does not have. Only who asks for it by name gets the sources' instead.
func (d *draft) withoutFile(id string) error {
	given := slices.ContainsFunc(partsOf[action.Install](d.Action), func(a action.Install) bool { return a.Files[key(id)] != "" })
	switch want := d.After.Packages[key(id)]; {
	case d.syncing() && d.db.Installed[id] != nil:
	case d.syncing() || given:
		return fault.Failed("%s comes from a file, which reeve has not been given on this machine", id).WithCode(stem.CodeUnknown).
			Then("Get the file, and run `reeve install ./FILE.deb`.").Unchanged()
	default:
		want.File = ""
		d.After.Packages[key(id)] = want
	}
	return nil
}

// fromFile reports whether a release is one that came from a file, though a source has another under its name and version.
func (d *draft) fromFile(p *stem.Package) bool {
	return slices.ContainsFunc([]action.Hash{d.Before.Packages[key(p.ID)].File, d.After.Packages[key(p.ID)].File}, func(hash action.Hash) bool {
		own := p.Deb
		own.SHA256 = string(hash)
		return hash != "" && own.SHA256 != p.SHA256 && strings.HasPrefix(own.Intact(), stem.KeptDir)
	})
}

// withFiles returns an advisor that also knows the packages in the request's files.
func (d *draft) withFiles() advisor {
	o := d.advisor
	for _, id := range sorted(d.files) {
		if !d.again[id] {
			o.options = append(slices.Clip(o.options), "--with-source", d.files[id].index)
		}
	}
	return o
}

// describeFiles says all that can be read of each file, since nobody else has.
func (d *draft) describeFiles(context.Context) error {
	for _, id := range sorted(d.files) {
		f, p := d.files[id], d.arriving[id]
		if p == nil {
			continue
		}
		say := func(format string, items []string) {
			if len(items) > 0 {
				d.warn(format, id, plain.Line(plain.Some(items, 40)))
			}
		}
		d.warn("Nobody vouches for %s: it comes from a file, and no signed source. Its SHA-256 is %s.", id, f.hash)
		if old := d.db.Installed[id]; old != nil {
			d.warn("It takes the place of the installed %s %s%s.", id, old.Version, plain.Either(newer(old.Version, p.Version), ", which is newer", ""))
		}
		say("%s depends on %s.", strings.FieldsFunc(p.Depends, func(r rune) bool { return r == ',' }))
		say("%s may overwrite the files of %s.", strings.FieldsFunc(p.Replaces, func(r rune) bool { return r == ',' }))
		var scripts []string
		for _, name := range sorted(f.Scripts) {
			lines := strings.Count(strings.TrimSpace(f.Scripts[name]), "\n") + 1
			scripts = append(scripts, fmt.Sprintf("%s (%d %s)", name, lines, plain.Either(lines == 1, "line", "lines")))
		}
		if say("%s has scripts that run as root, and can do anything: %s. `dpkg-deb --info FILE SCRIPT` prints one.", scripts); len(scripts) == 0 {
			d.warn("%s has no scripts.", id)
		}
		say("The services of %s are %s.", units(f.paths(func(m stem.Member) bool { return true })))
		say("The set-id programs of %s are %s.", f.paths(func(m stem.Member) bool { return m.Mode&(os.ModeSetuid|os.ModeSetgid) != 0 }))
		say("%s is expected to make a program set-id, by its %s.", f.scriptsWith(`chmod\s+(-\S+\s+)*(0?[2-7][0-7]{3}|[ugoa]*\+[rwx]*s)`))
		say("%s is expected to install a snap, by its %s.", f.scriptsWith(`\bsnap\s+install\b`))
		say("%s adds to the machine's sources, pins or keys: %s.", f.paths(func(m stem.Member) bool {
			return slices.Contains([]host.Grant{host.GrantSource, host.GrantKey}, host.Grant(lists.TraitAt(m.Name)))
		}))
		say("%s is expected to add a source of packages, by its %s.", f.sourceScripts())
		say("The source of %s seems to be %s. Whoever runs that can then send updates, which run as root.", f.addresses())
		if p.Essential {
			d.facts.Irreversible = id + " calls itself essential, and reeve removes no such package"
		}
	}
	return nil
}

func (f *file) paths(match func(stem.Member) bool) (paths []string) {
	for _, member := range f.Members {
		if match(member) {
			paths = append(paths, member.Name)
		}
	}
	return paths
}

// scriptsWith names the scripts of an install that have such a line. What they will do cannot be read from them, so it is a sign and no more.
func (f *file) scriptsWith(pattern string) []string {
	line := regexp.MustCompile(`(?m)^[^#\n]*(` + pattern + `)`)
	return slices.DeleteFunc([]string{"preinst", "postinst"}, func(name string) bool { return !line.MatchString(f.Scripts[name]) })
}

func (f *file) sourceScripts() []string {
	return f.scriptsWith(`sources\.list|(?i:Dir::Etc::source)|add-apt-repository|apt-add-repository`)
}

// addresses returns those that stand in lines of apt's sources, in the package's files or in its scripts.
func (f *file) addresses() (found []string) {
	texts := []string{f.Sources}
	for _, name := range f.sourceScripts() {
		texts = append(texts, f.Scripts[name])
	}
	entry := regexp.MustCompile(`(?m)^[^#\n]*?(?:\bdeb\s+(?:\[[^\]\n]*\]\s*)?|(?i:URIs:)\s*)([a-z+]+:/[^\s"'\\]{1,200})`)
	for _, match := range entry.FindAllStringSubmatch(strings.Join(texts, "\n"), 16) {
		if !slices.Contains(found, match[1]) {
			found = append(found, match[1])
		}
	}
	return found
}
