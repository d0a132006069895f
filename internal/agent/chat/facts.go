package chat

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/host/systemd"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/machine"
	"reeve/internal/query"
)

// A topic names some facts. All but logs are numbers, and names that only root
// can choose, so they leave a conversation untainted.
type topic string

func (topic) Values() []string {
	return []string{"overview", "disks", "space", "units", "logs", "network", "generations"}
}

func (c *Conversation) systemFacts(a struct {
	Topic topic  `json:"topic" doc:"space is what the usual large folders hold; logs are recent warnings, or all of one unit"`
	Unit  string `json:"unit,omitzero" doc:"for logs"`
}) (Step, error) {
	step := Step{Title: strings.TrimSpace("look at " + string(a.Topic) + " " + a.Unit), Label: fact(policy.Machine)}
	switch a.Topic {
	case "overview":
		step.Do = overview
	case "disks":
		step.Do = disks
	case "space":
		step.Do = c.space
	case "units":
		step.Do = units
	case "network":
		step.Do = network
	case "generations":
		step.Do = c.asking(query.Show{Topic: "generations"})
	case "logs":
		step.Label = provenance.Label{Kind: provenance.Log, Source: "of the journal", Class: policy.Machine}
		step.Do = c.asking(query.Show{Topic: "logs", Subject: a.Unit})
	default:
		return step, fault.Usage("the topic is not one of %s", strings.Join(a.Topic.Values(), ", "))
	}
	return step, nil
}

func overview(context.Context) (string, error) {
	var name unix.Utsname
	var info unix.Sysinfo_t
	if err := errors.Join(unix.Uname(&name), unix.Sysinfo(&info)); err != nil {
		return "", err
	}
	out := fmt.Sprintf("Linux %s on %s, %d processors, up for %v, load %.2f\n", unix.ByteSliceToString(name.Release[:]),
		unix.ByteSliceToString(name.Machine[:]), runtime.NumCPU(), time.Duration(info.Uptime)*time.Second, float64(info.Loads[0])/65536)
	for _, source := range [][]string{{"/etc/os-release", "PRETTY_NAME="}, {"/proc/meminfo", "MemTotal:", "MemAvailable:", "SwapTotal:", "SwapFree:"}} {
		data, _ := os.ReadFile(source[0])
		for line := range strings.Lines(string(data)) {
			if slices.ContainsFunc(source[1:], func(key string) bool { return strings.HasPrefix(line, key) }) {
				out += strings.Join(strings.Fields(line), " ") + "\n"
			}
		}
	}
	return out, nil
}

func disks(context.Context) (string, error) {
	mounts, err := machine.Mounts()
	var out strings.Builder
	for _, m := range mounts {
		if removable(m.Path) {
			m.Path = "a removable device" // its label is a stranger's text
		}
		fmt.Fprintf(&out, "%s (%s): %s used, %s free, %d%% full", m.Path, m.Type, humanize.Bytes(uint64(m.Used)), humanize.Bytes(uint64(m.Free)), m.Percent())
		if m.Inodes > 0 {
			fmt.Fprintf(&out, ", %d%% of inodes used", 100*m.InodesUsed/m.Inodes)
		}
		out.WriteString("\n")
	}
	return out.String(), err
}

// largeFolders are fixed, so that no name in the result is anyone else's choice.
func (c *Conversation) largeFolders() (folders []string) {
	for folder := range strings.FieldsSeq(`/var/log /var/cache /var/tmp /tmp /boot /var/lib/systemd/coredump /var/lib/docker
		/var/lib/containers /var/lib/flatpak /var/lib/snapd /var/lib/libvirt ~/.cache ~/.local/share/Trash
		~/.local/share/containers ~/.local/share/Steam ~/Downloads ~/Videos /nix/store`) {
		fenced := folder[0] != '~' || c.fence.Check(c.abs(folder), fence.Read) == nil
		if _, err := os.Stat(c.abs(folder)); err == nil && fenced && c.fence.Protected().Covers(c.abs(folder)) == "" {
			folders = append(folders, c.abs(folder))
		}
	}
	return folders
}

func (c *Conversation) space(ctx context.Context) (string, error) {
	var out strings.Builder
	for _, folder := range c.largeFolders() {
		sizes, err := process.Command{Program: "du", Args: []string{"-sxB1", folder}, Timeout: 10 * time.Second}.Output(ctx)
		var size uint64
		fmt.Sscan(string(sizes), &size)
		switch _, partly := errors.AsType[*process.ExitError](err); {
		case errors.Is(err, process.ErrTimeout):
			fmt.Fprintf(&out, "%s: too many files to count quickly\n", c.fence.Short(folder))
		case partly:
			fmt.Fprintf(&out, "%s: at least %s (not all of it can be read)\n", c.fence.Short(folder), humanize.Bytes(size))
		case err != nil:
			return "", err
		default:
			fmt.Fprintf(&out, "%s: %s\n", c.fence.Short(folder), humanize.Bytes(size))
		}
	}
	return out.String(), nil
}

// units lists the services that run, have failed or keep being started again.
func units(ctx context.Context) (string, error) {
	all, err := systemd.Show(ctx, "*.service")
	var lines []string
	for _, unit := range all {
		// An instance's name and a description can come from a device.
		name, _, instance := strings.Cut(unit.Name, "@")
		if instance {
			name += "@"
		}
		line := name + " " + unit.Sub
		if strings.HasPrefix(unit.Sub, "auto-restart") {
			line = name + " has ended, and waits to be started again"
		}
		if unit.Restarts > 0 {
			line += fmt.Sprintf(" (restarts so far: %d)", unit.Restarts)
		}
		if unit.Active != "inactive" && unit.Sub != "exited" {
			lines = append(lines, line+"\n")
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, ""), err
}

func network(context.Context) (string, error) {
	interfaces, err := net.Interfaces()
	var out strings.Builder
	for _, each := range interfaces {
		addresses, _ := each.Addrs()
		fmt.Fprintf(&out, "%s: %s, addresses %v\n", each.Name, each.Flags&(net.FlagUp|net.FlagRunning), addresses)
	}
	return out.String(), err
}
