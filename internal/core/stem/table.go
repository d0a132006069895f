package stem

import (
	"reeve/internal/core/host/apt"
	"reeve/internal/core/stem/appimage"
	"reeve/internal/core/stem/nixos"
	"reeve/internal/core/stem/operation"
	"reeve/internal/core/stem/setting"
	"reeve/internal/core/stem/systemd"
)

// Operations is everything that the stem can do. A test pins their names.
func Operations() []operation.Operation {
	return append(apt.Operations(),
		// These change nothing but the Nix store.
		&nixos.Digest{}, &nixos.Examine{}, &nixos.Evaluate{}, &nixos.Refresh{}, &nixos.Survey{},
		&nixos.Build{}, &nixos.Write{}, &nixos.Activate{}, &nixos.Release{}, &nixos.Collect{},
		&systemd.Census{}, &systemd.Control{}, &systemd.Vacuum{},
		&appimage.Fetch{}, &appimage.Show{},
		&setting.Write{},
	)
}
