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
	Data     bool     `json:"data,omitzero"` // the review said that data goes for good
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
	if was := d.undone.Erase; was != nil && was.Data {
		d.warn("The data that the purge deleted does not come back. Its configuration may be of no use without, "+
			"and so stays saved for `reeve restore %d`.", d.Undoing.ID)
	} else if was != nil {
		d.detail.Unerase = d.undone.Work.ID
		d.facts.Marks = append(d.facts.Marks, "put back the configuration of "+some(was.Packages))
	}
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
	d.detail.Erase = &erasure{Packages: ids, Data: len(data) > 0}
	switch {
	case len(data) > 0 && len(d.detail.Work.Moves) == 0:
		d.facts.Irreversible = "what it deletes cannot be brought back"
		fallthrough
	case len(data) > 0:
		d.facts.Lasting = true
		d.warn("This destroys the data in %s for good. No undo brings that back.", some(data))
	case len(loss.Deletions) > 0:
		d.warn("The files that are listed are saved first, and %s brings them back.", either(d.facts.Irreversible == "", "an undo", "`reeve restore`"))
	}
	return nil
}

// erase carries out a purge, once its removal is sure to stay.
func (b *backend) erase(ctx context.Context, d detail) (effects host.Effects, err error) {
	err = b.stem.Do(ctx, &stem.Erase{Change: d.Work.ID, Packages: d.Erase.Packages, Data: d.Erase.Data}, &effects, func(host.Progress) {})
	return effects, cannot("purge "+some(d.Erase.Packages), err)
}

// unerase puts back what a purge saved. That comes before the packages, so that their services start with it.
func (b *backend) unerase(ctx context.Context, d detail, report host.Report) error {
	if d.Unerase == "" {
		return nil
	}
	return cannot("put the configuration back", b.stem.Do(ctx, &stem.RestoreFiles{ID: d.Unerase, IfAny: true}, nil, report))
}
