package apt

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/logbook"
	stem "reeve/internal/core/stem/apt"
	"reeve/internal/core/stem/grant"
)

func (*backend) Runs(context.Context) ([]host.Run, []error) {
	db, err := stem.ReadDatabase()
	if err != nil {
		return nil, []error{err}
	}
	return logbook.Read("/", db.Native)
}

// Recall leaves out a line of the log that names no package or no version. The logs do not
// tell an architecture from "all", so a move has none.
func (b *backend) Recall(run host.Run) (jsontext.Value, error) {
	var steps []detail
	for _, m := range run.Moves {
		name, _, _ := strings.Cut(m.Name, ":")
		step := detail{Forgot: map[string]origin{}}
		side := func(version string) (deb stem.Deb) {
			if version != "" {
				deb = stem.Deb{Name: name, Version: version, Auto: m.Automatic}
			}
			return deb
		}
		if stem.CheckID(m.Name) != nil {
			continue
		} else if m.Purged {
			step.Lost = []string{m.Name}
		}
		if !m.Residue && m.From != m.To && stem.MadeOf(m.From+m.To, stem.Digits+stem.Lower+stem.Upper+".+~:-") {
			step.Work.Moves = []stem.Move{{ID: m.Name, From: side(m.From), To: side(m.To)}}
			step.Forgot[m.Name] = origin{}
		}
		steps = append(steps, step)
	}
	return encode(fold(steps))
}

func (*backend) Fold(details []jsontext.Value) (_ jsontext.Value, err error) {
	all := make([]detail, len(details))
	for i, stored := range details {
		if all[i], err = decode[detail](stored); err != nil {
			return nil, err
		}
	}
	return encode(fold(all))
}

// fold gives each package one move, from where the first change found it to where the last left it.
func fold(changes []detail) detail {
	all, moves := detail{Format: format, Forgot: map[string]origin{}}, map[string]stem.Move{}
	for _, d := range changes {
		for _, m := range d.Work.Moves {
			if first, moved := moves[m.ID]; moved {
				m.From = first.From
			}
			moves[m.ID] = m
		}
		later := maps.Clone(d.Forgot)
		maps.DeleteFunc(later, func(id string, _ origin) bool { _, known := all.Forgot[id]; return known })
		maps.Copy(all.Forgot, later)
		for _, t := range d.Work.Settings {
			if !slices.ContainsFunc(all.Work.Settings, func(first grant.Toggle) bool { return first.Item == t.Item }) {
				all.Work.Settings = append(all.Work.Settings, t)
			}
		}
		all.Erased = append(all.Erased, d.erasures()...)
		all.Unmade, all.Lost = append(all.Unmade, d.Unmade...), append(all.Lost, d.Lost...)
	}
	for _, id := range sorted(moves) {
		if m := moves[id]; !m.Adds() || !m.Removes() {
			all.Work.Moves = append(all.Work.Moves, m)
		}
	}
	return all
}
