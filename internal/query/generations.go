package query

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/stem/nixos"
	"reeve/internal/machine"
)

func (a Asker) generations(ctx context.Context, which string) (v View, err error) {
	if a.Host.Generations == nil {
		v.add("", row("This machine has no NixOS generations."))
		v.Value = fields{"generations": []machine.Generation{}}
		return v, nil
	}
	all := a.Host.Generations()
	for i, g := range all {
		all[i].Version, all[i].Kernel = releasesOf(nixos.StorePath(g.System))
	}
	if history, err := a.Keeper.History(ctx, protocol.Recall{Packages: true}); err != nil {
		v.miss("reeve's history could not be read, so no generation has its title: %s.", fault.From(err).Message)
	} else {
		entitle(all, history.Changes)
	}
	if which == "" {
		v.Value = fields{"generations": latest(a, all)}
		v.add("", each(latest(a, all), generationRow)...)
		return v, nil
	}
	from, to, err := pairOf(all, which)
	if err != nil {
		return v, err
	}
	d, err := nixos.Compare(ctx, nixos.StorePath(from.System), nixos.StorePath(to.System))
	if err != nil {
		return v, err
	}
	v.Value = fields{"generations": []machine.Generation{from, to}, "difference": d}
	v.add("", generationRow(from), generationRow(to))
	v.addDifference(d, from.System == to.System)
	return v, nil
}

// releasesOf returns a system's versions of NixOS and of its kernel, where they have the form of one.
func releasesOf(system nixos.StorePath) (version, kernel string) {
	label, _ := os.ReadFile(system.File("nixos-version"))
	_, kernel = nixos.PointedAt(system.File("kernel")).Release()
	return regexp.MustCompile(`^[\w:.-]{1,80}`).FindString(string(label)), kernel
}

// entitle gives each generation the change that made it. An undo builds a system again, so
// the system alone does not tell: the generation is the first with it from that change's time.
func entitle(all []machine.Generation, changes []protocol.Change) {
	for n, c := range changes {
		i := slices.IndexFunc(all, func(g machine.Generation) bool {
			during := !g.Time.Before(c.Time.Truncate(time.Second)) && (n+1 == len(changes) || g.Time.Before(changes[n+1].Time))
			return during && g.Change == 0 && c.Packages != nil && g.System == c.Packages.System
		})
		if i >= 0 && c.Outcome == protocol.Applied {
			all[i].Change, all[i].Title = c.ID, c.Title
		}
	}
}

func generationRow(g machine.Generation) Row {
	marks := []string{plain.Either(g.Running, "running", ""), plain.Either(g.Booted, "booted", ""), plain.Either(g.Default, "boots next", "")}
	made := plain.Either(g.Change == 0, "", fmt.Sprintf("%s (change %d)", g.Title, g.Change))
	if marks = slices.DeleteFunc(marks, func(mark string) bool { return mark == "" }); len(marks) > 0 {
		made = strings.TrimSpace(made + " [" + strings.Join(marks, ", ") + "]")
	}
	return row(fmt.Sprintf("%3d", g.Number), plain.Minute(g.Time), g.Version, plain.Either(g.Kernel == "", "", "Linux "+g.Kernel), made)
}

// pairOf reads which two generations to compare. One alone is compared with the one before it.
func pairOf(all []machine.Generation, which string) (from, to machine.Generation, err error) {
	const remedy = "`reeve show generations` lists them, and `reeve show generations 41 42` compares two."
	running := -1
	for i, g := range all {
		if g.Running && (running < 0 || !all[running].Default) {
			running = i
		}
	}
	var chosen []int
	for _, word := range regexp.MustCompile(`\d+|\pL+`).FindAllString(strings.ToLower(which), -1) {
		i := -1
		switch number, notNumber := strconv.Atoi(word); {
		case notNumber == nil:
			i = slices.IndexFunc(all, func(g machine.Generation) bool { return g.Number == number })
		case word == "running" || word == "current":
			i = running
		case word == "previous":
			i = running - 1
		case word == "booted":
			i = slices.IndexFunc(all, func(g machine.Generation) bool { return g.Booted })
		case slices.Contains(strings.Fields("and with to vs versus against the one generation gen"), word):
			continue
		}
		if chosen = append(chosen, i); i < 0 {
			return from, to, fault.Usage("there is no generation %s", plain.Clip(word, 40)).Then(remedy)
		}
	}
	switch {
	case len(chosen) == 2:
		return all[chosen[0]], all[chosen[1]], nil
	case len(chosen) != 1:
		return from, to, fault.Usage("a comparison takes one generation or two").Then(remedy)
	case chosen[0] == 0:
		return from, to, fault.Usage("there is no generation before %d to compare it with", all[0].Number).Then(remedy)
	}
	return all[chosen[0]-1], all[chosen[0]], nil
}

func (v *View) addDifference(d nixos.Difference, same bool) {
	growth := func(bytes int64) string { return plain.Either(bytes < 0, "-"+size(-bytes), "+"+size(bytes)) }
	for _, chosen := range []bool{true, false} {
		var rows []Row
		for _, c := range d.Changes {
			from, to := strings.Join(c.From, ", "), strings.Join(c.To, ", ")
			switch {
			case c.Chosen != chosen:
			case len(c.From) == 0:
				rows = append(rows, row("+", c.Name, to, growth(c.Bytes)))
			case len(c.To) == 0:
				rows = append(rows, row("-", c.Name, from, growth(c.Bytes)))
			default:
				rows = append(rows, row("~", c.Name, from+" → "+to, growth(c.Bytes)))
			}
		}
		v.add(fmt.Sprintf("%s (%d)", plain.Either(chosen, "Packages", "Dependencies"), len(rows)), rows...)
	}
	if same {
		v.add("", row("They are the same system."))
		return
	} else if len(d.Changes) == 0 {
		v.add("", row("No package comes, goes or changes its version. They differ in their settings, or in how packages were built."))
	}
	v.add("", say("Size %s → %s (%s), in %d → %d store paths.", size(d.BytesBefore), size(d.BytesBefore+d.Bytes), growth(d.Bytes), d.PathsBefore, d.PathsAfter))
}
