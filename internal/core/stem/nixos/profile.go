package nixos

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/account"
	"reeve/internal/base/plain"
	"reeve/internal/core/stem/operation"
)

// A profile is a tree of links into the packages that are on someone's path.

// Profiles returns those that a system declares for one account or, given "*", for any:
// by users.users.NAME.packages, or by home-manager's module.
func Profiles(system StorePath, name string) (profiles []StorePath) {
	links, _ := filepath.Glob(system.File("etc/profiles/per-user/" + name))
	// In a unit's name, systemd's escape stands for a dash.
	units, _ := filepath.Glob(system.File("etc/systemd/system/home-manager-" + strings.ReplaceAll(name, "-", `\\x2d`) + ".service"))
	for _, unit := range units {
		text, _ := os.ReadFile(unit)
		for word := range strings.FieldsSeq(string(text)) {
			if generation := Holder(word); generation.Name() == "home-manager-generation" {
				links = append(links, generation.File("home-path"))
			}
		}
	}
	return behindAll(links)
}

// ProfilesOf returns all of one person's, with those in their home, as far as this process may look.
func ProfilesOf(system StorePath, person account.Account) []StorePath {
	return append(Profiles(system, person.Name), behindAll([]string{
		filepath.Join(person.Home, ".nix-profile"),
		filepath.Join(person.Home, ".local/state/nix/profile"),
		filepath.Join(person.Home, ".local/state/nix/profiles/home-manager/home-path"),
		"/nix/var/nix/profiles/per-user/" + person.Name + "/home-manager/home-path",
	})...)
}

func behindAll(links []string) (paths []StorePath) {
	for _, link := range links {
		if path := Behind(link); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// Linked returns the packages of profiles. home-manager gathers its own in a profile within the profile.
func Linked(ctx context.Context, profiles ...StorePath) ([]StorePath, error) {
	paths, err := Related(ctx, "--references", profiles...)
	if err != nil {
		return nil, err
	}
	gathers := func(p StorePath) bool { return p.Name() == "home-manager-path" }
	inner, err := Related(ctx, "--references", slices.DeleteFunc(slices.Clone(paths), func(p StorePath) bool { return !gathers(p) })...)
	paths = slices.DeleteFunc(append(paths, inner...), func(p StorePath) bool {
		return gathers(p) || slices.Contains(profiles, p) || p.Name() == "env-manifest.nix"
	})
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// Chosen returns the packages that a system puts on everyone's path, or on one account's.
func Chosen(ctx context.Context, system StorePath) ([]StorePath, error) {
	return Linked(ctx, append(Profiles(system, "*"), behindAll([]string{system.File("sw")})...)...)
}

// Personal is the operation that returns a person's profiles. The installed keeper cannot look into a home folder itself.
type Personal struct {
	Account string `json:"account"`
}

func (*Personal) Name() string { return "nixos.personal" }

func (p *Personal) Validate() error {
	if !plain.MadeOf(p.Account, alphanumeric+"-_.@$") {
		return errors.New("it names no account")
	}
	return nil
}

func (p *Personal) Perform(context.Context, operation.Report) (any, error) {
	person, err := account.Named(p.Account)
	if err != nil {
		return nil, err
	}
	return ProfilesOf(Behind(RunningLink), person), nil
}
