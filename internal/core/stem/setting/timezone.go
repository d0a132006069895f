package setting

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
)

const (
	localtime = "/etc/localtime"
	zoneName  = "/etc/timezone" // which Debian had until 13, and some programs still read
)

func timezone() Row {
	return Row{
		When: "Programs that are running may show the old time zone until they are restarted.",
		Read: readZone, Check: checkZone, write: writeZone, files: []string{localtime, zoneName},
		Needs: func(string) []string { return unless(durable.Exists(zones()), "tzdata") },
		NixOS: NixOS{Options: option("time.timeZone"), Unset: "UTC", ByHand: true, Check: checkZone},
	}
}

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

func writeZone(ctx context.Context, name string) error {
	if err := link(filepath.Join(zones(), name), localtime); err != nil {
		return err
	}
	if tell(ctx, "timedatectl", "set-timezone", name); durable.Exists(zoneName) {
		return replace(zoneName, []byte(name+"\n"), 0o644)
	}
	return nil
}
