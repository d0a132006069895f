package window

import (
	"fmt"
	"image"
	"reflect"
	"slices"
	"strings"
	"testing"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/review"
	"reeve/internal/front/outline"
	"reeve/internal/front/window/apps"
	"reeve/internal/front/window/flow"
	"reeve/internal/query"
	"reeve/internal/request"
)

// GTK starts once, and stays on one thread, so these are no tests of their own.
func TestTheWindow(t *testing.T) {
	s := newScreen(t)
	for _, size := range []image.Point{{480, 420}, {1100, 700}} {
		s.resize(size)
		s.showsAllOfEveryPageAndNothingOverAnything(size)
	}
	s.resize(image.Pt(720, 600))
	s.leadsWithWhatWasAskedForAndFoldsTheDependencies()
	s.hidesNoRemoval()
	s.keepsWarningsOnTheFirstScreenOfALongReview()
	s.bringsTheNewestItemIntoSightOnce()
}

func working() flow.State { return flow.State{Progress: &host.Progress{Step: "Working", Percent: -1}} }

func asking(q flow.Question, items ...flow.Item) flow.State {
	s := working()
	s.Question, s.Items = &q, items
	return s
}

// A writer makes long texts, each like no other, and remembers them.
type writer struct{ written []string }

// text has words, a name that cannot be broken, and what would be markup.
func (w *writer) text() string {
	n := len(w.written)
	w.written = append(w.written, fmt.Sprintf("(%d) <b>%s</b> & lib%s (%[1]d)", n, strings.Repeat("many _words ", 12), strings.Repeat("x", 70)))
	return w.written[n]
}

// filled has a text in each string of a type, and two of everything. So a field that is new has to be drawn too.
func filled[T any](w *writer) (value T) {
	var fill func(v reflect.Value, depth int)
	fill = func(v reflect.Value, depth int) {
		switch v.Kind() {
		case reflect.String:
			v.SetString(w.text())
		case reflect.Struct:
			for i := range v.NumField() {
				if v.Type().Field(i).Name == "Mark" {
					v.Field(i).SetString("+")
				} else if v.Type().Field(i).Name != "More" || depth < 3 {
					fill(v.Field(i), depth+1)
				}
			}
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
			fill(v.Index(0), depth+1)
			fill(v.Index(1), depth+1)
		}
	}
	fill(reflect.ValueOf(&value).Elem(), 0)
	return value
}

func (w *writer) app() apps.App {
	return apps.App{Name: w.text(), Origin: w.text(), Icon: image.NewNRGBA(image.Rect(0, 0, 256, 200))}
}

func lines(n int, mark string, dependency bool) (all []review.Line) {
	for i := range n {
		all = append(all, review.Line{Mark: mark, Name: fmt.Sprintf("lib%s%d-%t", mark, i, dependency), Detail: "22.3.6-1+deb12u1 → 22.3.6-1+deb12u2", Dependency: dependency})
	}
	return all
}

func (s *screen) showsAllOfEveryPageAndNothingOverAnything(size image.Point) {
	doubt := plain.Clip(strings.Repeat("Check this one. ", 20), flow.MaxDoubt)
	told := func(sections ...query.Section) flow.State {
		return flow.State{Items: []flow.Item{{Kind: flow.Told, Sections: sections}}}
	}
	fault := func(w *writer) flow.Item {
		return flow.Item{Kind: flow.Problem, Title: w.text(), Text: w.text(), Warnings: filled[[]string](w), Output: filled[[]string](w)}
	}
	for name, state := range map[string]func(*writer) flow.State{
		"request: a review": func(w *writer) flow.State {
			item := flow.Item{Kind: flow.Review, Review: filled[outline.Outline](w), Warnings: filled[[]string](w)}
			item.Apps = map[string]apps.App{item.Review.Lines[0].Name: w.app(), item.Review.Groups[0].Lines[0].Name: w.app()}
			q := flow.Question{Title: w.written[0], Verb: "Apply", Doubts: []string{doubt}, Warnings: 12, Licences: slices.Repeat(w.written[:1], 9)}
			return asking(q, flow.Item{Text: w.text()}, item)
		},
		"request: a long review": func(w *writer) flow.State {
			o := outline.Outline{Lines: slices.Concat(lines(50, "~", false), lines(45, "-", false)), Groups: []outline.Group{{Title: "Comes", Lines: lines(50, "+", true)}}}
			for _, line := range slices.Concat(o.Lines, o.Groups[0].Lines) {
				w.written = append(w.written, line.Name)
			}
			return asking(flow.Question{Verb: "Apply"}, flow.Item{Kind: flow.Review, Review: o})
		},
		"request: a review of a file": func(w *writer) flow.State {
			return asking(flow.Question{Verb: "Apply"}, flow.Item{Kind: flow.Review, Review: outline.Outline{Summary: "-" + w.text() + "\n+" + w.text()}})
		},
		"request: a conversation": func(w *writer) flow.State {
			asked := flow.Item{Kind: flow.Asked, Title: w.text(), Text: w.text(), Diff: w.text(), Warnings: filled[[]string](w)}
			state := asking(flow.Question{Title: asked.Title, Verb: "Allow", Doubts: []string{doubt, doubt}},
				flow.Item{Kind: flow.Said, Text: w.text()}, flow.Item{Kind: flow.Call, Text: w.text()}, flow.Item{Kind: flow.Answer, Text: w.text()}, asked)
			state.Asking, state.Badge = true, "Cloud: machine data goes to models.example.org"
			return state
		},
		"request: a choice": func(w *writer) flow.State { return asking(flow.Question{Options: filled[[]string](w)}) },
		"request: progress": func(w *writer) flow.State {
			return flow.State{Badge: w.text(), Progress: &host.Progress{Step: w.text(), Percent: 50}}
		},
		"request: a fault": func(w *writer) flow.State { return flow.State{Items: []flow.Item{fault(w)}} },
		"request: a search": func(w *writer) flow.State {
			entry := func() catalogue.Entry {
				return catalogue.Entry{Name: w.text(), Version: w.written[0], Summary: w.written[0]}
			}
			return flow.State{Searching: w.text(), Found: []flow.Result{{Entry: entry(), App: w.app()}, {Entry: entry(), App: apps.App{Origin: w.text()}}}}
		},
		"request: an answer": func(w *writer) flow.State {
			state := told(filled[query.Section](w), query.Section{Rows: []query.Row{{Cells: []string{w.text(), w.text(), w.text(), w.text(), w.text()}}}})
			state.Items[0].Title, state.Items[0].Text = w.text(), w.text()
			return state
		},
		"request: a log": func(w *writer) flow.State {
			section := filled[query.Section](w)
			section.Rows[1].Tone = query.Quote
			w.written = append(w.written, "| "+section.Rows[1].Cells[1])
			return told(section)
		},
		"request: a finding": func(w *writer) flow.State {
			cause, evidence := filled[query.Section](w), filled[query.Section](w)
			evidence.Joined = true
			return told(cause, evidence)
		},
		"history: all": func(w *writer) flow.State {
			proposal := request.Proposed{Client: w.text(), Action: action.Box{Action: action.Upgrade{}}}
			return flow.State{Record: flow.Record{
				Changes: []protocol.Change{{Outcome: protocol.OnTrial}}, Rows: []query.Row{{Cells: filled[[]string](w), More: []query.Row{{Cells: filled[[]string](w)}}}},
				Footer: w.text(), Proposed: []request.Proposed{proposal, proposal}, Problem: fault(w),
			}}
		},
		"settings: a fault": func(w *writer) flow.State { return flow.State{Notice: fault(w)} },
	} {
		w := new(writer)
		page, _, _ := strings.Cut(name, ":")
		s.see(page, state(w))
		faults := s.faults(size)
		s.unfold()
		faults = append(faults, s.faults(size)...)
		read := s.read()
		for _, text := range w.written {
			if !strings.Contains(read, text) {
				faults = append(faults, fmt.Sprintf("%.40q is not shown", text))
			}
		}
		if len(faults) > 0 {
			s.t.Errorf("%s, at %v:\n%s", name, size, strings.Join(faults[:min(len(faults), 5)], "\n"))
		}
	}
}

func (s *screen) leadsWithWhatWasAskedForAndFoldsTheDependencies() {
	for _, n := range []int{2, 200} {
		r := review.Review{Title: "Install krita", Lines: slices.Concat(lines(n, "+", true), lines(1, "~", true), []review.Line{
			{Mark: "+", Name: "krita", Detail: "5.1"}, {Mark: "-", Name: "rival"},
		})}
		r.Warnings = []string{"Mind this."}
		item := flow.Item{Kind: flow.Review, Review: outline.Of(r), Apps: map[string]apps.App{"krita": {Name: "Paint", Origin: "the archive"}}}
		s.see("request", asking(flow.Question{Verb: "Apply", Warnings: 1}, item))
		order := []string{"Install krita", "Paint", "krita  5.1", "the archive", "rival", "Mind this.", "lib+0", "1 warning"}
		if n > 2 {
			order[6] = "Comes with it (200)"
		}
		read := s.read()
		if folded := !strings.Contains(read, "lib+1"); folded != (n > 2) {
			s.t.Errorf("%d dependencies are shown as:\n%s", n, read)
		}
		for _, text := range order {
			var found bool
			if _, read, found = strings.Cut(read, text); !found || !s.inSight(text) {
				s.t.Errorf("%q is not in its place in:\n%s", text, s.read())
			}
		}
	}
}

func (s *screen) hidesNoRemoval() {
	r := review.Review{Lines: slices.Concat(lines(1, "-", false), lines(9, "-", true))}
	if s.see("request", flow.State{Items: []flow.Item{{Kind: flow.Review, Review: outline.Of(r)}}}); !strings.Contains(s.read(), "lib-8-true") {
		s.t.Errorf("removals are shown as:\n%s", s.read())
	}
}

func (s *screen) keepsWarningsOnTheFirstScreenOfALongReview() {
	for _, n := range []int{6, 7, 300} {
		o := outline.Outline{Title: "Upgrade the system", Summary: "Download 1 GB.", Lines: lines(n, "~", false), Warnings: []string{"This cannot be undone."}}
		if s.see("request", asking(flow.Question{Verb: "Apply"}, flow.Item{Kind: flow.Review, Review: o})); !s.inSight(o.Title) || !s.inSight(o.Warnings[0]) {
			s.t.Errorf("%d lines hide the title or the warning", n)
		}
	}
}

func (s *screen) bringsTheNewestItemIntoSightOnce() {
	long := func(title string) flow.Item {
		o := outline.Outline{Title: title, Lines: lines(30, "+", false), Groups: []outline.Group{{Title: "Comes", Lines: lines(9, "+", true)}}}
		return flow.Item{Kind: flow.Review, Review: o}
	}
	state := flow.State{Items: []flow.Item{long("The first")}}
	s.see("request", state)
	for title, item := range map[string]flow.Item{"Done": {Kind: flow.Done, Title: "Done"}, "The second": long("The second")} {
		state.Items = append(slices.Clip(state.Items), item)
		s.show(state)
		if s.settle(); !s.inSight(title) {
			s.t.Errorf("%q is out of sight", title)
		}
	}
	s.get("scroll").Set("value", 0.0)
	if s.unfold(); !s.inSight("The first") {
		s.t.Error("unfolding moved the page")
	}
	if s.see("request", flow.State{Items: []flow.Item{long("Another")}}); !s.inSight("Another") {
		s.t.Error("a new request is not read from its top")
	}
}
