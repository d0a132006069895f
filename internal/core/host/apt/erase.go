package apt

import (
	"context"
	"os"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/ident"
	stem "reeve/internal/core/stem/apt"
)

// An erasure is a purge that the owner asked for. Unlike the purge in an undo, it deletes all that the packages' scripts do.
type erasure struct {
	Packages []string `json:"packages"`
	Data     []string `json:"data,omitempty"`     // the places where, by the review, data goes for good
	Untried  bool     `json:"untried,omitzero"`   // the review said that more may go
	Snapshot string   `json:"snapshot,omitempty"` // has what it saved; set once it is among those of several changes
}

// erasures returns the purges of a change, or of several that were folded into one, oldest first.
func (d detail) erasures() []erasure {
	if d.Erase == nil {
		return d.Erased
	}
	own := *d.Erase
	own.Snapshot = d.Work.ID
	return []erasure{own}
}

// describeUnerase has an undo put back what its purges saved. Of two that saved one file, the earlier has the last word.
func (d *draft) describeUnerase() {
	stays := func(id string) bool { return d.arriving[id] != nil || d.db.Installed[id] != nil && !d.leaving[id] }
	for _, was := range slices.Backward(d.undone.erasures()) {
		const saved = "stays saved, for `reeve restore` with the number of the purge."
		switch {
		case len(was.Data) > 0:
			d.warn("The data that the purge of %s deleted does not come back. Its configuration may be of no use without, and so %s", some(was.Packages), saved)
		case d.rewinding() && !slices.ContainsFunc(was.Packages, stays):
			d.warn("The configuration of %s %s", some(was.Packages), saved)
		default:
			d.detail.Unerase = append(d.detail.Unerase, was.Snapshot)
			d.facts.Marks = append(d.facts.Marks, "put back the configuration of "+some(was.Packages))
		}
	}
}

// purged returns the packages that the request purges: those named, those that cannot stay without them, and those
// of their families that go too, as nginx-common has the configuration of nginx. Other dependencies are only removed.
func (d *draft) purged() []string {
	family := func(id string) string {
		name, _, _ := strings.Cut(strings.ReplaceAll(id, ":", "-"), "-")
		return unnumbered(name)
	}
	named, going, families, spared := set{}, set{}, set{}, set{}
	for _, a := range partsOf[action.Remove](d.Action) {
		for _, id := range action.Names(a.Packages) {
			if !a.Purge {
				spared[id] = true
			} else if d.leaving[id] {
				named[id], going[id], families[family(id)] = true, true, true
			} else if d.db.Residue[id] != nil {
				named[id] = true
			}
		}
	}
	if len(going) > 0 {
		going = broken(d.world(), going)
	}
	for id := range d.leaving {
		if !spared[id] && (going[id] || families[family(id)]) {
			named[id] = true
		}
	}
	return sorted(named)
}

// describeErasure names what a purge destroys, as far as a rehearsal shows it.
func (d *draft) describeErasure(ctx context.Context) error {
	d.describeUnerase()
	ids := d.purged()
	if len(ids) == 0 {
		return nil
	}
	if len(ids) > len(namedBy[action.Remove](d.Action)) {
		d.warn("The purge is of %s.", plain.List(ids))
	}
	loss := stem.ExpectLoss(d.db, ids, "only root can try them first")
	if os.Geteuid() == 0 && len(loss.Untried) > 0 {
		d.report(host.Progress{Step: "Trying the purge on a copy", Percent: -1})
		loss = stem.Loss{}
		if err := d.stem.Do(ctx, &stem.Foresee{Packages: ids}, &loss, d.report); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if d.db.Residue[id] != nil {
			d.facts.Marks = append(d.facts.Marks, "purge what is left of "+id)
			d.facts.Absent = slices.DeleteFunc(d.facts.Absent, func(name string) bool { return name == id })
		}
	}
	var data []string
	for _, deletion := range loss.Deletions {
		if d.facts.DiskBytes -= deletion.Bytes; deletion.Target == ident.Data {
			data = append(data, deletion.Name)
		}
	}
	d.facts.Delete = append(d.facts.Delete, loss.Deletions...)
	if len(loss.Edited) > 0 {
		d.warn("You have changed %s.", stem.SomePaths(loss.Edited))
	}
	if len(loss.Accounts) > 0 {
		d.warn("It deletes the account of %s.", some(loss.Accounts))
	}
	if len(loss.Untried) > 0 {
		d.warn("The scripts of %s may destroy more than is listed, data too: %s.", some(loss.Untried), loss.Why)
		d.facts.Delete = append(d.facts.Delete, host.Deletion{Target: ident.Data, Name: "whatever else the scripts delete"})
	}
	d.detail.Erase = &erasure{Packages: ids, Data: loss.Data, Untried: len(loss.Untried) > 0}
	switch {
	case len(data) > 0 && len(d.detail.Work.Moves) == 0:
		d.facts.Irreversible = "what it deletes cannot be brought back"
		fallthrough
	case len(data) > 0:
		d.facts.Lasting = true
		d.warn("This destroys the data in %s for good. No undo brings that back.", some(data))
	case len(loss.Deletions) > 0:
		d.warn("The files that are listed are saved first, and %s brings them back.", plain.Either(d.facts.Irreversible == "", "an undo", "`reeve restore`"))
	}
	return nil
}

// erase carries out a purge, once its removal is sure to stay.
func (b *backend) erase(ctx context.Context, d detail) (effects host.Effects, err error) {
	erase := &stem.Erase{Change: d.Work.ID, Packages: d.Erase.Packages, Data: d.Erase.Data, Untried: d.Erase.Untried}
	err = b.stem.Do(ctx, erase, &effects, host.Quiet)
	return effects, cannot("purge "+some(d.Erase.Packages), err)
}

// unerase puts back what purges saved. That comes before the packages, so that their services start with it.
func (b *backend) unerase(ctx context.Context, report host.Report, snapshots ...string) error {
	for _, id := range snapshots {
		if err := b.stem.Do(ctx, &stem.RestoreFiles{ID: id, IfAny: true}, nil, report); err != nil {
			return cannot("put the configuration back", err)
		}
	}
	return nil
}

// rollBackErasure puts back what a purge that failed midway had saved, and returns what no rollback can bring back.
func (b *backend) rollBackErasure(ctx context.Context, d detail, report host.Report) (outside []string) {
	if len(d.Unerase) > 0 {
		outside = append(outside, "The configuration that was put back from before the purge stays. Each file that it replaced is beside it, as NAME.reeve-old.")
	}
	if d.Erase == nil || !stem.ErasureBegan(d.Work.ID) {
		return outside
	}
	if err := b.unerase(ctx, report, d.Work.ID); err != nil {
		outside = append(outside, plain.Sentence(err.Error()))
	}
	if len(d.Erase.Data) > 0 {
		outside = append(outside, "The purge had begun. Whatever it destroyed of the data in "+plain.Line(some(d.Erase.Data))+" is gone for good.")
	}
	if d.Erase.Untried {
		outside = append(outside, "The purge had begun, and may have deleted what could not be saved.")
	}
	return outside
}
