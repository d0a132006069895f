package action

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
