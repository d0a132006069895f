package query

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize/english"

	"reeve/internal/base/plain"
	"reeve/internal/core/host"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/machine"
)

// Overview says in a few lines how the machine stands, each with what could be done about it. Its value is Status's.
type Overview struct{}

func (Overview) Deed() string            { return "look at how the machine stands" }
func (Overview) Label() provenance.Label { return fact(policy.Machine) }
func (Overview) Check() error            { return nil }

func (Overview) answer(ctx context.Context, a Asker) (View, error) {
	v := View{Title: "On this machine"}
	var rows []Row
	note := func(n int, tone Tone, one, many, next string) {
		if n > 0 {
			rows = append(rows, row(english.Plural(n, one, many), next).in(tone))
		}
	}
	failed, err := machine.Units(ctx, "failed")
	if note(len(failed), Bad, "service has failed", "services have failed", "reeve diagnose service"); err != nil {
		v.miss("Services were not seen: %s.", plain.Line(err.Error()))
	}
	mounts, _ := machine.Mounts()
	for _, m := range mounts {
		if slices.Contains([]string{"/", "/boot", "/home", "/usr", "/var", "/nix"}, m.Path) && m.Percent() >= 95 {
			rows = append(rows, row(m.Path+" is nearly full", "reeve diagnose disk").in(Bad))
		}
	}
	waiting, _ := a.Proposed.Waiting()
	note(len(waiting), Caution, "proposal from another agent waits", "proposals from other agents wait", "reeve review")

	status, err := a.Keeper.Status(ctx)
	if v.Value = status; err != nil {
		v.miss("Packages were not seen: %s.", plain.Line(err.Error()))
	}
	if c := status.Unfinished; c != nil {
		rows = append(rows, row(plain.Clip(c.Title, 40)+" is "+Standing(*c), "reeve status").in(Caution))
	}
	note(len(status.Wrong), Bad, "thing was left wrong by a change", "things were left wrong by changes", "reeve status")
	note(len(status.Drift), Caution, "thing is not as reeve left it", "things are not as reeve left them", "reeve status")
	ready := slices.DeleteFunc(slices.Clone(status.Updates), func(p host.Package) bool { return p.Why != "" })
	others := len(slices.DeleteFunc(slices.Clone(ready), func(p host.Package) bool { return p.Security }))
	note(len(ready)-others, Caution, "security update is ready", "security updates are ready", "reeve upgrade")
	note(others, 0, "update is ready", "updates are ready", "reeve upgrade")
	if status.Reboot != "" {
		rows = append(rows, row("A reboot is due", "reeve show reboot").in(Caution))
	}
	if len(rows) == 0 && len(v.unseen) == 0 {
		rows = []Row{row("No service has failed, and nothing is known to be due.")}
	}
	v.add("This machine", rows...)
	v.automatic(status.Automatic)
	v.add("Say what you want, or what is wrong",
		row("reeve install ripgrep", "shows what would change, and asks"),
		row("reeve why is my disk full", "finds the cause"),
		row("reeve check for updates", "fetches the lists"),
		row("reeve undo", "takes the last change back"),
		row("reeve --help", "has more"))
	return v, nil
}
