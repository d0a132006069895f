// Command manual writes reeve's man pages and shell completions, from its own
// tree of commands, below the share folder that it is given.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"reeve/internal/base/layout"
	"reeve/internal/front/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual SHARE")
	}
	in := func(folder, name string) string {
		dir := filepath.Join(os.Args[1], folder)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			log.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	root := cli.Commands()
	root.DisableAutoGenTag = true
	header := &doc.GenManHeader{Section: "1", Source: "reeve " + layout.Version, Manual: "reeve"}
	if err := errors.Join(
		doc.GenManTree(root, header, in("man/man1", "")),
		root.GenBashCompletionFileV2(in("bash-completion/completions", "reeve"), true),
		root.GenZshCompletionFile(in("zsh/vendor-completions", "_reeve")),
		root.GenFishCompletionFile(in("fish/vendor_completions.d", "reeve.fish"), true),
	); err != nil {
		log.Fatal(err)
	}
}
