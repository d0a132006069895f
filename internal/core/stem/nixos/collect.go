package nixos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

// Survey is the operation that measures what a collect would give back.
type Survey struct {
	Generations bool `json:"generations"`
	Store       bool `json:"store"`
}

// Garbage is the answer to a survey.
type Garbage struct {
	Deletions []operation.Deletion `json:"deletions"`
	Collect   Collect              `json:"collect"`
}

func (*Survey) Name() string    { return "nixos.survey" }
func (*Survey) Validate() error { return nil }

func (s *Survey) Perform(ctx context.Context, _ operation.Report) (any, error) {
	var found Garbage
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
		found.Deletions = append(found.Deletions, operation.Deletion{Target: ident.Generations, Name: name, Bytes: bytes})
	}
	if s.Store && len(dead) > 0 {
		bytes, err := size(ctx, dead)
		if err != nil {
			return nil, err
		}
		found.Collect.Dead = Hash(fmt.Sprint(dead))
		found.Deletions = append(found.Deletions, operation.Deletion{
			Target: ident.Store, Bytes: bytes, Name: fmt.Sprintf("the %d store paths that `nix-store --gc --print-dead` lists", len(dead)),
		})
	}
	return found, nil
}

// deadPaths lists, in order, the valid store paths that nothing keeps.
func deadPaths(ctx context.Context) ([]StorePath, error) {
	lines, err := Query(ctx, nil, "--gc", "--print-dead")
	dead := slices.DeleteFunc(asPaths(sets.Sorted(lines)), func(p StorePath) bool { return !p.valid() })
	if err != nil || len(dead) == 0 {
		return nil, err
	}
	invalid, err := Query(ctx, dead, "--check-validity", "--print-invalid")
	return sets.Without(dead, asPaths(invalid)), err
}

// heldOnlyBy returns, for each generation, the paths that go with it. A path
// that several of them share counts for the first. Unless the dead paths go
// too, they keep what they refer to.
func heldOnlyBy(ctx context.Context, old []Generation, dead []StorePath, deadGo bool) ([][]StorePath, error) {
	if len(old) == 0 {
		return nil, nil
	}
	lines, err := Query(ctx, nil, "--gc", "--print-roots")
	if err != nil {
		return nil, err
	}
	var holders []StorePath
	if !deadGo {
		holders = slices.Clone(dead)
	}
	for _, line := range lines {
		link, target, _ := strings.Cut(line, " -> ")
		isOld := slices.ContainsFunc(old, func(g Generation) bool { return strings.Trim(link, `"`) == generationLink(g.Number) })
		if path := Holder(target); !isOld && path != "" {
			holders = append(holders, path)
		}
	}
	kept, err := Related(ctx, "--requisites", holders...)
	if err != nil {
		return nil, err
	}
	counted := map[StorePath]bool{}
	count := func(p StorePath) (already bool) {
		already, counted[p] = counted[p], true
		return already
	}
	for _, path := range kept {
		count(path)
	}
	shares := make([][]StorePath, len(old))
	for i, g := range old {
		closure, err := Related(ctx, "--requisites", g.System)
		if err != nil {
			return nil, err
		}
		shares[i] = slices.DeleteFunc(closure, count)
	}
	return shares, nil
}

// Collect is the operation that deletes old generations with what only they
// hold, and the store's dead paths. It deletes nothing that a survey did not count.
type Collect struct {
	Generations []Generation `json:"generations,omitempty"`
	Dead        string       `json:"dead,omitempty"` // a hash of the list of dead paths, if they go
}

func (*Collect) Name() string { return "nixos.collect" }

func (c *Collect) Validate() error {
	for _, g := range c.Generations {
		if g.Number <= 0 || !g.System.valid() {
			return errors.New("a generation has a number and a system")
		}
	}
	return nil
}

func (c *Collect) Perform(ctx context.Context, report operation.Report) (any, error) {
	doomed, err := c.verify(ctx)
	if err != nil {
		return nil, fault.From(err).WithCode(operation.Untouched)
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
		if _, err := switchTo(ctx, Behind(SystemProfile), "boot", report); err != nil {
			return nil, fault.From(err).WithCode("")
		}
	}
	report(operation.Progress{Step: "Deleting from the Nix store", Percent: -1})
	dead, err := deadPaths(ctx)
	if dead = slices.DeleteFunc(dead, func(p StorePath) bool { return !doomed[p] }); err != nil || len(dead) == 0 {
		return nil, err
	}
	_, err = Query(ctx, dead, "--delete")
	return nil, err
}

// verify checks that the machine is as the survey found it, and returns the paths that go.
func (c *Collect) verify(ctx context.Context) (map[StorePath]bool, error) {
	dead, err := deadPaths(ctx)
	if err != nil {
		return nil, err
	}
	if len(sets.Without(c.Generations, oldGenerations())) > 0 || c.Dead != "" && c.Dead != Hash(fmt.Sprint(dead)) {
		return nil, fault.Failed("cannot clean: the generations or the store have changed since the review").Then("Ask for the clean again.")
	}
	shares, err := heldOnlyBy(ctx, c.Generations, dead, c.Dead != "")
	if c.Dead != "" {
		shares = append(shares, dead)
	}
	doomed := map[StorePath]bool{}
	for _, path := range slices.Concat(shares...) {
		doomed[path] = true
	}
	return doomed, err
}
