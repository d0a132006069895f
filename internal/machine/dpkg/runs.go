package dpkg

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"pault.ag/go/debian/version"

	"reeve/internal/base/durable"
	"reeve/internal/base/layout"
	"reeve/internal/core/host/apt/lists"
	"reeve/internal/machine"
)

// maxLog bounds one log, in bytes, once it is unpacked.
const maxLog = 64 << 20

// A span is a run, and when it was last heard of.
type span struct {
	machine.Run
	end time.Time
}

// Runs takes who asked from apt's history, and from dpkg's log what was done without apt.
func (r Reader) Runs(context.Context) (runs []machine.Run, unread []error) {
	db, err := r.database()
	if err != nil {
		return nil, []error{err}
	}
	var byApt, byDpkg []span
	read := func(pattern string, each func(string)) {
		paths, _ := filepath.Glob(r.path(pattern))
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
	read("var/log/apt/history.log*", func(log string) { byApt = append(byApt, db.aptRuns(log)...) })
	read("var/log/dpkg.log*", func(log string) { byDpkg = append(byDpkg, db.dpkgSteps(log)...) })
	inOrder := func(a, b span) int { return a.Time.Compare(b.Time) }
	slices.SortStableFunc(byApt, inOrder)
	slices.SortStableFunc(byDpkg, inOrder)
	all := append(byApt, gather(withoutApts(byDpkg, byApt))...)
	slices.SortStableFunc(all, inOrder)
	for _, s := range all {
		if len(s.Moves) > 0 {
			runs = append(runs, s.Run)
		}
	}
	return runs, unread
}

// Both logs give the machine's local time.
func localTime(words ...string) time.Time {
	t, _ := time.ParseInLocation(time.DateTime, strings.Join(words, " "), time.Local)
	return t
}

func (db database) aptRuns(log string) (runs []span) {
	item := regexp.MustCompile(`([^\s,]+) \(([^)]*)\)`) // NAME:ARCHITECTURE (VERSION[, VERSION | automatic])
	entries, _ := stanzas(strings.NewReader(log))
	for _, s := range entries {
		account, _, _ := strings.Cut(s["requested-by"], " (")
		run := span{machine.Run{
			Time: localTime(strings.Fields(s["start-date"])...), By: frontEnd(s["commandline"]), Account: account,
			Command: s["commandline"], Failed: s["error"] != "" || s["end-date"] == "",
			Own: strings.Contains(s["commandline"], " Dir::Cache::archives="+layout.State+"/"),
		}, localTime(strings.Fields(s["end-date"])...)}
		if run.end.IsZero() {
			run.end = run.Time.Add(time.Hour)
		}
		for _, verb := range []string{"install", "reinstall", "upgrade", "downgrade", "remove", "purge"} {
			for _, m := range item.FindAllStringSubmatch(s[verb], -1) {
				first, second, _ := strings.Cut(m[2], ", ")
				move := machine.Move{Name: db.plain(m[1]), From: first, Down: verb == "downgrade", Time: run.Time}
				switch verb {
				case "install":
					move.From, move.To, move.Automatic = "", first, second == "automatic"
				case "reinstall", "upgrade", "downgrade":
					move.To = cmp.Or(second, first)
				case "purge":
					move.From = cmp.Or(first, "?") // it has none once only its configuration is left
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
func (db database) dpkgSteps(log string) (steps []span) {
	for line := range strings.Lines(log) {
		if len(line) < 26 || line[20:26] == "status" { // most lines
			continue
		}
		f := strings.Fields(line)
		if len(f) != 6 || !slices.Contains([]string{"install", "upgrade", "remove", "purge"}, f[2]) {
			continue
		}
		move := machine.Move{Name: db.plain(f[3]), From: f[4], To: f[5], Time: localTime(f[0], f[1])}
		if f[2] == "install" {
			move.From = ""
		} else if f[2] != "upgrade" {
			move.To = ""
		} else {
			from, _ := version.Parse(move.From)
			to, _ := version.Parse(move.To)
			move.Down = version.Compare(to, from) < 0
		}
		if t := move.Time; !t.IsZero() {
			steps = append(steps, span{machine.Run{Time: t, By: "dpkg", Unattributed: true, Moves: []machine.Move{move}}, t})
		}
	}
	return steps
}

// withoutApts drops the steps that a run of apt's accounts for.
func withoutApts(steps, runs []span) []span {
	byName := map[string][]span{}
	for _, run := range runs {
		for _, move := range run.Moves {
			byName[move.Name] = append(byName[move.Name], span{machine.Run{Time: run.Time, Moves: []machine.Move{move}}, run.end})
		}
	}
	return slices.DeleteFunc(steps, func(step span) bool {
		return slices.ContainsFunc(byName[step.Moves[0].Name], func(run span) bool {
			return !step.Time.Before(run.Time) && !step.Time.After(run.end) && run.Moves[0].To == step.Moves[0].To
		})
	})
}

// gather makes one run of the steps that follow each other closely. A purge is one step with the removal before it.
func gather(steps []span) (runs []span) {
	for _, step := range steps {
		last, move := len(runs)-1, step.Moves[0]
		if last < 0 || step.Time.Sub(runs[last].end) > 10*time.Second {
			runs = append(runs, step)
			continue
		}
		runs[last].end = step.Time
		removed := func(m machine.Move) bool { return m.Name == move.Name && m.From == move.From && m.To == "" }
		if move.To != "" || !slices.ContainsFunc(runs[last].Moves, removed) {
			runs[last].Moves = append(runs[last].Moves, move)
		}
	}
	return runs
}
