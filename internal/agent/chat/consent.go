package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/egress"
	"reeve/internal/core/policy"
)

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
		*text = c.forThePerson(ctx, *text)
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

// forThePerson hides registered secrets in what only the person will see, where that can be done.
func (c *Conversation) forThePerson(ctx context.Context, text string) string {
	if clean, err := c.Machine.Scrub(ctx, text); err == nil {
		return clean
	}
	return text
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
