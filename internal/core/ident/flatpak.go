package ident

import (
	"fmt"
	"strings"

	"reeve/internal/base/plain"
)

// CheckFlatpakID accepts the ID of a Flatpak application or runtime, such as org.gimp.GIMP.
func CheckFlatpakID(id string) error {
	parts := strings.Split(id, ".")
	valid := len(id) <= 255 && len(parts) >= 3
	for _, part := range parts {
		valid = valid && plain.MadeOf(part, letters+digits+"_-") && plain.MadeOf(part[:1], letters+"_")
	}
	if !valid {
		return fmt.Errorf("%.60q is not the ID of a Flatpak application", id)
	}
	return nil
}

// CheckFlatpakWord accepts the name of a remote, a branch or an architecture, which is safe as an argument and in a path.
func CheckFlatpakWord(word string) error {
	if len(word) > 128 || !plain.MadeOf(word, letters+digits+"_-.") || !plain.MadeOf(word[:1], letters+digits+"_") {
		return fmt.Errorf("%.60q is not the name of a Flatpak source or branch", word)
	}
	return nil
}
