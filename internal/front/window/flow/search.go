package flow

import (
	"context"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/origin"
)

const maxFound = 8

// A searcher finds packages while the person types.
type searcher interface {
	find(ctx context.Context, words string) (found []catalogue.Entry, caveats []string, err error)
	close()
}

// An index is the host's catalogue, opened apart from any request's.
type index struct {
	report host.Report
	open   *catalogue.Catalogue
}

func (x *index) find(ctx context.Context, words string) (_ []catalogue.Entry, _ []string, err error) {
	if x.open == nil {
		if x.open, err = catalogue.Open(ctx, catalogue.Options{Report: x.report}); err != nil {
			return nil, nil, err
		}
	}
	found, caveats := x.open.Search(words, maxFound), x.open.Caveats(strings.ToLower(strings.TrimSpace(words)))
	if err = x.open.Err(); err != nil { // it would fail for as long as the window is open
		x.close()
	}
	return found, caveats, err
}

func (x *index) close() {
	if x.open != nil {
		x.open.Close()
		x.open = nil
	}
}

func (c *Controller) indexing(p host.Progress) {
	c.update(func(s *State) { s.Searching = p.Step + "…" })
}

// Typed takes the prompt's new words. Outside a conversation they replace the
// request and its review with search results. Typing sends nothing to a model.
func (c *Controller) Typed(words string) {
	c.update(func(s *State) {
		if s.Committed || words == s.Prompt {
			return
		}
		if s.Prompt = words; s.Asking {
			return
		}
		found := s.Found
		if c.reset(); strings.TrimSpace(words) != "" {
			s.Found = found // until the new ones come, so that the list does not flicker
			typing := c.typings
			c.enqueue(&c.searches, func() { c.find(typing, words) })
		}
	})
}

func (c *Controller) find(typing int, words string) {
	c.mu.Lock()
	wanted := typing == c.typings && c.ctx.Err() == nil
	c.mu.Unlock()
	if !wanted {
		return
	}
	found, caveats, err := c.search.find(c.ctx, words)
	results := c.results(found)
	c.update(func(s *State) {
		if s.Searching = ""; typing != c.typings {
			return
		}
		if s.Found, s.Searching = results, strings.Join(caveats, " "); err != nil {
			s.Searching = plain.Sentence(err.Error())
		}
	})
}

// results adds to each entry what it is as an application, and where it is from.
func (c *Controller) results(found []catalogue.Entry) (all []Result) {
	for _, e := range found {
		p := host.Package{Name: e.Name, Version: e.Version}
		if e.Origin != "" && origin.IsFlatpaks(action.SourceName(e.Origin)) {
			p.Format, p.Remote = "flatpak", e.Origin
		}
		app := c.apps.Find([]host.Package{p}, 1)[e.Name]
		if e.Origin != "" && app.Origin == "" {
			app.Origin = "From " + e.Origin
		}
		all = append(all, Result{e, app})
	}
	return all
}
