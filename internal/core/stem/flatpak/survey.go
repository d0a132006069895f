package flatpak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

// Survey asks the remotes what would have to be installed for some wishes. It installs nothing.
type Survey struct {
	Wishes []Wish `json:"wishes,omitempty"`
	// Flathub has it looked at even though it is not on.
	Flathub bool `json:"flathub,omitzero"`
}

// A Wish is an application to find by a word, or else a ref.
type Wish struct {
	Word   string `json:"word,omitempty"`
	Branch string `json:"branch,omitempty"`
	Ref    Ref    `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"` // empty for the newest
	Remote string `json:"remote,omitempty"` // empty for any
	// Renew takes the newest of what is installed already, and of all that it needs.
	Renew bool `json:"renew,omitzero"`
}

// Surveyed is the result of a Survey.
type Surveyed struct {
	Answers []Answer `json:"answers"`  // one for each wish
	Drivers []string `json:"drivers"`  // the graphics drivers in use
	InHomes []Ref    `json:"in_homes"` // the system's runtimes that people's own installations use; only with no wishes
}

// An Answer has the builds that a wish lacks, or says why it cannot be met.
type Answer struct {
	Ref         Ref     `json:"ref,omitempty"`
	Builds      []Build `json:"builds,omitempty"`
	Why         string  `json:"why,omitempty"`
	Unreachable bool    `json:"unreachable,omitzero"` // a remote did not answer, so it may be met another time
}

func (*Survey) Name() string { return "flatpak.survey" }

func (s *Survey) Validate() error {
	return checkAll(s.Wishes, func(w Wish) (err error) {
		if w.Ref != "" {
			err = w.Ref.Check()
		}
		if w.Commit != "" && !isCommit(w.Commit) || len(w.Word) > 255 {
			err = errors.New("a wish has an invalid commit or word")
		}
		return cmp.Or(err, ident.CheckFlatpakWord(cmp.Or(w.Remote, Flathub)), ident.CheckFlatpakWord(cmp.Or(w.Branch, "stable")))
	})
}

func (s *Survey) Perform(ctx context.Context, report operation.Report) (any, error) {
	in, err := Read(System)
	if err != nil {
		return nil, err
	}
	var out Surveyed
	err = withRunner(ctx, 5*time.Minute, func(r runner) error {
		drivers, err := r.output("--gl-drivers")
		out.Drivers = strings.Fields(drivers)
		v := &surveyor{runner: r, in: in, flathub: s.Flathub, drivers: out.Drivers, report: report,
			lists: map[string]listing{}, described: map[pinned]Build{}}
		for _, wish := range s.Wishes {
			out.Answers = append(out.Answers, v.answer(wish))
		}
		return cmp.Or(ctx.Err(), err)
	})
	if len(s.Wishes) > 0 { // only a removal of runtimes asks about the homes
		return out, err
	}
	refs := in.Refs()
	homes, _ := filepath.Glob("/home/*")
	for _, home := range append(homes, "/root") {
		if own, err := Read(home + "/.local/share/flatpak"); err == nil {
			for _, b := range own.Builds {
				out.InHomes = sets.Distinct(out.InHomes, b.Uses(refs, nil))
			}
		}
	}
	return out, err
}

// pinned is a ref at a commit, as a key.
type pinned struct {
	ref    Ref
	commit string
}

type surveyor struct {
	runner
	in        *Installation
	flathub   bool
	drivers   []string
	report    operation.Report
	lists     map[string]listing
	described map[pinned]Build
}

// A listing is all that a remote has.
type listing struct {
	scope  string // the installation that knows the remote
	builds map[Ref]Build
	refs   []Ref
	err    error
}

type unreachable struct{ error }

func (v *surveyor) state(remote string) State {
	if remote == Flathub && v.flathub {
		return On
	}
	return v.in.State(remote)
}

// remotes lists those that are open to a search, with one first.
func (v *surveyor) remotes(first string) []string {
	names := append([]string{first, Flathub}, slices.Sorted(maps.Keys(v.in.Remotes))...)
	var open []string
	for _, name := range names {
		if v.state(name) == On && !slices.Contains(open, name) && (name == first || !v.in.Remotes[name].Hidden) {
			open = append(open, name)
		}
	}
	return open
}

func (v *surveyor) list(remote string) listing {
	if l, asked := v.lists[remote]; asked {
		return l
	}
	v.report(operation.Progress{Step: "Asking Flatpak's sources", Detail: remote, Percent: -1})
	l := listing{scope: "--system"}
	switch known := v.in.Remotes[remote]; {
	case v.state(remote) != On:
		return listing{err: fmt.Errorf("the Flatpak source %s is %s", remote, v.state(remote))}
	case strings.HasPrefix(known.URL, "oci+"):
		return listing{err: fmt.Errorf("%s is an OCI registry, whose commits reeve cannot pin", remote)}
	// Until it is on, it is looked at from an installation in the temporary home.
	case v.in.State(remote) == Absent:
		l.scope, l.err = "--user", v.run("remote-add", "--user", "--from", Flathub, FlathubFile)
	case known.Off:
		l.scope, l.err = "--user", v.run("remote-add", "--user", "--gpg-import="+repository+"/flathub.trustedkeys.gpg", "--", Flathub, known.URL)
	}
	if l.err == nil && (l.scope == "--user" || os.Geteuid() == 0) {
		v.run("update", l.scope, "--noninteractive", "--appstream", remote) // without it there are still IDs
	}
	var text string
	if l.err == nil {
		text, l.err = v.output("remote-ls", l.scope, "--all", listColumns, remote)
	}
	if l.err != nil {
		l.err = unreachable{fmt.Errorf("the Flatpak source %s cannot be read (%w)", remote, l.err)}
	}
	l.builds = parseList(remote, text)
	l.refs = slices.Sorted(maps.Keys(l.builds))
	v.lists[remote] = l
	return l
}

func (v *surveyor) answer(w Wish) (a Answer) {
	var err error
	if w.Ref == "" {
		w.Ref, w.Remote, err = v.find(w)
	}
	if a.Ref = w.Ref; err == nil {
		err = v.need(w, nil, map[Ref]bool{}, &a.Builds)
	}
	if err != nil {
		_, a.Unreachable = errors.AsType[unreachable](err)
		a.Builds, a.Why = nil, err.Error()
	}
	return a
}

// find returns the application that a word means, from the first remote that has one.
func (v *surveyor) find(w Wish) (_ Ref, remote string, err error) {
	remotes := []string{w.Remote}
	if w.Remote == "" {
		remotes = v.remotes("")
	}
	arch, err := v.output("--default-arch")
	for _, remote := range remotes {
		l := v.list(remote)
		err = cmp.Or(err, l.err)
		var apps []Build
		for _, ref := range l.refs {
			if ref.IsApp() && ref.Arch() == strings.TrimSpace(arch) && cmp.Or(w.Branch, ref.Branch()) == ref.Branch() {
				apps = append(apps, l.builds[ref])
			}
		}
		apps = Called(w.Word, apps)
		// An application that was renamed stays listed under its old ID.
		if live := slices.DeleteFunc(slices.Clone(apps), func(b Build) bool { return b.Retired }); len(live) > 0 {
			apps = live
		}
		if ids := IDs(apps); len(ids) > 1 {
			return "", "", fmt.Errorf("%s could be %s, so ask for one by that ID", w.Word, strings.Replace(plain.Some(ids, 8), " and ", " or ", 1))
		} else if len(ids) == 1 {
			usual := slices.IndexFunc(apps, func(b Build) bool { return b.Ref.Branch() == cmp.Or(v.in.Remotes[remote].Branch, "stable") })
			return apps[max(usual, 0)].Ref, remote, nil
		}
	}
	return "", "", cmp.Or(err, fmt.Errorf("%s has no application called %s", cmp.Or(w.Remote, "Flatpak"), w.Word))
}

// maxBuilds bounds what one wish may bring.
const maxBuilds = 200

// need adds the build of a ref unless the machine has it, and then all that it needs.
func (v *surveyor) need(w Wish, languages []string, seen map[Ref]bool, out *[]Build) (err error) {
	b, installed := v.in.Builds[w.Ref]
	if seen[w.Ref] || installed && w.Commit == "" && len(seen) > 0 && (!w.Renew || w.Ref.Covers(v.in.Masks) != "") {
		return nil
	} else if seen[w.Ref] = true; len(seen) > maxBuilds {
		return fmt.Errorf("it needs more than %d runtimes", maxBuilds)
	}
	if installed {
		w.Remote, languages = b.Remote, b.Languages
	}
	l := v.list(w.Remote)
	listed, offered := l.builds[w.Ref]
	switch {
	case installed && len(seen) > 1 && (l.err != nil || !offered):
		return nil // what it needs is there, if not renewed
	case l.err != nil:
		return l.err
	case !offered:
		return fmt.Errorf("%s no longer has %s", w.Remote, w.Ref.Name())
	case !installed || w.Commit != "" || w.Renew && !strings.HasPrefix(b.Commit, listed.Commit):
		if b, err = v.describe(l.scope, listed, w.Commit); err != nil {
			return err
		}
		b.Languages = languages
		*out = append(*out, b)
	}
	if runtime := b.Runtime(); runtime != "" {
		if err := runtime.Check(); err != nil {
			return fmt.Errorf("its runtime is wrongly named: %w", err)
		}
		remotes := v.remotes(w.Remote)
		i := slices.IndexFunc(remotes, func(remote string) bool { return v.list(remote).builds[runtime].Ref != "" })
		if _, has := v.in.Builds[runtime]; i < 0 && !has {
			return fmt.Errorf("it needs the runtime %s, which no Flatpak source has", runtime.Name())
		}
		err = v.need(Wish{Ref: runtime, Remote: remotes[max(i, 0)], Renew: w.Renew}, nil, seen, out)
	}
	for _, e := range b.Extensions(l.refs) {
		if _, has := v.in.Builds[e.Ref]; err == nil && (has || v.comes(e)) && e.Ref.Covers(v.in.Masks) == "" {
			var languages []string
			if e.Language && !has {
				text, _ := v.output("config", "--system", "--list")
				languages = parseLanguages(text)
			}
			err = v.need(Wish{Ref: e.Ref, Remote: w.Remote, Renew: w.Renew}, languages, seen, out)
		}
	}
	return err
}

// describe adds the whole commit to a listed build, with the metadata that this very commit holds.
func (v *surveyor) describe(scope string, b Build, commit string) (Build, error) {
	key, listed := pinned{b.Ref, commit}, b.Commit
	if known, asked := v.described[key]; asked && known.Remote == b.Remote {
		return known, nil
	}
	args := []string{"remote-info", scope, "--show-commit", "--show-metadata", b.Remote, string(b.Ref)}
	if commit != "" {
		args = append(args, "--commit="+commit)
	}
	text, err := v.output(args...)
	if err == nil {
		b.Commit, b.Metadata, err = parseInfo(text)
	}
	if err != nil {
		return b, fmt.Errorf("%s cannot describe %s: %w", b.Remote, b.Ref.Name(), err)
	} else if !strings.HasPrefix(b.Commit, listed) {
		b.Version = "" // which is the listed commit's
	}
	v.described[key] = b
	return b, nil
}

// comes reports whether Flatpak would bring an extension along on this machine. The conditions that
// concern one person's desktop hold for nobody.
func (v *surveyor) comes(e Extension) bool {
	if len(e.When) == 0 {
		return e.Automatic
	}
	loaded := func(module string) bool {
		return ident.CheckFlatpakWord(module) == nil && durable.Exists("/sys/module/"+module)
	}
	return slices.ContainsFunc(e.When, func(condition string) bool {
		module, named := strings.CutPrefix(condition, "have-kernel-module-")
		return condition == "active-gl-driver" && slices.Contains(v.drivers, lastPart(e.Ref.ID())) ||
			condition == "have-intel-gpu" && (loaded("i915") || loaded("xe")) || named && loaded(module)
	})
}
