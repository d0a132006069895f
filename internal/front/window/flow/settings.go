package flow

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"reeve/internal/admin"
	"reeve/internal/agent/provider"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/core/egress/airgap"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/query"
	"reeve/internal/request"
)

// A quiet front keeps work that is no request off the request's page.
type quiet struct{ front }

func (quiet) Interactive() bool      { return false }
func (quiet) Tell(string)            {}
func (quiet) Progress(host.Progress) {}

// Its questions would take the place of the one that a request is waiting on.
func (quiet) Approve(context.Context, request.Approval) error { return unasked() }
func (quiet) Confirm(string) (bool, error)                    { return false, unasked() }
func (quiet) Password(string) ([]byte, error)                 { return nil, unasked() }
func (quiet) Choose(string, []string) (int, error)            { return 0, unasked() }

func unasked() error {
	return fault.Declined("that needs an answer, which the settings cannot ask for").Then("Use `reeve` in a terminal.")
}

func (c *Controller) quietly(work func(*request.Session) error) error {
	s, err := request.Open(quiet{front{c}})
	if err = cmp.Or(err, c.ctx.Err()); err != nil {
		return err
	}
	defer s.Close()
	return work(s)
}

// Refresh reads the history, the settings and the applications again.
func (c *Controller) Refresh() {
	c.update(func(*State) {
		c.enqueue(&c.chores, c.loadSettings)
		c.enqueue(&c.chores, c.loadRecord)
		c.enqueue(&c.searches, func() { c.apps.Find(nil, 0) }) // so that the lists are read before they are needed
	})
}

func (c *Controller) loadRecord() {
	var record Record
	err := c.quietly(func(s *request.Session) error {
		proposed, proposedErr := s.Proposed()
		history, err := s.Ask(c.ctx, query.Person, query.History{})
		record.Proposed, record.Footer = proposed, history.Footer
		if record.Changes, _ = history.Value.([]protocol.Change); len(record.Changes) > 0 {
			record.Rows = history.Sections[0].Rows
		}
		return cmp.Or(err, history.Fault, proposedErr)
	})
	if err != nil {
		record.Problem = problem(err)
	}
	c.update(func(s *State) { s.Record = record })
}

func (c *Controller) loadSettings() {
	chosen, err := provider.Load(c.person)
	if fault.Has(err, provider.Unset) {
		err = nil
	}
	key, keyErr := provider.OpenKey(c.person)
	key.Close()
	on, gapErr := airgap.In(layout.State).On()
	c.update(func(s *State) {
		s.Settings = Settings{Provider: chosen, Key: key != nil, Airgap: on || gapErr != nil}
		if err := cmp.Or(err, keyErr, gapErr); err != nil {
			s.Notice = problem(err)
		}
	})
}

// change makes one change to the settings, and shows what it says of itself.
func (c *Controller) change(work func() (string, error)) {
	c.update(func(s *State) {
		s.Saving, s.Notice = s.Saving+1, Item{}
		c.enqueue(&c.chores, func() {
			done, err := work()
			c.loadSettings()
			c.update(func(s *State) {
				title, text, _ := strings.Cut(done, "\n")
				if s.Saving, s.Notice = s.Saving-1, (Item{Kind: Done, Title: title, Text: text}); err != nil {
					s.Notice = problem(err)
				}
			})
		})
	})
}

// SetProvider chooses the model or, given no kind, forgets it and its key. A
// key that is not empty replaces the stored one. A conversation with the old model ends.
func (c *Controller) SetProvider(chosen provider.Settings, key string) {
	c.SetAsking(false)
	chosen.Model, chosen.URL = strings.TrimSpace(chosen.Model), strings.TrimSpace(chosen.URL) // as pasted
	c.change(func() (string, error) {
		if chosen.Kind == "" {
			return "No request goes to a model", provider.Clear(c.person)
		}
		if old, err := provider.Load(c.person); err == nil && old.Kind == chosen.Kind && old.URL == chosen.URL {
			chosen.Context, chosen.Timeout = old.Context, old.Timeout // the window has no fields for these
		}
		_, dropped, err := provider.Save(c.person, chosen)
		switch {
		case err == nil && key != "":
			return "The model and its key are saved", provider.SaveKey(c.person, strings.NewReader(key))
		case dropped:
			return "The model is saved\nThe key was for another address, and has been removed.", err
		}
		return "The model is saved", err
	})
}

// RemoveKey forgets the key, and keeps the model.
func (c *Controller) RemoveKey() {
	c.SetAsking(false)
	c.change(func() (string, error) { return "The key is removed", provider.ClearKey(c.person) })
}

// SetAirgap stops all cloud traffic or, for the owner, allows it again.
func (c *Controller) SetAirgap(on bool) {
	c.change(func() (string, error) {
		if on {
			return "The airgap is on", c.quietly(func(s *request.Session) error { return s.Keeper.RaiseAirgap(c.ctx) })
		}
		return "The airgap is off", c.quietly(func(s *request.Session) error { return s.Keeper.LowerAirgap(c.ctx) })
	})
}

// Export copies the genome into a new folder. A relative path starts at the person's home.
func (c *Controller) Export(folder string, signed bool) {
	if folder = strings.TrimPrefix(strings.TrimSpace(folder), "~/"); !filepath.IsAbs(folder) {
		folder = filepath.Join(c.person.HomeDir(), folder)
	}
	c.change(func() (string, error) {
		var out admin.Exported
		err := c.quietly(func(s *request.Session) (err error) {
			out, err = admin.Of(s).Export(c.ctx, folder, admin.ExportOptions{Unsigned: !signed})
			return err
		})
		lines := []string{fmt.Sprintf("Exported %d files to %s", out.Files, out.Dir), "It is not signed."}
		if out.SignedBy != "" {
			lines[1] = "It is signed with " + out.SignedBy + "."
		}
		for _, what := range out.LeftOut {
			lines = append(lines, "Left out: "+what+".")
		}
		if len(out.Suspects) > 0 {
			lines = append(lines, "These look as if they hold a secret: "+strings.Join(out.Suspects, ", "))
		}
		return strings.Join(lines, "\n"), err
	})
}
