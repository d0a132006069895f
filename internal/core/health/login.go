package health

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/process"
	"reeve/internal/base/sets"
	"reeve/internal/core/host/systemd"
)

// obstacles returns what would stop a login on a tty. It reads files and
// units: it does not log in.
func obstacles(ctx context.Context, units []glimpse) ([]string, error) {
	found := slices.Concat(root("/").nologin(), root("/").shells(), root("/").pam("login", 0))
	for _, program := range []string{"login", "agetty"} {
		if _, err := process.Find(program); err != nil {
			found = append(found, "the program "+program+" is missing")
		}
	}
	if !systemd.Running() {
		return found, nil
	}
	prompts, err := prompts(ctx, units)
	if !prompts {
		found = append(found, "no getty runs or can be started")
	}
	return found, err
}

// prompts reports whether a getty runs, or logind would start one on a virtual terminal.
func prompts(ctx context.Context, units []glimpse) (bool, error) {
	if slices.ContainsFunc(units, func(u glimpse) bool {
		return sets.Matches(u.Name, "*getty*.service", "autovt@*", "kmsconvt@*") && u.Load == "loaded" && (u.running() || u.Active == "activating")
	}) {
		return true, nil
	}
	if !durable.Exists("/sys/class/tty/tty0") || durable.Exists("/run/systemd/container") {
		return false, nil
	}
	spare, err := systemd.Show(ctx, "systemd-logind.service", "autovt@tty6.service")
	return len(spare) == 2 && spare[0].Up() && spare[1].Load == "loaded", err
}

// A root is the top of the file system in which someone logs in.
type root string

func (r root) at(path ...string) string { return filepath.Join(string(r), filepath.Join(path...)) }

func (r root) nologin() (found []string) {
	for _, path := range []string{"/etc/nologin", "/run/nologin"} {
		if durable.Exists(r.at(path)) {
			found = append(found, path+" exists")
		}
	}
	return found
}

// shells checks root's shell, and each person's. One in a home cannot be seen from the keeper.
func (r root) shells() (found []string) {
	passwd, _ := os.ReadFile(r.at("/etc/passwd"))
	for line := range strings.Lines(string(passwd)) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) != 7 {
			continue
		}
		uid, err := strconv.Atoi(fields[2])
		if err != nil || uid != 0 && (uid < 1000 || uid > 60000) {
			continue
		}
		if name, home, shell := fields[0], fields[5], fields[6]; shell != "" && !strings.HasPrefix(shell, home+"/") && !durable.Exists(r.at(shell)) {
			found = append(found, fmt.Sprintf("%s's shell %s is missing", name, shell))
		}
	}
	return found
}

// pam checks that a PAM service has every file and module that it cannot do without.
func (r root) pam(service string, depth int) (found []string) {
	const maxDepth = 16 // PAM's own
	if depth > maxDepth {
		return nil
	}
	var text []byte
	var err error
	for _, path := range []string{r.at("/etc/pam.d", service), r.at("/usr/lib/pam.d", service), r.at(service)} {
		if text, err = os.ReadFile(path); err == nil {
			break
		}
	}
	if err != nil {
		return []string{"PAM has no file " + service}
	}
	includes, modules := parsePAM(string(text))
	for _, other := range includes {
		found = append(found, r.pam(other, depth+1)...)
	}
	for _, module := range modules {
		if !r.hasModule(module) {
			found = append(found, "the PAM module "+module+" is missing")
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (r root) hasModule(module string) bool {
	if filepath.IsAbs(module) {
		return durable.Exists(r.at(module))
	}
	return slices.ContainsFunc([]string{"/lib*/security", "/lib/*/security", "/usr/lib*/security", "/usr/lib/*/security", "/run/current-system/sw/lib/security"},
		func(dir string) bool {
			dirs, _ := filepath.Glob(r.at(dir))
			return slices.ContainsFunc(dirs, func(dir string) bool { return durable.Exists(filepath.Join(dir, module)) })
		})
}

// parsePAM returns the files that a PAM file includes, and the modules whose
// absence is certain to deny a login. pam_unix counts whatever its control:
// without it, nothing checks a local password.
func parsePAM(text string) (includes, modules []string) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line, _, _ = strings.Cut(line, "#")
		if before, rest, bracketed := strings.Cut(line, "["); bracketed && len(strings.Fields(before)) == 1 {
			_, after, _ := strings.Cut(rest, "]")
			line = before + " [] " + after
		}
		switch fields := strings.Fields(line); {
		case len(fields) == 2 && fields[0] == "@include":
			includes = append(includes, fields[1])
		case len(fields) < 3 || fields[0] == "password":
		case fields[1] == "include" || fields[1] == "substack":
			includes = append(includes, fields[2])
		case fields[1] == "required" || fields[1] == "requisite" || filepath.Base(fields[2]) == "pam_unix.so":
			modules = append(modules, fields[2])
		}
	}
	return includes, modules
}
