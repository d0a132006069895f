package quick

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
)

// NotFoundCode is a shell's status for a command that it cannot find.
const NotFoundCode = 127

// NotFound is the shell's own complaint, and what to do about it.
func NotFound(command string) string {
	complaint := plain.Clip(command, 200) + ": command not found"
	if command == "" || strings.Contains(command, "/") {
		return complaint
	}
	for _, dir := range []string{"/usr/bin", "/usr/sbin", "/usr/games", "/run/current-system/sw/bin"} {
		if info, err := os.Stat(filepath.Join(dir, command)); err == nil && info.Mode().IsRegular() {
			return fmt.Sprintf("%s\nIt is installed in %s, which is not on your PATH.", complaint, dir)
		}
	}
	var providers []catalogue.Entry
	c, err := catalogue.Existing()
	if err == nil {
		defer c.Close()
		providers = c.Providers(command)
		err = c.Err()
	}
	switch {
	case err != nil:
		return complaint + "\nRun `reeve catalogue update`, and reeve will say which package has it."
	case len(providers) == 0:
		for _, gap := range c.Gaps() {
			if gap.Lack != catalogue.LacksDescriptions {
				complaint += "\n" + gap.Message
			}
		}
		return complaint
	case len(providers) == 1:
		return fmt.Sprintf("%s\nIt is in %s: %s\n  reeve install %[2]s", complaint, providers[0].Name, providers[0].Summary)
	}
	const shown = 5
	advice := fmt.Sprintf("%s\nIt is in %d packages:", complaint, len(providers))
	for _, e := range providers[:min(len(providers), shown)] {
		advice += "\n  reeve install " + e.Name
	}
	if len(providers) > shown {
		advice += "\n  …"
	}
	return advice
}
