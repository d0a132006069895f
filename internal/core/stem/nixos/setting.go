package nixos

import (
	"fmt"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/setting"
)

// settingLines are the module's assignments for the settings. One that two of them share is written once.
func settingLines(settings map[ident.SystemSetting]string) (lines []string) {
	for _, name := range sets.Keys(settings) {
		for _, option := range setting.Of(name).Options(settings[name]) {
			path := strings.Split(option.Name, ".")
			for i, part := range path {
				if !plain.MadeOf(part, alphanumeric) || part[0] <= '9' || part == name.Account() {
					path[i] = quote(part)
				}
			}
			lines = append(lines, fmt.Sprintf("  %s = %s;\n", strings.Join(path, "."), literal(option.Value)))
		}
	}
	return sets.Distinct(lines)
}

// literal writes a setting.Option's value in Nix.
func literal(value any) string {
	var parts []string
	switch value := value.(type) {
	case bool, int:
		return fmt.Sprint(value)
	case setting.Package:
		return "pkgs." + quoteAll(strings.Split(string(value), "."), ".")
	case []any:
		for _, item := range value {
			parts = append(parts, literal(item))
		}
		return "[ " + strings.Join(append(parts, "]"), " ")
	case map[string]any:
		for _, key := range sets.Keys(value) {
			parts = append(parts, quote(key)+" = "+literal(value[key])+";")
		}
		return "{ " + strings.Join(append(parts, "}"), " ")
	}
	return quote(fmt.Sprint(value))
}

// optionNames lists the options by which the module has, or had, these settings.
func optionNames(all ...map[ident.SystemSetting]string) (names []string) {
	for _, settings := range all {
		for name, value := range settings {
			for _, option := range setting.Of(name).Options(value) {
				names = append(names, option.Name)
			}
		}
	}
	return sets.Sorted(names)
}

func checkSettings(settings map[ident.SystemSetting]string) error {
	for name, value := range settings {
		if err := name.CheckEntry(value); err != nil {
			return err
		} else if strings.Contains(name.Account(), ".") {
			return fmt.Errorf("reeve cannot write an option for %s, whose name has a dot", name.Account())
		}
	}
	return nil
}

// IsModule reports whether a file that defines an option is reeve's own.
func IsModule(file string) bool {
	return strings.Contains(file, moduleFolder+"/") && strings.HasSuffix(file, "/"+moduleName)
}

// accountsOf lists the people who have a setting. The configuration must declare them, or the module's line would.
func accountsOf(settings map[ident.SystemSetting]string) (accounts []string) {
	for name := range settings {
		if account := name.Account(); account != "" && account != "root" {
			accounts = append(accounts, account)
		}
	}
	return sets.Sorted(accounts)
}
