package request

import (
	"context"
	"fmt"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/catalogue/flatpak"
	"reeve/internal/core/action"
	driver "reeve/internal/core/host/flatpak"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	stem "reeve/internal/core/stem/flatpak"
	"reeve/internal/language"
	"reeve/internal/machine"
)

const flatpakFirst = "Only Flatpak can tell an application's size and permissions, so it is set up first. A second review follows."

func setUpFlatpak(r protocol.Request) protocol.Request {
	return protocol.Request{Action: &action.Box{Action: action.Setup{Capability: "flatpak"}}, Words: r.Words, Principal: r.Principal}
}

// lacksFlatpak does not hold for an undo, which would then take back the setup.
func lacksFlatpak(r protocol.Request, err error) bool {
	return fault.Has(err, driver.Missing) && r.Action != nil && r.Action.Kind() != action.Undo{}.Kind()
}

// withFlatpak follows a change up where it needed Flatpak and the machine had none. Each step has a review of its own.
func (s *Session) withFlatpak(ctx context.Context, r protocol.Request, t Terms, out Changed, err error) (Changed, error) {
	switch {
	case r.Principal != policy.Owner:
	case lacksFlatpak(r, err):
		s.front.Tell(flatpakFirst)
		if out, err = s.change(ctx, s.Keeper, setUpFlatpak(r), Terms{Doubt: t.Doubt}); err == nil {
			s.tellStep(out)
			return s.change(ctx, s.Keeper, r, t)
		}
	case err == nil && len(out.Review.Later) > 0 && out.Change != nil && out.Change.Outcome == protocol.Applied:
		s.tellStep(out)
		return s.change(ctx, s.Keeper, protocol.Request{Sync: true, Words: r.Words, Principal: r.Principal}, t)
	}
	if own := s.inHome(out.Review.Absent); err == nil && len(own) > 0 && out.Review.Nothing {
		return Changed{}, fault.Failed("cannot remove %s: it is not installed for the whole machine", plain.List(out.Review.Absent)).
			Then("%s", strings.Join(own, " ")).Unchanged()
	} else if err == nil && len(own) > 0 {
		s.front.Tell(strings.Join(own, " "))
	}
	return out, err
}

// planWithFlatpak plans a request or, where it needs Flatpak first, that step.
func (s *Session) planWithFlatpak(ctx context.Context, r protocol.Request) (protocol.Proposal, error) {
	p, err := s.Keeper.Plan(ctx, r)
	if lacksFlatpak(r, err) {
		p, err = s.Keeper.Plan(ctx, setUpFlatpak(r))
		p.Review.Warnings = append(p.Review.Warnings, flatpakFirst)
	}
	p.Review.Warnings = append(p.Review.Warnings, s.inHome(p.Review.Absent)...)
	return p, err
}

func (s *Session) tellStep(step Changed) {
	if step.Change != nil {
		s.front.Tell(fmt.Sprintf("Done: change %d. Log in again for Flatpak's applications to appear in the menu.", step.Change.ID))
	}
}

// inHome speaks for those of some names that the person has as Flatpak applications of their own, which the keeper cannot see.
func (s *Session) inHome(names []string) (sentences []string) {
	for _, name := range names {
		if p, there := machine.Application(s.Person.HomeDir(), name); there && p.Format == driver.Format {
			sentences = append(sentences, fmt.Sprintf("You have %s in your own Flatpak installation, which reeve does not change. "+
				"`flatpak uninstall --user %[1]s` removes it.", p.Name))
		}
	}
	return sentences
}

// orInHome counts the person's own applications as installed.
func (s *Session) orInHome(installed func(string) bool) func(string) bool {
	return func(name string) bool { return installed(name) || len(s.inHome([]string{name})) > 0 }
}

// flatpaks is what words are read against.
func (s *Session) flatpaks() language.Flatpaks {
	return language.Flatpaks{
		Installed: func(word string) []string {
			in, err := stem.Read(stem.System)
			if err != nil {
				return nil
			} else if word == "" {
				return stem.IDs(in.Apps(""))
			}
			return stem.IDs(stem.Called(word, in.Apps("")))
		},
		Remote: func(word string) (remote string, on bool) {
			if offers := flatpak.System(s.Person.CacheDir()).Named(word); len(offers) > 0 {
				return offers[0].Remote, !offers[0].Adds
			}
			return "", false
		},
		IsRemote: func(name string) bool {
			in, err := stem.Read(stem.System)
			return err == nil && in.State(name) == stem.On
		},
	}
}
