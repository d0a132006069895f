package systemd

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

// Census is the operation that finds the processes whose code has been replaced
// or deleted on the disk. It changes nothing, and needs root only to read their maps.
// Its result is a []Tenant.
type Census struct{}

// A Tenant is a unit that runs code which is no longer on the disk.
type Tenant struct {
	Unit string `json:"unit"` // a service of the system's; or empty, for logins and the service manager
	// Homeless says that the program of each of its processes is gone, with nothing in its place.
	Homeless bool `json:"homeless,omitzero"`
}

func (*Census) Name() string    { return "systemd.census" }
func (*Census) Validate() error { return nil }

func (*Census) Perform(context.Context, operation.Report) (any, error) {
	processes, err := filepath.Glob("/proc/[0-9]*")
	outdated, housed := map[string]bool{}, map[string]bool{}
	for _, dir := range processes {
		cgroup, _ := os.ReadFile(dir + "/cgroup")
		program, err := os.Readlink(dir + "/exe")
		if err != nil || !sharesRoot(dir) {
			continue
		}
		unit := serviceIn(string(cgroup))
		mapped, _ := os.ReadFile(dir + "/maps")
		if mapsDeletedCode(string(mapped)) {
			outdated[unit] = true
		}
		housed[unit] = housed[unit] || durable.Exists(strings.TrimSuffix(program, deleted))
	}
	var tenants []Tenant
	for _, unit := range slices.Sorted(maps.Keys(outdated)) {
		tenants = append(tenants, Tenant{unit, !housed[unit]})
	}
	return tenants, err
}

const deleted = " (deleted)"

// sharesRoot tells the machine's own processes from those of its containers, whose files no package here replaces.
func sharesRoot(process string) bool {
	ours, _ := os.Stat("/usr")
	theirs, err := os.Stat(process + "/root/usr")
	return err == nil && os.SameFile(ours, theirs)
}

// serviceIn returns the system service that /proc/PID/cgroup names, or "".
func serviceIn(cgroup string) string {
	for line := range strings.Lines(cgroup) {
		// A person may name a slice, and a group inside their own, as they like.
		if above, below, ok := strings.Cut(strings.TrimSpace(line), "/system.slice/"); ok && !strings.Contains(above, "/user.slice") {
			for part := range strings.SplitSeq(below, "/") {
				if _, err := ident.ParseUnit(part); err == nil && path.Ext(part) == ".service" {
					return part
				}
			}
		}
	}
	return ""
}

// mapsDeletedCode reads /proc/PID/maps. Only the folders that packages fill count:
// programs delete their own temporary code as a matter of course.
func mapsDeletedCode(mapped string) bool {
	for line := range strings.Lines(mapped) {
		if !strings.HasSuffix(line, deleted+"\n") {
			continue
		}
		if fields := strings.Fields(line); len(fields) > 6 && strings.Contains(fields[1], "x") {
			if top, _, _ := strings.Cut(strings.TrimPrefix(fields[5], "/"), "/"); slices.Contains([]string{"usr", "lib", "lib64", "bin", "sbin", "opt"}, top) {
				return true
			}
		}
	}
	return false
}
