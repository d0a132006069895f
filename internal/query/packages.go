package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/machine"
)

// packageNamed checks a name as it was typed. It may have an architecture.
func packageNamed(subject string) error {
	name, architecture, qualified := strings.Cut(subject, ":")
	if qualified && !plain.MadeOf(architecture, "abcdefghijklmnopqrstuvwxyz0123456789-") {
		name = subject
	}
	_, err := action.ParsePackage(name)
	return usage(err)
}

// locate returns the path of a command, or nothing. Only the person's own PATH is looked at, and only for them.
func (a Asker) locate(command string) string {
	dirs := []string{"/usr/local/bin", "/usr/bin", "/usr/sbin", "/bin", "/sbin", "/usr/games", "/run/current-system/sw/bin"}
	if a.Audience == Person {
		dirs = append(filepath.SplitList(os.Getenv("PATH")), dirs...)
	}
	for _, dir := range dirs {
		if stat, err := os.Stat(filepath.Join(dir, command)); err == nil && !stat.IsDir() && filepath.IsAbs(dir) {
			return filepath.Join(dir, command)
		}
	}
	return ""
}

// otherName returns the package that a word may stand for, where none has that name: the
// one whose command it is, or the same in lower case. It also returns a sentence that says so, or nothing.
func (a Asker) otherName(ctx context.Context, word string) (name, note string) {
	if path := a.locate(word); path != "" {
		if owners, _ := a.Host.Packages.Owners(ctx, path); len(owners) > 0 && owners[0].Package != word {
			return owners[0].Package, fmt.Sprintf("%s is a command of the package %s.", word, owners[0].Package)
		}
	}
	return strings.ToLower(word), ""
}

// finding calls find with a name and, if that finds nothing, with what the name may stand for.
func (a Asker) finding(ctx context.Context, v *View, name string, find func(string) (bool, error)) (string, error) {
	if err := packageNamed(name); err != nil {
		return name, err
	}
	found, err := find(name)
	if found || err != nil {
		return name, err
	}
	other, note := a.otherName(ctx, name)
	if other == name {
		return name, nil
	}
	if found, err = find(other); !found {
		return name, err
	} else if note != "" {
		v.add("", row(note))
	}
	return other, err
}

func (a Asker) describe(ctx context.Context, subject string) (v View, err error) {
	var p machine.Package
	name, err := a.finding(ctx, &v, subject, func(name string) (bool, error) {
		p, err = a.Host.Packages.Describe(ctx, name)
		return p.Name != "", err
	})
	if err != nil {
		return v, err
	}
	if app, there := a.application(subject); there && !p.Installed {
		p = app
	} else if p.Name == "" || p.Summary == "" || !p.Installed {
		if p, err = a.fromCatalogue(ctx, &v, name, p); err != nil {
			return v, err
		}
	}
	state := plain.Either(p.Installed, "installed"+as(p.Format), "not installed")
	if p.Installed && p.Candidate != "" && p.Candidate != p.Version {
		state += "; " + p.Candidate + " is on offer"
	}
	rows := slices.Concat(
		detail("Version", strings.TrimSpace(p.Version+" ("+state+")")),
		detail("Size", plain.Either(p.Bytes > 0, size(p.Bytes), "")),
		detail("Home page", p.Homepage),
		detail("Commands", plain.Some(p.Commands, 20)),
	)
	for i, offer := range p.Offers {
		rows = append(rows, row(plain.Either(i == 0, "On offer", ""), offer.Version+" from "+plain.List(offer.Origins)))
	}
	v.Title, v.Value = p.Name, fields{"package": p}
	v.add(strings.TrimSuffix(p.Name+": "+plain.Line(p.Summary), ": "), rows...)
	if p.Description != "" {
		v.add("Description", sentences(0, strings.Split(p.Description, "\n")...)...)
	}
	return v, nil
}

// fromCatalogue fills in what the host has not said. It builds the catalogue only if the host has said nothing.
func (a Asker) fromCatalogue(ctx context.Context, v *View, name string, p machine.Package) (machine.Package, error) {
	c, err := catalogue.Existing()
	if err == nil {
		defer c.Close()
	}
	if p.Name == "" && a.Audience == Person { // building it may fetch lists
		if c, err = a.Index.Catalogue(ctx); err != nil {
			return p, err
		}
	} else if err != nil {
		v.miss("The catalogue has not been built, so this may lack the package's summary or commands. `reeve catalogue update` builds it.")
		return p, nil
	}
	entry, listed := c.Lookup(name)
	if providers := c.Providers(name); !listed && p.Name == "" && len(providers) > 0 {
		v.add("", say("%s is a command of the package %s.", name, providers[0].Name))
		if p, err = a.Host.Packages.Describe(ctx, providers[0].Name); err != nil {
			return p, err
		}
		entry, listed = c.Lookup(providers[0].Name)
	}
	if !listed && p.Name == "" {
		return p, fault.Usage("there is no package named %s", name).Then("`reeve search %s` looks for one by its purpose.", name)
	}
	p.Name, p.Version, p.Summary = cmp.Or(p.Name, entry.Name), cmp.Or(p.Version, entry.Version), cmp.Or(p.Summary, entry.Summary)
	if !p.Installed {
		p.Commands = entry.Commands
	}
	return p, nil
}

// maxListed bounds a list for an audience other than the person.
const maxListed = 1000

func (a Asker) files(ctx context.Context, subject string) (v View, err error) {
	var files []string
	var installed bool
	name, err := a.finding(ctx, &v, subject, func(name string) (bool, error) {
		files, installed, err = a.Host.Packages.Files(ctx, name)
		return installed, err
	})
	if !installed && err == nil {
		files, err = a.shipped(ctx, &v, name)
	}
	if len(files) > maxListed && a.Audience != Person {
		v.miss("Only the first %d of %d files are listed.", maxListed, len(files))
		files = files[:maxListed]
	}
	switch v.Title, v.Value = "The files of "+name, (fields{"package": name, "installed": installed, "files": files}); {
	case !installed:
		v.add("", say("%s is not installed%s.", name, plain.Either(len(files) > 0, ". Its source lists these files", "")))
	case len(files) == 0:
		v.add("", say("%s has no files of its own.", name))
	}
	v.add("", sentences(0, files...)...)
	return v, err
}

// absolute reads a path as the person would mean it. Others may name only the system's own folders:
// whether a path leads somewhere can itself be private.
func (a Asker) absolute(path string) (string, error) {
	if a.Audience != Person {
		top, _, _ := strings.Cut(strings.TrimPrefix(filepath.Clean(path), "/"), "/")
		system := slices.Contains(strings.Fields("bin boot etc lib lib64 nix opt sbin usr var"), top)
		if path = filepath.Clean(path); !filepath.IsAbs(path) || !system && !strings.HasPrefix(path, "/run/current-system/") {
			return "", fault.Refused("cannot look at %s: only the system's own folders can be asked about", path)
		}
		return path, nil
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = a.Home + path[1:]
	}
	return filepath.Abs(path)
}

func (a Asker) owner(ctx context.Context, subject string) (v View, err error) {
	path := subject
	if !strings.Contains(subject, "/") {
		path = cmp.Or(a.locate(subject), subject)
	}
	if _, err := os.Lstat(path); !strings.Contains(path, "/") && (a.Audience != Person || err != nil) {
		v.add("", say("No command named %s is installed. `reeve search %[1]s` finds the package that would bring it.", subject))
		v.Value = fields{"path": subject, "owners": []machine.Owner{}}
		return v, nil
	}
	if path, err = a.absolute(path); err != nil {
		return v, err
	}
	owners, err := a.Host.Packages.Owners(ctx, path)
	v.Value = fields{"path": path, "owners": owners}
	if len(owners) > 0 {
		leads := plain.Either(filepath.Base(owners[0].Path) != filepath.Base(path), " leads to "+owners[0].Path+", which", "")
		v.add("", say("%s%s belongs to %s.", path, leads, plain.Some(each(owners, func(o machine.Owner) string { return o.Package }), 12)))
	} else if _, missing := os.Lstat(path); errors.Is(missing, fs.ErrNotExist) && a.Audience == Person {
		v.add("", say("There is no %s, and no installed package has it. `reeve search %[1]s` finds one that would bring it.", path))
	} else {
		v.add("", say("No installed package has %s. A person, a program or a package's script may have made it.", path))
	}
	return v, err
}

func (a Asker) installed(ctx context.Context, word string) (v View, err error) {
	all, err := a.Host.Packages.Chosen(ctx)
	if err != nil {
		return v, err
	}
	all = append(all, machine.Applications("/", a.Home)...)
	if managed, err := a.Keeper.Managed(ctx); err != nil {
		v.miss("AppImages are left out: %v.", err)
	} else {
		var images []machine.Package
		for name, image := range managed.Genome.AppImages {
			images = append(images, machine.Package{Name: name.String(), Installed: true, Version: image.Version, Format: "appimage"})
		}
		slices.SortFunc(images, func(a, b machine.Package) int { return strings.Compare(a.Name, b.Name) })
		all = append(all, images...)
	}
	word = strings.ToLower(word)
	all = slices.DeleteFunc(all, func(p machine.Package) bool {
		return !strings.Contains(strings.ToLower(p.Name+" "+p.Summary+" "+p.Format+"s"), word)
	})
	v.Value = fields{"packages": all}
	var base []string
	for _, kind := range [][2]string{{"", "Packages"}, {"flatpak", "Flatpak applications"}, {"snap", "Snaps"}, {"appimage", "AppImages"}} {
		var rows []Row
		for _, p := range all {
			if p.Format == kind[0] && p.Base && word == "" {
				base = append(base, p.Name)
			} else if p.Format == kind[0] {
				rows = append(rows, row(p.Name, plain.Clip(p.Version, 20), p.Summary))
			}
		}
		if len(rows) > 0 {
			v.Sections = append(v.Sections, Section{Title: fmt.Sprintf("%s (%d)", kind[1], len(rows)), Rows: rows, Brief: true})
		}
	}
	if len(base) > 0 {
		v.add(fmt.Sprintf("The base system (%d)", len(base)), row(strings.Join(base, ", ")).in(Aside))
	}
	if len(all) == 0 {
		v.add("", say("Nothing that was installed by choice matches %q.", word))
	}
	return v, nil
}

// updates has an upgrade planned, which is what refreshes the lists. For a model it sends nothing.
func (a Asker) updates(ctx context.Context, subject string) (v View, err error) {
	v.Value = fields{"known": false, "updates": []host.Package{}}
	if !a.Host.KnowsUpdates {
		v.add("", row("On this system, it takes a build to tell. `reeve plan upgrade` makes one, and changes nothing."))
		v.unseen = []string{"The updates cannot be listed without a build."}
		return v, nil
	}
	var all []host.Package
	var plan protocol.Proposal
	if a.Audience == Person {
		plan, err = a.Keeper.Plan(ctx, protocol.Request{Action: &action.Box{Action: action.Upgrade{}}, Words: "show updates"})
		all, v.Notes = slices.Concat(plan.Review.Upgrade, plan.Review.KeptBack), plan.Review.Warnings
	}
	if a.Audience != Person || err != nil {
		if err != nil {
			v.miss("%s", plain.Sentence(err.Error()))
		}
		v.miss("This goes by the package lists as they stand, so there may be newer updates.")
		status, err := a.Keeper.Status(ctx)
		if err != nil {
			return v, err
		}
		all = status.Updates
	}
	all = slices.DeleteFunc(all, func(p host.Package) bool {
		return subject != "" && !strings.EqualFold(p.Name, subject) && (subject != "security" || !p.Security)
	})
	v.Value = fields{"known": true, "updates": all}
	for _, security := range []bool{true, false} {
		var rows []Row
		for _, p := range all {
			if p.Security == security && p.Why == "" {
				rows = append(rows, row(p.Name, p.From+" → "+p.Version))
			}
		}
		v.add(fmt.Sprintf("%s (%d)", plain.Either(security, "Security updates", "Updates"), len(rows)), rows...)
	}
	switch v.add("Kept back", keptBack(all)...); {
	case len(all) > 0:
	case subject == "" || subject == "security":
		v.add("", row(plain.Line("There are no "+subject+" updates.")))
	default:
		v.add("", say("There is no update for an installed package named %s.", subject))
	}
	return v, nil
}

func (a Asker) reboot(ctx context.Context, _ string) (v View, err error) {
	self, _ := action.ParsePackage("reeve") // a question about one package is the quicker
	status, err := a.Keeper.Status(ctx, self)
	v.Value = fields{"due": status.Reboot != "", "reason": status.Reboot, "booted": machine.Booted()}
	if status.Reboot != "" {
		v.add("", say("A reboot is due: %s.", status.Reboot).in(Caution))
	} else {
		v.add("", say("No reboot is due. The machine has been up since %s.", plain.Minute(machine.Booted())))
	}
	return v, err
}
