package origin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host/apt/lists"
	"reeve/internal/core/stem/apt"
	fetch "reeve/internal/core/stem/apt/lists"
	"reeve/internal/core/stem/source"
	"reeve/internal/origin/known"
)

// How long the index of the parts that are off is used: after a fetch that had all that it asked for, and after one that had not.
const (
	offLife  = 7 * 24 * time.Hour
	offRetry = 10 * time.Minute
)

// A listed is one package in a part of the archive that is off: a line of the index, with a tab between its fields.
type listed struct {
	name, part, version, summary string
	depends                      string // the first choice of each dependency
}

func (f *Finder) offDir() string { return filepath.Join(f.Cache, "apt", "off") }

// stamp is the first line of an index. It changes with the machine's mirror, and with what is off.
func stamp(drafted string, whole bool) string {
	return fmt.Sprintf("%x %t\n", sha256.Sum256([]byte(drafted)), whole)
}

// LookFurther fetches the lists of the parts of the archive that are off, unless that was done of late. They are
// verified as the machine's own are, and go to the caller's cache. What cannot be had is done without.
func (f *Finder) LookFurther(ctx context.Context) {
	if f.Machine() == nil {
		return
	}
	dir, drafted := f.offDir(), f.machine.Drafted()
	old, _ := os.ReadFile(dir + "/index")
	age := time.Since(durable.Modified(dir + "/index")).Abs()
	if drafted == "" || strings.HasPrefix(string(old), stamp(drafted, true)) && age < offLife ||
		strings.HasPrefix(string(old), stamp(drafted, false)) && age < offRetry {
		return
	}
	if durable.Mkdir(dir, 0o755) != nil || durable.Write(dir+"/off.sources", []byte(drafted), 0o600) != nil {
		return
	}
	complaints, err := fetch.FetchPackages(ctx, dir+"/lists", f.Report, apt.Options("Dir::Etc::sourcelist="+dir+"/off.sources",
		"Dir::Etc::sourceparts=/dev/null", "APT::Architectures="+source.Native(), "Acquire::Retries=0", "Acquire::http::Timeout=5")...)
	if err != nil {
		return
	}
	// A release without backports is no reason to ask again soon.
	whole := !slices.ContainsFunc(complaints, func(c string) bool {
		return strings.HasPrefix(c, "Failed to fetch") && !strings.Contains(c, "-backports")
	})
	durable.Stream(dir+"/index", 0o644, func(w io.Writer) error {
		io.WriteString(w, stamp(drafted, whole))
		return writeIndex(w, dir+"/lists")
	})
	f.indexed = false
}

// writeIndex puts backports last, so that a package of the release is found before its backport.
func writeIndex(w io.Writer, dir string) error {
	files, err := lists.Find(dir)
	var release, backports strings.Builder
	for _, file := range files {
		_, rest, _ := strings.Cut(file.Name(), "_dists_")
		parts := strings.Split(rest, "_") // SUITE COMPONENT binary-ARCHITECTURE Packages
		if file.Kind != lists.Packages || len(parts) != 4 {
			continue
		}
		out, part := &release, parts[1]
		if strings.HasSuffix(parts[0], "-backports") {
			out, part = &backports, string(action.Backports)
		}
		file.Read(func(r io.Reader) error { // a damaged list costs only its own packages
			return lists.Stanzas(r, func(s lists.Stanza) { out.WriteString(indexLine(s, part)) })
		})
	}
	if err == nil {
		_, err = io.WriteString(w, release.String()+backports.String())
	}
	return err
}

func indexLine(s lists.Stanza, part string) string {
	l := listed{part: part}
	for name, value := range s.Fields() {
		switch text := string(value); string(name) {
		case "Package":
			l.name = text
		case "Version":
			l.version = plain.Clip(text, 100)
		case "Description":
			first, _, _ := strings.Cut(text, "\n")
			l.summary = plain.Clip(first, 120)
		case "Depends", "Pre-Depends":
			for choices := range strings.SplitSeq(text, ",") {
				if names := strings.FieldsFunc(plain.Line(choices), func(r rune) bool { return strings.ContainsRune(" |(:", r) }); len(names) > 0 {
					l.depends += " " + names[0]
				}
			}
		}
	}
	if _, err := action.ParsePackage(l.name); err != nil {
		return ""
	}
	return strings.Join([]string{l.name, l.part, l.version, l.summary, l.depends}, "\t") + "\n"
}

// listedOff yields the lines of the index that hold some text, as it was last fetched. Some of its parts may have been turned on since.
func (f *Finder) listedOff(holding string) iter.Seq[listed] {
	if !f.indexed {
		text, _ := os.ReadFile(f.offDir() + "/index")
		f.index, f.indexed = string(text), true
	}
	return func(yield func(listed) bool) {
		for line := range strings.Lines(f.index) {
			if !strings.Contains(line, holding) {
				continue
			}
			if v := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(v) == 5 && !yield(listed{v[0], v[1], v[2], v[3], v[4]}) {
				return
			}
		}
	}
}

func (f *Finder) stillOff(l listed) bool {
	part := action.SourceName(l.part)
	return part.Official() && len(f.Lacking(part)) > 0
}

func (f *Finder) findOff(name string) (listed, bool) {
	for l := range f.listedOff(name + "\t") {
		if l.name == name && f.stillOff(l) {
			return l, true
		}
	}
	return listed{}, false
}

// off goes by the index and, where that lacks a well-known thing or has not been fetched, by the table.
func (f *Finder) off(_ context.Context, name string) []Offer {
	if f.Has(name) {
		return nil
	}
	product := known.Named(name)
	names := []string{strings.ReplaceAll(strings.ToLower(name), " ", "-")}
	for _, place := range product.Places {
		if place.Source.Official() {
			names = append([]string{place.Package}, names...)
		}
	}
	for _, name := range names {
		if l, found := f.findOff(name); found {
			return []Offer{f.offerOff(l)}
		}
	}
	for _, place := range product.Places {
		if place.Source.Official() && len(f.Lacking(place.Source)) > 0 {
			return []Offer{f.offerOff(listed{name: place.Package, part: string(place.Source), summary: product.Names[0]})}
		}
	}
	return nil
}

// offerOff needs each part that has something which the package depends on, and that the machine's own sources lack.
func (f *Finder) offerOff(l listed) Offer {
	part := action.SourceName(l.part)
	offer := Offer{
		Source: part, Package: l.name, Version: l.version, Summary: l.summary, Chosen: part == action.Backports,
		Place: fmt.Sprintf("%s, a part of %s's archive that is off here, and that %[2]s signs", part, f.machine.Distribution()),
	}
	needs, reached := append([]action.SourceName{part}, known.Named(l.name).Also...), []listed{l}
	for i := 0; i < len(reached); i++ {
		for name := range strings.FieldsSeq(reached[i].depends) {
			if _, own := f.Catalogue.Lookup(name); own || slices.ContainsFunc(reached, func(l listed) bool { return l.name == name }) {
				continue
			} else if next, found := f.findOff(name); found && (next.part != string(action.Backports) || offer.Chosen) {
				reached, needs = append(reached, next), append(needs, action.SourceName(next.part))
			}
		}
		// DKMS builds a module only for a kernel whose headers are there, and nothing depends on those.
		if headers := "linux-headers-" + source.Native(); strings.HasSuffix(reached[i].name, "-dkms") && f.Has(headers) {
			offer.With = sets.Distinct(offer.With, []string{headers})
		}
	}
	offer.Needs = f.Lacking(needs...)
	return offer
}

// searchOff finds the names that hold the words, shortest first, and then the summaries that have them all.
func (f *Finder) searchOff(ctx context.Context, query string) []Offer {
	terms := strings.Fields(strings.ToLower(query))
	name := strings.Join(terms, "-")
	var named, described []listed
	for l := range f.listedOff(plain.Either(len(terms) == 1, name, "")) { // only several words are sought in the summaries
		lacks := func(term string) bool {
			return !strings.Contains(l.name, term) && !strings.Contains(strings.ToLower(l.summary), term)
		}
		if len(name) > 2 && strings.Contains(l.name, name) {
			named = append(named, l)
		} else if len(terms) > 1 && !slices.ContainsFunc(terms, lacks) {
			described = append(described, l)
		}
	}
	slices.SortStableFunc(named, func(a, b listed) int { return len(a.name) - len(b.name) })
	all := f.off(ctx, query)
	for _, l := range append(named, described...) {
		if len(all) == maxFound {
			break
		}
		_, own := f.Catalogue.Lookup(l.name)
		if !own && !slices.ContainsFunc(all, func(o Offer) bool { return o.Package == l.name }) && f.stillOff(l) {
			all = append(all, Offer{Source: action.SourceName(l.part), Package: l.name, Version: l.version, Summary: l.summary})
		}
	}
	return all
}
