package theme

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"reeve/internal/core/genome"
	"reeve/internal/desktop/session"
)

const plasmaTool = "plasma-apply-colorscheme"

// plasmaScheme is KDE Plasma's colour scheme.
type plasmaScheme struct{ run runner }

func (plasmaScheme) name() string { return "plasma.color-scheme" }

func (plasmaScheme) value(t genome.Theme) string {
	switch t.Scheme {
	case "dark":
		return "BreezeDark"
	case "light":
		return "BreezeLight"
	}
	return ""
}

func (p plasmaScheme) list(ctx context.Context) (installed []string, current string, err error) {
	out, err := p.run(ctx, plasmaTool, "--list-schemes")
	for line := range strings.SplitSeq(out, "\n") {
		if name, ok := strings.CutPrefix(line, " * "); ok {
			name, marked := strings.CutSuffix(name, " (current color scheme)")
			if installed = append(installed, name); marked {
				current = name
			}
		}
	}
	return installed, current, err
}

func (p plasmaScheme) check(ctx context.Context, value string) error {
	installed, _, err := p.list(ctx)
	if err == nil && !slices.Contains(installed, value) {
		return session.Lacks("Plasma's colour scheme %q is not installed", value)
	}
	return err
}

// get answers Plasma's default where the chosen scheme is no longer installed.
func (p plasmaScheme) get(ctx context.Context) (string, error) {
	_, current, err := p.list(ctx)
	return cmp.Or(current, "BreezeLight"), err
}

func (p plasmaScheme) set(ctx context.Context, value string) error {
	_, err := p.run(ctx, plasmaTool, value)
	return err
}
