package apt

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	stem "reeve/internal/core/stem/apt"
	index "reeve/internal/core/stem/apt/lists"
	etc "reeve/internal/core/stem/source"
)

const codeUnrefreshed = "sources-unreachable"

// look points the draft's questions at the lists as they are now, or as they will be with the sources that the change turns on.
func (d *draft) look(ctx context.Context) {
	d.exposeLists(ctx)
	if d.options = stem.Sourced(d.cacheDir); d.Planned.AddsSource() {
		d.options = append(d.options, etc.PreviewOptions(d.cacheDir)...)
	}
}

// hasArchitecture reports whether dpkg takes packages for a foreign architecture, or will once this change is made.
func (d *draft) hasArchitecture(name string) bool {
	if i := slices.IndexFunc(d.Planned.Sources, func(c host.SourceChange) bool { return string(c.Name) == name }); i >= 0 {
		return d.Planned.Sources[i].On
	}
	return slices.Contains(etc.Foreign(), name)
}

// needLists fetches the lists on a machine that has none. It fails where those of a new source are missing.
func (d *draft) needLists(ctx context.Context) error {
	for _, c := range d.Planned.Sources {
		if c.Unreached != "" && !d.syncing() && d.Undoing == nil {
			return fault.Failed("the lists of %s cannot be fetched: %s", c.Name, c.Unreached).WithCode(codeUnrefreshed).
				Then("Check the network, and try again.").Unchanged()
		}
	}
	if stem.ListsDir(d.cacheDir) != "" || d.Planned.AddsSource() {
		return nil
	}
	_, err := d.refreshOwn(ctx, d.report)
	d.look(ctx)
	return err
}

// fetchLists fetches anew the lists that plans go by, and returns apt's complaints. It needs root.
func (b *backend) fetchLists(ctx context.Context, report host.Report) (complaints []string, err error) {
	if stem.ListsDir(b.cacheDir) != lists.System {
		complaints, err = b.refreshOwn(ctx, report)
		// Among reeve's own lists, the failure of these leaves the source's Packages fresh.
		return slices.DeleteFunc(complaints, func(c string) bool {
			return strings.Contains(c, "Contents-") || strings.Contains(c, "/dep11/") || strings.Contains(c, "/i18n/")
		}), err
	}
	var result stem.Refreshed
	err = b.stem.Do(ctx, &stem.Refresh{System: true}, &result, report)
	return result.Complaints, err
}

// refresh is fetchLists, for one who needs every source.
func (b *backend) refresh(ctx context.Context, report host.Report) error {
	complaints, err := b.fetchLists(ctx, report)
	if err == nil && len(complaints) > 0 {
		return fault.Failed("%s", complaints[0])
	}
	return err
}

func (b *backend) refreshOwn(ctx context.Context, report host.Report) (complaints []string, err error) {
	if os.Geteuid() != 0 {
		return lists.Refresh(ctx, lists.Dir(b.cacheDir), report)
	}
	var result stem.Refreshed
	if err := b.stem.Do(ctx, &stem.Refresh{}, &result, report); err != nil {
		return nil, err
	}
	return append(result.Complaints, lists.Summarize(lists.Dir(layout.Cache))...), nil
}

// behind reports whether fresh lists might have a package that these lack.
func (b *backend) behind() bool {
	fetched := durable.Modified(stem.ListsDir(b.cacheDir))
	sources, _ := filepath.Glob("/etc/apt/sources.list.d/*")
	return stale(fetched, time.Hour) ||
		slices.ContainsFunc(append(sources, "/etc/apt/sources.list"), func(path string) bool { return durable.Modified(path).After(fetched) })
}

// freshen refreshes the lists for an upgrade, and warns of each source that it has to do without.
// blind is the fault for an upgrade that then finds nothing, where it has heard from no source that matters.
func (d *draft) freshen(ctx context.Context, fixesOnly bool) (blind, err error) {
	complaints, err := d.fetchLists(ctx, d.report)
	if err != nil {
		return nil, err
	}
	d.look(ctx)
	targets, err := d.advisor.ask(ctx, "apt-get", "indextargets", "--no-release-info",
		"--format", "$(BASE_URI)\t$(SITE) $(RELEASE)", "Created-By: Packages")
	if err != nil {
		return nil, err
	}
	sources := parseSources(targets, complaints)
	if len(sources) == 0 {
		return nil, fault.Failed("apt has no sources").WithCode(codeUnrefreshed).Then("Add one in /etc/apt/sources.list.d.").Unchanged()
	}
	failed := func(s source) bool { return s.failure != "" }
	if len(complaints) > 0 && !slices.ContainsFunc(sources, failed) {
		d.warn("After refreshing the package lists, apt complained: %s.", complaints[0])
	}
	for _, s := range sources {
		if failed(s) {
			d.warn("The source %s could not be refreshed, so its updates may be missing: %s.", s.name, s.failure)
		}
	}
	what := "no source"
	fixes := slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return !strings.HasSuffix(s.name, "-security") })
	if fixesOnly && len(fixes) > 0 {
		what, sources = "no source of security updates", fixes
	}
	var reasons []string
	for _, s := range sources {
		if !failed(s) {
			return nil, nil
		}
		reasons = append(reasons, s.name+" ("+s.failure+")")
	}
	return fault.Failed("%s could be refreshed: %s", what, plain.Some(reasons, 4)).WithCode(codeUnrefreshed).
		Then("There may be updates. Check the network and the sources in /etc/apt, then try again.").Unchanged(), nil
}

// A source is one suite at one address.
type source struct {
	name    string // as apt has it: ADDRESS SUITE
	failure string // why it was not refreshed
}

// parseSources reads lines of BASE, a tab and NAME, and gives each source the first complaint that is about it.
// One about no source, such as a lock, has kept apt from them all, unless it is from a hook that runs afterwards.
func parseSources(targets string, complaints []string) (all []source) {
	unescaped := func(s string) string {
		if plain, err := url.PathUnescape(s); err == nil {
			return plain
		}
		return s
	}
	placed := false
	for line := range strings.Lines(targets) {
		base, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		s := source{name: plain.Line(name)}
		if slices.ContainsFunc(all, func(other source) bool { return other.name == s.name }) {
			continue
		}
		if scheme, rest, found := strings.Cut(base, "://"); found { // apt's messages leave out the account and the password
			server, _, _ := strings.Cut(rest, "/")
			base = scheme + "://" + rest[strings.LastIndexByte(server, '@')+1:]
		}
		for _, complaint := range complaints {
			if strings.Contains(unescaped(complaint), unescaped(base)) || strings.Contains(complaint, s.name+" ") {
				s.failure, placed = strings.TrimRight(complaint, ".:"), true
				break
			}
		}
		all = append(all, s)
	}
	if len(complaints) > 0 && !placed && !strings.Contains(complaints[0], "Post-Invoke") {
		for i := range all {
			all[i].failure = strings.TrimSuffix(complaints[0], ".")
		}
	}
	return all
}

// exposeLists lets the draft see a file: source in a place that the keeper's sandbox hides, such as a home.
func (d *draft) exposeLists(ctx context.Context) {
	if os.Geteuid() != 0 || !index.Hidden(lists.System) {
		return
	}
	if err := d.stem.Do(ctx, &stem.Expose{}, nil, d.report); err != nil {
		d.warn("The list of a local source could not be read, so its packages are left out: %v.", err)
	}
	d.options = stem.Sourced(d.cacheDir)
}
