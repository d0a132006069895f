package review

import (
	"fmt"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/kind"
)

// wordings has one entry for each of the subject's actions.
func (s Subject) wordings() (all []kind.Wording) {
	switch s.Action.(type) {
	case nil:
		if s.Update {
			return []kind.Wording{{Name: "Update the system's sources", Nothing: "The system's sources are up to date."}}
		}
		return []kind.Wording{{Name: "Bring the machine to what reeve has on record"}}
	case action.Undo:
		if s.Undoes == 0 { // it is not of one whole change of reeve's, and has a name of its own
			return []kind.Wording{{Name: s.Undoing}}
		}
		return []kind.Wording{{Name: fmt.Sprintf("Undo change %d (%s)", s.Undoes, s.Undoing)}}
	case action.Follow:
		return []kind.Wording{{Name: "Follow the running generation"}}
	}
	for _, a := range action.Each(s.Action) {
		if k, owned := kind.Of(a); owned {
			all = append(all, k.Word(a, s.Plan))
		}
	}
	return all
}

// Name says in a few words what the change is: "Install ripgrep".
func (s Subject) Name() string {
	var names []string
	for _, w := range s.wordings() {
		names = append(names, strings.ToLower(w.Name[:1])+w.Name[1:])
	}
	return plain.Capital(plain.Some(names, 6))
}

// about goes after the name, where the change is about one thing that can be described.
func (s Subject) about() string {
	if all := s.wordings(); len(all) == 1 {
		return all[0].About
	}
	return ""
}

func (s Subject) whyNothing() string {
	var sentences []string
	for _, w := range s.wordings() {
		if w.Nothing == "" {
			return "The machine is already as you asked."
		}
		sentences = append(sentences, w.Nothing)
	}
	return strings.Join(sentences, " ")
}
