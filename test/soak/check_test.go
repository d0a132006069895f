package soak

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Each failure begins with its kind: lost, left, untrue, unsaid or wrong outcome.

func (r report) sentences() []string {
	c := r.Change
	said := slices.Concat(c.Notes, c.Rollback.System, c.Rollback.Data, c.Rollback.Outside,
		[]string{c.Reason, c.Remedy, r.Error.Remedy})
	for _, wrong := range c.Wrong {
		said = append(said, wrong.Text)
	}
	if r.Review != nil {
		said = slices.Concat(r.Review.Warnings, []string{r.Review.Summary}, said)
	}
	return slices.DeleteFunc(said, func(s string) bool { return s == "" })
}

// names reports whether any sentence of the reports has that name in it.
func names(name string, reports ...report) bool {
	word := regexp.MustCompile(`(^|[^\w/.-])` + regexp.QuoteMeta(name) + `\.?($|[^\w/.-])`)
	return slices.ContainsFunc(reports, func(r report) bool { return slices.ContainsFunc(r.sentences(), word.MatchString) })
}

// check measures the machine after a change, and compares.
func (m *machine) check(what string, r report) {
	m.t.Helper()
	before := m.now
	m.now = m.measure()
	m.t.Logf("%s: change %d is %s\n%s", what, r.Change.ID, r.Change.Outcome, strings.Join(r.sentences(), "\n"))
	if len(m.now.halfway) > 0 {
		m.t.Errorf("left: %q", m.now.halfway)
	}
	if r.Review != nil && r.Change.Outcome != "rolled-back" {
		m.checkPackages(before, r.Review)
		m.checkUnits(before, r)
	}
	for _, unit := range only(m.now.failed, before.failed) {
		if !names(unit, r) {
			m.t.Errorf("unsaid: %s has failed", unit)
		}
	}
	for _, program := range only(m.now.orphans, before.orphans) {
		m.t.Errorf("left: %s runs on without its package", program)
	}
	m.checkClaims(before, r)
	for path := range m.data {
		if f, _ := m.read(path); !strings.Contains(f.content, "soakmark") {
			m.t.Errorf("lost: the data in %s", path)
			delete(m.data, path)
		}
	}
}

func (m *machine) checkPackages(before state, r *review) {
	m.t.Helper()
	want := maps.Clone(before.packages)
	for _, p := range slices.Concat(r.Add, r.Upgrade) {
		if want[p.Name] != p.From {
			m.t.Errorf("untrue: %s was at %q, not %q", p.Name, want[p.Name], p.From)
		}
		want[p.Name] = p.Version
	}
	for _, p := range r.Remove {
		if want[p.Name] != p.Version {
			m.t.Errorf("untrue: %s was at %q, not %q", p.Name, want[p.Name], p.Version)
		}
		delete(want, p.Name)
	}
	if diff := differences(want, m.now.packages); diff != nil {
		m.t.Errorf("untrue: the packages are not those of the review: %q", diff)
	}
	for name := range before.packages {
		marked := slices.ContainsFunc(r.Marks, func(mark string) bool { return slices.Contains(strings.Fields(mark), name) })
		if _, stays := m.now.packages[name]; stays && marked != (before.auto[name] != m.now.auto[name]) {
			m.t.Errorf("untrue: the mark of %s went from auto=%v to %v, with %q", name, before.auto[name], m.now.auto[name], r.Marks)
		}
	}
	for _, p := range r.Add {
		if asked := p.Name == m.install || p.Name == m.has; asked == m.now.auto[p.Name] {
			m.t.Errorf("untrue: %s has come with auto=%v", p.Name, m.now.auto[p.Name])
		}
	}
}

func (m *machine) checkUnits(before state, r report) {
	m.t.Helper()
	expected := map[string]bool{}
	for _, u := range r.Review.Units {
		invocation, runs := m.now.running[u.Unit]
		if done := u.Verb == "stop" && !runs || u.Verb != "stop" && runs && invocation != before.running[u.Unit]; !done && !names(u.Unit, r) {
			m.t.Errorf("untrue: %s %s", u.Unit, u.Verb)
		}
		for _, name := range append(u.Dependents, u.Unit) {
			expected[name] = true
		}
	}
	for unit, invocation := range before.running {
		if now, runs := m.now.running[unit]; now != invocation && !expected[unit] && !names(unit, r) {
			m.t.Errorf("unsaid: %s was %s", unit, map[bool]string{true: "restarted", false: "stopped"}[runs])
		}
	}
	for _, unit := range only(m.now.running, before.running) {
		owners := m.owners(unit)
		brings := func(p line) bool { return p.Service && (len(owners) == 0 || slices.Contains(owners, p.Name)) }
		if !slices.ContainsFunc(r.Review.Add, brings) && !expected[unit] && !names(unit, r) {
			m.t.Errorf("unsaid: %s, of %q, was started", unit, owners)
		}
	}
	if opened := only(m.now.listeners, before.listeners); len(opened) > 0 && !slices.ContainsFunc(r.Review.Add, func(p line) bool { return p.Service }) {
		m.t.Errorf("unsaid: something listens on %q", opened)
	}
}

// isBack compares the machine with how it was before the changes that the reports took back.
func (m *machine) isBack(start state, reports ...report) {
	m.t.Helper()
	if diff := slices.Concat(differences(start.packages, m.now.packages), differences(start.auto, m.now.auto)); diff != nil {
		m.t.Errorf("left: the packages or marks are not as they were: %q", diff)
	}
	if start.diverted != m.now.diverted {
		m.t.Errorf("left: the diversions were\n%s\nand are\n%s", start.diverted, m.now.diverted)
	}
	told := false
	for _, unit := range only(start.running, m.now.running) {
		if told = names(unit, reports...); !told {
			m.t.Errorf("lost: %s no longer runs", unit)
		}
	}
	for _, unit := range only(m.now.running, start.running) {
		if len(m.owners(unit)) == 0 && !names(unit, reports...) || m.Run("systemctl", "cat", unit).Code != 0 {
			m.t.Errorf("left: %s is active", unit)
		}
	}
	for _, unit := range only(m.now.failed, start.failed) {
		if m.Run("systemctl", "cat", unit).Code != 0 {
			m.t.Errorf("left: %s is gone, and still counts as failed", unit)
		}
	}
	if opened := only(m.now.listeners, start.listeners); len(opened) > 0 {
		m.t.Errorf("left: something listens on %q", opened)
	}
	if closed := only(start.listeners, m.now.listeners); len(closed) > 0 && !told {
		m.t.Errorf("lost: nothing listens on %q", closed)
	}
	m.keptFiles(start, reports)
	if gone := only(m.missing(), m.absent); len(gone) > 0 {
		m.t.Errorf("lost: files of packages that stay: %q", gone)
	}
	m.As("alice", "true").Exits(0) // through PAM and NSS
	var status struct {
		Drift []string
		Wrong []struct{ Subject string }
	}
	if m.decode(m.Must("reeve", "status", "--json"), &status); len(status.Drift) > 0 {
		m.t.Errorf("untrue: nobody went round reeve, yet %q", status.Drift)
	}
	for _, wrong := range status.Wrong {
		if start.running[wrong.Subject] == "" || m.now.running[wrong.Subject] != "" {
			m.t.Errorf("untrue: `status` says that %q is still wrong", wrong.Subject)
		}
	}
}

// keptFiles wants each file that was there, and each that the owner wrote. One that is
// not in its place must have been named, and `reeve restore` must bring it back.
func (m *machine) keptFiles(start state, reports []report) {
	m.t.Helper()
	want := maps.Clone(start.etc)
	maps.Copy(want, m.owned)
	missing := func() []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(path string) bool {
			now, ok := m.now.etc[path]
			return ok && holds(path, now, want[path])
		})
	}
	lost := missing()
	if len(lost) == 0 {
		return
	}
	for _, path := range lost[:min(len(lost), 20)] { // a whole tree would bury the rest of the report
		if !names(path, reports...) {
			m.t.Errorf("lost: %s, and nothing was said: %s", path, contrast(want[path], m.now.etc[path]))
		}
	}
	restored := m.Run("reeve", "--yes", "restore", fmt.Sprint(reports[len(reports)-1].Change.ID))
	m.now = m.measure()
	if lost = missing(); len(lost) > 0 {
		m.t.Errorf("lost: %d files, such as %s, even after %s", len(lost), lost[0], restored)
	}
}

// holds reports whether a file still has all that it had. Scripts may add to a shared file, as they do to /etc/passwd.
func holds(path string, now, was file) bool {
	if now == was || matches(path, "/etc/ld.so.cache", "/etc/passwd-", "/etc/group-", "/etc/shadow-", "/etc/gshadow-") {
		return true
	}
	accounts := matches(path, "/etc/group", "/etc/gshadow") // a group may gain a member
	lines := strings.Split(now.content, "\n")
	return now.mode == was.mode && now.owner == was.owner && now.mode.IsRegular() &&
		!slices.ContainsFunc(strings.Split(was.content, "\n"), func(old string) bool {
			return !slices.ContainsFunc(lines, func(line string) bool { return line == old || accounts && strings.HasPrefix(line, old) })
		})
}

func contrast(was, now file) string {
	lines := strings.Split(now.content, "\n")
	gone := slices.DeleteFunc(strings.Split(was.content, "\n"), func(line string) bool { return slices.Contains(lines, line) })
	return fmt.Sprintf("it was %v %v, is %v %v, and lacks %.200q", was.mode, was.owner, now.mode, now.owner, strings.Join(gone, "\n"))
}

// purgedOrSaidSo holds an undo to its promise that untouched configuration goes.
func (m *machine) purgedOrSaidSo(start state, r report) {
	m.t.Helper()
	for _, name := range only(m.now.residue, start.residue) {
		said := func(s string) bool {
			return strings.Contains(s, " stays") && names(name, report{Change: &change{Reason: s}})
		}
		if m.first.packages[name] == "" && !slices.ContainsFunc(r.sentences(), said) {
			m.t.Errorf("unsaid: the configuration of %s stays", name)
		}
	}
}

// restores wants `reeve restore` to bring back each conffile that the change has deleted, and to spoil nothing of the owner's.
func (m *machine) restores(r report) {
	m.t.Helper()
	var deleted []string
	for _, paths := range m.fresh.conffiles {
		deleted = append(deleted, slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			return m.fresh.etc[path] == file{} || m.now.etc[path] != file{}
		})...)
	}
	if len(deleted) == 0 {
		return
	}
	restored := m.Run("reeve", "--yes", "restore", fmt.Sprint(r.Change.ID))
	for _, path := range deleted {
		if now, _ := m.read(path); now.content != m.fresh.etc[path].content { // a removal makes an init script not executable
			m.t.Errorf("lost: the purged %s, even after %s", path, restored)
			return
		}
	}
	for path := range m.owned {
		now, _ := m.read(path)
		if aside, _ := m.read(path + ".reeve-old"); !holds(path, now, m.now.etc[path]) && aside != m.now.etc[path] {
			m.t.Errorf("lost: the owner's %s, by %s", path, restored)
		}
	}
}

func differences[V comparable](want, got map[string]V) (diff []string) {
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(want)), only(got, want)) {
		if want[key] != got[key] {
			diff = append(diff, fmt.Sprintf("%s is %v, not %v", key, got[key], want[key]))
		}
	}
	return diff
}
