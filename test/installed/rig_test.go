package installed

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
)

// A rig is a bed with the package installed, a repository, and testdata at /srv/test.
type rig struct {
	*bed.Bed
	t *testing.T
}

func boot(t *testing.T, packages ...aptrepo.Package) rig {
	repo := aptrepo.New(t, packages...)
	r := rig{Boot(t, bed.Options{Flags: []string{repo.Flag(), testdata(t)}}), t}
	repo.Use(r.Bed)
	return r
}

func testdata(t *testing.T) string {
	return "--bind-ro=" + filepath.Join(product.Root(t), "test/installed/testdata") + ":/srv/test"
}

// part runs a subtest in the same bed.
func (r rig) part(name string, test func(rig)) {
	r.t.Run(name, func(t *testing.T) { test(rig{r.For(t), t}) })
}

func named(names ...string) (packages []aptrepo.Package) {
	for _, name := range names {
		packages = append(packages, aptrepo.Package{Name: name})
	}
	return packages
}

func withPostinst(name, script string) aptrepo.Package {
	return aptrepo.Package{Name: name, Scripts: map[string]string{"postinst": script}}
}

func (r rig) reeve(args ...string) product.Result {
	r.t.Helper()
	return r.Run(append([]string{"reeve"}, args...)...)
}

// script runs one of the functions of testdata/client.py, which speaks Varlink, as an account.
func (r rig) script(account string, args ...string) product.Result {
	r.t.Helper()
	return r.As(account, append([]string{"python3", "-B", "/srv/test/client.py"}, args...)...)
}

// start runs a command in the background. wait returns its exit code and all that it printed.
func (r rig) start(args ...string) (wait func() (int, string)) {
	r.t.Helper()
	cmd := r.Command(append([]string{"sh", "-c", `echo $$ >/run/starting; mv /run/starting /run/client; exec "$@" >/var/tmp/client 2>&1`, "-"}, args...)...)
	if err := cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	return func() (int, string) {
		cmd.Wait()
		return cmd.ProcessState.ExitCode(), r.printed()
	}
}

// printed is what the command in the background has printed so far.
func (r rig) printed() string { return r.Must("cat", "/var/tmp/client") }

func (r rig) exists(path string) bool {
	_, err := os.Stat(r.Path(path))
	return err == nil
}

func (r rig) has(name string) bool {
	return r.Run("dpkg-query", "-Wf", "${db:Status-Status}", name).Stdout == "installed"
}

func (r rig) show(unit, property string) string {
	return r.Must("systemctl", "show", "--value", "-p", property, unit)
}

// override adds settings to a unit until the test ends.
func (r rig) override(unit, settings string) {
	dir := "/run/systemd/system/" + unit + ".d"
	reload := func() { r.Sh("systemctl daemon-reload; systemctl reset-failed; systemctl restart " + unit) }
	r.Write(dir+"/test.conf", "[Service]\n"+settings+"\n")
	reload()
	r.t.Cleanup(func() {
		r.Must("rm", "-r", dir)
		reload()
	})
}

// trust has polkit say yes to everyone until the test ends.
func (r rig) trust() {
	const rule = "/etc/polkit-1/rules.d/00-test.rules"
	r.Write(rule, `polkit.addRule(function(action) { if (action.id == "org.reeve.change") return polkit.Result.YES; });`)
	const restart = "systemctl reset-failed; systemctl restart polkit"
	r.Sh(restart)
	r.t.Cleanup(func() { r.Sh("rm " + rule + "; " + restart) })
}

func decode[T any](r rig, text string) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		r.t.Fatalf("%v in %s", err, text)
	}
	return value
}

// last returns the newest change, as `reeve history` has it.
func (r rig) last() protocol.Change {
	r.t.Helper()
	changes := decode[[]protocol.Change](r, r.Must("reeve", "history", "--json"))
	return changes[len(changes)-1]
}

// troubles returns the level of each of the doctor's findings that is not good.
func (r rig) troubles() map[string]host.Level {
	troubles := map[string]host.Level{}
	for _, f := range decode[[]host.Finding](r, r.reeve("doctor", "--json").Stdout) {
		if f.Level != host.Good {
			if troubles[f.Code] = f.Level; f.Remedy == "" {
				r.t.Errorf("%s has no remedy", f.Code)
			}
		}
	}
	return troubles
}

// awaitEnd waits until the newest change has ended, without asking the keeper, which might prompt it to act.
func (r rig) awaitEnd() {
	r.t.Helper()
	r.Eventually("the change has ended", func() bool {
		dir := r.Path("/var/lib/reeve/changes")
		all, _ := filepath.Glob(dir + "/*.json")
		stored, err := os.ReadFile(fmt.Sprintf("%s/%d.json", dir, len(all)))
		return err == nil && decode[struct {
			Data protocol.Change `json:"data"`
		}](r, string(stored)).Data.Outcome.Ended()
	})
}

// ends holds that the newest change ends in one of the ways given, and that
// dpkg, the genome and the journal agree with that on the packages.
func (r rig) ends(packages []string, outcomes ...protocol.Outcome) protocol.Change {
	r.t.Helper()
	r.awaitEnd()
	c := r.last()
	if !slices.Contains(outcomes, c.Outcome) {
		r.t.Errorf("the change is %s (%s), want %v", c.Outcome, c.Reason, outcomes)
	}
	applied := c.Outcome == protocol.Applied
	for _, name := range packages {
		if r.has(name) != applied {
			r.t.Errorf("the change is %s, and %s is installed: %v", c.Outcome, name, !applied)
		}
	}
	if wanted := r.Run("git", "-C", "/var/lib/reeve/genome", "grep", "-qw", packages[0], "HEAD").Code == 0; wanted != applied {
		r.t.Errorf("the change is %s, and the genome has %s: %v", c.Outcome, packages[0], wanted)
	}
	if record := r.Must("tail", "-1", "/var/lib/reeve/journal.jsonl"); !strings.Contains(record, `"result":"`+string(c.Outcome)+`"`) {
		r.t.Errorf("the change is %s, and the journal ends with %s", c.Outcome, record)
	}
	if trouble := r.Sh("dpkg --audit; ls /var/lib/dpkg/updates; reeve verify >/dev/null"); trouble != "" {
		r.t.Errorf("dpkg is not in order: %s", trouble)
	}
	return c
}

// The steps of a change at which a test can hold it.
const (
	download  = "download"
	unpack    = "unpack"
	configure = "configure"
	gate      = "gate"
	commit    = "commit"
	rollback  = "rollback"
)

// held returns a package, and a library that it needs, whose change can be held
// at each step. One that is to be held in its rollback fails to configure.
func held(name, step string) []aptrepo.Package {
	scripts := map[string]string{
		"preinst":  "/srv/test/hold unpack",
		"postinst": "/srv/test/hold configure; mkdir -p /run/hold; touch /run/hold/configured",
		"prerm":    "/srv/test/hold rollback",
	}
	if step == rollback {
		scripts["postinst"] = "exit 1"
	}
	return []aptrepo.Package{{Name: name, Depends: "lib" + name, Scripts: scripts}, {Name: "lib" + name}}
}

// holdAt starts reeve, and returns once the change has reached the step. It stays there until release.
func (r rig) holdAt(step string, args ...string) (wait func() (int, string)) {
	r.t.Helper()
	r.Sh(`for tool in apt-get git systemctl; do ln -sf /srv/test/wrap /usr/local/bin/$tool; done
		echo 1 >/run/client; rm -rf /run/hold /run/reeve/held; mkdir /run/hold; touch /run/hold/` + step)
	r.t.Cleanup(r.release)
	wait = r.start(args...)
	r.Sh(`until [ -e /run/reeve/held ]; do sleep 0.05; kill -0 "$(cat /run/client)" || { cat /var/tmp/client; exit 1; }; done`)
	return wait
}

func (r rig) release() { r.Must("rm", "-rf", "/run/hold") }

func (r rig) kill(unit, signal string) {
	r.t.Helper()
	r.Must("systemctl", "kill", "--kill-whom=main", "--signal="+signal, unit)
}
