package cli

import (
	"strings"
	"testing"
)

func TestASubcommandWinsOnlyWhereTheRestFitsIt(t *testing.T) {
	for in, want := range map[string]string{
		"":                                   "",
		"--version":                          "--version",
		"undo":                               "undo",
		"--yes undo 3":                       "--yes undo 3",
		"undo that":                          "do -- undo that",
		"why ripgrep --json":                 "why ripgrep --json",
		"why is my disk full":                "do -- why is my disk full",
		"status firefox":                     "do -- status firefox",
		"keep firefox at this version":       "do -- keep firefox at this version",
		"help undo":                          "help undo",
		"help me install vim":                "do -- help me install vim",
		"do not upgrade":                     "do -- do not upgrade",
		"do I have vim":                      "do -- do I have vim",
		"do status":                          "do -- status",
		"-y install vim":                     "do -y -- install vim",
		"install vim --trial 5m --yes":       "do --trial 5m --yes -- install vim",
		"--trial 5m install vim":             "do --trial 5m -- install vim",
		"sudo apt install -y vim":            "do -- sudo apt install -y vim",
		"install -- --yes":                   "do -- install --yes",
		"--json explain --now T rm -rf x":    "explain --json --now T -- rm -rf x",
		"-“install vim”":                     "do -- -“install vim”",
		"search -“vim”":                      "search -- -“vim”",
		"plan undo":                          "plan -- undo",
		"provider key sk-typed-by-a-mistake": "provider key sk-typed-by-a-mistake",
	} {
		if got := strings.Join(route((&app{}).root(), strings.Fields(in)), " "); got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
}
