package access

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
)

const (
	sshFolder = "/etc/ssh"
	sshConfig = sshFolder + "/sshd_config"
)

// A directive is one line of sshd_config(5).
type directive struct {
	keyword, value string // in lower case
	place          string // file:line
	conditional    bool   // it is in a Match block
}

// directives reads a file and those that it includes, in the order in which sshd does.
func directives(path string, conditional bool, depth int) []directive {
	data, _ := durable.Read(path, 1<<20)
	return parseDirectives(path, string(data), conditional, func(pattern string, conditional bool) (all []directive) {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(sshFolder, pattern)
		}
		paths, _ := filepath.Glob(pattern)
		for i := 0; i < len(paths) && depth < 4; i++ {
			all = append(all, directives(paths[i], conditional, depth+1)...)
		}
		return all
	})
}

func parseDirectives(path, text string, within bool, include func(string, bool) []directive) (all []directive) {
	conditional := within
	for i, line := range strings.Split(text, "\n") {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r=\"", r) })
		if len(words) < 2 || words[0][0] == '#' {
			continue
		}
		switch keyword, value := strings.ToLower(words[0]), strings.ToLower(words[1]); keyword {
		case "match":
			conditional = within || value != "all"
		case "include":
			for _, pattern := range words[1:] {
				all = append(all, include(pattern, conditional)...)
			}
		default:
			if keyword == "challengeresponseauthentication" {
				keyword = "kbdinteractiveauthentication"
			}
			all = append(all, directive{keyword, value, fmt.Sprintf("%s:%d", path, i+1), conditional})
		}
	}
	return all
}

// effective is the first value of each keyword, over OpenSSH's own defaults.
func effective(all []directive) map[string][]string {
	values := map[string][]string{
		"passwordauthentication": {"yes"}, "kbdinteractiveauthentication": {"yes"}, "permitrootlogin": {"prohibit-password"}, "port": {"22"},
	}
	for _, d := range slices.Backward(all) {
		if !d.conditional {
			values[d.keyword] = []string{d.value}
		}
	}
	return values
}

// keywords returns what a drop-in says for a setting to have a value. The first decides it.
// PAM asks for the password through keyboard-interactive too, so off needs both.
func keywords(setting ident.SystemSetting, value string) [][2]string {
	return map[[2]string][][2]string{
		{string(ident.PasswordLogin), "on"}:  {{"PasswordAuthentication", "yes"}},
		{string(ident.PasswordLogin), "off"}: {{"PasswordAuthentication", "no"}, {"KbdInteractiveAuthentication", "no"}},
		{string(ident.RootLogin), "on"}:      {{"PermitRootLogin", "yes"}},
		{string(ident.RootLogin), "off"}:     {{"PermitRootLogin", "no"}},
	}[[2]string{string(setting), value}]
}

// KeysOnly is the value of root's login where it is allowed, but not by password.
const KeysOnly = "keys-only"

// valueIn reads a setting from sshd's values.
func valueIn(values map[string][]string, setting ident.SystemSetting) string {
	is := func(keyword, value string) bool { return slices.Contains(values[keyword], value) }
	if setting == ident.PasswordLogin {
		return OnOrOff(is("passwordauthentication", "yes") || is("kbdinteractiveauthentication", "yes") && is("usepam", "yes"))
	}
	return cmp.Or(map[string]string{"yes": "on", "no": "off"}[strings.Join(values["permitrootlogin"], "")], KeysOnly)
}

// LoginNow reads one of SSH's settings from the files that this account can read. It is off without a server.
func LoginNow(setting ident.SystemSetting) string {
	if !process.Installed("sshd") {
		return "off"
	}
	return valueIn(effective(directives(sshConfig, false, 0)), setting)
}

// Contrary returns the places that give one of a setting's keywords another value:
// those in Match blocks, or else those that sshd reads before reeve's drop-in.
func Contrary(setting ident.SystemSetting, value string, conditional bool) (places []string) {
	for _, d := range directives(sshConfig, false, 0) {
		if !conditional && strings.HasPrefix(d.place, dropIn(setting)) {
			break
		}
		for _, want := range keywords(setting, value) {
			if d.conditional == conditional && d.keyword == strings.ToLower(want[0]) && d.value != want[1] {
				places = append(places, d.place)
			}
		}
	}
	return places
}

// SSHDigest summarizes the server's configuration.
func SSHDigest() string { return fmt.Sprint(directives(sshConfig, false, 0)) }
