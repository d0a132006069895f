package machine

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A Mount is a file system, and how full it is.
type Mount struct {
	Path       string `json:"path"`
	Device     string `json:"device"`
	Type       string `json:"type"`
	ReadOnly   bool   `json:"read_only"`
	Size       int64  `json:"size_bytes"`
	Used       int64  `json:"used_bytes"`
	Free       int64  `json:"free_bytes"` // to an ordinary account
	Inodes     int64  `json:"inodes"`     // 0 where there is no limit
	InodesUsed int64  `json:"inodes_used"`
}

// Percent is how full it is, rounded up as df does.
func (m Mount) Percent() int64 { return (100*m.Used + m.Used + m.Free - 1) / max(m.Used+m.Free, 1) }

// Mounts returns the file systems on this machine's own disks, each once, with
// / and /tmp whatever they are. Others are left alone: a server that is gone would never answer.
func Mounts() (all []Mount, err error) {
	table, err := os.ReadFile("/proc/self/mounts")
	if err != nil {
		return nil, fmt.Errorf("cannot list the file systems: %w", err)
	}
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	var listed []Mount
	for line := range strings.Lines(string(table)) {
		if f := strings.Fields(line); len(f) >= 4 {
			m := Mount{Device: unescape.Replace(f[0]), Path: unescape.Replace(f[1]), Type: f[2], ReadOnly: slices.Contains(strings.Split(f[3], ","), "ro")}
			listed = append(slices.DeleteFunc(listed, func(under Mount) bool { return under.Path == m.Path }), m)
		}
	}
	slices.SortStableFunc(listed, func(a, b Mount) int { return len(a.Path) - len(b.Path) })
	for _, m := range listed {
		// An account can mount FUSE under any name it likes.
		disk := strings.HasPrefix(m.Device, "/dev/") && m.Type != "squashfs" && m.Type != "fuse" && !strings.HasPrefix(m.Type, "fuse.")
		again := disk && slices.ContainsFunc(all, func(other Mount) bool { return other.Device == m.Device })
		var fs unix.Statfs_t
		if !disk && m.Type != "zfs" && m.Path != "/" && m.Path != "/tmp" || again || unix.Statfs(m.Path+"/.", &fs) != nil || fs.Blocks == 0 {
			continue
		}
		unit := int64(fs.Frsize)
		m.Size, m.Used, m.Free = int64(fs.Blocks)*unit, int64(fs.Blocks-fs.Bfree)*unit, int64(fs.Bavail)*unit
		m.Inodes, m.InodesUsed = int64(fs.Files), int64(fs.Files-fs.Ffree)
		all = append(all, m)
	}
	slices.SortFunc(all, func(a, b Mount) int { return strings.Compare(a.Path, b.Path) })
	return all, nil
}
