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

// Folders returns where reeve's own files are: beside the running program, and in the other of PREFIX/bin and PREFIX/libexec/reeve.
func Folders() ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(self)
	if prefix, private := strings.CutSuffix(dir, "/libexec/reeve"); private {
		return []string{dir, prefix + "/bin"}, nil
	}
	return []string{dir, filepath.Join(dir, "../libexec/reeve")}, nil
}

// Sibling returns the absolute path of one of reeve's own files.
func Sibling(name string) (string, error) {
	dirs, err := Folders()
	if err != nil {
		return "", err
	} else if path := first(dirs, name); path != "" {
		return path, nil
	}
	return "", fault.Failed("cannot find %s in %s", name, dirs[0]).WithCode(Missing).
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
