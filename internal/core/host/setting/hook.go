package setting

import (
	"context"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/ident"
)

// Asked is a setting that is about to get another value, on any host: by a request, a sync or an undo.
type Asked struct {
	host.SettingChange
	Request host.Request
	Stem    host.Stem
	Report  host.Report
	NixOS   bool
}

// A hook makes a setting's own checks for a review, and adds its notes to facts. An error refuses the change.
type hook func(ctx context.Context, asked Asked, facts *host.Facts) error

// hooks is the table, by bare name. A setting need not have one.
func hooks() map[action.SystemSetting]hook {
	return map[action.SystemSetting]hook{
		"automatic-updates": reviewUpdates,
		ident.Hostname:      noteHostname,
		ident.Locale:        noteLocale,
		ident.Keyboard:      noteKeyboard,
		ident.TimeSync:      noteTimeSync,
		ident.Swap:          noteSwap,
	}
}
