package machine

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/host/systemd"
)

func needSystemd() error {
	if !systemd.Running() {
		return fault.Failed("cannot look at the services: systemd does not manage this machine")
	}
	return nil
}

// Unit returns the unit that a name stands for. Where there is none, its fault suggests the nearest.
func Unit(ctx context.Context, name string) (systemd.Unit, error) {
	if err := needSystemd(); err != nil {
		return systemd.Unit{}, err
	}
	if !slices.Contains([]string{".target", ".mount", ".automount", ".swap", ".slice", ".scope"}, path.Ext(name)) {
		return systemd.Find(ctx, name)
	}
	units, err := systemd.Show(ctx, name)
	if err == nil && (len(units) != 1 || !units[0].Exists()) {
		err = fault.Usage("there is no unit %s", name)
	}
	if err != nil {
		return systemd.Unit{}, err
	}
	return units[0], nil
}

// A Listed is a unit as systemd lists it.
type Listed struct {
	Name        string `json:"name"`
	Active      string `json:"active"`
	Sub         string `json:"sub"`
	Description string `json:"description"`
}

// Units lists the units in any of those states, such as "failed" or "running".
func Units(ctx context.Context, states ...string) (units []Listed, err error) {
	if err := needSystemd(); err != nil {
		return nil, err
	}
	args := append(strings.Fields("list-units --all --plain --no-legend --no-pager --full"), "--state="+strings.Join(states, ","))
	out, err := process.Command{Program: "systemctl", Args: args}.Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot ask systemd about its units: %w", err)
	}
	for line := range strings.Lines(string(out)) {
		if f := strings.Fields(line); len(f) >= 4 {
			units = append(units, Listed{f[0], f[2], f[3], strings.Join(f[4:], " ")})
		}
	}
	return units, nil
}

// When turns a time on systemd's steady clock into one on the wall's. Zero stays zero.
func When(steady time.Duration) time.Time {
	if steady == 0 {
		return time.Time{}
	}
	return time.Now().Add(steady - systemd.Monotonic()).Truncate(time.Second)
}

// Booted is when the machine started.
func Booted() time.Time { return time.Unix(number(pairs(text("/proc/stat"), " ")["btime"]), 0) }
