// Package logbook reads what apt's and dpkg's logs say was done, rotated ones too.
package logbook

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"pault.ag/go/debian/version"

	"reeve/internal/base/durable"
	"reeve/internal/base/layout"
	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
)

// maxLog bounds one log, in bytes, once it is unpacked.
const maxLog = 64 << 20

// A span is a run, and when it was last heard of.
type span struct {
	host.Run
	end   time.Time
	start int // of a step of dpkg's: how many times that log has seen it start
}

// A book reads one machine's logs.
type book struct {
	native string // its own architecture
	zone   *time.Location
}

// plain drops a native architecture from a name.
func (b book) plain(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, ":all"), ":"+b.native)
}

// Read returns the runs below root, oldest first, and an error for each log that it could not read.
// It takes who asked from apt's history, and from dpkg's log what was done without apt.
func Read(root, native string) (runs []host.Run, unread []error) {
	b := book{native, time.Local}
	// The caller's own TZ has no bearing on the logs, and the machine's may have changed since this program began.
	data, _ := os.ReadFile(filepath.Join(root, "etc/localtime"))
	if zone, err := time.LoadLocationFromTZData("", data); err == nil {
		b.zone = zone
	}
	var byApt, byDpkg []span
	read := func(pattern string, each func(string)) {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, path := range paths {
			err := lists.File{Path: path}.Read(func(log io.Reader) error {
				data, err := durable.ReadAll(log, maxLog)
				each(string(data))
				return err
			})
			if err != nil {
				unread = append(unread, err)
			}
		}
	}
	read("var/log/apt/history.log*", func(log string) { byApt = append(byApt, b.aptRuns(log)...) })
	read("var/log/dpkg.log*", func(log string) { byDpkg = append(byDpkg, b.dpkgSteps(log)...) })
	inOrder := func(a, b span) int { return a.Time.Compare(b.Time) }
	slices.SortStableFunc(byApt, inOrder)
	slices.SortStableFunc(byDpkg, inOrder)
	all := append(byApt, gather(withoutApts(byDpkg, byApt))...)
	slices.SortStableFunc(all, inOrder)
	automatic := map[string]bool{} // a log tells a package's mark only at its install
	for _, s := range all {
		for i, m := range s.Moves {
			if m.From == "" {
				automatic[m.Name] = m.Automatic
			} else if m.To == "" {
				s.Moves[i].Automatic = automatic[m.Name]
			}
		}
		if len(s.Moves) > 0 {
			runs = append(runs, s.Run)
		}
	}
	return runs, unread
}

// Both logs give the machine's local time.
func (b book) localTime(words ...string) time.Time {
	t, _ := time.ParseInLocation(time.DateTime, strings.Join(words, " "), b.zone)
	return t
}

func (b book) aptRuns(log string) (runs []span) {
	item := regexp.MustCompile(`([^\s,]+) \(([^)]*)\)`) // NAME:ARCHITECTURE (VERSION[, VERSION | automatic])
	var entries []map[string]string
	lists.Stanzas(strings.NewReader(log), func(s lists.Stanza) {
		fields := map[string]string{}
		for name, value := range s.Fields() {
			fields[strings.ToLower(string(name))] = string(value)
		}
		entries = append(entries, fields)
	})
	for _, s := range entries {
		account, _, _ := strings.Cut(s["requested-by"], " (")
		run := span{Run: host.Run{
			Time: b.localTime(strings.Fields(s["start-date"])...), By: frontEnd(s["commandline"]), Account: account,
			Command: s["commandline"], Failed: s["error"] != "" || s["end-date"] == "",
			Own: strings.Contains(s["commandline"], " Dir::Cache::archives="+layout.State+"/"),
		}, end: b.localTime(strings.Fields(s["end-date"])...)}
		if run.end.IsZero() {
			run.end = run.Time.Add(time.Hour)
		}
		for _, verb := range []string{"install", "reinstall", "upgrade", "downgrade", "remove", "purge"} {
			for _, m := range item.FindAllStringSubmatch(s[verb], -1) {
				first, second, _ := strings.Cut(m[2], ", ")
				move := host.Move{Name: b.plain(m[1]), From: first, Down: verb == "downgrade", Time: run.Time}
				switch verb {
				case "install":
					move.From, move.To, move.Automatic = "", first, second == "automatic"
				case "reinstall", "upgrade", "downgrade":
					move.To = cmp.Or(second, first)
				case "purge":
					move.From, move.Purged, move.Residue = cmp.Or(first, "?"), true, first == "" // it has none once only its configuration is left
				}
				run.Moves = append(run.Moves, move)
			}
		}
		if !run.Time.IsZero() {
			runs = append(runs, run)
		}
	}
	return runs
}

// frontEnd names the program of a command line. Some that use apt as a library, such as aptitude, log none.
func frontEnd(command string) string {
	program, _, _ := strings.Cut(command, " ")
	switch name := filepath.Base(program); name {
	case ".", "apt-get":
		return "apt"
	case "unattended-upgrade":
		return "unattended-upgrades"
	default:
		return name
	}
}

// dpkgSteps returns a run for each line of the form DATE TIME ACTION PACKAGE OLD NEW that moves a package.
func (b book) dpkgSteps(log string) (steps []span) {
	start := 0
	for line := range strings.Lines(log) {
		if len(line) < 26 || line[20:26] == "status" { // most lines
			continue
		}
		f := strings.Fields(line)
		if len(f) > 2 && f[2] == "startup" {
			start++
		}
		if len(f) != 6 || !slices.Contains([]string{"install", "upgrade", "remove", "purge"}, f[2]) {
			continue
		}
		move := host.Move{Name: b.plain(f[3]), From: f[4], To: f[5], Time: b.localTime(f[0], f[1])}
		if f[2] == "install" {
			move.From = ""
		} else if f[2] != "upgrade" {
			move.To, move.Purged, move.Residue = "", f[2] == "purge", f[2] == "purge" // a removal has a line of its own
		} else {
			from, _ := version.Parse(move.From)
			to, _ := version.Parse(move.To)
			move.Down = version.Compare(to, from) < 0
		}
		if t := move.Time; !t.IsZero() {
			steps = append(steps, span{host.Run{Time: t, By: "dpkg", Unattributed: true, Moves: []host.Move{move}}, t, start})
		}
	}
	return steps
}

// withoutApts drops the steps that a run of apt's accounts for.
func withoutApts(steps, runs []span) []span {
	byName := map[string][]span{}
	for _, run := range runs {
		for _, move := range run.Moves {
			byName[move.Name] = append(byName[move.Name], span{host.Run{Time: run.Time, Moves: []host.Move{move}}, run.end, 0})
		}
	}
	return slices.DeleteFunc(steps, func(step span) bool {
		return slices.ContainsFunc(byName[step.Moves[0].Name], func(run span) bool {
			return !step.Time.Before(run.Time) && !step.Time.After(run.end) && run.Moves[0].To == step.Moves[0].To
		})
	})
}

// gather makes one run of the steps of each start of dpkg. A purge is one step with the removal before it.
func gather(steps []span) (runs []span) {
	for _, step := range steps {
		last, move := len(runs)-1, step.Moves[0]
		if last < 0 || step.start != runs[last].start || step.Time.Sub(runs[last].end) > time.Hour {
			runs = append(runs, step)
			continue
		}
		runs[last].end = step.Time
		removed := func(m host.Move) bool { return m.Name == move.Name && m.From == move.From && m.To == "" }
		if i := slices.IndexFunc(runs[last].Moves, removed); i >= 0 && move.Purged {
			runs[last].Moves[i].Purged = true
		} else {
			runs[last].Moves = append(runs[last].Moves, move)
		}
	}
	return runs
}
