package request

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

// Fix returns the one job that installs what a log says is missing, after telling
// how it read each thing. The job is always in doubt, and holds no word of the log
// but packages' names. It is nil where there is nothing to install.
func (s *Session) Fix(ctx context.Context, log string) (*Job, error) {
	things := wanted.In(log)
	if len(things) == 0 {
		return nil, nil
	}
	c, err := s.Catalogue(ctx)
	if err != nil {
		return nil, err
	}
	matches := make([]catalogue.Match, len(things))
	var candidates []string
	for i, thing := range things {
		if matches[i] = c.Supply(thing); matches[i].Found {
			candidates = append(candidates, matches[i].Name)
		}
	}
	present, err := s.present(ctx, candidates)
	if err != nil {
		return nil, err
	}
	var lines, names, lacking, later []string
	for i, thing := range things {
		switch match := matches[i]; {
		case !match.Found:
			lacking = append(lacking, thing.String())
			lines = append(lines, strings.TrimSpace("The catalogue has no package for "+thing.String()+". "+match.Note))
		case present[match.Name]:
			lines = append(lines, whereIs(thing, match)+", which is installed already. "+whyUnseen(thing))
		case len(names) == action.MaxPackages && !slices.Contains(names, match.Name):
			later = append(later, match.Name)
		default:
			lines = append(lines, whereIs(thing, match)+rivals(match)+".")
			if !slices.Contains(names, match.Name) {
				names = append(names, match.Name)
			}
		}
	}
	if len(later) > 0 {
		lines = append(lines, fmt.Sprintf("One change takes %d packages, so this leaves for a second run: %s.", action.MaxPackages, plain.Some(later, 10)))
	}
	if len(things) == wanted.MaxThings {
		lines = append(lines, fmt.Sprintf("Only the first %d things that the log lacks were looked for.", wanted.MaxThings))
	}
	for _, gap := range c.Gaps() {
		if gap.Lack != catalogue.LacksDescriptions {
			lines = append(lines, gap.Message)
		}
	}
	s.front.Tell(strings.Join(lines, "\n"))
	switch {
	case c.Err() != nil:
		return nil, c.Err()
	case len(names) == 0 && len(lacking) > 0:
		return nil, fault.Usage("found nothing to install for %s", plain.Some(lacking, 3)).Unchanged()
	case len(names) == 0:
		return nil, nil
	}
	packages, err := action.ParsePackages(names...)
	return &Job{
		Request: protocol.Request{Action: &action.Box{Action: action.Install{Packages: packages}}, Words: "fix: " + strings.Join(names, " "), Principal: policy.Owner},
		Terms:   Terms{Doubt: "it was read from a log"},
	}, err
}

func whereIs(thing wanted.Thing, match catalogue.Match) string {
	if match.How != catalogue.ByFile {
		return "Going by its name, " + thing.String() + " is in " + match.Name
	}
	return plain.Capital(thing.String()) + " is in " + match.Name
}

func rivals(match catalogue.Match) string {
	var names []string
	for _, other := range match.Others {
		names = append(names, other.Name)
	}
	if len(names) == 0 {
		return ""
	}
	return " (others: " + strings.Join(names, ", ") + ")"
}

func whyUnseen(thing wanted.Thing) string {
	if thing.Kind == wanted.Python {
		return "A virtual environment, or a Python other than the system's, does not see it."
	}
	return "The program may be looking elsewhere, or for another version or architecture."
}

// present says which of the packages are installed.
func (s *Session) present(ctx context.Context, names []string) (map[string]bool, error) {
	installed := map[string]bool{}
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(names))), action.MaxPackages) {
		packages, err := action.ParsePackages(some...)
		if err != nil {
			return nil, err
		}
		status, err := s.Keeper.Status(ctx, packages...)
		if err != nil {
			return nil, err
		}
		for _, p := range status.Packages {
			installed[p.Name] = p.Installed
		}
	}
	return installed, nil
}
