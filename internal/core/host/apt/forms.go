package apt

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	stem "reeve/internal/core/stem/apt"
)

// forms are what a draft has been asked beyond which packages to have.
type forms struct {
	again      set              // these are unpacked again, in the version that they have
	recommends map[string]bool  // for each new package that says so, whether what it recommends comes too
	suite      string           // apt may draw on this suite, if it finds no other way
	files      map[string]*file // the packages that come from a file
}

// askForms asks for the very releases that the request, or the genome in a sync, stands for.
func (d *draft) askForms(ctx context.Context) error {
	d.again, d.recommends, d.files = set{}, map[string]bool{}, map[string]*file{}
	if stem.DropFiles(d.cacheDir); d.Undoing != nil {
		return nil
	}
	for _, a := range partsOf[action.Install](d.Action) {
		for _, p := range a.Packages {
			form := genome.Form{}.With(a, p)
			if d.db.Installed[p.String()] == nil {
				form = d.After.Packages[p].Form
			}
			if err := d.askForm(ctx, p.String(), form, string(a.Versions[p])); err != nil {
				return err
			}
		}
	}
	if d.syncing() {
		for _, id := range sorted(wantedBy(d.db, d.After)) {
			form := d.After.Packages[key(id)].Form
			if d.db.Installed[id] == nil || form.Place() != d.Before.Packages[key(id)].Place() {
				if err := d.askForm(ctx, id, form, ""); err != nil {
					return err
				}
			}
		}
	}
	for _, a := range partsOf[action.Downgrade](d.Action) {
		for _, p := range a.Packages {
			if err := d.askDowngrade(ctx, p.String(), string(a.Versions[p])); err != nil {
				return err
			}
		}
	}
	for _, id := range namedBy[action.Reinstall](d.Action) {
		if err := d.askReinstall(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// askForm asks for one package in a form, and perhaps in a version. It leaves a plain one to askGenome.
func (d *draft) askForm(ctx context.Context, id string, form genome.Form, version string) error {
	if form.Recommends != nil && d.db.Installed[id] == nil {
		d.recommends[id] = *form.Recommends
	}
	if form.File != "" {
		return d.askFile(ctx, id, form.File)
	}
	if err := d.checkArchitecture(id); err != nil {
		return err
	}
	if form.From != action.Backports && form.Suite == "" && version == "" {
		return nil
	}
	offer, err := d.offerOf(ctx, id)
	if err != nil {
		return err
	}
	versions, suite := offer.versions, ""
	if form.From == action.Backports || form.Suite != "" {
		if suite, err = d.suiteOf(ctx, id, offer, string(form.Suite)); err != nil {
			return err
		}
		versions, d.suite = offer.suites[suite], suite
	}
	if version == "" {
		version = versions[0]
		if held := d.After.Holds[key(id)].Version; slices.Contains(versions, held) {
			version = held
		}
	} else if version, err = d.versionOf(id, version, versions); err != nil {
		return err
	}
	if suite != "" && version != d.db.Version(id) {
		d.warn("%s comes from %s%s.", id, suite, plain.Either(strings.HasSuffix(suite, "-backports"),
			", which is tested less than the release, and has no security team of its own", ""))
	}
	return d.askVersion(ctx, id, version, offer, suite)
}

// checkArchitecture fails for a foreign package that dpkg would not take.
func (d *draft) checkArchitecture(id string) error {
	switch name, arch, foreign := strings.Cut(id, ":"); {
	case arch == d.db.Native:
		return fault.Usage("%s is this machine's own architecture", arch).Then("Ask for %s.", name).Unchanged()
	case foreign && !d.hasArchitecture(arch):
		return fault.Failed("this machine is %s, and takes no packages for %s", d.db.Native, arch).WithCode(stem.CodeUnknown).
			Then("%s", plain.Either(arch == "i386", "`reeve enable i386` lets it.", "Ask for "+name+" alone.")).Unchanged()
	}
	return nil
}

func (d *draft) offerOf(ctx context.Context, id string) (offer, error) {
	if err := d.needLists(ctx); err != nil {
		return offer{}, err
	}
	offers, err := d.offers(ctx, []string{id})
	return offers[id], err
}

// suiteOf returns the sources' own name for a suite that has the package. With no name, it looks for backports.
func (d *draft) suiteOf(ctx context.Context, id string, o offer, name string) (string, error) {
	fits := func(suite string) bool { return suite == name || name == "" && strings.HasSuffix(suite, "-backports") }
	if i := slices.IndexFunc(sorted(o.suites), fits); i >= 0 {
		return sorted(o.suites)[i], nil
	}
	policy, err := d.advisor.ask(ctx, "apt-cache", "policy")
	if err != nil {
		return "", err
	}
	aliases := parseSuites(policy)
	suites := slices.DeleteFunc(sorted(aliases), func(suite string) bool { return !fits(suite) })
	if len(suites) == 0 {
		suites = slices.DeleteFunc(sorted(aliases), func(suite string) bool { return !slices.Contains(aliases[suite], name) })
	}
	for _, suite := range suites {
		if len(o.suites[suite]) > 0 {
			return suite, nil
		}
	}
	lack := fault.Failed("none of this machine's sources is for %s: they have %s", name, some(sorted(aliases))).
		Then("reeve adds no other release, as mixing them can break a system. A newer version may be in backports.")
	switch {
	case len(suites) > 0 && o.candidate != "":
		lack = fault.Failed("%s has no package named %s", suites[0], id).Then("`reeve install %s` takes %s.", id, o.candidate)
	case len(suites) > 0:
		lack = fault.Failed("%s has no package named %s", suites[0], id).Then("Look for it with `reeve search`.")
	case name == "":
		lack = fault.Failed("backports are not among this machine's sources").Then("`reeve enable backports` adds them.")
	}
	return "", lack.WithCode(stem.CodeUnknown).Unchanged()
}

// parseSuites reads `apt-cache policy` for each suite as the sources spell it, with its other names: trixie is stable.
func parseSuites(policy string) map[string][]string {
	aliases, suite := map[string][]string{}, ""
	for line := range strings.Lines(policy) {
		words := strings.Fields(line)
		if fields, described := strings.CutPrefix(strings.TrimSpace(line), "release "); described && suite != "" {
			for field := range strings.SplitSeq(fields, ",") {
				if letter, name, _ := strings.Cut(field, "="); (letter == "a" || letter == "n") && name != "" {
					aliases[suite] = append(aliases[suite], name)
				}
			}
		}
		if suite = ""; len(words) > 4 && words[len(words)-1] == "Packages" {
			suite, _, _ = strings.Cut(words[len(words)-3], "/")
			aliases[suite] = append(aliases[suite], suite)
		}
	}
	return aliases
}

// versionOf returns the version that is meant: that very one or, failing that, the newest that starts so.
func (d *draft) versionOf(id, said string, versions []string) (string, error) {
	versions = slices.Compact(slices.Clone(versions))
	if slices.Contains(versions, said) || said == d.db.Version(id) {
		return said, nil
	}
	for _, version := range append(slices.Clone(versions), d.db.Version(id)) {
		if startsWith(version, said) {
			return version, nil
		}
	}
	if len(versions) == 0 {
		return "", fault.Failed("no source offers a package named %s", id).WithCode(stem.CodeUnknown).Then("Look for it with `reeve search`.")
	}
	return "", fault.Failed("no source offers %s in version %s", id, said).WithCode(stem.CodeUnknown).
		Then("The sources have %s.", some(versions)).Unchanged()
}

// startsWith holds for 2:9.1.1230-2 and 9.1, but not for 9.10 and 9.1.
func startsWith(version, start string) bool {
	if _, rest, epoch := strings.Cut(version, ":"); epoch && !strings.Contains(start, ":") {
		version = rest
	}
	rest, ok := strings.CutPrefix(version, start)
	return ok && strings.IndexAny(rest, stem.Digits) != 0
}

// askVersion asks for a release, with all that has to move for its sake.
func (d *draft) askVersion(ctx context.Context, id, version string, o offer, suite string) error {
	now := d.db.Version(id)
	switch {
	case version == now:
		return nil
	case slices.Contains(o.barred, version):
		return fault.Failed("%s %s is kept out by a pin in /etc/apt", id, version).WithCode(codePinned).Then(unpin).Unchanged()
	case now != "" && newer(now, version):
		d.warn("%s goes back to an older version, which may lack security fixes, and may not read what the newer one wrote.", id)
	}
	// apt follows backports only for a package that is from there.
	later := len(o.suites) == 0 && len(o.versions) > 0 && newer(o.versions[0], version)
	for name, versions := range o.suites {
		later = later || newer(versions[0], version) && (!strings.HasSuffix(name, "-backports") || slices.Contains(versions, version))
	}
	if _, held := d.After.Holds[key(id)]; later && !held {
		d.warn("The next upgrade may move %s on again. `reeve hold %[1]s` keeps it.", id)
	}
	d.install[id] = version
	return d.addKin(ctx, id, suite)
}

func (d *draft) askDowngrade(ctx context.Context, id, version string) error {
	now := d.db.Version(id)
	if now == "" {
		return notInstalled(id)
	}
	offer, err := d.offerOf(ctx, id)
	if err != nil {
		return err
	}
	kept, err := d.learnKept(ctx, id)
	if err != nil {
		return err
	}
	all := slices.Concat(offer.versions, kept)
	slices.SortFunc(all, func(a, b string) int { return compareVersions(b, a) })
	older := slices.DeleteFunc(slices.Clone(all), func(v string) bool { return !newer(now, v) })
	fitting := slices.IndexFunc(older, func(v string) bool { return version == "" || startsWith(v, version) })
	switch {
	case version == now:
		return nil
	case slices.Contains(older, version):
	case fitting >= 0:
		version = older[fitting]
	case version == "":
		return fault.Failed("no source has an older version of %s than %s, and no copy of one is on this machine", id, now).Unchanged()
	default:
		if version, err = d.versionOf(id, version, all); err != nil {
			return err
		} else if version != now {
			return fault.Usage("%s is newer than the %s that is installed", version, now).Then("`reeve install %s=%s` takes it.", id, version)
		}
	}
	return d.askVersion(ctx, id, version, offer, "")
}

// learnKept returns the versions of an installed package that reeve has kept an archive of.
func (d *draft) learnKept(ctx context.Context, id string) (versions []string, err error) {
	for _, deb := range d.db.Installed[id].KeptVersions() {
		r := release{id, deb.Version}
		if err := d.learn(ctx, []release{r}); err != nil {
			return nil, err
		}
		if d.known[r] == nil {
			p, err := readControl(ctx, deb.OnDisk())
			if err != nil {
				continue // a damaged copy is as good as none
			}
			p.ID, p.Deb = id, deb
			d.known[r] = p
		}
		versions = append(versions, deb.Version)
	}
	return versions, nil
}

// askReinstall asks for the installed version again, or for the nearest thing that can be had.
func (d *draft) askReinstall(ctx context.Context, id string) error {
	p := d.db.Installed[id]
	if p == nil {
		d.warn("%s is not there to reinstall, so this installs it.", id)
		if d.asked[id] = true; !d.After.Wants(key(id)) {
			d.After.Packages[key(id)] = genome.Want{}
		}
		return d.askForm(ctx, id, d.After.Packages[key(id)].Form, "")
	}
	offer, err := d.offerOf(ctx, id)
	if err != nil {
		return err
	}
	present := release{id, p.Version}
	if err = d.learn(ctx, []release{present}); err == nil && d.known[present] == nil {
		_, err = d.learnKept(ctx, id)
	}
	switch {
	case err != nil:
		return err
	case d.known[present] != nil:
		d.again[id], d.arriving[id] = true, d.known[present]
	case newer(offer.candidate, p.Version):
		d.warn("%s %s can no longer be had, so this installs %s.", id, p.Version, offer.candidate)
		d.install[id] = offer.candidate
	default:
		return fault.Failed("no source has %s %s, and no copy of it is on this machine", id, p.Version).WithCode(stem.CodeUnknown).
			Then("If it came from a file, run `reeve install ./FILE.deb`.").Unchanged()
	}
	return nil
}

// describeReinstall says what a reinstall brings back, and that there is no way back from that.
func (d *draft) describeReinstall(context.Context) error {
	again := stem.Where(d.detail.Work.Moves, func(m stem.Move) bool { return m.Again })
	if len(again) == 0 {
		return nil
	}
	var missing []string
	for _, m := range again {
		missing = append(missing, d.db.Installed[m.ID].MissingConffiles()...)
	}
	if len(missing) > 0 && stem.RestoresConffiles(d.detail.Work.Moves) {
		d.warn("Missing configuration comes back: %s.", stem.SomePaths(missing))
	}
	d.warn("Your configuration stays. Any other file of %s that has been edited is saved, and then replaced.", some(stem.IDs(again)))
	const why = "a reinstall leaves nothing to take back"
	if _, several := d.Action.(action.Several); len(again) == len(d.detail.Work.Moves) && !several {
		d.facts.Irreversible = why
	} else {
		d.facts.Lasting = true
		d.warn("An undo takes back only a part: %s.", why)
	}
	return nil
}

// recommending returns apt's arguments for what new packages recommend. apt has one switch for a whole request, so
// where only some are to do without, what the others would bring is worked out first and asked for by name.
func (d *draft) recommending(ctx context.Context, o *advisor) (args []string, err error) {
	var lean bool
	full := []string{"install"}
	for _, id := range sorted(d.install) {
		switch with, said := d.recommends[id]; {
		case said && !with:
			lean = true
		case d.db.Installed[id] == nil && slices.Contains(d.detail.Chose, id):
			if full = append(full, d.spell(id)); said {
				args = []string{"--install-recommends"}
			}
		}
	}
	if !lean {
		return args, nil
	}
	var solution map[string]string
	if len(full) > 1 {
		solution, err = o.solve(ctx, append(full, args...)...)
	}
	if fault.Has(err, stem.CodeUnmet) {
		err = nil // the whole request is solved next, and that says why
	}
	args = []string{"--no-install-recommends"}
	for _, id := range sorted(solution) {
		if solution[id] != "" && d.install[id] == "" && d.db.Installed[id] == nil {
			args = append(args, d.db.Exact(id)+"="+solution[id])
		}
	}
	return args, err
}

// solveWithin is solve. apt takes dependencies from the suite that was asked for only where it otherwise fails or removes more.
func (d *draft) solveWithin(ctx context.Context, o *advisor, args []string) (map[string]string, error) {
	removals := func(solution map[string]string) int {
		return len(slices.DeleteFunc(sorted(solution), func(id string) bool { return solution[id] != "" || d.remove[id] }))
	}
	solution, err := o.solve(ctx, args...)
	if d.suite != "" && (fault.Has(err, stem.CodeUnmet) || removals(solution) > 0) {
		other, otherErr := o.solve(ctx, append([]string{"--target-release", d.suite}, args...)...)
		if otherErr == nil && (err != nil || removals(other) < removals(solution)) {
			return other, nil
		}
	}
	return solution, err
}
