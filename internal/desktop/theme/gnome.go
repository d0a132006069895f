package theme

import (
	"context"
	"errors"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/genome"
	"reeve/internal/desktop/session"
)

const (
	gnomeSchema = "org.gnome.desktop.interface"
	schemeKey   = "color-scheme"
	accentKey   = "accent-color"
)

// A gnomeKey is one of the two keys, both enumerations, that reeve may write.
type gnomeKey struct {
	run runner
	key string
}

func (k gnomeKey) name() string { return "gnome." + k.key }

func (k gnomeKey) value(t genome.Theme) string {
	if k.key == accentKey {
		return string(t.Accent)
	} else if t.Scheme == "" {
		return ""
	}
	return "prefer-" + string(t.Scheme)
}

func (k gnomeKey) check(ctx context.Context, _ string) error {
	// "writable" aborts on a key that does not exist; "range" says so.
	_, err := k.run(ctx, "gsettings", "range", gnomeSchema, k.key)
	if exit, ok := errors.AsType[*process.ExitError](err); ok && strings.Contains(exit.Stderr, "No such key") {
		if k.key == accentKey {
			return session.Lacks("accent colours need GNOME 47 or later")
		}
		return session.Lacks("light and dark need GNOME 42 or later")
	} else if err != nil {
		return err
	}
	out, err := k.run(ctx, "gsettings", "writable", gnomeSchema, k.key)
	if err == nil && strings.TrimSpace(out) != "true" {
		return fault.Refused("GNOME's %s setting is locked", k.key).Then("The machine's administrator can unlock it in dconf.")
	}
	return err
}

func (k gnomeKey) get(ctx context.Context) (string, error) {
	out, err := k.run(ctx, "gsettings", "get", gnomeSchema, k.key)
	return strings.Trim(out, "'\n"), err
}

func (k gnomeKey) set(ctx context.Context, value string) error {
	_, err := k.run(ctx, "gsettings", "set", gnomeSchema, k.key, value)
	return err
}
