package machine

import (
	"context"
	"fmt"
	"strings"
	"time"

	"reeve/internal/base/process"
)

// Properties are all that systemd says of one unit, by the names of org.freedesktop.systemd1(5).
// One that has several values has a line for each.
type Properties map[string]string

// Number reads a property that is one, and is 0 for any other.
func (p Properties) Number(name string) int64 { return number(p[name]) }

// Moment reads a timestamp, such as "StateChange", on the steady clock.
func (p Properties) Moment(name string) time.Duration {
	return time.Duration(p.Number(name+"TimestampMonotonic")) * time.Microsecond
}

// ReadProperties returns those of each unit, or of each that a pattern matches.
func ReadProperties(ctx context.Context, units ...string) (all []Properties, err error) {
	if err := needSystemd(); err != nil || len(units) == 0 {
		return nil, err
	}
	out, err := process.Command{Program: "systemctl", Args: append([]string{"show", "--all", "--no-pager", "--"}, units...)}.Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot ask systemd about its units: %w", err)
	}
	for block := range strings.SplitSeq(string(out), "\n\n") {
		p := Properties{}
		for line := range strings.SplitSeq(block, "\n") {
			if name, value, _ := strings.Cut(line, "="); value != "" {
				p[name] = strings.TrimPrefix(p[name]+"\n"+value, "\n")
			}
		}
		if p["Id"] != "" {
			all = append(all, p)
		}
	}
	return all, nil
}
