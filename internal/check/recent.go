package check

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/machine"
)

// RecentDays is how far back a change counts as recent.
const RecentDays = 14

// A Change is one of reeve's, a run of another package manager, or the edit of a file.
type Change struct {
	ID       int            `json:"change,omitzero"` // of reeve's
	Run      string         `json:"run,omitempty"`   // the mark of another program's
	By       string         `json:"by,omitempty"`    // empty for an edit, of which only the time is known
	Time     time.Time      `json:"time"`
	Title    string         `json:"title"`
	Undoable bool           `json:"undoable"`
	Moves    []machine.Move `json:"packages,omitempty"` // in a report, only those that concern the thing
	// Brought says that it installed the thing itself. Its undo would take that away, and mend nothing.
	Brought bool `json:"brought,omitzero"`
}

// packagesOf returns patterns of the packages that an area rests on.
func packagesOf(area string) []string {
	const kernel = "linux-image-* firmware-* *-dkms *-microcode "
	return strings.Fields(map[string]string{
		"packages": "*", "drivers": kernel + "nvidia-*", "crashes": kernel + "nvidia-* libc6", "speed": kernel,
		"boot":     kernel + "grub* systemd initramfs-tools* dracut* cryptsetup*",
		"network":  kernel + "network-manager* ifupdown* systemd-resolved resolvconf wpasupplicant iwd dhcpcd* isc-dhcp-client ufw nftables",
		"sound":    kernel + "pipewire* wireplumber pulseaudio* alsa-*",
		"graphics": kernel + "nvidia-* *mesa* xserver-xorg* gdm3 sddm lightdm mutter* kwin*",
		"media":    "gstreamer1.0-* libavcodec* ffmpeg *-va-driver*", "printing": "cups* printer-driver-* hplip* ipp-usb ghostscript",
	}[area])
}

// trace says which recent changes touched each finding's thing or, with no finding, what was asked about.
func (s *survey) trace(r *Report, concerns about) {
	if len(r.Findings) == 0 && len(concerns.packages)+len(concerns.files)+len(concerns.units) == 0 {
		return
	}
	changes, err := s.Changes()
	if r.Traced = err == nil; err != nil {
		r.Unseen = append(r.Unseen, plain.Sentence(fmt.Sprintf("cannot tell what changed recently: %v", err)))
	}
	since := s.Now.AddDate(0, 0, -RecentDays)
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Time.Before(since) })
	for i, f := range r.Findings {
		if len(f.packages)+len(f.files)+len(f.units) == 0 && f.Area != "packages" {
			f.packages = packagesOf(f.Area)
		}
		r.Findings[i].Recent = s.touching(f.about, changes, since)
	}
	if len(r.Findings) == 0 {
		r.Recent = s.touching(concerns, changes, since)
	}
}

// touching matches a change by the packages that own the thing's files, and those that they depend on directly.
func (s *survey) touching(a about, changes []Change, since time.Time) (found []Change) {
	standings, _ := s.standings()
	names, own := slices.Clone(a.packages), []string{s.subject}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(a.files))) {
		if len(changes) > 0 && s.owner(file) != "" {
			names = slices.Concat(names, []string{s.owner(file)}, standings[s.owner(file)].Needs)
			if slices.Contains(a.own, file) {
				own = append(own, s.owner(file))
			}
		}
		if info, err := os.Stat(s.at(file)); err == nil && info.Mode().IsRegular() && info.ModTime().After(since) && strings.HasPrefix(file, "/etc/") {
			found = append(found, Change{Time: info.ModTime(), Title: s.clean(file) + " was written"})
		}
	}
	for _, c := range changes {
		c.Moves = slices.DeleteFunc(slices.Clone(c.Moves), func(m machine.Move) bool {
			name, _, _ := strings.Cut(m.Name, ":")
			return !sets.Matches(name, names...)
		})
		// A change to a unit moves no package, and has the unit's name in its title.
		named := c.ID != 0 && slices.ContainsFunc(strings.Fields(c.Title), func(word string) bool {
			word = strings.Trim(word, ",;:")
			return slices.Contains(a.units, word) || slices.Contains(a.units, word+".service")
		})
		if named || len(c.Moves) > 0 {
			c.Brought = slices.ContainsFunc(c.Moves, func(m machine.Move) bool { return m.From == "" && m.To != "" && slices.Contains(own, m.Name) })
			c.Title, c.Moves = s.clean(c.Title), first(c.Moves, 5)
			found = append(found, c)
		}
	}
	slices.SortStableFunc(found, func(a, b Change) int { return a.Time.Compare(b.Time) })
	slices.Reverse(found)
	return first(found, 3)
}

// owner returns the installed package that ships a file, or nothing.
func (s *survey) owner(file string) string {
	if name, known := s.owners.Load(file); known {
		return name.(string)
	}
	name := ""
	if strings.HasPrefix(file, "/") {
		if owners, _ := s.Packages.Owners(s.ctx, file); len(owners) > 0 {
			name = owners[0].Package
		}
	}
	s.owners.Store(file, name)
	return name
}

// supply names the package for what a finding lacks. It returns what it could not see.
func (s *survey) supply(f *Finding) []string {
	if f.lacks == (wanted.Thing{}) {
		return nil
	}
	name, err := s.Supply(f.lacks)
	switch {
	case err != nil:
		return []string{plain.Sentence(fmt.Sprintf("cannot tell which package has %s: %v", f.lacks, err))}
	case name == "":
		return nil
	case s.installed(name):
		if lost, changed, _ := s.apt.Damage(name); len(lost)+len(changed) > 0 {
			*f = f.seen(name, "is installed, but has lost or changed "+plain.Some(append(lost, changed...), 3)).reinstall(name)
		} else {
			*f = f.seen(name, "has "+f.lacks.String()+" and is installed, so the program looks elsewhere, or for another version")
		}
	default:
		*f = f.then("The package %s has %s: `reeve install %[1]s`.", name, f.lacks).fix(install(name))
	}
	f.packages = append(f.packages, name)
	return nil
}
