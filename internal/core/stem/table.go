package stem

import (
	"slices"

	"reeve/internal/core/host"
	"reeve/internal/core/host/appimage"
	"reeve/internal/core/host/apt"
	"reeve/internal/core/host/systemd"
	"reeve/internal/core/stem/nixos"
	"reeve/internal/core/stem/setting"
)

// Operations is everything that the stem can do. A test pins their names.
func Operations() []host.Operation {
	return slices.Concat(apt.Operations(), nixos.Operations(), systemd.Operations(), appimage.Operations(), []host.Operation{&setting.Write{}})
}
