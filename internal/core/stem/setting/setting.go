// Package setting is the table of the machine's settings, and the operation that writes one.
package setting

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

// A Row is one setting.
type Row struct {
	Option string // NixOS's
	Unset  string // the value on NixOS once the option is no longer set
	When   string // it takes effect, as a sentence
	// Read returns the present value, or "" where that has no name. It needs no root.
	Read func() string
	// Check refuses a value that the machine does not have.
	Check func(value string) error
	write func(ctx context.Context, value string) error
}

// Of returns the row of a valid setting.
func Of(name ident.SystemSetting) Row {
	return map[ident.SystemSetting]Row{
		ident.Timezone: {
			"time.timeZone", "UTC", "Programs that are running may show the old time zone until they are restarted.",
			readZone, checkZone, writeZone,
		},
	}[name]
}

// Write is the operation that gives a setting a value.
type Write struct {
	Setting ident.SystemSetting `json:"setting"`
	Value   string              `json:"value"`
}

func (*Write) Name() string      { return "setting.write" }
func (w *Write) Validate() error { return w.Setting.Check(w.Value) }

func (w *Write) Perform(ctx context.Context, _ operation.Report) (any, error) {
	row := Of(w.Setting)
	if row.Read() == w.Value {
		return nil, nil
	} else if err := row.Check(w.Value); err != nil {
		return nil, fault.From(err).WithCode(operation.Untouched)
	}
	err := row.write(ctx, w.Value)
	if now := row.Read(); err == nil && now != w.Value {
		err = errors.New("it reads as " + cmp.Or(now, "nothing") + " afterwards")
	}
	if err != nil {
		return nil, fault.Failed("cannot set the %s to %s: %w", w.Setting.Noun(), w.Value, err)
	}
	return nil, nil
}

const (
	localtime = "/etc/localtime"
	zoneName  = "/etc/timezone" // which Debian had until 13, and some programs still read
)

// zones is the folder of time zones. NixOS has it in /etc.
func zones() string {
	if durable.Exists("/usr/share/zoneinfo") {
		return "/usr/share/zoneinfo"
	}
	return "/etc/zoneinfo"
}

func readZone() string {
	target, err := os.Readlink(localtime)
	if _, name, found := strings.Cut(target, "zoneinfo/"); found {
		return name
	} else if errors.Is(err, fs.ErrNotExist) {
		return "UTC"
	}
	return ""
}

func checkZone(name string) error {
	if data, _ := os.ReadFile(filepath.Join(zones(), name)); strings.HasPrefix(string(data), "TZif") && name != "localtime" {
		return nil
	} else if !durable.Exists(zones()) {
		return fault.Failed("this machine has no list of time zones").Then("Run `reeve install tzdata` first.")
	}
	missing := fault.Usage("there is no time zone named %s", name).Then("`timedatectl list-timezones` lists them.")
	known, _ := fs.Glob(os.DirFS(zones()), "[A-Z]*/*")
	for _, zone := range known {
		if city, said := strings.ToLower(filepath.Base(zone)), strings.ToLower(filepath.Base(name)); city == said || plain.OneSlip(city, said) {
			return missing.Then("Did you mean %s?", zone)
		}
	}
	return missing
}

// writeZone makes the link itself: timedated does nothing if it remembers that zone, though the link has been
// changed behind its back. It is then told, where systemd runs, so that the kernel and the desktop learn of it.
func writeZone(ctx context.Context, name string) (err error) {
	os.Remove(localtime + ".new")
	if err = os.Symlink(filepath.Join(zones(), name), localtime+".new"); err == nil {
		err = os.Rename(localtime+".new", localtime)
	}
	if err == nil && durable.Exists("/run/systemd/system") {
		// The link is what counts, and a small machine may have no bus.
		process.Command{Program: "timedatectl", Args: []string{"--no-ask-password", "set-timezone", name}}.Run(ctx)
	}
	if err == nil && durable.Exists(zoneName) {
		err = durable.Write(zoneName, []byte(name+"\n"), 0o644)
	}
	return err
}
