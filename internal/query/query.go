// Package query is what reeve can tell. A query is typed arguments and a
// function that returns a view. The terminal, the window, MCP and the agent all
// ask these, and none words an answer itself. A query has only its caller's rights.
package query

import (
	"context"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/base/misfit"
	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/client"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/hosts"
	"reeve/internal/proposed"
)

// A Query is a value of one of this package's types of arguments, such as Search.
type Query interface {
	// Deed says what asking does: "look at the history".
	Deed() string
	// Label says whose words the answer may hold, and how private it is, for a model.
	Label() provenance.Label
	// Check refuses arguments that are out of bounds.
	Check() error
	answer(context.Context, Asker) (View, error)
}

// A Tool is a query as it is offered to a model or to another agent.
type Tool struct {
	Name, Description string
	Private           string // the answers, if any, that another agent gets only with the class machine
	Arguments         reflect.Type
	// Decode reads and checks the arguments, a JSON object.
	Decode func([]byte) (Query, error)
}

// Tools is the table.
func Tools() []Tool {
	forms := each(Topics(), func(t [2]string) string { return t[0] + ": " + t[1] })
	var private []string
	for _, t := range topics() {
		if t.strangers {
			private = append(private, string(t.name))
		}
	}
	return []Tool{
		tool[Search]("search", "Find packages by name, command or purpose, or by a file that they hold, such as zlib.h or libssl.so."),
		tool[Status]("status", "What reeve manages and what is due or, given names, whether those packages are installed."),
		tool[History]("history", "The latest changes, oldest first, with who proposed each and how it ended."),
		tool[Show]("show", "Answer a question about this machine. The topics, each with its subject: "+strings.Join(forms, "; ")+".").
			keeping("the topics " + plain.List(private)),
		tool[Diagnose]("diagnose", "Find what is wrong: causes, evidence, recent changes and fixes. "+
			"The subject is the name of a service or a program. With no area, all are checked.").keeping("all of this"),
	}
}

func (t Tool) keeping(private string) Tool {
	t.Private = private
	return t
}

func tool[Q Query](name, description string) Tool {
	return Tool{name, description, "", reflect.TypeFor[Q](), func(arguments []byte) (Query, error) {
		var q Q
		if err := json.Unmarshal(arguments, &q, json.RejectUnknownMembers(true)); err != nil {
			return nil, fault.Usage("%w", misfit.Plain(err))
		}
		return q, q.Check()
	}}
}

// For returns the query that answers an action, or nil.
func For(a action.Action) Query {
	switch a := a.(type) {
	case action.Search:
		return Search{Query: a.Query}
	case action.Status:
		return Status(a)
	case action.Show:
		return Show(a)
	case action.Diagnose:
		return Diagnose(a)
	}
	return nil
}

// An Audience is who will read an answer. Only the person is given a change's output, or their own words.
type Audience int

// The audiences.
const (
	Agent  Audience = iota // reeve's own model
	Client                 // another agent, over MCP
	Person
)

// An Asker is who asks, and what they can reach.
type Asker struct {
	Audience Audience
	Host     hosts.Facts
	Keeper   *client.Client
	Index    Catalogue
	Report   host.Report
	Home     string
	Proposed proposed.Tray
	Now      time.Time

	probing bool // the person has agreed to packets being sent
}

// A Catalogue is what queries need of the index of packages.
type Catalogue interface {
	Catalogue(context.Context) (*catalogue.Catalogue, error)
	// Search follows Catalogue. It also returns a sentence for each gap that may have spoiled the answer.
	Search(ctx context.Context, words string, limit int) ([]catalogue.Entry, []string)
}

// Ask answers a query.
func (a Asker) Ask(ctx context.Context, q Query) (View, error) {
	if err := q.Check(); err != nil {
		return View{}, err
	}
	return q.answer(ctx, a)
}

// fact labels numbers and checked names, which leave a conversation untainted.
func fact(class policy.Class) provenance.Label {
	return provenance.Label{Kind: provenance.Machine, Class: class}
}

func usage(err error) error {
	if err != nil {
		return fault.Usage("%w", err)
	}
	return nil
}
