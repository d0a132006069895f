package process

import (
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/base/fault"
)

// packagedPath is set by the linker where packaging knows the tools' folders,
// as on NixOS. It has the form of PATH.
var packagedPath string

const systemPath = "/run/current-system/sw/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/nix/var/nix/profiles/default/bin"

// searchPath lists folders that only root can write. The caller's PATH has no say.
func searchPath() string { return strings.TrimPrefix(packagedPath+":"+systemPath, ":") }

// Missing is the code of a fault for a program that is not installed.
const Missing = "program-missing"

// Find returns the absolute path of one of the system's programs.
func Find(name string) (string, error) {
	if path := first(filepath.SplitList(searchPath()), name); path != "" {
		return path, nil
	}
	return "", fault.Failed("cannot run %s: it is not installed", name).WithCode(Missing)
}

// Installed reports whether the system has that program.
func Installed(name string) bool {
	_, err := Find(name)
	return err == nil
}

// Sibling returns the absolute path of one of reeve's own files: beside the
// running program, or in ../libexec/reeve.
func Sibling(name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	dir := filepath.Dir(self)
	if path := first([]string{dir, filepath.Join(dir, "../libexec/reeve")}, name); path != "" {
		return path, nil
	}
	return "", fault.Failed("cannot find %s beside %s", name, self).WithCode(Missing).
		Then("Build every program with `make`, or install reeve again.")
}

func first(dirs []string, name string) string {
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}
