package apt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

// A Loss is what a purge deletes, beyond the files that the packages' archives can bring again.
type Loss struct {
	Deletions []operation.Deletion `json:"deletions,omitempty"`
	Data      []string             `json:"data,omitempty"`     // the folders and files that hold those which are data
	Edited    []string             `json:"edited,omitempty"`   // the configuration files among them that have been changed
	Accounts  []string             `json:"accounts,omitempty"` // that the scripts delete
	Untried   []string             `json:"untried,omitempty"`  // the packages whose scripts may delete more,
	Why       string               `json:"why,omitempty"`      // and why that is not known
}

// Foresee is the operation that tries a purge on a view of the machine, and changes nothing. Its result is a Loss.
type Foresee struct {
	Packages []string `json:"packages"`
}

func (*Foresee) Name() string      { return "apt.foresee" }
func (f *Foresee) Validate() error { return (&Purge{f.Packages}).Validate() }

func (f *Foresee) Perform(ctx context.Context, _ operation.Report) (any, error) {
	db, err := ReadDatabase()
	if err != nil {
		return nil, err
	}
	d := doomOf(db, f.Packages)
	if err := d.rehearse(ctx); err != nil {
		d.expect()
		return d.loss(err.Error()), ctx.Err()
	}
	return d.loss(""), nil
}

// ExpectLoss is Foresee without a rehearsal, for the reason given. It is exact where no package has a script.
func ExpectLoss(db *Database, ids []string, why string) Loss {
	d := doomOf(db, ids)
	d.expect()
	return d.loss(why)
}

// A doom is the files that a purge deletes.
type doom struct {
	packages []*Package
	shipped  set
	files    items             // unread
	roots    map[string]string // for each file, the highest folder that goes with it, or itself
	edited   []string
	accounts []string
}

// doomOf starts with what dpkg itself deletes.
func doomOf(db *Database, ids []string) *doom {
	d, resolve := &doom{shipped: set{}, files: items{}, roots: map[string]string{}}, realPaths()
	for _, id := range ids {
		p := cmp.Or(db.Installed[id], db.Residue[id])
		if p == nil {
			continue
		}
		d.packages = append(d.packages, p)
		for _, path := range p.Files() {
			d.shipped[resolve(path)] = true
		}
		for _, path := range p.edited() {
			delete(d.shipped, resolve(path))
		}
		for path, sum := range p.Configuration() {
			delete(d.shipped, resolve(path))
			if d.add(resolve(path)); d.files[resolve(path)] != nil && !slices.Contains([]string{sum, ""}, md5Of(path)) {
				d.edited = append(d.edited, path)
			}
		}
	}
	slices.Sort(d.edited)
	return d
}

// add takes in a file, or a folder with all that is under it.
func (d *doom) add(root string) {
	filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		it := LookAt(path)
		// The links that enable a unit come with the package again.
		enabling := it.link() && (concernsUnits(path) || strings.HasPrefix(path, "/etc/rc"))
		if it != nil && !enabling && (it.folder() || !d.shipped[path]) && targetAt(path) != "" {
			d.files[path], d.roots[path] = it, root
		}
		return nil
	})
}

// targetAt says what a file that no package ships is, by its place. It is empty for what is made again by itself.
func targetAt(path string) ident.Target {
	switch place := PlaceOf(path); {
	case place == ConfigurationPlace:
		return ident.Configuration
	case place == logPlace:
		return ident.LogFiles
	case place == dataPlace:
		return ident.Data
	case under(path, "/usr") && !under(path, "/usr/lib/modules") && !strings.Contains(path, "/__pycache__"):
		return ident.OtherFiles // such as a plug-in, or a site in /usr/share
	}
	return ""
}

func (d *doom) scripted() (packages []*Package) {
	return slices.DeleteFunc(slices.Clone(d.packages), func(p *Package) bool {
		return !durable.Exists(p.Info("postrm")) && !durable.Exists(p.Info("prerm"))
	})
}

// expect adds the folders that packages with scripts usually delete.
func (d *doom) expect() {
	for _, p := range d.scripted() {
		family, _, _ := strings.Cut(p.Name, "-")
		for _, dir := range []string{"/var/lib/", "/var/log/", "/var/spool/", "/srv/"} {
			d.add(dir + family)
			d.add(dir + p.Name)
		}
	}
}

func (d *doom) names() (names []string) {
	for _, p := range d.packages {
		names = append(names, p.Name+":"+p.Arch)
	}
	return names
}

// rehearse adds what the packages' scripts delete.
func (d *doom) rehearse(ctx context.Context) error {
	var prerms []string
	for _, p := range d.scripted() {
		prerms = append(prerms, p.Info("prerm"))
	}
	if len(prerms) == 0 {
		return nil
	}
	args := append([]string{"--force-depends,remove-reinstreq,remove-protected", "--purge"}, d.names()...)
	diff, err := rehearse(ctx, nil, args...)
	if err != nil { // a prerm that needs its service fails only on the view
		var rest difference
		rest, err = rehearse(ctx, prerms, args...)
		diff.deleted = append(diff.deleted, rest.deleted...)
		maps.Copy(diff.written, rest.written)
	}
	for _, root := range diff.deleted {
		d.add(root)
	}
	if was, now := ReadItem("/etc/passwd", MaxMeasured), diff.written["/etc/passwd"]; was != nil && now != nil {
		for line := range strings.Lines(string(was.data)) {
			if name, _, _ := strings.Cut(line, ":"); !strings.Contains("\n"+string(now.data), "\n"+name+":") {
				d.accounts = append(d.accounts, plain.Line(name))
			}
		}
	}
	for path, now := range diff.written { // a file that is emptied is as good as deleted
		if was := LookAt(path); was != nil && was.Mode.IsRegular() && was.size > 0 && now.size == 0 {
			d.add(path)
		}
	}
	if err == nil && len(diff.unseen) > 0 {
		return fmt.Errorf("they could not be tried on %s", SomePaths(diff.unseen))
	}
	return err
}

// targets says of each file that holds something what it is. What is too large to save counts as data.
func (d *doom) targets() map[string]ident.Target {
	targets, saved := map[string]ident.Target{}, int64(0)
	for path, it := range d.files {
		if target := targetAt(path); it.Mode.IsRegular() && (it.size > 0 || target == ident.Configuration) {
			if targets[path] = target; target != ident.Data {
				saved += it.size
			}
		}
	}
	for path, target := range targets {
		if target != ident.Configuration && saved > maxSaved/2 {
			targets[path] = ident.Data
		}
	}
	return targets
}

// loss sums the files up by folder. Every account can read a review, so it names nothing inside a closed one.
func (d *doom) loss(untried string) Loss {
	loss, sums := Loss{Edited: d.edited, Accounts: d.accounts, Why: untried}, map[operation.Deletion]int64{}
	data := set{}
	for path, target := range d.targets() {
		name, place := d.roots[path], d.roots[path]
		for dir := filepath.Dir(name); len(dir) > 1; dir = filepath.Dir(dir) {
			if it := LookAt(dir); it != nil && it.Mode&0o004 == 0 {
				name, place = "something in "+dir, dir
			}
		}
		if place = strings.ToValidUTF8(place, "?"); target == ident.Data {
			data[place] = true
		}
		sums[operation.Deletion{Target: target, Name: plain.Line(name)}] += d.files[path].size
	}
	loss.Data = sorted(data)
	for deletion, bytes := range sums {
		deletion.Bytes = bytes
		loss.Deletions = append(loss.Deletions, deletion)
	}
	slices.SortFunc(loss.Deletions, func(a, b operation.Deletion) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.Name, b.Name))
	})
	for _, p := range d.scripted() {
		if untried != "" {
			loss.Untried = append(loss.Untried, p.ID)
		}
	}
	return loss
}

// Erase is the operation that purges packages which have been removed, with their own scripts. It first saves
// all but their data with the change. Its result is a operation.Effects.
type Erase struct {
	Change   string   `json:"change"`
	Packages []string `json:"packages"`
	// Data has the places whose data the owner agreed to lose. Data anywhere else is saved, or stops the purge.
	// They only limit what is saved, and nothing is deleted for being among them.
	Data []string `json:"data,omitempty"`
	// Untried says that the owner agreed to a purge which could not be tried.
	Untried bool `json:"untried,omitzero"`
}

// erasingFile names the last change whose purge was let loose on the machine.
const erasingFile = stateDir + "/erasing"

// ErasureBegan reports whether a change's purge has deleted anything, or may have.
func ErasureBegan(change string) bool {
	id, err := durable.Read(erasingFile, 256)
	return err == nil && string(id) == change
}

func (*Erase) Name() string { return "apt.erase" }

func (e *Erase) Validate() error {
	if !MadeOf(e.Change, Upper+Digits) {
		return errors.New("the change was not staged")
	} else if len(e.Data) > maxWork || slices.ContainsFunc(e.Data, func(place string) bool { return len(place) < 2 }) {
		return errors.New("it gives up too much data")
	}
	return (&Purge{e.Packages}).Validate()
}

func (e *Erase) Perform(ctx context.Context, _ operation.Report) (any, error) {
	locked, err := lock(ctx, 10*time.Minute)
	if err != nil {
		return nil, err
	}
	defer locked.Close()
	ctx = context.WithoutCancel(ctx)
	db, err := ReadDatabase()
	if err != nil {
		return nil, err
	}
	var effects operation.Effects
	left := slices.DeleteFunc(slices.Clone(e.Packages), func(id string) bool { return db.Residue[id] == nil })
	d := doomOf(db, left)
	if err := d.rehearse(ctx); err != nil && !e.Untried {
		return nil, fault.Failed("its scripts can no longer be tried first, as they were for the review: %w", err).Then("Ask again, for a new review.")
	} else if err != nil {
		d.expect()
		effects.Notes = append(effects.Notes, fmt.Sprintf("What the purge deleted may not all have been saved: %v.", err))
	}
	s, targets := &sweep{saved: items{}}, d.targets()
	var lost []string
	for _, path := range sorted(d.files) {
		switch {
		case d.files[path].folder(), targets[path] == "" && targetAt(path) != ident.Configuration:
		case targets[path] == ident.Data && slices.ContainsFunc(e.Data, func(place string) bool { return under(path, place) }):
			lost = append(lost, d.roots[path])
		case !s.save(path) && LookAt(path) != nil:
			return nil, fault.Failed("it would delete %s, and reeve cannot save that: it saves %d MiB at most", SomePaths([]string{path}), maxSaved>>20).
				Then("Ask again, for a new review.")
		}
	}
	if err := addToSnapshot(e.Change, s.saved.withFolders(d.files)); err != nil {
		return nil, err
	}
	if err := durable.Write(erasingFile, []byte(e.Change), 0o644); err != nil {
		return nil, err
	}
	if err := dpkg(ctx, d.names(), "--purge"); err != nil {
		return nil, err
	}
	reloadUnits(ctx)
	if effects.Saved = len(s.saved) > 0; effects.Saved {
		effects.Notes = append(effects.Notes, fmt.Sprintf("The configuration of %s was saved, and then deleted.", some(left)))
	}
	if lost = slices.DeleteFunc(slices.Compact(lost), durable.Exists); len(lost) > 0 {
		effects.Notes = append(effects.Notes, fmt.Sprintf("Deleted for good: %s.", SomePaths(lost)))
	}
	return effects, nil
}
