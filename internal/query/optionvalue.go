package query

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/secret"
	"reeve/internal/core/stem/nixos"
)

// scrubOptions takes out what stands under a secret's name, the registered secrets, and those of a known shape.
func (a Asker) scrubOptions(ctx context.Context, v *View, path []string, found *nixos.Options) error {
	hide := func(o *nixos.Option, path []string) {
		for i := range o.Value {
			o.Value[i] = withhold(path, o.Value[i])
		}
		for i := range o.Default { // which another option's value may have gone into
			if len(o.Set) == 0 {
				o.Default[i].Value = withhold(path, o.Default[i].Value)
			}
		}
	}
	if found.Option != nil {
		hide(found.Option, path)
	}
	for i, o := range found.Members {
		hide(&found.Members[i], append(slices.Clone(path), o.Name))
	}
	data, err := json.Marshal(found)
	if err != nil {
		return err
	}
	text, err := a.Keeper.ScrubValues(ctx, string(data))
	if err != nil && a.Audience != Person {
		return fmt.Errorf("cannot check the values for registered secrets: %w", err)
	} else if err != nil {
		text, v.Notes = string(data), append(v.Notes, "Only known shapes of secret were removed, as this account cannot read the registered ones.")
	}
	clean := nixos.Options{Spoiled: found.Spoiled}
	if json.Unmarshal([]byte(secret.CleanJSON(text, secret.Scrub)), &clean) != nil {
		return fault.Failed("cannot show %s: a secret in it cannot be taken out alone", optionName(path...))
	}
	*found = clean
	return nil
}

// withhold replaces each text and number that has a secret's name on its path. A password that a person chose has no shape.
func withhold(path []string, value any) any {
	secretName := regexp.MustCompile(`(?i)passw|passphrase|secret|token|psk|credential|(^|[_-])(pass|pwd?|pin)$|(?-i:[a-z](Pass|Pwd?|Pin)$)|key$`)
	harmless := regexp.MustCompile(`(?i)(files?|paths?|dir|directory|public_?key|authentication)$`)
	var walk func(name string, hidden bool, value any) any
	walk = func(name string, hidden bool, value any) any {
		hidden = hidden || secretName.MatchString(name)
		switch value := value.(type) {
		case []any:
			for i := range value {
				value[i] = walk(name, hidden, value[i])
			}
		case map[string]any:
			for key := range value {
				value[key] = walk(key, hidden, value[key])
			}
		case string, float64:
			if text, _ := value.(string); hidden && !harmless.MatchString(name) && value != "" && !isRemark(text) {
				return secret.Redacted
			}
		}
		return value
	}
	return walk(path[len(path)-1], slices.ContainsFunc(path, secretName.MatchString), value)
}

// isRemark reports whether a string stands for what JSON cannot hold, such as a package.
func isRemark(text string) bool {
	return strings.HasPrefix(text, "«") && strings.HasSuffix(text, "»")
}

func nixName(name string) string {
	if name == "<name>" || regexp.MustCompile(`^[A-Za-z_][\w'-]*$`).MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}

// nixText writes a value on one line, as Nix would.
func nixText(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return plain.Either(isRemark(value), value, strconv.Quote(value))
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		return strings.Join(slices.Concat([]string{"["}, nixItems(value), []string{"]"}), " ")
	case map[string]any:
		return strings.Join(slices.Concat([]string{"{"}, nixItems(value), []string{"}"}), " ")
	}
	return fmt.Sprint(value)
}

func nixItems(value any) []string {
	switch value := value.(type) {
	case []any:
		return each(value, nixText)
	case map[string]any:
		return each(sets.Keys(value), func(key string) string { return nixName(key) + " = " + nixText(value[key]) + ";" })
	case string:
		return strings.Split(strings.TrimSuffix(value, "\n"), "\n")
	}
	return nil
}

// nixLines is nixText, with a line for each item of a long value.
func nixLines(value any) []string {
	text, items := nixText(value), nixItems(value)
	if len(text) <= 70 || len(items) < 2 {
		return []string{text}
	}
	open, end := text[:1], text[len(text)-1:]
	if open == `"` {
		open, end = "''", "''"
	}
	return slices.Concat([]string{open}, each(items, func(item string) string { return "  " + item }), []string{end})
}
