package setting

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
)

const timesyncd = "systemd-timesyncd.service"

func timeSync() Row {
	return Row{
		When: "It takes effect at once.", Read: readTimeSync, write: writeTimeSync,
		Lacks: func() string {
			// A container has its host's clock, and the service's own conditions keep it from starting there.
			unit := TimeService()
			if _, err := os.Lstat("/run/systemd/units/invocation:" + unit); err != nil && readTimeSync() == "on" && booted() && !contained() {
				return unit + " is not running"
			}
			return ""
		},
		Needs: func(value string) []string { return unless(value == "off" || TimeService() != "", "systemd-timesyncd") },
		Check: func(value string) error {
			if value == "on" && TimeService() == "" {
				return fault.Failed("this machine has no service that sets the clock").Then("Run `reeve install systemd-timesyncd` first.")
			}
			return nil
		},
		NixOS: NixOS{
			Options: func(value string) []Option { return []Option{{"services.timesyncd.enable", value == "on"}} },
			Value:   func(option string) string { return map[string]string{"true": "on", "false": "off"}[option] }, Unset: "on",
			Check: func(string) error {
				if unit := TimeService(); unit != "" && unit != timesyncd {
					return fault.Failed("your configuration has %s set the clock", unit).Then("Turn it on or off there.")
				}
				return nil
			},
		},
	}
}

// TimeService names the installed service that can set the clock, or is "". One that is enabled comes first.
func TimeService() string {
	units := slices.DeleteFunc([]string{"chrony.service", "chronyd.service", "ntpsec.service", "ntp.service", "ntpd.service",
		"openntpd.service", "ntpd-rs.service", timesyncd}, func(unit string) bool {
		return !slices.ContainsFunc([]string{"/usr/lib", "/lib", "/etc"}, func(top string) bool {
			return durable.Exists(top+"/systemd/system/"+unit) && !masked(top, unit)
		})
	})
	if len(units) == 0 {
		return ""
	}
	return units[max(0, slices.IndexFunc(units, startsAtBoot))]
}

func masked(top, unit string) bool { return behind(top+"/systemd/system/"+unit) == "/dev/null" }

func startsAtBoot(unit string) bool {
	links, _ := filepath.Glob("/etc/systemd/system/*.target.wants/" + unit)
	return len(links) > 0 && !masked("/etc", unit)
}

func readTimeSync() string {
	if unit := TimeService(); unit != "" && startsAtBoot(unit) {
		return "on"
	}
	return "off"
}

// writeTimeSync also goes to the unit itself: timedated knows only those that have registered with it.
func writeTimeSync(ctx context.Context, value string) error {
	unit, verb := TimeService(), map[string]string{"on": "enable", "off": "disable"}[value]
	if unit == "" {
		return nil
	}
	tell(ctx, "timedatectl", "set-ntp", strconv.FormatBool(value == "on"))
	args := []string{verb, unit}
	if booted() {
		args = append(args, "--now")
	}
	_, err := run(ctx, "systemctl", args...)
	return err
}
