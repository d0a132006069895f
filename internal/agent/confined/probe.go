package confined

import (
	"context"
	"reflect"
	"slices"

	"reeve/internal/agent/model"
	"reeve/internal/base/fault"
	"reeve/internal/core/action"
)

// A Probe says whether the model can do one thing that reeve needs of it.
type Probe struct {
	Name  string       `json:"name"`
	For   string       `json:"for"`
	Works bool         `json:"works"`
	Error *fault.Error `json:"error,omitzero"`
}

// Probe makes one structured call and one tool call. They hold nothing of the machine's or the person's.
func (b *Model) Probe(ctx context.Context) []Probe {
	probes := []Probe{{Name: "structured", For: "reading requests"}, {Name: "tools", For: "`reeve ask`"}}
	for i, try := range []func(context.Context) error{b.probeSchema, b.probeTools} {
		if err := try(ctx); err != nil {
			probes[i].Error = fault.From(err)
		}
		probes[i].Works = probes[i].Error == nil
	}
	return probes
}

func (b *Model) probeSchema(ctx context.Context) error {
	_, err := b.Choose(ctx, model.Request{
		System:   "You turn one request about a Linux machine into one action, as JSON.",
		Messages: []model.Message{{Role: model.User, Text: "install jq"}},
		Schema:   model.Schema(model.Actions(), nil), // the real one, as a server may balk at its size
	})
	return err
}

func (b *Model) probeTools(ctx context.Context) error {
	tool := model.Tool{Name: "search_packages", Description: "Find packages.", Parameters: model.Parameters(reflect.TypeFor[action.Search](), false)}
	m, err := b.Chat(ctx, "Answer by calling a tool.", []model.Message{{Role: model.User, Text: "Search the packages for jq."}}, []model.Tool{tool}, nil)
	if err == nil && !slices.ContainsFunc(m.Calls, func(call model.Call) bool { return call.Name == tool.Name }) {
		return fault.Failed("the model did not call the tool that it was asked to").
			Then("Choose a model that takes tools. llama.cpp may need --jinja.")
	}
	return err
}
