package stem

import (
	"reeve/internal/core/stem/access"
	"reeve/internal/core/stem/appimage"
	"reeve/internal/core/stem/apt"
	"reeve/internal/core/stem/flatpak"
	"reeve/internal/core/stem/grant"
	"reeve/internal/core/stem/nixos"
	"reeve/internal/core/stem/observe"
	"reeve/internal/core/stem/operation"
	"reeve/internal/core/stem/setting"
	"reeve/internal/core/stem/source"
	"reeve/internal/core/stem/systemd"
)

// Operations is everything that the stem can do. A test pins their names.
func Operations() []operation.Operation {
	return []operation.Operation{
		&apt.Refresh{}, &apt.Expose{}, &apt.Fetch{}, &apt.Apply{}, &apt.Purge{}, &apt.Restore{}, &apt.RestoreFiles{},
		&apt.Foresee{}, &apt.Erase{}, &apt.Peruse{},
		&source.List{}, &source.Preview{}, &source.Set{}, &source.Architecture{}, &source.Census{}, &source.Tidy{}, &source.Sweep{},
		&apt.Trim{},
		&nixos.Digest{}, &nixos.Examine{}, &nixos.Evaluate{}, &nixos.Refresh{}, &nixos.Survey{}, &nixos.Personal{},
		&nixos.Build{}, &nixos.Write{}, &nixos.Activate{}, &nixos.Release{}, &nixos.Collect{},
		&systemd.Census{}, &systemd.Control{}, &systemd.Vacuum{},
		&observe.Sockets{}, &observe.Deleted{}, &observe.Check{}, &observe.OwnLogs{},
		&flatpak.Survey{}, &flatpak.Fetch{}, &flatpak.Apply{}, &flatpak.Tidy{},
		&appimage.Fetch{}, &appimage.Show{},
		&access.Survey{}, &access.SetRule{}, &access.SetFirewall{}, &access.SetLogin{},
		&grant.Set{}, &setting.Write{},
	}
}
