package cli

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reeve/internal/front/cli"
	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
	"reeve/test/provider"
)

func TestTheHelpIsBriefHoweverItIsAskedForAndLeadsToEveryCommand(t *testing.T) {
	t.Parallel()
	person := product.NewPerson(t)
	for _, args := range []string{"--help", "-h", "help", "install --help", "install -h", "help install"} {
		product.Run(t, person.Reeve(t, strings.Fields(args)...)).Exits(0).Says("reeve WORDS…", "reeve install ripgrep", "--yes", "reeve help --all")
	}
	all := product.Run(t, person.Reeve(t, "help", "--all")).Exits(0)
	for _, cmd := range cli.Commands().Commands() {
		if !cmd.Hidden && cmd.Name() != "help" {
			all.Says("\n  " + cmd.Name() + " ")
		}
	}
	product.Run(t, person.Reeve(t, "help", "search")).Exits(0).Says("reeve search WORDS…", "--limit N", "(default 10)")
	product.Run(t, person.Reeve(t, "secret", "--help")).Exits(0).Says("\n  forget ")
	product.Run(t, person.Reeve(t, "__complete", "u")).Exits(0).Says("undo", "upgrade")
	product.Run(t, person.Reeve(t, "__complete", "install", "")).Exits(0).Says("NoFileComp").Omits("Error", "upgrade")
	product.Run(t, person.Reeve(t, "version")).Exits(0).Says("reeve 0.")
	product.Run(t, person.Command("sh", "-c", `"$0" --help >/dev/full`, product.Dir(t)+"/reeve")).Exits(1).Says("no space left")
}

func TestInvariant4AMistypedCommandIsNamedAndReachesNoModel(t *testing.T) {
	b := boot(t)
	model := new(provider.Server)
	go http.Serve(b.Listen("127.0.0.1:8080"), model)
	b.As("bob", "reeve", "provider", "set", "openai", "--model", "m", "--url", "http://127.0.0.1:8080/v1").Exits(0)
	for words, want := range map[string]string{
		"histroy":                      "Did you mean `reeve history`?",
		"log":                          "Did you mean `reeve history`?",
		"hlep":                         "Did you mean `reeve help`?",
		"airgap of":                    "Did you mean `reeve airgap off`?",
		"provider kye swordfish":       "Did you mean `reeve provider key`?",
		"secrt add db swordfish":       "Did you mean `reeve secret add`?",
		"secret swordfish":             "It has add, forget and list.",
		"why":                          "The form is `reeve why PACKAGE`.",
		"restore":                      "restore has the wrong number of arguments",
		"search --limit x htop":        "--limit takes a whole number",
		"search":                       "search needs some words",
		"--trial 5 upgrade":            "such as 90s, 5m or 1h",
		"--dry-run install htop":       "`reeve plan WORDS…`",
		"--no-model install htop -s":   "put `plan` before the words",
		"--trial 5m go to workspace 2": "does not reach the desktop",
		"--trial 5m dark mode":         "does not reach the desktop",
	} {
		b.As("bob", strings.Fields("reeve "+words)...).Exits(2).Says(want).Omits("swordfish")
	}
	if sent := model.Requests(); len(sent) > 0 {
		t.Fatalf("the model was sent %v", sent)
	}
	b.As("bob", "reeve", "memory", "lost", "after", "a", "reboot")
	if len(model.Requests()) == 0 {
		t.Error("a sentence that begins with a command's name did not reach the model")
	}
}

func TestRunBuildsOnlyWhenTheSourcesHaveChanged(t *testing.T) {
	t.Parallel()
	top := filepath.Join(t.TempDir(), "mes projets", "réeve")
	script, err := os.ReadFile(filepath.Join(product.Root(t), "run"))
	if err != nil {
		t.Fatal(err)
	}
	write := func(name, content string) {
		os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o755)
		if err := os.WriteFile(filepath.Join(top, name), []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range map[string]string{
		"run": string(script), "go.mod": "", "go.sum": "", "make/a.mk": "", "internal/a.go": "",
		"cmd/reeve": "#!/bin/sh\nprintf '[%s]' one \"$@\"", "Makefile": "all:\n\techo making; mkdir -p bin; cp cmd/reeve bin\n",
	} {
		write(name, content)
	}
	run := func() product.Result { return product.Run(t, exec.Command("sh", top+"/run", "a b", "c")) }
	run().Exits(0).Says("The first time", "making", "[one][--sudo][a b][c]")
	run().Exits(0).Says("[one]").Omits("making")

	// An edit made after the clock was set back is older than the build.
	write("cmd/reeve", "#!/bin/sh\nprintf '[%s]' two \"$@\"")
	os.Chtimes(top+"/cmd/reeve", time.Time{}, time.Now().AddDate(-1, 0, 0))
	run().Exits(0).Says("[two]")
	write("Makefile", "all:\n\tfalse\n")
	run().Exits(1).Says("cannot build, with go version", "It needs Go").Omits("[two]")
}

func TestAGuessIsPickedAtATerminalAndNoWordIsDropped(t *testing.T) {
	t.Parallel()
	repo := aptrepo.New(t,
		aptrepo.Package{Name: "vlc", Summary: "video player"}, aptrepo.Package{Name: "mpv", Summary: "video player"},
		aptrepo.Package{Name: "htop"}, aptrepo.Package{Name: "blinker", Summary: "blinks a light on a newer keyboard"},
		aptrepo.Service("homemade", "1.0", "/bin/sleep infinity"),
	)
	b := bed.Boot(t, bed.Options{Release: bed.Debian12, Flags: []string{repo.Flag()}})
	repo.Use(b)
	b.Write("/etc/reeve/appimages.toml", "review_only = true\n")

	b.Run("reeve", "--yes", "install", "a", "video", "player").Exits(4).Says("Did you mean vlc?", "Others: mpv").Omits("Which one")
	b.Answer([]string{"Which one? [1-2]", "2", "Apply? [y/N]", ""}, "reeve", "--yes", "install", "a", "video", "player").Exits(4).Says("+ mpv")
	b.Answer([]string{"Which one? [1-2]", ""}, "reeve", "install", "a", "video", "player").Exits(4).Says("nothing was chosen")
	b.Run("reeve", "--yes", "install", "htop", "with", "sparkles").Exits(4).Says(`Not understood, and left out: "with sparkles".`)
	b.Answer(nil, "reeve", "install", "a", "keyboard", "polisher").Exits(2).Says("nothing in the catalogue fits", "blinker").Omits("AppImage")
	b.Run("reeve", "-“install htop”").Omits("â", "Ã")
	b.Run("reeve", "history", "--json").Says("[]")

	b.Run("reeve", "explain", "--json", "stop", "homemade").Exits(2).Says("this machine has no service called homemade")
	b.Answer([]string{"Apply? [y/N]", "y"}, "reeve", "how do I install homemade?").Exits(0).Says("Next time, `reeve install homemade` is enough.")
	b.Run("reeve", "explain", "--json", "stop", "homemade").Exits(0).Says(`"unit":"homemade"`, `"exact":true`)
	b.Run("reeve", "--yes", "install", "htop", "and", "remove", "homemade").Exits(0).Says("change 2")
	b.Run("htop").Exits(0)
}

func TestWhatIsOfferedIsWhatWasAskedFor(t *testing.T) {
	b := boot(t)
	b.Write("/etc/reeve/appimages.toml", "review_only = true\n")
	b.Answer([]string{"Look for an AppImage", "n"}, "reeve", "install", "qqqzzz").Exits(2)
	b.Answer(nil, "reeve", "remove", "qqqzzz").Exits(2).Omits("AppImage")

	b.Must("reeve", "--yes", "--trial", "1h", "install", "htop")
	b.Run("reeve", "plan", "undo").Exits(0).Says("Revert change 1")
	b.Run("htop").Exits(0)
	b.Run("reeve", "--yes", "undo").Exits(0).Says("Revert change 1")
	b.Run("htop").Exits(127)
}
