package automatic

import (
	"slices"
	"strings"

	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
)

// MaxSetbacks is how many changes one run lets fail. Each may have taken a service down for a moment.
// The next run goes on from what the history then holds.
const MaxSetbacks = 8

// An Attempt plans the upgrade of some packages, or with none of all, and makes it if the plan passes wanted.
// It returns what a failure of that change has to teach. An error ends the run.
type Attempt func(only []string, wanted func(*change.Plan, []genome.Difference) bool) ([]Setback, error)

// A Search applies every update that it can. It tries them together, and divides those that fail.
type Search struct {
	Attempt  Attempt
	Setbacks []Setback        // from the history, and then from this run too
	Aside    []protocol.Aside // what is left to the owner

	failures int
}

// Run takes all updates.
func (s *Search) Run() error { return s.take(nil) }

// take upgrades some packages and what they need or, given none, all.
func (s *Search) take(some []host.Package) error {
	if s.failures >= MaxSetbacks {
		return nil
	}
	var obstacle *Setback
	whole, mixed := false, false
	lessons, err := s.Attempt(host.Names(some), func(plan *change.Plan, diff []genome.Difference) bool {
		brought := Brings(plan)
		if whole = plan.Facts.MovesSource; whole {
			some = slices.DeleteFunc(slices.Clone(brought), func(p host.Package) bool {
				return !slices.ContainsFunc(diff, func(d genome.Difference) bool { return d.Name == p.Name })
			})
		} else if some == nil {
			some = slices.Clone(plan.Facts.Upgrade)
		} else { // an earlier part may have brought one along
			some = slices.DeleteFunc(slices.Clone(some), func(p host.Package) bool { return !slices.Contains(host.Names(brought), p.Name) })
		}
		if obstacle = s.known(brought); obstacle != nil {
			return false
		} else if why := Beyond(plan, diff); why != "" {
			obstacle = &Setback{Why: why}
			return false
		}
		// One package whose present version cannot be had would cost all the others their way back.
		mixed = slices.ContainsFunc(some, unkept) && len(sift(some, unkept)) > 1
		return !mixed
	})
	if err != nil {
		return err
	} else if len(lessons) > 0 {
		s.Setbacks, s.failures, obstacle = append(s.Setbacks, lessons...), s.failures+1, &lessons[0]
	}
	var parts [][]host.Package
	switch {
	case mixed:
		parts = sift(some, unkept)
	case obstacle == nil:
	case whole || len(some) <= 1:
		s.setAside(some, *obstacle)
	default:
		parts = divide(s.unbarred(some), *obstacle, len(some))
	}
	for _, part := range parts {
		if err := s.take(part); err != nil {
			return err
		}
	}
	return nil
}

func unkept(p host.Package) bool { return p.Unkept }

// known returns the narrowest setback that some versions would repeat, or nil.
func (s *Search) known(versions []host.Package) (found *Setback) {
	for _, setback := range s.Setbacks {
		if setback.within(versions) && (found == nil || len(setback.Versions) <= len(found.Versions)) {
			found = &setback
		}
	}
	return found
}

// unbarred sets aside each package that is a setback by itself, and returns the others.
func (s *Search) unbarred(some []host.Package) (others []host.Package) {
	for _, p := range some {
		if setback := s.known([]host.Package{p}); setback != nil {
			s.setAside([]host.Package{p}, *setback)
		} else {
			others = append(others, p)
		}
	}
	return others
}

func (s *Search) setAside(some []host.Package, cause Setback) {
	for _, p := range some {
		s.Aside = append(s.Aside, protocol.Aside{Name: p.Name, Version: p.Version, Security: p.Security, Why: cause.Why, Chosen: cause.Chosen})
	}
}

// divide returns parts that are each smaller than the batch of that size which met an obstacle, the least suspect first.
func divide(some []host.Package, obstacle Setback, size int) [][]host.Package {
	if len(some) < size {
		return sift(some, func(host.Package) bool { return false })
	}
	// A failed unit or script is most often named after its package.
	words := strings.FieldsFunc(obstacle.Why, func(r rune) bool { return strings.ContainsRune(" ,;:()@", r) })
	for _, suspect := range []func(host.Package) bool{
		func(p host.Package) bool { return slices.Contains(host.Names(obstacle.Versions), p.Name) },
		func(p host.Package) bool {
			name, _, _ := strings.Cut(p.Name, ":")
			return slices.Contains(words, name) || slices.Contains(words, name+".service")
		},
		func(p host.Package) bool { return !p.Security },
	} {
		if parts := sift(some, suspect); len(parts) > 1 {
			return parts
		}
	}
	return [][]host.Package{some[:len(some)/2], some[len(some)/2:]}
}

// sift returns the packages of which something is not so, and then those of which it is. No part is empty.
func sift(some []host.Package, so func(host.Package) bool) [][]host.Package {
	parts := make([][]host.Package, 2)
	for _, p := range some {
		if so(p) {
			parts[1] = append(parts[1], p)
		} else {
			parts[0] = append(parts[0], p)
		}
	}
	return slices.DeleteFunc(parts, func(part []host.Package) bool { return len(part) == 0 })
}
