package apt

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	stem "reeve/internal/core/stem/apt"
)

// stale reports whether something done at that time is due again. A time that
// is yet to come says only that the clock has been set back.
func stale(done time.Time, after time.Duration) bool { return time.Since(done).Abs() > after }

// An advisor asks apt questions. It takes no lock and needs no root.
type advisor struct {
	db      *stem.Database
	options []string
}

// asking is read after the system's configuration for each question. A question
// installs nothing, so it runs no hook. apt takes the keeper's sandbox for a
// chroot, in which it would not wait for the machine's turn at a phased update.
const asking = `#clear APT::Install::Pre-Invoke;
#clear APT::Install::Post-Invoke-Success;
#clear AptCli::Hooks;
Dir::Bin::ischroot "/bin/false";
`

func (o *advisor) ask(ctx context.Context, program string, args ...string) (string, error) {
	run := func() ([]byte, error) {
		return process.Command{
			Program: program, Args: slices.Concat([]string{"-c", "/dev/stdin"}, o.options, args),
			Stdin: strings.NewReader(asking), Timeout: 10 * time.Minute, MaxOutput: 64 << 20,
		}.Output(ctx)
	}
	out, err := run()
	if exit, ok := errors.AsType[*process.ExitError](err); ok && strings.Contains(exit.Stderr, stem.NoSpace) {
		// Only the cache is written, and a full disk must not stand in the way of a clean.
		o.options = append(o.options, stem.Uncached()...)
		out, err = run()
	}
	return string(out), stem.Explain(err, string(out))
}

// An offer is what the sources have of one package.
type offer struct {
	candidate string              // the version that apt would choose; empty for a virtual package
	versions  []string            // those that can be downloaded, newest first
	security  []string            // those of them that a security suite has
	barred    []string            // those of them that a pin forbids
	suites    map[string][]string // the versions in each suite
	singled   bool                // a pin treats a version otherwise than the rest of its source
}

// offers leaves out the packages that apt has never heard of.
func (o *advisor) offers(ctx context.Context, ids []string) (map[string]offer, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	args := []string{"policy"}
	for _, id := range ids {
		args = append(args, o.db.Exact(id))
	}
	out, err := o.ask(ctx, "apt-cache", args...)
	return parseOffers(out), err
}

func parseOffers(policy string) map[string]offer {
	offers := map[string]offer{}
	var id, version string
	var priority, best int // of the version, and the highest of the places that have it
	finish := func() {
		if this := offers[id]; slices.Contains(this.versions, version) {
			this.singled = this.singled || priority != best
			if priority < 0 {
				this.barred = append(this.barred, version)
			}
			offers[id] = this
		}
		version, best = "", math.MinInt
	}
	for line := range strings.Lines(policy) {
		if !strings.HasPrefix(line, "      ") {
			finish()
		}
		words, this := strings.Fields(strings.Replace(line, "***", "   ", 1)), offers[id]
		if len(words) > 0 && version != "" {
			place, _ := strconv.Atoi(words[0])
			best = max(best, place)
		}
		switch {
		case len(words) == 0:
			continue
		case line[0] != ' ':
			id, this = strings.TrimSuffix(words[0], ":"), offer{}
		case words[0] == "Candidate:" && len(words) == 2 && words[1] != "(none)":
			this.candidate = words[1]
		case len(words) >= 3 && words[len(words)-1] == "Packages":
			// PRIORITY URI SUITE/COMPONENT ARCH Packages or, from a flat repository, PRIORITY URI [FOLDER] Packages
			this.versions = append(this.versions, version)
			if len(words) > 4 {
				suite, _, _ := strings.Cut(words[len(words)-3], "/")
				if this.suites == nil {
					this.suites = map[string][]string{}
				}
				this.suites[suite] = append(this.suites[suite], version)
				if strings.HasSuffix(suite, "-security") {
					this.security = append(this.security, version)
				}
			}
		case !strings.HasPrefix(line, "      ") && len(words) >= 2: // VERSION PRIORITY
			version = words[0]
			priority, _ = strconv.Atoi(words[1])
		}
		offers[id] = this
	}
	finish()
	return offers
}

// fix returns the newest security fix after from and no later than to, or nothing.
func (o offer) fix(from, to string) string {
	for _, version := range o.security {
		if newer(version, from) && !newer(version, to) {
			return version
		}
	}
	return ""
}

// A release is one version of a package.
type release struct{ id, version string }

// entries returns the sources' entry for each release that they offer.
func (o *advisor) entries(ctx context.Context, releases []release) (map[release]*stem.Package, error) {
	found := map[release]*stem.Package{}
	if len(releases) == 0 {
		return found, nil
	}
	args := []string{"show"}
	for _, r := range releases {
		args = append(args, o.db.Exact(r.id)+"="+r.version)
	}
	out, err := o.ask(ctx, "apt-cache", args...)
	if err != nil && !strings.Contains(err.Error(), "No packages found") {
		return nil, err
	}
	all, err := stem.ParsePackages([]byte(out))
	for _, p := range all {
		if p.ID = o.db.ID(p.Deb); p.SHA256 != "" && found[release{p.ID, p.Version}] == nil {
			found[release{p.ID, p.Version}] = p
		}
	}
	return found, err
}

// providing returns the versions of each package that provide any of the names.
func (o *advisor) providing(ctx context.Context, names ...string) (map[string][]string, error) {
	args := []string{"showpkg"}
	for _, name := range names {
		args = append(args, o.db.Exact(name))
	}
	out, err := o.ask(ctx, "apt-cache", args...)
	versions, listing := map[string][]string{}, false
	for line := range strings.Lines(out) {
		if strings.HasPrefix(line, "Package: ") || strings.HasPrefix(line, "Reverse Provides:") {
			listing = line[0] == 'R'
		} else if words := strings.Fields(line); listing && len(words) >= 2 {
			versions[words[0]] = append(versions[words[0]], words[1])
		}
	}
	return versions, err
}

// providers returns the native packages whose candidates provide a virtual name.
func (o *advisor) providers(ctx context.Context, name string) ([]string, error) {
	versions, err := o.providing(ctx, name)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(versions, func(id string, _ []string) bool { return strings.Contains(id, ":") })
	offers, err := o.offers(ctx, sorted(versions))
	return slices.DeleteFunc(sorted(versions), func(id string) bool { return !slices.Contains(versions[id], offers[id].candidate) }), err
}

// solve returns the version that each package would move to, empty for a
// removal. It is --print-uris and not --simulate, which takes twice as long;
// --download-only keeps that from saving marks.
func (o *advisor) solve(ctx context.Context, args ...string) (map[string]string, error) {
	out, err := o.ask(ctx, "apt-get", append([]string{"--print-uris", "--download-only", "--verbose-versions", "--show-upgraded"}, args...)...)
	if err != nil {
		return nil, err
	}
	return parseSolution(out)
}

func parseSolution(out string) (map[string]string, error) {
	solution := map[string]string{}
	heading, counted := "", -1
	for line := range strings.Lines(out) {
		words := strings.Fields(line)
		if !strings.HasPrefix(line, " ") {
			heading = strings.TrimSpace(line)
			if counts, _, found := strings.Cut(heading, " to remove and "); found {
				counted = total(strings.Fields(counts))
			}
			continue
		}
		if len(words) == 0 {
			continue
		}
		switch heading { // NAME (VERSION), NAME (OLD => NEW) or, for a removal, perhaps NAME alone
		case "The following packages will be REMOVED:":
			solution[words[0]] = ""
		case "The following NEW packages will be installed:", "The following packages will be upgraded:", "The following packages will be DOWNGRADED:":
			solution[words[0]] = strings.Trim(words[len(words)-1], "()")
		}
	}
	if counted != len(solution) {
		return nil, fault.Failed("apt's answer cannot be read: it lists %d packages and counts %d", len(solution), counted)
	}
	return solution, nil
}

// total adds up the numbers among the words.
func total(words []string) (sum int) {
	for _, word := range words {
		n, _ := strconv.Atoi(word)
		sum += n
	}
	return sum
}
