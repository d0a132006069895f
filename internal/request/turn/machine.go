package turn

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/assist/model"
	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
)

func fact(class policy.Class) provenance.Label {
	return provenance.Label{Kind: provenance.Machine, Class: class}
}

// A package's summary counts as a fact: it comes from the sources that the owner trusts with root.
func (c *Conversation) searchPackages(a struct {
	Query string `json:"query"`
}) (Step, error) {
	step := Step{Title: fmt.Sprintf("search packages for %q", a.Query), Label: fact(policy.Request)}
	step.Do = func(ctx context.Context) (string, error) {
		entries, caveats, err := c.Machine.Search(ctx, a.Query, 10)
		var out strings.Builder
		for _, entry := range entries {
			fmt.Fprintf(&out, "%s %s: %s\n", entry.Name, entry.Version, plain.Clip(entry.Summary, 100))
		}
		if len(caveats) > 0 { // their own words may name a private source
			out.WriteString("[some of the package lists are missing, so there may be more]\n")
		}
		return out.String(), err
	}
	return step, action.Validate(action.Search{Query: a.Query})
}

func (c *Conversation) status(a struct {
	Packages []string `json:"packages,omitzero"`
}) (Step, error) {
	packages, err := action.ParsePackages(a.Packages...)
	step := Step{Title: strings.TrimSpace("look at the status " + quote(a.Packages)), Label: fact(policy.Request)}
	step.Do = func(ctx context.Context) (string, error) {
		status, err := c.Machine.Status(ctx, packages)
		if err != nil {
			return "", err
		}
		data, err := json.Marshal(map[string]any{
			"host": status.Host, "packages": status.Packages, "holds": status.Holds, "updates": len(status.Updates),
			"capabilities": slices.Sorted(maps.Keys(status.Genome.Capabilities)), "drift": status.Drift, "reboot_due": status.Reboot != "",
		}, json.Deterministic(true))
		return string(data), err
	}
	return step, err
}

// Only the keeper's own words are given. A change's request and reason may be a stranger's.
func (c *Conversation) history(struct{}) (Step, error) {
	return Step{Title: "look at the history", Label: fact(policy.Machine), Do: func(ctx context.Context) (string, error) {
		changes, err := c.Machine.History(ctx)
		var out strings.Builder
		for _, change := range changes[max(len(changes)-30, 0):] {
			kind, _, _ := strings.Cut(string(change.Principal), ":")
			fmt.Fprintf(&out, "%d %s, by %s: %s (%s)\n", change.ID, change.Time.Local().Format("2006-01-02 15:04"), kind, change.Title, change.Outcome)
		}
		return out.String(), err
	}}, nil
}

// ActionSchema describes the actions that admit lets through, in their own JSON
// form. No provider allows a choice at the top of a tool's schema, so the kinds'
// fields stand side by side, and forms says which belong together: "install(packages), …".
func ActionSchema(admit func(action.Action) bool) (schema jsontext.Value, forms string) {
	var kinds, each []string
	properties := map[string]any{}
	for _, a := range model.Actions() {
		if !admit(a) {
			continue
		}
		var names []string
		for field := range reflect.TypeOf(a).Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			names, properties[name] = append(names, name), describe(field.Type)
		}
		kinds, each = append(kinds, string(a.Kind())), append(each, fmt.Sprintf("%s(%s)", a.Kind(), strings.Join(names, ", ")))
	}
	properties["action"] = map[string]any{"type": "string", "enum": kinds}
	return object(properties, []string{"action"}), strings.Join(each, ", ")
}

func (c *Conversation) proposeAction() Tool {
	schema, forms := ActionSchema(proposable)
	return Tool{
		Tool: model.Tool{
			Name: "propose_action", Parameters: schema,
			Description: "Change the system or the desktop. Give only the fields of that action: " + forms + ".",
		},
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
