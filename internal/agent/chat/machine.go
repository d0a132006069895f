package chat

import (
	"cmp"
	"context"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/agent/model"
	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/query"
)

func fact(class policy.Class) provenance.Label {
	return provenance.Label{Kind: provenance.Machine, Class: class}
}

// queries makes a tool of each row of the query table.
func (c *Conversation) queries() (tools []Tool) {
	names := map[string]string{"search": "search_packages"} // beside search_files
	for _, t := range query.Tools() {
		tools = append(tools, Tool{
			Tool:      model.Tool{Name: cmp.Or(names[t.Name], t.Name), Description: t.Description, Parameters: model.Parameters(t.Arguments, false)},
			Principal: policy.Agent,
			Prepare: func(_ context.Context, arguments jsontext.Value) (Step, error) {
				q, err := t.Decode(arguments)
				if err != nil {
					return Step{}, err
				}
				return Step{Title: q.Deed(), Label: q.Label(), Do: c.asking(q)}, nil
			},
		})
	}
	return tools
}

func (c *Conversation) asking(q query.Query) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		v, err := c.Machine.Ask(ctx, q)
		return v.Text(), err
	}
}

func (c *Conversation) proposeAction() Tool {
	schema, forms := model.ActionParameters(func(a action.Action) bool { return proposable(a) && (c.Offer == nil || c.Offer(a)) }, struct{}{})
	description := "Change the system or the desktop. Give only the fields of that action: " + forms + "."
	if forms == "" {
		schema, description = model.Parameters(reflect.TypeFor[struct{}](), false), "The policy lets you change nothing."
	}
	return Tool{
		Tool:      model.Tool{Name: "propose_action", Parameters: schema, Description: description},
		Principal: policy.Agent,
		Prepare: func(ctx context.Context, arguments jsontext.Value) (Step, error) {
			a, err := c.Model.Check(ctx, arguments)
			if err != nil {
				return Step{}, err
			} else if !proposable(a) {
				return Step{}, fault.Usage("%s is not an action that changes anything", a.Kind())
			}
			form, err := action.Encode(a)
			step := Step{Title: "propose " + string(form), Label: fact(policy.Request)}
			// It declares no effect, because the keeper judges the plan and not the verb.
			step.Do = func(ctx context.Context) (string, error) {
				outcome, err := c.Machine.Act(ctx, a, c.words, c.taint.String())
				// Such an error can quote a stranger: the name of a device, a network or a release.
				if _, image := a.(action.AppImage); err != nil && (image || a.Kind().Class() == action.Desktop) {
					c.taint.Add(provenance.Label{Kind: provenance.Log, Source: "of " + string(a.Kind()), Class: policy.Request})
				}
				return outcome, err
			}
			return step, err
		},
	}
}

func proposable(a action.Action) bool {
	return a.Kind().Class() == action.Change || a.Kind().Class() == action.Desktop
}
