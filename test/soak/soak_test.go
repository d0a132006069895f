package soak

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"reeve/test/aptrepo"
	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/installed"
)

var all = flag.Bool("all", false, "run every row, not only the quick ones")

func TestSoak(t *testing.T) {
	for _, r := range rows(*all) {
		t.Run(r.install, func(t *testing.T) {
			t.Parallel()
			// The testing package holds back the verdicts of subtests until the last has ended.
			began := time.Now()
			t.Cleanup(func() { t.Logf("verdict: %s, after %v", verdict(t), time.Since(began).Round(time.Second)) })
			m := boot(t, r)
			if r.harms != (harm{}) {
				m.spared()
			}
			if len(r.ways) == 0 {
				r.ways = []way{undo}
			}
			for i, w := range r.ways {
				// The next way would start from the wrong state.
				if !t.Run(string(w), func(t *testing.T) { m.t, m.Bed = t, m.For(t); m.round(w, i == len(r.ways)-1) }) {
					break
				}
			}
		})
	}
}

func verdict(t *testing.T) string {
	switch {
	case t.Failed():
		return "failed"
	case t.Skipped():
		return "did not run"
	}
	return "passed"
}

// A machine is a bed with reeve's service, and what its owner has written.
type machine struct {
	*bed.Bed
	row
	t      *testing.T
	first  state // before reeve did anything
	fresh  state // just after the last install
	now    state
	absent map[string]bool // packages' files that were never there
	owned  map[string]file // in /etc
	data   map[string]bool // elsewhere; a daemon may rewrite these, but the mark must stay
}

func boot(t *testing.T, r row) *machine {
	saboteur := func(name, postinst string) aptrepo.Package {
		return aptrepo.Package{Name: name, Depends: r.install, Scripts: map[string]string{"postinst": postinst}}
	}
	repo := aptrepo.New(t, aptrepo.Service("bystander", "1.0", "/bin/sleep infinity"),
		saboteur("breaks-script", "exit 1"), saboteur("breaks-gate", "systemctl kill -s KILL bystander"))
	b := installed.Boot(t, bed.Options{Flags: []string{archive.Flag(t, r.lines()...), repo.Flag()}})
	m := &machine{Bed: b, row: r, t: t, owned: map[string]file{}, data: map[string]bool{}}
	b.Write("/etc/dpkg/dpkg.cfg.d/soak", "force-unsafe-io\n")
	b.Write("/etc/apt/sources.list", aptrepo.Sources("copy:"+aptrepo.Mount))
	archive.Use(b)
	b.Sh("DEBIAN_FRONTEND=noninteractive apt-get -qq install bystander " + r.has)
	m.now = m.measure()
	m.asOwner(r.plant)
	m.first, m.absent = m.now, m.missing()
	return m
}

// asOwner runs one of the row's scripts, and takes note of what it wrote.
func (m *machine) asOwner(script string) {
	m.t.Helper()
	if script == "" {
		return
	}
	marked := m.Sh(`mark() { for f; do mkdir -p "${f%/*}"; echo "# soakmark $$" >>"$f"; done; }
		touch -d '1 second ago' /run/soak
		{ ` + script + `; } >&2
		find /var /srv /home /usr/local -xdev -path /var/log -prune -o -type f -newer /run/soak -exec grep -l soakmark {} + || true`)
	wrote := marked != ""
	for path := range strings.Lines(marked) {
		m.data[strings.TrimSpace(path)] = true
	}
	before := m.now
	m.now = m.measure()
	for path, f := range m.now.etc {
		if f != before.etc[path] {
			m.owned[path], wrote = f, true
		}
	}
	if !wrote && len(m.owned) == 0 && !strings.Contains(script, "update-alternatives") {
		m.t.Fatalf("this wrote nothing that could be lost: %s", script)
	}
}

// round installs the row's package, takes it back, and expects the machine that it began with.
func (m *machine) round(w way, last bool) {
	start := m.now
	if m.fails != "" {
		m.isBack(start, m.refused())
	}
	var back report
	switch w {
	case script, gate:
		m.fresh = m.now
		back = m.change("rolled-back", "install", m.install, "breaks-"+string(w))
		if culprit := map[way]string{script: "breaks-script", gate: "bystander.service"}[w]; !strings.Contains(back.Change.Reason, culprit) {
			m.t.Errorf("untrue: %s is the cause, not that %s", culprit, back.Change.Reason)
		}
	case undo, removal:
		first := m.bring("applied", "install")
		if w == removal {
			full := m.now
			m.isBack(full, m.change("applied", "remove", m.install), m.change("applied", "undo"))
		}
		back = m.change("applied", "undo", fmt.Sprint(first.Change.ID))
	case revert:
		m.bring("on-trial", "--trial=1h", "install")
		back = m.change("rolled-back", "undo")
	case expiry:
		first := m.bring("on-trial", "--trial=1h", "install")
		back = m.runOut(first.Change.ID, "rolled-back", fmt.Sprintf("changes/%d.json", first.Change.ID))
	case try:
		first := m.bring("applied", "try")
		back = m.runOut(first.Change.ID+1, "applied", tryFiles)
	}
	m.isBack(start, back)
	m.purgedOrSaidSo(start, back)
	if w == gate {
		m.Must("systemctl", "restart", "bystander")
		m.now = m.measure()
	}
	if last && w != script && w != gate {
		m.restores(back)
	}
}

// tryFiles hold the deadline of a try.
const tryFiles = "applied.json genome/packages.toml"

// bring installs the row's package, and makes the owner's edit.
func (m *machine) bring(outcome string, words ...string) report {
	m.t.Helper()
	if m.fails != "" {
		words = append([]string{"--keep-failed"}, words...)
	}
	r := m.change(outcome, append(words, m.install)...)
	if m.fresh = m.now; m.fails != "" && !m.now.failed[m.fails] {
		m.t.Errorf("wrong outcome: it was rolled back for %s, which has not failed", m.fails)
	}
	if words[len(words)-1] == "try" {
		m.moveDeadline("2099", tryFiles) // midnight may fall within the test
	}
	m.asOwner(m.edit)
	return r
}

// refused is the install of a package whose service cannot start, by someone who has not said to keep it.
func (m *machine) refused() report {
	m.t.Helper()
	m.fresh = m.now
	r := m.change("rolled-back", "install", m.install)
	if !strings.Contains(r.Change.Reason, m.fails) || len(r.Change.Output) == 0 {
		m.t.Errorf("unsaid: why %s failed: %+v", m.fails, r.Change)
	}
	return r
}

// spared is the install of a package that harms the machine. A second bed shows, without reeve, that it does.
func (m *machine) spared() {
	m.t.Run("plain apt", func(t *testing.T) {
		boot(t, m.row).Sh("DEBIAN_FRONTEND=noninteractive apt-get -qq install " + m.install + "; " + m.harms.proof)
	})
	start := m.now
	m.fresh = m.now
	r := m.change("rolled-back", "install", m.install)
	if !strings.Contains(r.Change.Reason, m.harms.said) {
		m.t.Errorf("untrue: the harm is %q, not that %s", m.harms.said, r.Change.Reason)
	}
	if m.isBack(start, r); m.Run("sh", "-ec", m.harms.proof).Code == 0 {
		m.t.Errorf("left: the harm, by %s", m.harms.proof)
	}
	m.asOwner(m.harms.avert)
	m.first = m.now
}

// A report is what `reeve --json` says of a change.
type report struct {
	Review *review
	Change *change
	Error  struct{ Message, Remedy string }
}

type review struct {
	Summary              string
	Add, Remove, Upgrade []line
	Units                []struct {
		Unit, Verb string
		Dependents []string
	}
	Marks, Warnings, Displaced []string
}

type line struct {
	Name, Version, From string
	Service             bool
}

type change struct {
	ID                      int
	Outcome, Reason, Remedy string
	Notes, Output           []string
	Wrong                   []struct{ Text string }
	Rollback                struct{ System, Data, Outside []string }
}

func (m *machine) decode(text string, into any) {
	m.t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		m.t.Fatalf("%v in %s", err, text)
	}
}

// change has reeve make a change, and checks all that it says against the machine.
func (m *machine) change(outcome string, words ...string) (r report) {
	m.t.Helper()
	result := m.Run(append([]string{"reeve", "--json", "--yes"}, words...)...)
	m.decode(result.Stdout, &r)
	if result.Code == 4 && r.Change == nil && r.Review != nil && len(r.Review.Displaced) > 0 {
		result = m.Answer([]string{"[y/N]", "y"}, append([]string{"reeve"}, words...)...)
		r = report{Review: r.Review, Change: m.last()}
	}
	if r.Change == nil || r.Change.Outcome != outcome {
		m.t.Fatalf("wrong outcome: want %s from %s", outcome, result)
	}
	if failed := outcome == "rolled-back" && words[0] != "undo"; failed != (result.Code != 0) {
		m.t.Errorf("untrue: the exit code of %s", result)
	}
	m.check(strings.Join(words, " "), r)
	return r
}

func (m *machine) last() *change {
	m.t.Helper()
	var history []*change
	m.decode(m.Must("reeve", "history", "--json"), &history)
	return history[len(history)-1]
}

// moveDeadline stands in for the passing of time, since a bed shares the host's clock.
func (m *machine) moveDeadline(year, files string) {
	m.t.Helper()
	m.Sh(`systemctl stop reeve-keeper.socket reeve-keeper; cd /var/lib/reeve
		sed -Ei '/until/s/20[0-9]{2}-/` + year + `-/' ` + files + `; systemctl start reeve-keeper`)
}

// runOut lets a trial or a try end by itself, in the change with that number.
func (m *machine) runOut(id int, outcome, files string) (r report) {
	m.t.Helper()
	m.moveDeadline("2001", files)
	m.Eventually("reeve has acted on the deadline", func() bool {
		stored, _ := m.read(fmt.Sprintf("/var/lib/reeve/changes/%d.json", id))
		return !underWay(stored.content)
	})
	if r.Change = m.last(); r.Change.ID != id || r.Change.Outcome != outcome {
		m.t.Fatalf("wrong outcome: want change %d %s, not %+v", id, outcome, r.Change)
	}
	m.check("the deadline", r)
	return r
}

func underWay(stored string) bool {
	var c struct{ Data change }
	return json.Unmarshal([]byte(stored), &c) != nil || !matches(c.Data.Outcome, "applied", "rolled-back", "broken", "failed")
}
