package nixos

import (
	"fmt"
	"strings"

	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
)

const (
	moduleFolder = ".reeve"
	moduleName   = "managed.nix"
	ModulePath   = moduleFolder + "/" + moduleName // in the configuration's folder, unless each host has its own
	StateName    = "reeve-managed.json"            // in a system's etc
)

// The candidate takes the module's own place in the order of imports, so a
// plan evaluates to the same derivation as the file will once it is written.
const moduleHead = `# Written by reeve, which replaces this file at each change. Do not edit it.
{ config, lib, options, pkgs, ... }@args:

# To plan a change, reeve passes this file's next text in.
if args ? reeveCandidate then args.reeveCandidate (removeAttrs args [ "reeveCandidate" ]) else

let
  state = %s;
in
{
  system.build.reeve = state;
`

// Before 26.05 there is only the predicate, which does not merge with the
// owner's. A nixpkgs that was made outside the modules takes no settings at all.
const moduleUnfree = `
  nixpkgs.config = let names = %s; in lib.mkIf (!options.nixpkgs.pkgs.isDefined) (
    if lib.versionAtLeast lib.trivial.release "26.05"
    then { allowUnfreePackages = names; }
    else { allowUnfreePredicate = package: builtins.elem (lib.getName package) names; });
`

// Naming an account under users.users would declare it. A group's list of members cannot.
const moduleMembers = `  users.groups.%s.members =
    builtins.filter (name: config.users.users.${name}.isNormalUser or false) %s;
`

// Of two keys with one name Nix uses the first, so these come last and displace none of the owner's.
const moduleKeys = "\n  nix.settings.trusted-public-keys = lib.mkAfter %s;\n"

// A low priority keeps an AppImage from taking the name of a system's command.
const moduleAppImage = `    (lib.lowPrio (pkgs.appimageTools.wrapType2 {
      pname = %s;
      version = %s;
      src = pkgs.fetchurl { name = %s; url = %s; hash = %s; };
    }))
`

func (s State) Module() string {
	var b strings.Builder
	fmt.Fprintf(&b, moduleHead, quote(s.text()))
	if !s.empty() {
		fmt.Fprintf(&b, "  environment.etc.%s.text = state;\n", quote(StateName))
	}
	set := s.Declarations()
	if len(set.Packages)+len(s.AppImages) > 0 {
		b.WriteString("\n  environment.systemPackages = [\n")
		for _, name := range set.Packages {
			fmt.Fprintf(&b, "    pkgs.%s\n", quoteAll(strings.Split(name, "."), "."))
		}
		for _, repository := range sets.Keys(s.AppImages) {
			image, name := s.AppImages[repository], commandOf(repository)
			fmt.Fprintf(&b, moduleAppImage, quote(name), quote(storeWord(image.Version, "0")),
				quote(name+".AppImage"), quote(image.URL), quote(image.Hash))
		}
		b.WriteString("  ];\n")
	}
	b.WriteString(s.fontLines())
	if len(set.Options)+len(set.Members)+len(s.Settings) > 0 {
		b.WriteString("\n")
	}
	for _, option := range set.Options {
		fmt.Fprintf(&b, "  %s = true;\n", option)
	}
	for _, line := range settingLines(s.Settings) {
		if !strings.Contains(b.String(), "\n"+line) { // a capability may have set it
			b.WriteString(line)
		}
	}
	b.WriteString(portLines(s.Ports))
	for _, group := range sets.Keys(set.Members) {
		fmt.Fprintf(&b, moduleMembers, quote(group), list(set.Members[group]))
	}
	if len(s.CacheKeys) > 0 {
		var trusted []string
		for _, name := range sets.Keys(s.CacheKeys) {
			trusted = append(trusted, name+":"+s.CacheKeys[name].Key)
		}
		fmt.Fprintf(&b, moduleKeys, list(trusted))
	}
	if len(set.Unfree) > 0 {
		fmt.Fprintf(&b, moduleUnfree, list(set.Unfree))
	}
	return b.String() + "}\n"
}

// commandOf is the command that runs a repository's AppImage.
func commandOf(repository ident.Repository) string {
	_, name, _ := strings.Cut(repository.String(), "/")
	return storeWord(strings.ToLower(name), "appimage")
}

// storeWord keeps of s what may stand in a store path's name, and so also
// unquoted in the shell scripts into which nixpkgs writes such names.
func storeWord(s, otherwise string) string {
	s = strings.Map(func(r rune) rune {
		if !strings.ContainsRune(alphanumeric+"+-._", r) {
			return -1
		}
		return r
	}, s)
	if s = strings.TrimLeft(s, ".-"); s == "" {
		return otherwise
	}
	return s[:min(len(s), 64)]
}

// quote returns a Nix string whose value is s. Nix has no way to write a NUL,
// so it gets the replacement character.
func quote(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\x00", "\ufffd").Replace(s) + `"`
}

func quoteAll(words []string, separator string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, separator)
}

func list(words []string) string { return "[ " + quoteAll(words, " ") + " ]" }
