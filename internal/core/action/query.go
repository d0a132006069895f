package action

import (
	"errors"
	"strings"

	"reeve/internal/core/ident"
)

// Search looks in the catalogue.
type Search struct {
	Query string `json:"query"`
}

func (Search) Kind() Kind     { return "search" }
func (a Search) check() error { return checkText("the query", a.Query, 256) }

// Status shows what reeve manages, or the state of the packages named.
type Status struct {
	Packages []Package `json:"packages"`
}

func (Status) Kind() Kind     { return "status" }
func (a Status) check() error { return checkPackages(a.Packages, 0) }

// Show answers a question about the machine.
type Show struct {
	Topic   Topic  `json:"topic"`
	Subject string `json:"subject,omitempty"` // a package, unit, file, port, setting or time
}

func (Show) Kind() Kind { return "show" }
func (a Show) check() error {
	return errors.Join(ident.CheckEnum("topic", a.Topic), checkSubject(a.Subject))
}

// A Topic is something that reeve can tell.
type Topic string

// Values lists the topics.
func (Topic) Values() []string {
	return []string{
		"package", "files", "owner", "why", "installed", "updates", "sources", "reboot", "service", "logs", "ports",
		"disk", "memory", "hardware", "setting", "history", "generations", "option",
	}
}

// Diagnose looks for what is wrong: in one area or, with none, in all.
type Diagnose struct {
	Area    Area   `json:"area,omitempty"`
	Subject string `json:"subject,omitempty"`
	Printed string `json:"printed,omitempty"` // the lines of an error that was pasted
}

func (Diagnose) Kind() Kind { return "diagnose" }
func (a Diagnose) check() error {
	if a == (Diagnose{}) {
		return nil
	}
	return errors.Join(ident.CheckEnum("area", a.Area), checkSubject(a.Subject), checkPrinted(a.Printed))
}

// An Area is a part of the machine in which something can be wrong.
type Area string

// Values lists the areas.
func (Area) Values() []string {
	return []string{
		"packages", "disk", "service", "program", "drivers", "network", "sound", "graphics", "media", "printing", "boot", "crashes", "speed", "clock",
	}
}

func checkPrinted(lines string) error {
	if lines == "" {
		return nil
	}
	return checkText("the pasted error", strings.ReplaceAll(lines, "\n", " "), 15<<10)
}

func checkSubject(subject string) error {
	if subject == "" {
		return nil
	}
	return checkText("the subject", subject, 1024)
}

// Question says that the words ask for an answer, not for a change.
type Question struct{}

func (Question) Kind() Kind   { return "question" }
func (Question) check() error { return nil }

// maxReason is the limit on a verdict's reason, in bytes.
const maxReason = 512

// Refuse says that the words ask for something that reeve never does.
type Refuse struct {
	Reason string `json:"reason"`
}

func (Refuse) Kind() Kind     { return "refuse" }
func (a Refuse) check() error { return checkText("the reason", a.Reason, maxReason) }

// Unclear says that the words could not be read as one action.
type Unclear struct {
	Reason string `json:"reason"`
}

func (Unclear) Kind() Kind     { return "unclear" }
func (a Unclear) check() error { return checkText("the reason", a.Reason, maxReason) }
