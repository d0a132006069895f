package turn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/assist/model"
	"reeve/internal/core/egress"
	"reeve/internal/core/fault"
	"reeve/internal/core/plain"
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
	if err == nil {
		text, err = step.Do(ctx)
		labelled = true
	}
	if labelled && !step.Label.Trusted() {
		c.taint.Add(step.Label)
		result.Text = "[untrusted: " + step.Label.String() + "]\n"
	}
	if err != nil {
		called.Error = c.scrubFault(ctx, err)
		if called.Error.Code != fault.Cancelled {
			c.Front.Notice(strings.TrimSpace(sentence(called.Error.Message) + ". " + called.Error.Remedy))
		}
		result.Failed = true
		result.Text += strings.TrimSpace(string(called.Error.Class)+": "+called.Error.Message+". "+called.Error.Remedy) + "\n"
	}
	// Scrub first: a cut could leave a part of a credential that nothing knows for one.
	clean, err := c.scrub(ctx, strings.ToValidUTF8(result.Text+text, "\uFFFD"))
	if err != nil {
		clean, result.Failed = "failed: the result was withheld, as it could not be checked for secrets", true
		called.Error = cmp.Or(called.Error, fault.From(err))
		if ctx.Err() == nil {
			c.Front.Notice("The result was withheld: " + plain.Line(err.Error()) + ".")
		}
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
			if err := c.fence.Check(c.abs(path), access); err != nil {
				return tool, Step{Title: string(access) + " " + path}, err
			}
		}
	}
	step, err = tool.Prepare(ctx, arguments)
	return tool, step, err
}

// admit lets data of a class into the context. For a cloud, that may take the
// person's consent, which is asked once a conversation whatever the answer.
func (c *Conversation) admit(ctx context.Context, class policy.Class) error {
	if !class.Valid() {
		class = policy.Personal
	}
	if c.class.With(class) == c.class {
		return nil
	}
	for refused, err := range c.withheld {
		if refused.With(class) == class {
			return err
		}
	}
	err := c.Model.Raise(ctx, class, false)
	if fault.Has(err, egress.CodeClass) {
		what := "system facts, logs and command output"
		if class == policy.Personal {
			what = "your files and memory, and " + what + ","
		}
		err = c.confirm(ctx, Question{
			Title:   "send " + what + " to the cloud model for the rest of this conversation",
			Because: fmt.Sprintf("the policy's cloud_classes does not list %q", class),
		})
		if err == nil {
			err = c.Model.Raise(ctx, class, true)
		} else if ctx.Err() == nil {
			c.withheld[class] = err
		}
	}
	if err == nil {
		c.class = class
	}
	return err
}

// decide is the policy's word on an effect, in the conversation as it stands.
func (c *Conversation) decide(who policy.Principal, effect policy.Effect) policy.Decision {
	// The model composes what goes out, and can put in it anything that it has seen.
	if effect.Reach == policy.Outward && c.private() && !slices.Contains(c.Policy.CloudClasses, c.class) {
		effect.Asks = append(slices.Clip(effect.Asks), fmt.Sprintf("it could carry %s data out of this conversation", c.class))
	}
	if who == policy.Owner {
		return policy.Decision{Verdict: policy.Refuse, Reason: "no tool speaks as the owner"}
	}
	decision := c.Policy.Decide(who, c.taint.Tainted(), effect)
	if asks := plain.List(effect.Asks); decision.Verdict == policy.Confirm && asks != "" {
		decision.Reason = asks // the taint has a line of its own
	}
	return decision
}

// private reports whether the context holds more than the person's words and public text.
func (c *Conversation) private() bool { return c.class != policy.Request }

// authorize returns nil once the policy, or the person, has allowed an effect.
func (c *Conversation) authorize(ctx context.Context, who policy.Principal, effect policy.Effect, q Question) error {
	switch decision := c.decide(who, effect); decision.Verdict {
	case policy.Allow:
		return nil
	case policy.Confirm:
		q.Because = decision.Reason
		return c.confirm(ctx, q)
	default:
		return fault.Refused("cannot %s: %s", plain.Clip(q.Title, 200), decision.Reason)
	}
}

func (c *Conversation) confirm(ctx context.Context, q Question) error {
	deed := plain.Clip(q.Title, 200)
	q.Title = reveal(q.Title)
	q.Title, q.Because, q.Tainted = sentence(q.Title), plain.Line(q.Because), c.taint.String()
	for _, text := range []*string{&q.Title, &q.Diff, &q.Because, &q.Tainted} {
		var err error
		if *text, err = c.Machine.Scrub(ctx, *text); err != nil {
			return err
		}
	}
	q.Diff = reveal(q.Diff)
	switch yes, err := c.Front.Confirm(ctx, q); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fault.Declined("cannot %s: it needs a confirmation, and there is nobody to ask", deed).
			Then("Run `reeve ask` on a terminal.")
	case !yes:
		return fault.Declined("cannot %s: the answer was no", deed)
	}
	return nil
}

// reveal spells out each character that would show as nothing, or as a plain
// space. A run of them can carry any data past the person.
func reveal(text string) string {
	var out strings.Builder
	for _, r := range text {
		blank := r == '\u2800' || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if r >= utf8.RuneSelf && (blank || !unicode.IsPrint(r)) {
			fmt.Fprintf(&out, "<%U>", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// scrub removes credentials by identity and then by shape.
func (c *Conversation) scrub(ctx context.Context, text string) (string, error) {
	text, err := c.Machine.Scrub(ctx, text)
	if err != nil {
		return "", fmt.Errorf("cannot check for registered secrets: %w", err)
	}
	return secret.Scrub(text), nil
}

func (c *Conversation) scrubFault(ctx context.Context, err error) *fault.Error {
	f := fault.From(err)
	if ctx.Err() != nil {
		return fault.From(context.Canceled)
	}
	for _, text := range []*string{&f.Message, &f.Remedy} {
		clean, err := c.scrub(ctx, strings.ToValidUTF8(*text, "\uFFFD"))
		if err != nil {
			return fault.From(err)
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
