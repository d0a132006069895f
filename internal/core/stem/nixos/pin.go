package nixos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/base/sets"
	"reeve/internal/core/genome/entry"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

// A pin says where the system's packages come from. It is a store path: a
// release of the channel, or a copy of flake.lock.

const (
	channelName = "nixos"
	LockName    = "flake.lock"
)

// A Move is from one pin to another.
type Move struct {
	From StorePath `json:"from"`
	To   StorePath `json:"to"`
}

// Refresh is the operation that fetches the newest sources into the store,
// and returns the move to them. The channel and the lock file stay as they are.
type Refresh struct {
	Stay     bool   `json:"stay,omitzero"`      // fetch nothing, and only say where the pin is
	Revision string `json:"revision,omitempty"` // fetch this one of nixpkgs, and move nothing else
	// Inputs are the only ones of a flake to move.
	Inputs []ident.Package `json:"inputs,omitempty"`
}

func (*Refresh) Name() string { return "nixos.refresh" }

func (r *Refresh) Validate() error {
	if r.Revision == "" {
		return nil
	}
	return entry.CheckRevision(r.Revision)
}

func (r *Refresh) Perform(ctx context.Context, _ operation.Report) (any, error) {
	c, err := Configured()
	if err != nil {
		return nil, err
	}
	nix, err := newClient(c)
	if err != nil {
		return nil, err
	}
	defer nix.close()
	var m Move
	if c.Flake {
		m.From, err = nix.add(ctx, filepath.Join(c.Folder, LockName))
	} else if m.From = Behind(RootChannels + "/" + channelName); m.From == "" || SearchPathEntry("nixpkgs") != RootChannels+"/"+channelName {
		err = fault.Failed("cannot move nixpkgs: it comes from neither root's nixos channel nor a flake").Then("Move it by the means that you pinned it with.")
	}
	switch {
	case err != nil || r.Stay:
		m.To = m.From
	case r.Revision != "":
		m.To, err = nix.reach(ctx, c, m.From, r.Revision)
	case len(r.Inputs) > 0:
		m.To, err = nix.update(ctx, c, m.From, r.Inputs)
	case c.Flake:
		m.To, err = nix.relock(ctx, c, "look for upgrades", "update")
	default:
		m.To, err = nix.newestChannel(ctx)
	}
	return m, err
}

// OneRevision says why no package moves alone.
const OneRevision = "on NixOS every package comes from one revision of nixpkgs, and they all move together"

// update moves some of a flake's inputs. A channel is the one input, nixpkgs.
func (n *client) update(ctx context.Context, c Configuration, from StorePath, names []ident.Package) (StorePath, error) {
	inputs, err := InputsOf(from)
	if err != nil {
		return "", err
	}
	args := []string{"update"}
	for _, name := range names {
		if _, known := inputs[name.String()]; !known {
			remedy := "`reeve upgrade` takes them all."
			if c.Flake {
				remedy += " These inputs of the flake can move alone: " + Sentence(plain.List(sets.Keys(inputs))) + "."
			}
			return "", fault.Failed("cannot upgrade %s alone: %s", name, OneRevision).Then("%s", remedy)
		}
		args = append(args, name.String())
	}
	if !c.Flake {
		return n.newestChannel(ctx)
	}
	return n.relock(ctx, c, "look for upgrades", args...)
}

func (n *client) add(ctx context.Context, file string) (StorePath, error) {
	out, err := n.command("nix-store", "--add", file).Output(ctx)
	if err != nil {
		return "", diagnose("read "+file, err)
	}
	return StorePath(strings.TrimSpace(string(out))), nil
}

// relock has a command of `nix flake` write a lock file aside, and adds that to the store.
func (n *client) relock(ctx context.Context, c Configuration, doing string, args ...string) (StorePath, error) {
	lock := filepath.Join(n.home, LockName)
	command := n.command("nix", slices.Concat([]string{"flake"}, args, []string{"--output-lock-file", lock})...)
	command.Dir = c.Folder
	if err := command.Run(ctx); err != nil {
		return "", diagnose(doing, err)
	}
	if !durable.Exists(lock) {
		lock = filepath.Join(c.Folder, LockName)
	}
	return n.add(ctx, lock)
}

// newestChannel subscribes the client to root's channel, and updates it there.
func (n *client) newestChannel(ctx context.Context) (StorePath, error) {
	text, err := os.ReadFile("/root/.nix-channels")
	if errors.Is(err, fs.ErrNotExist) { // under use-xdg-base-directories
		text, err = os.ReadFile("/root/.local/state/nix/channels")
	}
	if errors.Is(err, fs.ErrPermission) {
		return "", fault.Failed("cannot look for upgrades: only root can read which channel the system follows").Then("Run this with sudo.")
	}
	var subscription string
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[1] == channelName && !strings.HasPrefix(fields[0], "#") {
			subscription = line
		}
	}
	if subscription == "" {
		return "", fault.Failed("cannot look for upgrades: root has no channel named %s", channelName).Then("Add one with `sudo nix-channel --add`.")
	}
	if err := n.put(".nix-channels", subscription); err != nil {
		return "", err
	}
	if err := n.command("nix-channel", "--option", "use-xdg-base-directories", "false", "--update", channelName).Run(ctx); err != nil {
		return "", diagnose("look for upgrades", err)
	}
	pin := Behind(filepath.Join(n.home, ".nix-defexpr/channels", channelName))
	return pin, checkPaths(pin)
}

func isLock(pin StorePath) bool { return pin.Name() == LockName }

// readLock refuses a link: anyone can put one in the store, and root would follow it.
func readLock(pin StorePath) (string, error) {
	if info, err := os.Lstat(string(pin)); err != nil || !info.Mode().IsRegular() || !isLock(pin) {
		return "", fmt.Errorf("cannot read %s: it is not a lock file in the store", pin)
	}
	data, err := durable.Read(string(pin), 16<<20)
	return string(data), err
}

// pinned reports whether the configuration is at pin.
func (c Configuration) pinned(pin StorePath) bool {
	if !c.Flake {
		return Behind(RootChannels+"/"+channelName) == pin
	}
	want, err := readLock(pin)
	have, _ := c.Read(LockName)
	return err == nil && have == want
}

// repin moves the channel or the lock file. An earlier release of the channel
// stays in the channel's profile; an earlier lock file is kept here, for undo.
func (c Configuration) repin(ctx context.Context, m Move) error {
	if !c.Flake {
		if name, _ := m.To.Release(); name != channelName || !durable.Exists(m.To.File(channelName)) {
			return fmt.Errorf("cannot move the channel: %s is not a release of it", m.To)
		}
		command := process.Command{Program: "nix-env", Args: []string{"--profile", RootChannels, "--install", string(m.To)}, Env: []string{"HOME=/root"}, Timeout: 10 * time.Minute}
		if err := command.Run(ctx); err != nil {
			return diagnose("move the channel", err)
		}
		return nil
	}
	text, err := readLock(m.To)
	if err != nil {
		return err
	}
	if err := errors.Join(keep(filepath.Base(string(m.From)), m.From), keep(filepath.Base(string(m.To)), m.To)); err != nil {
		return err
	}
	return c.replace(LockName, text)
}
