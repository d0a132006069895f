package soak

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A claim is a kind of sentence, and what makes it true of each thing that it lists.
type claim struct {
	pattern string // its first group is the list; with none, there is nothing to check here
	holds   func(item string) bool
}

func (m *machine) claims(before state, r report) []claim {
	exists := func(path string) bool { _, err := os.Lstat(m.Path(path)); return err == nil }
	runs := func(unit string) bool { return m.now.running[unit] != "" }
	// A review's claims about what a change brings can be seen only while that is there.
	ships := func(name string, test func(path string) bool) bool {
		return m.now.packages[name] == "" || slices.ContainsFunc(strings.Split(m.Must("dpkg-query", "-L", name), "\n"), test)
	}
	shipsIn := func(parts ...string) func(string) bool {
		return func(name string) bool {
			return ships(name, func(path string) bool {
				return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(path, part) })
			})
		}
	}
	diverted := func(path string) bool {
		line := "diversion of " + path + " to "
		return strings.Contains(m.now.diverted, line) && !strings.Contains(before.diverted, line)
	}
	changed := func(path string) bool {
		_, owned := m.owned[path]
		return !strings.HasPrefix(path, "/etc/") || owned || before.etc[path] != m.fresh.etc[path]
	}
	return []claim{
		{`^A service of its own comes with (.*), and may start`, shipsIn("/systemd/system/", "/systemd/user/", "/etc/init.d/")},
		{`^A program that runs with extra rights \(set-id\) comes with (.*)\.$`, func(name string) bool {
			return ships(name, func(path string) bool {
				f, _ := os.Lstat(m.Path(path))
				return f != nil && f.Mode().IsRegular() && f.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0
			})
		}},
		{`^A rule for sudo comes with (.*)\.$`, shipsIn("/sudoers")},
		{`^A rule for polkit comes with (.*)\.$`, shipsIn("/polkit-1/")},
		{`^A part of the login checks \(PAM\) comes with (.*)\.$`, shipsIn("/pam.d/", "/security/", "/pam-configs/")},
		{`^A scheduled job \(cron\) comes with (.*)\.$`, shipsIn("/etc/cron")},
		{`^This removes (.*), which you did not ask`, func(name string) bool { return before.packages[name] != "" && !before.auto[name] }},
		{`^reeve did not install (.*)\.$`, func(name string) bool { return m.first.packages[name] != "" }},
		{`^Changed or new since the install, and so kept: (.*)\.$`, func(path string) bool { return changed(path) && m.now.etc[path] == before.etc[path] }},
		{`^The configuration of (.*) stays[:,]`, func(name string) bool { return m.now.residue[name] }},
		{`a purge would delete (\S+), which has changed or appeared since`, func(path string) bool { return exists(path) && changed(path) }},
		{`^The untouched configuration of (.*) was saved, and then deleted`, func(name string) bool {
			return !m.now.residue[name] && !slices.ContainsFunc(before.conffiles[name], func(path string) bool {
				_, planted := m.first.etc[path]
				return exists(path) && !planted && !changed(path)
			})
		}},
		{`^Kept, though a purge would have deleted it: (.*)\.$`, exists},
		{`^Put back, after being deleted or overwritten: (.*)\.$`, exists},
		{`^Deleted or overwritten during the change, and saved first: (.*)\.$`, func(path string) bool {
			return !diverted(path) && (!strings.HasPrefix(path, "/etc/") || before.etc[path] != m.now.etc[path] || r.Change.Outcome == "rolled-back")
		}},
		{`^Moved aside under another name \(diverted\), .*: (.*)\.$`, diverted},
		{`^reeve started (.*), which ran before its package was removed`, runs},
		{`^(\S+) stays as it was\. The package's version`, func(path string) bool { return before.etc[path] == m.now.etc[path] }},
		{`The package's version is beside it, as (\S+)\.$`, exists},
		{`^reeve stopped (.*), which the package's own scripts had left running`, func(unit string) bool { return !runs(unit) }},
		{`^Beyond what the review showed, (.*) restarted\.$`, func(unit string) bool { return runs(unit) && m.now.running[unit] != before.running[unit] }},
		{`^Beyond what the review showed, (.*) stopped\.$`, func(unit string) bool { return !runs(unit) && before.running[unit] != "" }},
		{`^Now running: (.*)\.$`, func(unit string) bool { return runs(unit) && before.running[unit] == "" }},
		{`^The review expected (.*) to stop, and it still runs`, runs},
		{`(\S+\.service) has (?:failed|stopped)`, func(unit string) bool { return !runs(unit) }},
		{`^(?:Whatever the|The) maintainer scripts of (.*?) (?:did|ran)`, func(name string) bool {
			return before.packages[name]+m.now.packages[name] != "" || r.Review != nil && slices.ContainsFunc(r.Review.Add, func(p line) bool { return p.Name == name })
		}},
		{`(No reboot needed)`, func(string) bool { return !exists("/run/reboot-required") }},
		// isBack holds these to account.
		{`^The packages and settings are those from before|^The machine has the packages|^What the install of .* made, and nobody has touched`, nil},
		{`^its trial ended|dpkg failed on breaks-script|^it was reverted|^It is on trial|^(Download|Disk) [-+\d]|^The download includes`, nil},
	}
}

// meant returns what an item of a list may stand for. reeve names no file in a folder that is closed to others.
func (m *machine) meant(item string, before state) (paths []string) {
	dir, closed := strings.CutPrefix(item, "something in ")
	if !closed {
		return []string{item}
	}
	paths = strings.Split(m.Run("find", dir, "-mindepth", "1", "!", "-type", "d").Stdout, "\n")
	return slices.DeleteFunc(slices.AppendSeq(paths, maps.Keys(before.etc)), func(path string) bool { return !strings.HasPrefix(path, dir+"/") })
}

// checkClaims logs each sentence that it has no way to check, for a person to read.
func (m *machine) checkClaims(before state, r report) {
	m.t.Helper()
	claims := m.claims(before, r)
	for _, sentence := range r.sentences() {
		known := false
		for _, c := range claims {
			found := regexp.MustCompile(c.pattern).FindStringSubmatch(sentence)
			if known = known || found != nil; found == nil || c.holds == nil {
				continue
			}
			for _, item := range regexp.MustCompile(`, | and `).Split(found[1], -1) {
				if !strings.HasSuffix(item, " more") && !slices.ContainsFunc(m.meant(item, before), c.holds) {
					m.t.Errorf("untrue: of %s: %s", item, sentence)
				}
			}
		}
		if !known {
			m.t.Logf("unchecked: %s", sentence)
		}
	}
}
