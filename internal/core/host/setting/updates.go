package setting

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"reeve/internal/core/host"
	"reeve/internal/core/host/apt"
	table "reeve/internal/core/stem/setting"
)

// reviewUpdates says all that the owner approves, since this is the one review, and who will be in charge.
func reviewUpdates(_ context.Context, asked Asked, facts *host.Facts) error {
	say := func(format string, args ...any) {
		facts.Warnings = append(facts.Warnings, fmt.Sprintf(format, args...))
	}
	other := table.OtherUpdater()
	switch {
	case asked.To == table.UnattendedUpgrades:
		say("unattended-upgrades will be in charge of updates again, and reeve will make none by itself.")
		return nil
	case asked.To == "off" && other != "":
		say("This turns off %s too. Nothing will install security fixes until you run `reeve upgrade`.", other)
		return nil
	case asked.To == "off":
		say("Nothing will install security fixes until you run `reeve upgrade`.")
		return nil
	case other != "":
		say("reeve will be in charge of updates. %s is turned off, and its own settings, such as a blacklist, no longer apply.", other)
	}
	what := map[string]string{"security": "security updates", "all": "all updates, not only security fixes,"}[asked.To]
	say("From within the hour, reeve will install %s each day without asking. They may restart services. "+
		"It will not remove a package, add a source, accept an unfree licence or reboot.", what)
	if asked.NixOS {
		say("Each update moves the channel or flake.lock, and is rolled back if it harms the machine. " +
			"Its generation stays until you run `reeve clean`.")
		return nil
	}
	say("An update that harms the machine is rolled back, unless the old version can no longer be had: those are installed apart.")
	say("reeve keeps up to %s of old packages and %s of saved files. Past that, the oldest changes lose their undo.",
		humanize.IBytes(apt.MaxArchives), humanize.IBytes(apt.MaxSnapshots))
	return nil
}
