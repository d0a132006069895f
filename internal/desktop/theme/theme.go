// Package theme makes the person's desktop show the theme that the genome
// records for them. The keeper owns the choice and its undo; this package runs
// as the person and only follows.
package theme

import (
	"context"
	"errors"
	"fmt"
	"os"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/core/genome"
	"reeve/internal/desktop/session"
)

// A control is one setting of one desktop.
type control interface {
	// name identifies it in the login file.
	name() string
	// value is the desktop's word for what t asks, or "" if t leaves it alone.
	value(t genome.Theme) string
	// check says why it could not be set to value.
	check(ctx context.Context, value string) error
	get(ctx context.Context) (string, error)
	set(ctx context.Context, value string) error
}

// A runner runs a program in the person's session, and returns what it prints.
type runner func(ctx context.Context, program string, args ...string) (string, error)

// controls returns those of the session's desktop: none if it is not known.
func controls(s session.Session) []control {
	run := func(ctx context.Context, program string, args ...string) (string, error) {
		out, err := s.Command(program, args...).Output(ctx)
		return string(out), err
	}
	switch {
	case s.Runs("KDE"):
		return []control{plasmaScheme{run}}
	case s.Runs("GNOME"):
		return []control{gnomeKey{run, schemeKey}, gnomeKey{run, accentKey}}
	}
	return nil
}

func noDesktop() *fault.Error {
	return session.Lacks("cannot set the theme: you have no GNOME or KDE Plasma session on this machine")
}

// Check says why the desktop of the account that runs this process could not
// show t. It changes nothing. Give it only the fields that are being asked for.
func Check(ctx context.Context, t genome.Theme) error {
	s := session.Find(ctx)
	all := controls(s)
	if all == nil {
		return noDesktop()
	}
	if s.Runs("KDE") && t.Accent != "" {
		return session.Lacks("cannot set the accent: on KDE Plasma reeve sets only light or dark")
	}
	for _, c := range all {
		if value := c.value(t); value != "" {
			if err := c.check(ctx, value); err != nil {
				return fmt.Errorf("cannot set the theme: %w", err)
			}
		}
	}
	return nil
}

// Apply shows t, the whole of the person's theme, now and at each login. An
// empty field goes back to what the desktop had before reeve first set it. The
// process must run as the person. With no desktop to change, t is still kept
// for the next login, and the error says so.
func Apply(ctx context.Context, person account.Account, t genome.Theme) error {
	s, file, err := open(ctx, person)
	if err != nil {
		return err
	}
	if t == (genome.Theme{}) && file.empty() {
		return nil
	}
	file.Theme = t
	if err := file.save(); err != nil {
		return err
	}
	all := controls(s)
	if all == nil {
		return noDesktop().Then("It takes effect when you next log in to one.")
	}
	return follow(context.WithoutCancel(ctx), file, all)
}

// Restore shows the theme that Apply last kept. With none, or on another
// desktop, it does nothing.
func Restore(ctx context.Context, person account.Account) error {
	s, file, err := open(ctx, person)
	if err != nil {
		return err
	}
	return follow(ctx, file, controls(s))
}

func open(ctx context.Context, person account.Account) (session.Session, *loginFile, error) {
	if person.UID != uint32(os.Geteuid()) {
		return nil, nil, fault.Refused("cannot set the theme of %s from another account", person.Name)
	}
	s := session.Find(ctx)
	file, err := load(loginPath(s, person))
	return s, file, err
}

// follow brings each control into line with the file. One that fails does not stop the rest.
func follow(ctx context.Context, file *loginFile, all []control) (failures error) {
	for _, c := range all {
		if err := followOne(ctx, file, c); err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot set the theme: %w", err))
		}
	}
	return failures
}

func followOne(ctx context.Context, file *loginFile, c control) error {
	want := c.value(file.Theme)
	before, held := file.Before[c.name()]
	release := want == ""
	if release && !held {
		return nil
	} else if release {
		want = before
	}
	if err := c.check(ctx, want); err != nil {
		return err
	}
	have, err := c.get(ctx)
	if err != nil {
		return err
	}
	if !held { // Saved first, so that a crash cannot lose the way back.
		file.Before[c.name()] = have
		if err := file.save(); err != nil {
			return err
		}
	}
	if have != want {
		if err := c.set(ctx, want); err != nil {
			return err
		}
		// Both desktops' tools can fail and still exit with 0.
		if have, err = c.get(ctx); err != nil {
			return err
		} else if have != want {
			return fmt.Errorf("the desktop kept %q in place of %q", have, want)
		}
	}
	if release {
		delete(file.Before, c.name())
		return file.save()
	}
	return nil
}
