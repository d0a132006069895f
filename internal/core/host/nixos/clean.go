package nixos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
	"reeve/internal/core/plain"
)

func (b *backend) planClean(ctx context.Context, plan *host.Plan, clean action.Clean, standing []host.Past, report host.Report) (*host.Plan, error) {
	wants := func(target action.Target) bool {
		return len(clean.Targets) == 0 || slices.Contains(clean.Targets, target)
	}
	if !wants(action.Generations) && !wants(action.Store) && !wants(action.Logs) {
		return nil, fault.Failed("cannot clean %s: on NixOS old downloads, orphans and kernels are all in old generations and the store", clean.Targets[0]).
			Then("`reeve clean` offers those.")
	}
	var d detail
	if wants(action.Generations) || wants(action.Store) {
		report(host.Progress{Step: "Measuring the Nix store", Percent: -1})
		var found garbage
		if err := b.stem.Do(ctx, &survey{wants(action.Generations), wants(action.Store)}, &found, report); err != nil {
			return nil, err
		}
		if plan.Facts.Delete = found.Deletions; len(found.Deletions) > 0 {
			d.Collect = &found.Collect
		}
		plan.Facts.Warnings = append(plan.Facts.Warnings, affected(standing, found.Collect.Generations)...)
	}
	if wants(action.Logs) {
		plan.Facts.Delete = append(plan.Facts.Delete, systemd.OldLogs()...)
	}
	if len(plan.Facts.Delete) > 0 {
		plan.Facts.Irreversible = "what is deleted cannot be brought back"
	}
	return d.into(plan)
}

// affected names the changes whose undo loses its ready-built system. No undo
// is lost outright, as an undo builds a new generation from the configuration.
func affected(standing []host.Past, deleted []generation) []string {
	var changes []string
	for _, past := range standing {
		d, _ := detailOf(past.Plan)
		if d.Build != nil && slices.ContainsFunc(deleted, func(g generation) bool { return g.System == d.Build.Previous }) {
			changes = append(changes, strconv.Itoa(past.ID))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The boot menu loses the system from before change %s. `reeve undo` can still take that back, but may have to download or build again.", plain.List(changes))}
}

// survey is the operation that measures what a collect would give back.
type survey struct {
	Generations bool `json:"generations"`
	Store       bool `json:"store"`
}

// garbage is the answer to a survey.
type garbage struct {
	Deletions []host.Deletion `json:"deletions"`
	Collect   collect         `json:"collect"`
}

func (*survey) Name() string    { return "nixos.survey" }
func (*survey) Validate() error { return nil }

func (s *survey) Perform(ctx context.Context, _ host.Report) (any, error) {
	var found garbage
	dead, err := deadPaths(ctx)
	if err != nil {
		return nil, err
	}
	if s.Generations {
		found.Collect.Generations = oldGenerations()
	}
	shares, err := heldOnlyBy(ctx, found.Collect.Generations, dead, s.Store)
	if err != nil {
		return nil, err
	}
	for i, g := range found.Collect.Generations {
		bytes, err := size(ctx, shares[i])
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("generation %d", g.Number)
		if info, err := os.Lstat(generationLink(g.Number)); err == nil {
			name += info.ModTime().Format(" of 2006-01-02")
		}
		found.Deletions = append(found.Deletions, host.Deletion{Target: action.Generations, Name: name, Bytes: bytes})
	}
	if s.Store && len(dead) > 0 {
		bytes, err := size(ctx, dead)
		if err != nil {
			return nil, err
		}
		found.Collect.Dead = hash(fmt.Sprint(dead))
		found.Deletions = append(found.Deletions, host.Deletion{
			Target: action.Store, Bytes: bytes, Name: fmt.Sprintf("the %d store paths that `nix-store --gc --print-dead` lists", len(dead)),
		})
	}
	return found, nil
}

// deadPaths lists, in order, the valid store paths that nothing keeps.
func deadPaths(ctx context.Context) ([]storePath, error) {
	lines, err := query(ctx, nil, "--gc", "--print-dead")
	dead := slices.DeleteFunc(asPaths(sorted(lines)), func(p storePath) bool { return !p.valid() })
	if err != nil || len(dead) == 0 {
		return nil, err
	}
	invalid, err := query(ctx, dead, "--check-validity", "--print-invalid")
	return without(dead, asPaths(invalid)), err
}

// heldOnlyBy returns, for each generation, the paths that go with it. A path
// that several of them share counts for the first. Unless the dead paths go
// too, they keep what they refer to.
func heldOnlyBy(ctx context.Context, old []generation, dead []storePath, deadGo bool) ([][]storePath, error) {
	if len(old) == 0 {
		return nil, nil
	}
	lines, err := query(ctx, nil, "--gc", "--print-roots")
	if err != nil {
		return nil, err
	}
	var holders []storePath
	if !deadGo {
		holders = slices.Clone(dead)
	}
	for _, line := range lines {
		link, target, _ := strings.Cut(line, " -> ")
		isOld := slices.ContainsFunc(old, func(g generation) bool { return strings.Trim(link, `"`) == generationLink(g.Number) })
		if path := holder(target); !isOld && path != "" {
			holders = append(holders, path)
		}
	}
	kept, err := related(ctx, "--requisites", holders...)
	if err != nil {
		return nil, err
	}
	counted := map[storePath]bool{}
	count := func(p storePath) (already bool) {
		already, counted[p] = counted[p], true
		return already
	}
	for _, path := range kept {
		count(path)
	}
	shares := make([][]storePath, len(old))
	for i, g := range old {
		closure, err := related(ctx, "--requisites", g.System)
		if err != nil {
			return nil, err
		}
		shares[i] = slices.DeleteFunc(closure, count)
	}
	return shares, nil
}

// collect is the operation that deletes old generations with what only they
// hold, and the store's dead paths. It deletes nothing that a survey did not count.
type collect struct {
	Generations []generation `json:"generations,omitempty"`
	Dead        string       `json:"dead,omitempty"` // a hash of the list of dead paths, if they go
}

func (*collect) Name() string { return "nixos.collect" }

func (c *collect) Validate() error {
	for _, g := range c.Generations {
		if g.Number <= 0 || !g.System.valid() {
			return errors.New("a generation has a number and a system")
		}
	}
	return nil
}

func (c *collect) Perform(ctx context.Context, report host.Report) (any, error) {
	doomed, err := c.verify(ctx)
	if err != nil {
		return nil, fault.From(err).WithCode(host.Untouched)
	}
	if len(c.Generations) > 0 {
		args := []string{"--delete-generations"}
		for _, g := range c.Generations {
			args = append(args, strconv.Itoa(g.Number))
		}
		if err := onProfile(ctx, args...); err != nil {
			return nil, err
		}
		// The boot menu must forget them before their files go.
		if _, err := switchTo(ctx, behind(systemProfile), "boot", report); err != nil {
			return nil, fault.From(err).WithCode("")
		}
	}
	report(host.Progress{Step: "Deleting from the Nix store", Percent: -1})
	dead, err := deadPaths(ctx)
	if dead = slices.DeleteFunc(dead, func(p storePath) bool { return !doomed[p] }); err != nil || len(dead) == 0 {
		return nil, err
	}
	_, err = query(ctx, dead, "--delete")
	return nil, err
}

// verify checks that the machine is as the survey found it, and returns the paths that go.
func (c *collect) verify(ctx context.Context) (map[storePath]bool, error) {
	dead, err := deadPaths(ctx)
	if err != nil {
		return nil, err
	}
	if len(without(c.Generations, oldGenerations())) > 0 || c.Dead != "" && c.Dead != hash(fmt.Sprint(dead)) {
		return nil, fault.Failed("cannot clean: the generations or the store have changed since the review").Then("Ask for the clean again.")
	}
	shares, err := heldOnlyBy(ctx, c.Generations, dead, c.Dead != "")
	if c.Dead != "" {
		shares = append(shares, dead)
	}
	doomed := map[storePath]bool{}
	for _, path := range slices.Concat(shares...) {
		doomed[path] = true
	}
	return doomed, err
}
