// Package golden holds what reeve prints to transcripts, so that no change to it
// goes unseen. To add a case, add its command to one, and run the test with -update.
package golden

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"reeve/internal/front/cli"
	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/provider"
)

// commands returns a command and all below it.
func commands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, commands(sub)...)
	}
	return all
}

func packages() []aptrepo.Package {
	return []aptrepo.Package{
		{Name: "hello", Depends: "libhello", Summary: "greets the world"}, {Name: "libhello"},
		{Name: "aging"}, {Name: "aging", Version: "2.0"},
		{Name: "patched"}, {Name: "patched", Version: "1.1", Suite: aptrepo.Security},
		{Name: "plain"}, {Name: "spare"}, {Name: "tried"},
		{Name: "rival", Fields: []string{"Conflicts: plain"}},
		{Name: "unfree", Component: "non-free"},
		{Name: "configured", Files: map[string]string{"/etc/configured": "as shipped\n"}},
		{Name: "setuid", Files: map[string]string{"/usr/bin/setuid": "#!/bin/sh\n"}, Modes: map[string]int64{"/usr/bin/setuid": 0o4755}},
		{Name: "broken", Scripts: map[string]string{"postinst": "echo it cannot be configured >&2; exit 1"}},
		aptrepo.Service("ticker", "1.0", "/bin/sleep infinity"),
	}
}

// serve puts a model, a channel and an Ollama that takes anything on the bed's loopback.
func serve(b *bed.Bed) {
	model := new(provider.Server)
	model.Script(provider.Use("remember", `{"text":"likes tea"}`), provider.Say("Hello."),
		provider.Say(`{"action":"install","packages":["hello"]}`))
	go http.Serve(b.Listen("127.0.0.1:8000"), model)
	go http.Serve(b.Listen("127.0.0.1:8080"), http.FileServer(http.Dir(b.Path("/root/site"))))
	go http.Serve(b.Listen("127.0.0.1:11434"), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	b.Write("/root/manifest.json", fmt.Sprintf(`{"format":1,"release":"0.0.1","models":[{"name":"tiny","size":4,"sha256":"%x"}]}`,
		sha256.Sum256([]byte("GGUF"))))
}

func TestReevePrintsWhatItsTranscriptsHold(t *testing.T) {
	repo := aptrepo.New(t, packages()...)
	b := installed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(b)
	serve(b)
	b.Sh(`apt-get -qq install aging=1.0 patched=1.0 plain configured; PATH=/usr/libexec/reeve:$PATH; ln -s $(command -v reeve-channel) /usr/local/bin`)

	var help strings.Builder
	for _, cmd := range commands(cli.Commands()) {
		fmt.Fprintf(&help, "$ %s --help\n", cmd.CommandPath())
	}
	help.WriteString("$ reeve-channel --help\n")
	for line := range strings.Lines(b.Must("reeve-channel", "__complete", "")) {
		if name, _, described := strings.Cut(line, "\t"); described {
			fmt.Fprintf(&help, "$ reeve-channel %s --help\n", name)
		}
	}
	// Each goes on from the machine that the one before has left, so none can be run alone.
	play(t, b, "help.txt", help.String())
	play(t, b, "reviews.txt", read(t, "reviews.txt"))
	play(t, b, "json.txt", read(t, "json.txt"))
}

func TestEveryCommandHasItsJSONInTheTranscript(t *testing.T) {
	// These print a script, a protocol or their input, or are run by a login or a shell.
	exempt := []string{"completion", "help", "shell-hook", "mcp", "scrub", "theme-restore", "updates-notice", "command-not-found"}
	transcript := read(t, "json.txt")
	for _, cmd := range commands(cli.Commands())[1:] {
		words := strings.Fields(cmd.CommandPath())[1:]
		shown := regexp.MustCompile(`(?m)^\$ .*reeve --json (--yes )?` + strings.Join(words, " ") + `\b`).MatchString(transcript)
		if !shown && !cmd.HasSubCommands() && !slices.Contains(exempt, words[0]) {
			t.Errorf("testdata/json.txt lacks `reeve --json %s`", strings.Join(words, " "))
		}
	}
}
