package source

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/source"
)

// A draft is a part in the making.
type draft struct {
	driver
	host.Request // After is amended as the draft goes
	machine      *stem.Machine
	report       host.Report

	facts  host.Facts
	detail detail
	listed bool // the list of vendors has been seen to
}

// consider works out what it takes for one source to be as the genome has it.
func (d *draft) consider(ctx context.Context, name action.SourceName) error {
	entry, listed := d.After.PackageSources[name]
	from := d.machine.Setting(name)
	a, named := asked(d.Action)[name]
	switch {
	case named && a.Off && from.State == stem.On, !listed && from.State == stem.On:
		delete(d.After.PackageSources, name)
		return d.takeOut(name, from)
	case named && !a.Off && from.State == stem.Off, !listed && from.State == stem.Off:
		delete(d.After.PackageSources, name)
		return d.switchBack(name, from)
	case !listed:
		return nil
	case entry.Off:
		return d.switchOff(name, from, named)
	case name.Official():
		return d.addPart(name, from, named)
	}
	return d.addVendor(ctx, name, from, action.Names(entry.Packages), named)
}

func (d *draft) change(c host.SourceChange, from, to stem.Setting) error {
	d.facts.Sources, d.detail.From[c.Name], d.detail.To[c.Name] = append(d.facts.Sources, c), from, to
	d.detail.AddsI386 = d.detail.AddsI386 || c.Name == action.I386 && c.On && !d.machine.InUse(c.Name)
	return nil
}

// already keeps out of the genome a source that a request finds as it was asked to be, through no doing of reeve's.
func (d *draft) already(name action.SourceName, named bool) error {
	if before, had := d.Before.PackageSources[name]; named && had {
		d.After.PackageSources[name] = before
	} else if named {
		delete(d.After.PackageSources, name)
	}
	return nil
}

func (d *draft) warn(format string, args ...any) {
	d.facts.Warnings = sets.Distinct(d.facts.Warnings, []string{fmt.Sprintf(format, args...)})
}

// failure is the error for one source. A sync can go on without one that is new to the machine.
func (d *draft) failure(name action.SourceName, why error) error {
	cause := why.Error()
	err := cannot(name, asked(d.Action)[name].Off, why)
	if _, had := d.Before.PackageSources[name]; d.Action == nil && !had && !fault.Has(err, fault.Cancelled) {
		return &host.Unobtainable{Err: err, Entries: map[genome.Key]string{{Section: "package_sources", Name: string(name)}: cause}}
	}
	return err
}

const i386 = "32-bit packages, from the same sources"

// where lists entries for a line of a review, with the suites of one address together.
func where(entries []stem.Entry) string {
	var addresses, all []string
	suites := map[string][]string{}
	for _, e := range entries {
		address := stem.Anonymous(e.Addresses[0])
		addresses, suites[address] = sets.Distinct(addresses, []string{address}), sets.Distinct(suites[address], e.Suites)
	}
	for _, address := range addresses {
		all = append(all, address+" "+strings.Join(suites[address], " "))
	}
	return plain.Line(strings.Join(all, ", "))
}

func (d *draft) addPart(name action.SourceName, from stem.Setting, named bool) error {
	m, c := d.machine, host.SourceChange{Name: name, On: true, Where: i386}
	lacking := m.Lacking(string(name))
	switch {
	case from.State == stem.On && m.Flaw(name) == "":
		return nil
	case from.State != stem.On && m.InUse(name) && len(lacking) == 0:
		return d.already(name, named)
	case name == action.I386 && stem.Native() != "amd64":
		return fault.Usage("only an amd64 machine runs i386 programs, and this one is %s", stem.Native())
	case name != action.I386 && len(lacking) == 0 && !m.InUse(name):
		return m.NoSuchPart(name)
	case name != action.I386:
		c.Where, c.Voucher = where(lacking), Voucher(name, m.Distribution())
	}
	return d.change(c, from, stem.Setting{State: stem.On})
}

// Voucher says who stands behind a part of a distribution's archive.
func Voucher(name action.SourceName, distribution string) string {
	return distribution + " signs " + string(name) + ". " + map[action.SourceName]string{
		action.Contrib:         "Its software is free, but needs or downloads some that is not, and has no promise of security fixes.",
		action.NonFree:         "Its software is not free, and has no promise of security fixes.",
		action.NonFreeFirmware: "It holds the firmware that devices need, which is not free.",
		action.Restricted:      "It holds drivers that are not free.",
		action.Universe:        "Its software is kept up by volunteers, with no promise of security fixes.",
		action.Multiverse:      "Its software is not free, and has no promise of security fixes.",
		action.Backports:       "Its packages are newer and less tested, and come only when asked for or when nothing else has them.",
		action.I386:            "It has the same packages, for 32-bit programs.",
	}[name]
}

func (d *draft) addVendor(ctx context.Context, name action.SourceName, from stem.Setting, packages []string, named bool) error {
	m := d.machine
	if from.State == stem.On && slices.Equal(from.Packages, packages) && m.Flaw(name) == "" {
		return nil
	} else if from.State != stem.On && len(m.Called(name)) > 0 {
		return d.already(name, named)
	}
	unlisted := d.fetchList(ctx)
	v, err := m.Vendor(name)
	switch {
	case err != nil && unlisted != nil:
		return unlisted
	case err != nil:
		return err
	case from.State != stem.On && len(m.Rivals(v.Entry)) > 0:
		return d.already(name, named)
	}
	allowed := "packages that no other source has"
	if len(packages) > 0 {
		allowed = plain.Some(packages, 6) + ", and " + allowed
	}
	voucher := "Debian's list vouches for its address and key, and only the vendor"
	if d.machine.ListUnchecked() {
		voucher = "Its address and key are from the installed " + stem.ListPackage + ", which could not be checked against the archive. Only the vendor vouches"
	}
	c := host.SourceChange{Name: name, On: true, Where: v.Where(), Voucher: fmt.Sprintf(
		"%s is a vendor's source (%s). %s for its packages, which install as root. It may supply only %s.",
		name, strings.TrimSuffix(v.Description, "."), voucher, allowed)}
	if v.Unfree {
		c.Voucher += " Its software is not free."
	}
	return d.change(c, from, stem.Setting{State: stem.On, Packages: packages})
}

// fetchList sees to it that the list of vendors is recent, where it can. An older copy may serve all the same.
func (d *draft) fetchList(ctx context.Context) error {
	if d.listed || !d.machine.ListDue() {
		return nil
	}
	if d.listed = true; os.Geteuid() != 0 {
		return stem.FetchList(ctx, d.cache, d.report)
	}
	return d.root.Do(ctx, &stem.List{}, nil, d.report)
}

const stranded = "What is installed from %s stays, and gets no more updates."

// takeOut plans the end of a source that reeve turned on.
func (d *draft) takeOut(name action.SourceName, from stem.Setting) error {
	c := host.SourceChange{Name: name, Where: where(d.machine.Lacking(string(name)))}
	if name == action.I386 {
		c.Where = i386
	} else if !name.Official() {
		c.Where = where(slices.DeleteFunc(slices.Clone(d.machine.Entries), func(e stem.Entry) bool { return !e.Reeves() || e.Name != name }))
	}
	if d.Undoing == nil && name != action.I386 {
		d.warn(stranded, name)
	}
	if own := d.machine.Providing(name); len(own) > 0 && d.Undoing == nil {
		d.warn("%s stays on for %s, in %s.", name, where(own), own[0].File)
	}
	return d.change(c, from, stem.Setting{})
}

func (d *draft) switchBack(name action.SourceName, from stem.Setting) error {
	c := host.SourceChange{Name: name, On: true, Where: i386}
	if name != action.I386 {
		c.Where = inFiles(d.machine.Switched(name))
	}
	return d.change(c, from, stem.Setting{})
}

func inFiles(entries []stem.Entry) string {
	var files []string
	for _, e := range entries {
		files = sets.Distinct(files, []string{e.File})
	}
	return where(entries) + ", in " + plain.List(files)
}

// switchOff plans the end of a source that the owner turned on.
func (d *draft) switchOff(name action.SourceName, from stem.Setting, named bool) error {
	m := d.machine
	entries, providing := m.Called(name), m.Providing(name)
	switch {
	case name == action.I386 && slices.Contains(stem.Foreign(), "i386"):
		return d.change(host.SourceChange{Name: name, Where: i386}, from, stem.Setting{State: stem.Off})
	case len(entries) > 0:
		if slices.ContainsFunc(m.Official(), func(e stem.Entry) bool { return e.Name == name }) {
			d.warn("%s is a part of %s's own archive.", name, m.Distribution())
		}
		d.warn(stranded, name)
		return d.change(host.SourceChange{Name: name, Where: inFiles(entries)}, from, stem.Setting{State: stem.Off})
	case len(providing) > 0:
		return fault.Failed("%s:%d has it together with the rest of the archive, and reeve does not rewrite that", providing[0].File, providing[0].Line).
			Then("Take the word out there, then run `sudo apt-get update`.")
	case !named || from.State == stem.Off || name.Official() || m.Vendors()[name] != nil:
		return d.already(name, named)
	}
	var names []action.SourceName
	for _, e := range m.Entries {
		if e.Name == name {
			return d.already(name, named)
		}
		names = append(names, e.Name)
	}
	unknown := fault.Usage("this machine has no source of that name").WithCode(stem.CodeUnknown)
	if near := stem.Near(name, names); len(near) > 0 {
		return unknown.Then("Did you mean %s?", strings.Join(near, " or "))
	}
	return unknown.Then("`reeve show sources` has the name of each.")
}

// preview fetches the lists as they would be, if any source comes into use.
func (d *draft) preview(ctx context.Context) (err error) {
	if !d.facts.AddsSource() {
		return nil
	}
	tried := &stem.Tried{}
	if os.Geteuid() != 0 {
		tried, err = stem.Try(ctx, d.cache, d.detail.To, d.report)
	} else {
		err = d.root.Do(ctx, &stem.Preview{Settings: d.detail.To}, tried, d.report)
	}
	if err != nil {
		f := fault.From(err)
		f.Message = "cannot change the sources: " + f.Message
		return f.Unchanged()
	}
	for i, c := range d.facts.Sources {
		if rejected := tried.Rejected[c.Name]; rejected != nil {
			return d.failure(c.Name, rejected)
		} else if why := tried.Unreached[c.Name]; c.On && why != "" {
			d.facts.Sources[i].Unreached = why
			d.warn("The lists of %s could not be fetched, so its packages are not known yet: %s.", c.Name, why)
		}
	}
	return nil
}
