package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/agent/model"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/provenance"
)

// A Tool is a row of the tool table.
type Tool struct {
	model.Tool
	// Principal is under whose rights its effect is decided.
	Principal policy.Principal
	// Paths says, for each argument that is a path, whether the tool reads or
	// writes it. Each is checked against the fence before Prepare is called.
	Paths map[string]fence.Access
	// Prepare reads a call's arguments, a JSON object, and says what the call
	// would do. It has no effect. Beside an error, the Step's Label, if set, is the error's.
	Prepare func(ctx context.Context, arguments jsontext.Value) (Step, error)
}

// A Step is a call that is ready to be decided on.
type Step struct {
	Title  string           // what it does, whole, as the person is to confirm it: "fetch https://…"
	Effect policy.Effect    // the zero value only reads
	Label  provenance.Label // of its result, and of its error
	// Do carries it out. Its text is scrubbed and cut to MaxResult afterwards.
	Do func(ctx context.Context) (string, error)
}

// call takes one tool call through every check, and always has a result for the model.
func (c *Conversation) call(ctx context.Context, call model.Call) (model.Message, Called) {
	result := model.Message{Role: model.Result, CallID: call.ID}
	tool, step, err := c.prepare(ctx, call)
	labelled := err != nil && step.Label.Kind != ""
	called := Called{Tool: call.Name, Shown: plain.Clip(secret.Scrub(cmp.Or(step.Title, call.Name)), 200)}
	if ctx.Err() == nil {
		c.Front.Call(called.Shown)
	}
	if err == nil {
		err = c.admit(ctx, step.Label.Class)
	}
	if err == nil {
		err = c.authorize(ctx, tool.Principal, step.Effect, Question{Title: step.Title})
	}
	var text string
	if c.wrote = false; err == nil {
		text, err = step.Do(ctx)
		labelled = true
	}
	if labelled && !step.Label.Trusted() {
		c.taint.Add(step.Label)
		result.Text = "[untrusted: " + step.Label.String() + "]\n"
	}
	if err != nil {
		called.Error = c.scrubFault(ctx, err, labelled)
		if called.Error.Code != fault.Cancelled {
			c.Front.Notice(strings.TrimSpace(sentence(called.Error.Message) + ". " + called.Error.Remedy))
		}
		result.Failed = true
		result.Text += strings.TrimSpace(string(called.Error.Class)+": "+called.Error.Message+". "+called.Error.Remedy) + "\n"
	}
	// Scrub first: a cut could leave a part of a credential that nothing knows for one.
	clean, err := c.scrub(ctx, strings.ToValidUTF8(result.Text+text, "\uFFFD"))
	switch facts := step.Label.Kind == provenance.Machine && step.Label.Class != policy.Personal; {
	case err == nil:
	case facts || !labelled: // it holds only reeve's words, and the model's own
		clean = secret.Scrub(result.Text + text)
	default:
		if ctx.Err() == nil {
			c.Front.Notice("The result was withheld: " + plain.Line(err.Error()) + ".")
		}
		clean = "the result was withheld, as it could not be checked for secrets"
		if c.wrote {
			clean = "The write was done. Otherwise " + clean
			break
		}
		clean, result.Failed, called.Error = "failed: "+clean, true, cmp.Or(called.Error, fault.From(err))
	}
	result.Text = cmp.Or(shorten(clean, MaxResult), "(nothing)")
	return result, called
}

func (c *Conversation) prepare(ctx context.Context, call model.Call) (tool Tool, step Step, err error) {
	if err := ctx.Err(); err != nil {
		return tool, step, err
	}
	at := slices.IndexFunc(c.tools, func(t Tool) bool { return t.Name == call.Name })
	if at < 0 {
		return tool, step, fault.Usage("there is no tool %.64q", call.Name)
	}
	tool = c.tools[at]
	arguments := jsontext.Value(cmp.Or(strings.TrimSpace(call.Arguments), "{}"))
	var fields map[string]jsontext.Value
	if json.Unmarshal(arguments, &fields) != nil || fields == nil {
		return tool, step, fault.Usage("the arguments of %s are not one JSON object", tool.Name)
	}
	for name, access := range tool.Paths {
		var path string
		if json.Unmarshal(fields[name], &path) == nil && path != "" {
			if err := c.fenceFor(c.abs(path), access).Check(c.abs(path), access); err != nil {
				return tool, Step{Title: string(access) + " " + path}, err
			}
		}
	}
	step, err = tool.Prepare(ctx, arguments)
	return tool, step, err
}

// scrub removes credentials by identity and then by shape.
func (c *Conversation) scrub(ctx context.Context, text string) (string, error) {
	text, err := c.Machine.Scrub(ctx, text)
	if err != nil {
		return "", fmt.Errorf("cannot check for registered secrets: %w", err)
	}
	return secret.Scrub(text), nil
}

// scrubFault takes an error that may quote something outside, or else only reeve and the model.
func (c *Conversation) scrubFault(ctx context.Context, err error, outside bool) *fault.Error {
	f := fault.From(err)
	if ctx.Err() != nil {
		return fault.From(context.Canceled)
	}
	for _, text := range []*string{&f.Message, &f.Remedy} {
		clean, err := c.scrub(ctx, strings.ToValidUTF8(*text, "\uFFFD"))
		if err != nil && outside {
			return fault.From(err)
		} else if err != nil {
			clean = secret.Scrub(*text)
		}
		*text = plain.Clip(clean, 1000)
	}
	return f
}

// shorten keeps both ends of a text that is over the limit, and says what is missing.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := strings.ToValidUTF8(text[:limit*3/4-100], ""), strings.ToValidUTF8(text[len(text)-limit/4:], "")
	return fmt.Sprintf("%s\n[%d bytes left out here: ask for less]\n%s", head, len(text)-len(head)-len(tail), tail)
}

// sentence is text on one line, with a capital.
func sentence(text string) string { return plain.Capital(plain.Line(text)) }

func (c *Conversation) abs(path string) string { return c.fence.Abs(path, c.Dir) }
