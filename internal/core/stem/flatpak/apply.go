package flatpak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/core/stem/operation"
)

// transact runs one of Flatpak's transactions on one ref alone: the review has named all that it needs.
func (r runner) transact(d *Deployment, installed bool, more ...string) error {
	args := append([]string{"--system", "--noninteractive", "--no-deps", "--no-related"}, more...)
	if installed {
		return r.run(slices.Concat([]string{"update"}, args, []string{string(d.Ref)})...)
	}
	for _, language := range d.Languages {
		args = append(args, "--subpath=/"+language)
	}
	return r.run(slices.Concat([]string{"install", "--no-auto-pin"}, args, []string{d.Remote, string(d.Ref)})...)
}

// switchFlathub brings the remote to a state, from any.
func (r runner) switchFlathub(in *Installation, to State) (err error) {
	switch now := in.State(Flathub); {
	case to == "" || to == now || to == Off && now == Absent:
	case to == Absent:
		err = r.run("remote-delete", "--system", "--force", Flathub)
	case to == Off:
		err = r.run("remote-modify", "--system", "--disable", Flathub)
	case now == Off:
		err = r.run("remote-modify", "--system", "--enable", Flathub)
	default:
		if err = r.run("remote-add", "--system", "--from", Flathub, FlathubFile); err == nil {
			err = r.checkFlathub()
		}
	}
	if err != nil {
		return fmt.Errorf("cannot switch Flathub: %w", err)
	}
	return nil
}

// checkFlathub holds a new remote to having a key, and fetches what a search needs.
func (r runner) checkFlathub() error {
	in, err := Read(System)
	if err == nil && !in.Remotes[Flathub].Signed {
		return errors.New(FlathubFile + " names no key, so nothing would vouch for its applications")
	}
	return cmp.Or(err, r.run("update", "--system", "--noninteractive", "--appstream", Flathub))
}

// Fetch downloads the commits that some work arrives at, and keeps those that it leaves from being pruned. It deploys
// nothing. Flatpak pulls only from a remote that is on, so Flathub comes on here.
type Fetch struct{ Work }

func (*Fetch) Name() string { return "flatpak.fetch" }

func (f *Fetch) Perform(ctx context.Context, report operation.Report) (any, error) {
	in, err := Read(System)
	if err != nil {
		return nil, err
	}
	return nil, withRunner(ctx, 6*time.Hour, func(r runner) error {
		if f.Flathub[1] == On {
			if err := r.switchFlathub(in, On); err != nil {
				return err
			}
		}
		for i, m := range f.Moves {
			err := use(m.From)
			if err == nil && m.To != nil && Kept()[m.Ref()] != m.To.Commit {
				report(operation.Progress{Step: "Downloading", Detail: m.Ref().Name(), Percent: 100 * i / len(f.Moves)})
				err = r.pull(m)
			}
			if err = cmp.Or(err, use(m.To)); err != nil {
				return fmt.Errorf("cannot fetch %s: %w", m.Ref().Name(), err)
			}
		}
		return nil
	})
}

func use(d *Deployment) error {
	if d == nil || !stored(d.Commit) { // a name for a commit that is not there would stop every prune
		return nil
	}
	return writeRef(filepath.Join(inUse, d.Commit), d.Commit)
}

func (r runner) pull(m Move) error {
	args := []string{"--no-deploy"}
	if m.Back && m.From != nil {
		args = append(args, "--commit="+m.To.Commit)
	}
	if err := r.transact(m.To, m.From != nil, args...); err != nil {
		return err
	} else if readRef(m.To.head()) != m.To.Commit {
		return fault.Failed("%s now has another commit than the one that was reviewed", m.To.Remote).WithCode(operation.Outdated)
	}
	return nil
}

// Apply brings the installation to where some work arrives, from any point on the way, and without the network.
type Apply struct{ Work }

func (*Apply) Name() string { return "flatpak.apply" }

func (a *Apply) Perform(ctx context.Context, report operation.Report) (any, error) {
	in, err := Read(System)
	if err != nil {
		return nil, err
	}
	return nil, withRunner(context.WithoutCancel(ctx), time.Hour, func(r runner) error {
		if a.Flathub[1] == On {
			err = r.switchFlathub(in, On)
		}
		// Flatpak passes over what is masked, so a mask is lifted first and set last.
		steps := []func() error{
			func() error { return r.mask(in, a.Masks, false) },
			func() error { return r.deploy(in, a.Moves, report) },
			func() error { return r.uninstall(in, a.Moves, report) },
			func() error { return r.mask(in, a.Masks, true) },
			a.verify,
		}
		for i := 0; i < len(steps) && err == nil; i++ {
			err = steps[i]()
		}
		if err == nil && a.Flathub[1] != On {
			err = r.switchFlathub(in, a.Flathub[1])
		}
		return err
	})
}

func (r runner) mask(in *Installation, masks map[string]bool, on bool) error {
	args := []string{"mask", "--system"}
	if !on {
		args = append(args, "--remove")
	}
	for id, wanted := range masks {
		if wanted == on && slices.Contains(in.Masks, id) != on {
			if err := r.run(append(args, id)...); err != nil {
				return fmt.Errorf("cannot change the hold on %s: %w", id, err)
			}
		}
	}
	return nil
}

// deploy takes runtimes first, since what downloads files of its own unpacks them inside its runtime.
func (r runner) deploy(in *Installation, moves []Move, report operation.Report) error {
	turn := func(m Move) int {
		if m.Ref().IsApp() {
			return 256
		}
		return strings.Count(m.Ref().ID(), ".") // an extension's ID is longer than its runtime's
	}
	for _, m := range slices.SortedStableFunc(slices.Values(moves), func(a, b Move) int { return turn(a) - turn(b) }) {
		now, installed := in.Builds[m.Ref()]
		if m.To == nil || now.Commit == m.To.Commit {
			continue
		}
		report(operation.Progress{Step: "Installing", Detail: m.Ref().Name(), Percent: -1})
		// Only what Fetch has had verified, or what the machine had, is ever deployed.
		if readRef(filepath.Join(inUse, m.To.Commit)) != m.To.Commit && Kept()[m.Ref()] != m.To.Commit {
			return fmt.Errorf("cannot install %s: its commit %.12s has not been fetched", m.Ref().Name(), m.To.Commit)
		}
		err := writeRef(m.To.head(), m.To.Commit)
		if err == nil {
			err = r.transact(m.To, installed, "--no-pull")
		}
		if err != nil {
			return fmt.Errorf("cannot install %s: %w", m.Ref().Name(), err)
		}
	}
	return nil
}

// uninstall never passes --delete-data.
func (r runner) uninstall(in *Installation, moves []Move, report operation.Report) error {
	var refs []string
	for _, m := range moves {
		if _, installed := in.Builds[m.Ref()]; installed && m.To == nil {
			refs = append(refs, string(m.Ref()))
		}
	}
	if len(refs) == 0 {
		return nil
	}
	report(operation.Progress{Step: "Removing", Detail: Ref(refs[0]).Name(), Percent: -1})
	if err := r.run(append([]string{"uninstall", "--system", "--noninteractive", "--no-related"}, refs...)...); err != nil {
		return fmt.Errorf("cannot remove %s: %w", Ref(refs[0]).Name(), err)
	}
	return nil
}

// verify looks at the result, since Flatpak only warns of some of what it fails to do.
func (a *Apply) verify() error {
	in, err := Read(System)
	if err != nil {
		return err
	}
	return checkAll(a.Moves, func(m Move) error {
		if want := cmp.Or(m.To, &Deployment{}).Commit; in.Builds[m.Ref()].Commit != want {
			return fmt.Errorf("cannot change %s: Flatpak left it as it was", m.Ref().Name())
		}
		return nil
	})
}

// Tidy ends a change, however that went. It frees all that the change fetched or replaced and that is not to be kept.
type Tidy struct {
	Moves []Move `json:"moves,omitempty"`
	// Keep has the commit that each move left kept for an undo, in place of any earlier one of that ref.
	Keep bool `json:"keep,omitzero"`
	// Forget has the kept commits of these refs go.
	Forget []Ref `json:"forget,omitempty"`
}

func (*Tidy) Name() string { return "flatpak.tidy" }

func (t *Tidy) Validate() error {
	return cmp.Or(Work{Moves: t.Moves}.Validate(), checkAll(t.Forget, Ref.Check))
}

// Perform returns the effects.
func (t *Tidy) Perform(ctx context.Context, _ operation.Report) (any, error) {
	in, err := Read(System)
	if err != nil {
		return nil, err
	}
	var errs []error
	remove := func(path string) {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	for _, ref := range t.Forget {
		remove(filepath.Join(kept, string(ref)))
	}
	for _, m := range t.Moves {
		now, installed := in.Builds[m.Ref()]
		if file := filepath.Join(kept, string(m.Ref())); t.Keep && m.From != nil && stored(m.From.Commit) {
			errs = append(errs, writeRef(file, m.From.Commit))
		} else if installed && readRef(file) == now.Commit {
			remove(file)
		}
		if installed && stored(now.Commit) {
			errs = append(errs, writeRef(now.head(), now.Commit))
		} else if !installed && m.To != nil {
			remove(m.To.head())
		}
	}
	if err := errors.Join(append(errs, os.RemoveAll(inUse))...); err != nil || !Present() {
		return operation.Effects{}, err
	}
	// No other command of Flatpak's prunes and does nothing else.
	err = withRunner(context.WithoutCancel(ctx), time.Hour, func(r runner) error {
		return r.run("build-update-repo", "--no-update-summary", "--no-update-appstream", "--prune", "--prune-depth=0", repository)
	})
	if err != nil {
		return operation.Effects{Notes: []string{fmt.Sprintf("Flatpak has not yet freed what is no longer needed: %v.", err)}}, nil
	}
	return operation.Effects{}, nil
}
