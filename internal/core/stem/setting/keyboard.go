package setting

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/durable"
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
)

const (
	keyboardFile = "/etc/default/keyboard" // which the console and the graphical login both read
	xorgKeyboard = "/etc/X11/xorg.conf.d/00-keyboard.conf"
	vconsole     = "/etc/vconsole.conf"
	switchKey    = "grp:alt_shift_toggle"
)

func keyboard() Row {
	const passwords = " Passwords are then typed in the new layout."
	return Row{
		When: "The layout takes effect at once on the text console and on your own GNOME desktop, and elsewhere at the next boot." + passwords,
		Read: readKeyboard, Check: checkKeyboard, write: writeKeyboard,
		Needs:   func(string) []string { return unless(process.Installed("setupcon"), "console-setup") },
		files:   withTargets(keyboardFile, xorgKeyboard, vconsole),
		restore: func(ctx context.Context, _ string) error { return loadKeyboard(ctx) },
		NixOS: NixOS{
			When: "The layout takes effect on the text console and the login screen at the next boot." + passwords,
			Options: func(value string) []Option {
				layouts, variants := splitLayouts(value)
				options := []Option{{"services.xserver.xkb.layout", layouts}, {"services.xserver.xkb.variant", variants}, {"console.useXkbConfig", true}}
				if strings.Contains(layouts, ",") {
					options = append(options, Option{"services.xserver.xkb.options", Joined(switchKey)})
				}
				return options
			},
			// The option's default says nothing of the console's own keymap, so the earlier value counts.
			Value: func(string) string { return "" }, Unset: "us", Check: checkKeyboard,
		},
	}
}

// splitLayouts turns "us,de(neo)" into XKB's two lists: "us,de" and ",neo".
func splitLayouts(value string) (layouts, variants string) {
	for each := range strings.SplitSeq(value, ",") {
		layout, variant, _ := strings.Cut(strings.TrimSuffix(each, ")"), "(")
		layouts, variants = layouts+","+layout, variants+","+variant
	}
	if strings.Trim(variants, ",") == "" {
		return layouts[1:], ""
	}
	return layouts[1:], variants[1:]
}

func joinLayouts(layouts, variants string) string {
	all, variant := strings.Split(layouts, ","), strings.Split(variants, ",")
	for i := range all {
		if i < len(variant) && variant[i] != "" {
			all[i] += "(" + variant[i] + ")"
		}
	}
	return strings.Join(all, ",")
}

func readKeyboard() string {
	if file := text(keyboardFile); file != "" {
		return joinLayouts(variable(file, "XKBLAYOUT"), variable(file, "XKBVARIANT"))
	}
	// NixOS compiles its layout to a keymap in the store, and keeps the name only where there is a desktop.
	keymap := variable(text(vconsole), "KEYMAP")
	if keymap != "" && !strings.Contains(keymap, "/") {
		return keymap
	}
	options := map[string]string{}
	for _, row := range rows(strings.ReplaceAll(text(xorgKeyboard), `"`, ""), 3) {
		options[row[1]] = row[2]
	}
	if layouts := options["XkbLayout"]; layouts != "" {
		return joinLayouts(layouts, options["XkbVariant"])
	}
	var generation struct {
		Settings map[ident.SystemSetting]string `json:"settings"`
	}
	json.Unmarshal([]byte(text("/etc/reeve-managed.json")), &generation)
	return generation.Settings[ident.Keyboard]
}

// LayoutLists are the places of XKB's list of layouts: Debian's, and NixOS's two.
func LayoutLists() []string {
	return []string{"/usr/share/X11/xkb/rules/base.lst", "/run/current-system/sw/share/X11/xkb/rules/base.lst", "/etc/X11/xkb/rules/base.lst"}
}

// A Layout is one of XKB's, such as "de(neo)", with its name in English.
type Layout struct{ Name, Description string }

// Layouts reads XKB's list.
func Layouts(list string) (layouts []Layout) {
	section := ""
	for line := range strings.Lines(list) {
		switch row := strings.Fields(line); {
		case len(row) < 2:
		case row[0] == "!":
			section = row[1]
		case section == "layout":
			layouts = append(layouts, Layout{row[0], strings.Join(row[1:], " ")})
		case section == "variant":
			layouts = append(layouts, Layout{strings.TrimSuffix(row[1], ":") + "(" + row[0] + ")", strings.Join(row[2:], " ")})
		}
	}
	return layouts
}

// checkKeyboard passes any layout where there is no list: NixOS then checks it as it builds.
func checkKeyboard(value string) error {
	i := slices.IndexFunc(LayoutLists(), durable.Exists)
	if i < 0 {
		return nil
	}
	var names []string
	layouts := Layouts(text(LayoutLists()[i]))
	for _, layout := range layouts {
		if layout.Name != "custom" { // a place for the owner's own file, which types nothing without it
			names = append(names, layout.Name)
		}
	}
	for name := range strings.SplitSeq(value, ",") {
		if slices.Contains(names, name) {
			continue
		}
		otherwise := "`localectl list-x11-keymap-layouts` lists them."
		if i := slices.IndexFunc(layouts, func(l Layout) bool {
			return strings.HasSuffix(l.Name, "("+name+")") || strings.EqualFold(l.Description, name)
		}); i >= 0 {
			otherwise = "Did you mean " + layouts[i].Name + "?"
		}
		return noSuch("keyboard layout", name, names, otherwise)
	}
	return nil
}

func writeKeyboard(ctx context.Context, value string) error {
	layouts, variants := splitLayouts(value)
	file, err := editOf(keyboardFile, func(old string) string {
		if options := variable(old, "XKBOPTIONS"); strings.Contains(layouts, ",") && !strings.Contains(options, "grp:") {
			old = withVariable(old, "XKBOPTIONS", `"`+strings.TrimPrefix(options+","+switchKey, ",")+`"`)
		}
		return withVariable(withVariable(old, "XKBLAYOUT", `"`+layouts+`"`), "XKBVARIANT", `"`+variants+`"`)
	})
	if err != nil {
		return err
	}
	tell(ctx, "localectl", "--no-convert", "set-x11-keymap", layouts, variable(file.text, "XKBMODEL"), variants, variable(file.text, "XKBOPTIONS"))
	if err := file.save(); err != nil {
		return err
	}
	return loadKeyboard(ctx)
}

// loadKeyboard compiles the keymap that the console gets at boot, and loads it where there is a console.
func loadKeyboard(ctx context.Context) error {
	if !process.Installed("setupcon") {
		return nil // an undo has removed it
	}
	_, err := run(ctx, "setupcon", "--keyboard-only", "--save-only")
	if err == nil && durable.Exists("/dev/tty1") {
		tell(ctx, "systemctl", "try-restart", "keyboard-setup.service")
	}
	return err
}
