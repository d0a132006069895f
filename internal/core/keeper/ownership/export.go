package ownership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/plain"
	"reeve/internal/core/genome"
	"reeve/internal/core/keeper/protocol"
)

// Export returns the genome that the machine has. The files on the disk, with
// the owner's comments, serve where they say the same.
func (k Office) Export(ctx context.Context, _ *ipc.Call) (any, error) {
	now, err := k.Store.Applied()
	if err != nil {
		return nil, err
	}
	files := now.Genome.Files()
	if onDisk, err := genome.ReadFiles(k.Genome.Dir); err == nil && len(onDisk) == len(files) {
		if said, err := genome.Parse(onDisk); err == nil && said.Digest() == now.Genome.Digest() {
			files = onDisk
		}
	}
	out := protocol.Export{Files: map[string]string{}}
	for name, data := range files {
		out.Files[name] = string(data)
	}
	if k.Genome.Exists() {
		if out.Bundle, err = k.Genome.Bundle(ctx); err != nil {
			return nil, fault.Failed("cannot export the genome's history: %w", err).Then("If it is root's alone, run the same command with sudo.")
		}
	}
	return out, nil
}

// Imported checks an export's signature, and returns its genome as this machine can have it.
func (k Office) Imported(e protocol.Export) (g genome.Genome, warnings []string, err error) {
	o, err := k.Keys.Owner()
	if err != nil {
		return g, nil, err
	}
	if o.Key == "" {
		warnings = append(warnings, "This machine has no owner key, so nothing shows who made this export.")
	} else if err := o.Check(genome.Manifest(e.Files, e.Made), e.Signature, genome.ExportNamespace); err != nil {
		return g, nil, fault.Refused("cannot trust the export: %w", err).WithCode("export-untrusted").
			Then("Make it again with `reeve export`, where the owner's key is at hand.").Unchanged()
	}
	files := map[string][]byte{}
	for name, text := range e.Files {
		files[name] = []byte(text)
	}
	if g, err = genome.Parse(files); err != nil {
		return g, nil, fault.Usage("cannot read the export: %w", err).Unchanged()
	}
	g = g.Clone()
	for p, want := range g.Packages {
		if !want.Until.IsZero() { // a try belongs to the day and the machine of its making
			delete(g.Packages, p)
		}
	}
	if missing, err := dropStrangers(g, account.Named); err != nil {
		return g, nil, err
	} else if len(missing) > 0 {
		warnings = append(warnings, fmt.Sprintf("The groups and themes of %s are left out: there is no such account here.", plain.List(missing)))
	}
	older, err := k.behindTheMachine(e.Made)
	return g, append(warnings, older...), err
}

// behindTheMachine warns of an export that was made before the genome that the machine has. A
// signature never expires, so this is what tells a deliberate return from an old export sent again.
func (k Office) behindTheMachine(made time.Time) (warnings []string, err error) {
	now, err := k.Store.Applied()
	if err != nil || now.Change == 0 {
		return nil, err
	}
	last, err := k.Store.Change(now.Change)
	if since := cmp.Or(last.Exported, last.Time).Truncate(time.Second); err == nil && made.Before(since) {
		const form = "2006-01-02 15:04:05 MST"
		warnings = append(warnings, fmt.Sprintf("This export, of %s, is older than the genome that this machine has, of %s (change %d).",
			made.Local().Format(form), since.Local().Format(form), last.ID))
	}
	return warnings, err
}

// maxStrangers bounds the look-ups for one export, each of which may ask a directory server.
const maxStrangers = 256

// dropStrangers takes out the accounts that this machine lacks, and names them.
func dropStrangers(g genome.Genome, named func(string) (account.Account, error)) (missing []string, err error) {
	names := slices.Collect(maps.Keys(g.Themes))
	for _, grant := range g.Capabilities {
		names = append(names, grant.Accounts...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if _, err := named(name); err == nil {
			continue
		} else if !errors.Is(err, account.ErrUnknown) {
			return nil, fault.Failed("%w", err).Then("Try again when the directory of accounts answers.").Unchanged()
		} else if len(missing) == maxStrangers {
			return nil, fault.Usage("cannot use the export: it names more than %d accounts that this machine lacks", maxStrangers).Unchanged()
		}
		missing = append(missing, name)
		delete(g.Themes, name)
	}
	for name, grant := range g.Capabilities {
		g.Capabilities[name] = genome.Grant{Accounts: slices.DeleteFunc(slices.Clone(grant.Accounts), func(a string) bool { return slices.Contains(missing, a) })}
	}
	return missing, nil
}
