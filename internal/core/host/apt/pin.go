package apt

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	stem "reeve/internal/core/stem/apt"
)

// reeve does not read what a pin means. It asks apt the same question with no pins, and then with each alone.

const codePinned = "pinned"

// A pin is a file that changes which versions apt prefers.
type pin struct {
	name   string // as a cause: "a pin in FILE"
	option string // what brings it back, after unpinned
}

// pins lists the machine's. A default release is one too, and keeps out the fixes of any suite that it does not match.
func (o *advisor) pins(ctx context.Context) (all []pin) {
	parts, _ := filepath.Glob("/etc/apt/preferences.d/*")
	parts = slices.DeleteFunc(parts, func(file string) bool { // those that apt ignores
		return !stem.MadeOf(filepath.Base(file), stem.Lower+stem.Upper+stem.Digits+"_-.:") || filepath.Ext(file) != "" && filepath.Ext(file) != ".pref"
	})
	for _, file := range append([]string{"/etc/apt/preferences"}, parts...) {
		if text, _ := os.ReadFile(file); strings.Contains(strings.ToLower(string(text)), "pin-priority") {
			all = append(all, pin{"a pin in " + file, "Dir::Etc::preferences=" + file})
		}
	}
	settings, _ := filepath.Glob("/etc/apt/apt.conf.d/*")
	for _, file := range slices.Backward(append(settings, "/etc/apt/apt.conf")) { // the last one counts
		if text, _ := os.ReadFile(file); strings.Contains(strings.ToLower(string(text)), "default-release") {
			release, _ := o.ask(ctx, "apt-config", "dump", "--no-empty", "--format", "%v", "APT::Default-Release")
			if release != "" {
				all = append(all, pin{"APT::Default-Release in " + plain.Line(file), "APT::Default-Release=" + release})
			}
			break
		}
	}
	return all
}

// under returns an advisor for which there are no pins but those given.
func (o *advisor) under(pins ...pin) *advisor {
	settings := []string{"Dir::Etc::preferences=/dev/null", "Dir::Etc::preferencesparts=/dev/null", "APT::Default-Release="}
	for _, p := range pins {
		settings = append(settings, p.option)
	}
	return &advisor{o.db, slices.Concat(o.options, stem.Options(settings...))}
}

// blame names the pins that are the cause, for each of some things that cannot be had.
// possible returns those that can be had from an advisor. What is impossible with no pins either is left out.
func (o *advisor) blame(ctx context.Context, possible func(*advisor) set) map[string]string {
	pins := o.pins(ctx)
	if len(pins) == 0 {
		return nil
	}
	free, causes := possible(o.under()), map[string][]string{}
	var every []string
	for _, p := range pins {
		every = append(every, p.name)
		if len(free) == 0 || len(pins) == 1 {
			continue
		}
		left := possible(o.under(p))
		for thing := range free {
			if !left[thing] {
				causes[thing] = append(causes[thing], p.name)
			}
		}
	}
	why := map[string]string{}
	for thing := range free {
		if why[thing] = some(causes[thing]); len(causes[thing]) == 0 { // it takes them together
			why[thing] = some(every)
		}
	}
	return why
}

// blameOne is blame for one thing.
func (o *advisor) blameOne(ctx context.Context, possible func(*advisor) bool) string {
	return o.blame(ctx, func(o *advisor) set {
		if possible(o) {
			return set{"": true}
		}
		return nil
	})[""]
}

const unpin = "reeve does not edit /etc/apt: change or remove that, and ask again."

// pinnedAway fails if a pin is why none of some alternatives has a version to install, or a provider.
func (d *draft) pinnedAway(ctx context.Context, choice string, offers map[string]offer) error {
	for name := range strings.SplitSeq(choice, "|") {
		offer, heard := offers[name]
		if !heard || offer.candidate != "" {
			continue
		}
		why := d.blameOne(ctx, func(o *advisor) bool {
			if len(offer.versions) > 0 {
				offers, _ := o.offers(ctx, []string{name})
				return offers[name].candidate != ""
			}
			now, _ := d.providers(ctx, name)
			then, _ := o.providers(ctx, name)
			return len(now) == 0 && len(then) > 0
		})
		if why != "" {
			return fault.Failed("%s is kept out by %s", name, why).WithCode(codePinned).Then(unpin).Unchanged()
		}
	}
	return nil
}

// blamePins adds the pins to the solver's failure, where apt has a solution without them.
func (d *draft) blamePins(ctx context.Context, err error, args []string) error {
	if !fault.Has(err, stem.CodeUnmet) {
		return err
	}
	if d.Undoing == nil && !d.detail.Work.Upgrade { // the versions were apt's choice, and so perhaps a pin's
		args = slices.Clone(args)
		for i := range args {
			args[i], _, _ = strings.Cut(args[i], "=")
		}
	}
	why := d.blameOne(ctx, func(o *advisor) bool { _, err := o.solve(ctx, args...); return err == nil })
	if why == "" {
		return err
	}
	return fault.Failed("because of %s, %w", why, err).WithCode(stem.CodeUnmet).Then(unpin).Unchanged()
}
