package nixos

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
)

// nixErrors returns each error that Nix printed, on one line and without colour or quoted source.
func nixErrors(err error) []string {
	exit, ok := errors.AsType[*process.ExitError](err)
	if !ok {
		return nil
	}
	text := regexp.MustCompile(`(?m)^ *\d*\|.*$`).ReplaceAllString(uncoloured(exit.Stderr), "")
	parts := regexp.MustCompile(`(?m)^ *error:`).Split(text, -1)[1:]
	for i, part := range parts {
		parts[i] = plain.Line(part)
	}
	return parts
}

func uncoloured(text string) string {
	return regexp.MustCompile(`\x1b\[[0-9;]*m`).ReplaceAllString(text, "")
}

// nixError returns the last of them. In an evaluation that is the cause, and
// what stands before it is a trace that quotes source text.
func nixError(err error) string {
	if all := nixErrors(err); len(all) > 0 {
		return all[len(all)-1]
	}
	return ""
}

// unfreeName returns the name under which a package that Nix refused can be allowed, or "".
func unfreeName(message string) string {
	match := regexp.MustCompile(`^reeve-unfree (\S+)$|has an unfree license.*lib\.getName pkg\) \[ "([^"]+)" \]`).FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}

// A diagnosis turns one of Nix's errors into a cause and a remedy, in which
// $1 and so on stand for what the pattern captured.
type diagnosis struct{ code, pattern, cause, remedy string }

// refused starts nixpkgs' refusal of a package, in its wordings before and since 26.05.
const refused = `[Pp]ackage [‘']([^’']+)[’'] in \S+ (?:because it )?`

// conflict starts the module system's refusal of two values for one option.
const conflict = `The option \x60(\S+)' has conflicting definition values`

func diagnoses() []diagnosis {
	return []diagnosis{
		{"nix-missing", `^reeve-missing$`, "the nixpkgs of this system has no such package", "Look for its name with `reeve search`."},
		{"nix-account", `^reeve-account (.*)`, "the configuration declares no normal user $1",
			"Declare the account under users.users, with isNormalUser = true. reeve never makes one."},
		{"nix-unfree", refused + `has an unfree license`, "$1 has an unfree licence, which the configuration does not allow",
			"Allow it where the configuration sets nixpkgs' own: in allowUnfreePackages or allowUnfreePredicate."},
		{"nix-broken", refused + `(?:is marked as broken|has problems: - broken)`, "nixpkgs marks $1 as broken",
			"Choose another package, or try again after `reeve upgrade`."},
		{"nix-insecure", refused + `is marked as insecure.*?Known issues: - (.*?)(?: - | You can install)`, "nixpkgs marks $1 as insecure ($2)",
			`Choose another package or, to accept the risk, add "$1" to nixpkgs.config.permittedInsecurePackages.`},
		{"nix-platform", refused + `is not (?:available|supported) on`, "$1 is not available for this kind of machine", "Choose another package."},
		{"nix-renamed", `has been renamed to(?:/replaced by)? ['‘\x60"]?(?:pkgs\.)?([\w+.-]*[\w+])`, "nixpkgs has renamed it to $1", "Use the name $1 instead."},
		{"nix-conflict", conflict + `:(?: - In \x60[^']*/managed\.nix': \S+)? - In \x60(?:/nix/store/[^/]+-source/)?([^']+)'`,
			"$2 sets $1 to another value", "Change it there, or take it out. reeve never overrides a setting of yours."},
		{"nix-conflict", conflict, "the configuration sets $1 to another value",
			"Take that setting out of the configuration. reeve never overrides one."},
		{"nix-assertion", `^Failed assertions: - (.*)`, "an assertion fails: $1", "Settle that in the configuration, and try again."},
		{"nix-name", `does not provide attribute .*'nixosConfigurations\.(\S+)'`, "the flake has no system named $1",
			"Set `name` under [nixos] in " + layout.Policy + " to one of its nixosConfigurations."},
		{"nix-impure", `(?:in pure evaluation mode|use '--impure' to override)`, "the flake reads something outside itself",
			"If you build it with --impure, set `impure = true` under [nixos] in " + layout.Policy + "."},
		{"nix-lock", `requires lock file changes`, "flake.lock does not cover the flake's inputs", "Run `nix flake lock` in the configuration's folder."},
		{"nix-untracked", `[Pp]ath '(?:/nix/store/[^/]+-source/)([^']+)' does not exist|Path '([^']+)' in the repository .* is not tracked by Git`,
			"the flake does not see $1$2, because git does not track it or it is missing", "Run `git add $1$2` in the configuration's folder."},
		{"nix-channel", `file 'nixpkgs\S*' was not found in the Nix search path`, "root has no channel named nixos", "Add one with `sudo nix-channel`, and update it."},
		{"nix-daemon", `cannot connect to socket at|cannot open connection to remote store`, "the Nix daemon does not answer, or does not admit reeve",
			"Look at `systemctl status nix-daemon.socket`, and at nix.settings.allowed-users."},
		{"nix-unreadable", `'([^']+)': Permission denied`, "$1 cannot be read without root, and reeve never evaluates Nix as root",
			"Let the folder's owner read it or, in a folder of root's, everyone. For one in a closed home, set services.reeve.readOnlyPaths."},
		{"disk-full", `No space left on device`, "the disk is full", "Make room with `reeve clean`."},
		{"nix-hash", `hash mismatch in fixed-output derivation '/nix/store/\w+-(\S+)\.drv'`, "the download of $1 is not the file that was pinned", "Review the change again."},
		{"nix-network", `unable to download '([^']+)'`, "$1 could not be downloaded", "Check the network, and try again."},
		{"nix-build", `(?:builder for|Cannot build) '(/nix/store/\w+-(\S+)\.drv)'`, "the build of $2 failed", "Its log is in `nix-store --read-log $1`."},
	}
}

// diagnose explains why Nix could not do something. Where Nix printed several
// errors, as a build does, the first that is known is the cause of the rest.
func diagnose(doing string, err error) error { return explain(doing, nixErrors(err), err) }

func explain(doing string, messages []string, err error) error {
	for _, message := range messages {
		for _, d := range diagnoses() {
			pattern := regexp.MustCompile(d.pattern)
			if match := pattern.FindStringSubmatchIndex(message); match != nil {
				expand := func(template string) string { return string(pattern.ExpandString(nil, template, message, match)) }
				return fault.Failed("cannot %s: %s", doing, Sentence(expand(d.cause))).WithCode(d.code).Then("%s", expand(d.remedy))
			}
		}
	}
	if messages = slices.DeleteFunc(messages, func(m string) bool { return m == "" }); len(messages) > 0 {
		return fault.Failed("cannot %s: %s", doing, Sentence(messages[len(messages)-1]))
	}
	return fault.Failed("cannot %s: %w", doing, err)
}

// diagnose explains a failed evaluation, which had come to attribute, if to any.
func (c Configuration) diagnose(attribute string, err error) error {
	message := nixError(err)
	switch {
	case message == "reeve-unimported":
		return c.unimported()
	case message == "reeve-edited":
		return fault.Failed("cannot use %s: it has been rewritten by hand", filepath.Join(c.Folder, c.module)).WithCode("nixos-edited").
			Then("Move what you added into your own files, delete it, and run `sudo reeve setup`.")
	case errors.Is(err, fs.ErrPermission):
		message = "'" + c.Folder + "': Permission denied"
	}
	doing := "evaluate the configuration"
	if attribute != "" {
		doing = "use " + attribute
	}
	explained := fault.From(explain(doing, []string{message}, err))
	if exit, ok := errors.AsType[*process.ExitError](err); ok && attribute == "" && message != "" {
		if where := c.position(message, uncoloured(exit.Stderr)); where != "" && explained.Code == "" {
			said := regexp.MustCompile(` at /[^:]+:\d+:\d+:?`).ReplaceAllString(c.withoutCopies(message), "")
			return fault.Failed("cannot %s: %s: %s", doing, plain.Line(where), Sentence(said)).WithCode("nix-error").Then("Correct that, and ask again.")
		} else if where != "" && explained.Code == "nix-impure" {
			explained.Message += ", at " + plain.Line(where)
		}
	}
	if explained.Remedy == "" && message != "" && attribute == "" {
		explained.Remedy = "`nixos-rebuild dry-build --show-trace` says where that comes from."
	}
	if attribute == "" && strings.HasPrefix(explained.Code, "nix-renamed") {
		explained.Message = "cannot " + doing + ": " + Sentence(message) // "it" would name nothing
	}
	return explained
}

func (c Configuration) unimported() error {
	return fault.Failed("cannot change this system: the configuration in %s does not import %s", c.Folder, c.module).
		WithCode("nixos-unimported").Then("Run `sudo reeve setup`, which writes the file and offers to add it to `imports`.")
}
