package nixos

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reeve/internal/base/durable"
)

// own returns the name in the configuration's folder of a file that Nix names, or "".
// Of a flake, Nix names a copy in the store, which is told from nixpkgs' own files by its content.
func (c Configuration) own(path string) string {
	if name, inside := strings.CutPrefix(path, c.Folder+"/"); inside && c.Folder != "" {
		return name
	}
	name, copied := strings.CutPrefix(path, string(Holder(path))+"/")
	if !copied || !c.Flake || Holder(path) == "" || !filepath.IsLocal(name) {
		return ""
	}
	text, err := c.Read(name)
	if copy, unread := durable.Read(path, 16<<20); err != nil || unread == nil && string(copy) != text {
		return ""
	}
	return name
}

// position returns the owner's file and line to which an error points, or "". Nix gives
// lines in its trace, innermost last. The module system gives a file, and an option to look for in it.
func (c Configuration) position(message, trace string) string {
	for _, file := range regexp.MustCompile("In `(/[^']+)'").FindAllStringSubmatch(message, -1) {
		name := c.own(file[1])
		if name == "" || IsModule(name) {
			continue
		}
		text, _ := c.Read(name)
		if option := regexp.MustCompile("option `([^']+)'").FindStringSubmatch(message); option != nil {
			if line := lineOf(text, option[1]); line > 0 {
				return fmt.Sprintf("%s:%d", filepath.Join(c.Folder, name), line)
			}
		}
		return filepath.Join(c.Folder, name)
	}
	for _, at := range slices.Backward(regexp.MustCompile(`\bat (/[^:\n]+):(\d+):\d+`).FindAllStringSubmatch(trace, -1)) {
		if name := c.own(at[1]); name != "" && !IsModule(name) {
			return filepath.Join(c.Folder, name) + ":" + at[2]
		}
	}
	return ""
}

// lineOf returns the line that sets an option, whose path may be spread over nested sets, or 0.
func lineOf(text, option string) int {
	text = regexp.MustCompile(`#[^\n]*`).ReplaceAllString(text, "")
	at := -1
	for part := range strings.SplitSeq(strings.ToValidUTF8(option, ""), ".") {
		pattern := regexp.MustCompile(`(?:^|[^\w'-])(` + regexp.QuoteMeta(strings.Trim(part, `"`)) + `)"?\s*[.=]`)
		from := max(at, 0)
		match := pattern.FindStringSubmatchIndex(text[from:])
		if match == nil {
			break
		}
		at = from + match[3]
	}
	if at < 0 {
		return 0
	}
	return 1 + strings.Count(text[:at], "\n")
}

// withoutCopies has a message name the owner's files where Nix names their copies.
func (c Configuration) withoutCopies(message string) string {
	return regexp.MustCompile(Store+`[^\s:'"]+`).ReplaceAllStringFunc(message, func(path string) string {
		if name := c.own(path); name != "" {
			return filepath.Join(c.Folder, name)
		}
		return path
	})
}
