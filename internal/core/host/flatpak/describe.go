package flatpak

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/sets"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/flatpak"
)

func version(b stem.Build) string { return cmp.Or(b.Version, b.Commit[:12]) }

func line(b stem.Build) host.Package {
	return host.Package{Name: b.Ref.Name(), Version: version(b), Summary: b.Summary, Format: Format, Remote: b.Remote}
}

// write turns the draft into work for the stem, and facts for the review.
func (d *draft) write() error {
	d.part.Keep = d.Undoing == nil && len(d.facts.Delete) == 0
	d.facts.NoReboot = true
	d.writeFlathub()
	for _, ref := range sorted(d.moves) {
		move := stem.Move{Back: d.Undoing != nil}
		from, installed := d.in.Builds[ref]
		if installed {
			move.From, d.part.Left = &from.Deployment, append(d.part.Left, from)
		}
		if to := d.moves[ref]; to != nil {
			move.To = &to.Deployment
			d.arrives(from, *to)
		} else {
			d.goes(from)
		}
		d.part.Work.Moves = append(d.part.Work.Moves, move)
	}
	for _, id := range sorted(d.part.Work.Masks) {
		on := d.part.Work.Masks[id]
		if d.facts.Marks = append(d.facts.Marks, host.HoldMark(id, on)); !on {
			d.facts.Released = append(d.facts.Released, id)
		}
	}
	d.writeSizes()
	if d.part.Work.Empty() {
		return nil
	}
	return needFlatpak()
}

func (d *draft) writeFlathub() {
	now := d.in.State(stem.Flathub)
	if d.flathub == now {
		return
	}
	d.part.Work.Flathub = [2]stem.State{now, d.flathub}
	d.remember(stem.Flathub, now == stem.Absent || d.flathub != stem.Absent && slices.Contains(d.record.Brought, stem.Flathub))
	source := host.SourceChange{Name: stem.Flathub, On: d.flathub == stem.On, Where: "Flatpak applications"}
	if now == stem.Absent {
		source.Voucher = "Flathub's address and key come from " + stem.FlathubFile + ", over HTTPS. " +
			"That key vouches for what Flathub builds, which is not always by an application's own makers."
	}
	d.facts.Sources = append(d.facts.Sources, source)
}

func (d *draft) remember(name string, brought bool) {
	if d.record.Brought = sets.Without(d.record.Brought, []string{name}); brought {
		d.record.Brought = append(d.record.Brought, name)
	}
}

func (d *draft) arrives(from, to stem.Build) {
	p, name := line(to), to.Ref.Name()
	p.Permissions = sets.Without(permissions(to), permissions(from))
	switch {
	case from.Ref != "":
		if p.From = version(from); p.From == p.Version {
			p.From, p.Version = p.From+" ("+from.Commit[:8]+")", p.Version+" ("+to.Commit[:8]+")"
		}
		if d.facts.Upgrade = append(d.facts.Upgrade, p); len(p.Permissions) > 0 {
			d.warn("%s gets new permissions. It may now %s.", name, strings.Join(p.Permissions, "; "))
		}
	case len(p.Permissions) > 0:
		d.warn("%s may %s.", name, strings.Join(p.Permissions, "; "))
	case to.Ref.IsApp():
		d.warn("%s asks for nothing outside its sandbox.", name)
	}
	if from.Ref == "" {
		if d.facts.Add = append(d.facts.Add, p); to.Ref.IsApp() {
			d.remember(name, true)
		}
	}
	if remote, known := d.in.Remotes[to.Remote]; known && !remote.Signed {
		d.warn("The Flatpak source %s is not signed, so nobody vouches for what comes from it.", to.Remote)
	}
	if to.Metadata.FetchesMore() && d.Undoing == nil {
		d.warn("%s also downloads files from an address of its publisher's, and checks them by hash.", name)
	}
	if to.Retired {
		d.warn("%s is at the end of its life, and gets no more fixes.", name)
	}
}

func (d *draft) goes(b stem.Build) {
	p := line(b)
	if b.Ref.IsApp() {
		_, managed := d.Before.Flatpaks[p.Name]
		p.Foreign = !managed && !slices.Contains(d.record.Brought, p.Name)
		d.remember(p.Name, false)
		d.warn("What people saved in ~/.var/app/%s stays.", p.Name)
	}
	if d.facts.Remove = append(d.facts.Remove, p); d.part.Keep {
		d.warn("reeve keeps a copy of what Flatpak removes, for an undo. `reeve clean` frees that, and runtimes that nothing uses.")
	} else if len(d.facts.Delete) == 0 {
		d.facts.DiskBytes -= stem.Bytes(string(b.Ref), false)
	}
}

// writeSizes leaves out translations, of which a remote gives the size only for all languages together.
func (d *draft) writeSizes() {
	for _, deletion := range d.facts.Delete {
		d.facts.DiskBytes -= deletion.Bytes
	}
	var apps, runtimes int64
	translated := ""
	for ref, b := range d.moves {
		switch {
		case b == nil:
			continue
		case len(b.Languages) > 0:
			translated = ", and a little more for translations"
			continue
		case ref.IsApp():
			apps += b.Size
		default:
			runtimes += b.Size
		}
		d.facts.DownloadBytes += b.Download
	}
	if d.facts.DiskBytes += apps + runtimes; runtimes > 0 {
		d.warn("Flatpak takes up to %s, of which %s is runtimes that applications share%s.",
			humanize.Bytes(uint64(apps+runtimes)), humanize.Bytes(uint64(runtimes)), translated)
	}
}
