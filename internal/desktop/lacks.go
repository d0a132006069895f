package desktop

import (
	"context"

	"reeve/internal/core/action"
	"reeve/internal/desktop/session"
)

// Lacks returns the kinds of action that need a desktop, or a service, that is not there.
func Lacks(ctx context.Context) (kinds []action.Kind) {
	s := session.Find(ctx)
	running := func(name string) bool {
		service, err := session.Dial(ctx, name)
		return err == nil && service.Close() == nil
	}
	for kind, present := range map[action.Kind]bool{
		"wifi": running("org.freedesktop.NetworkManager"), "bluetooth": running("org.bluez"),
		"hyprland": s["HYPRLAND_INSTANCE_SIGNATURE"] != "", "calendar": s.Graphical(), "theme": s.Graphical(),
	} {
		if !present {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
