package chat

import (
	"context"
	"fmt"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/core/tool/scribe"
)

func (c *Conversation) writeFile(a struct {
	Path    string `json:"path" path:"write"`
	Content string `json:"content"`
}) (Step, error) {
	path := c.abs(a.Path)
	step := Step{Title: "write " + c.fence.Short(path), Label: provenance.Label{Kind: provenance.Machine, Class: policy.Request}}
	step.Do = func(ctx context.Context) (string, error) {
		return c.writing(ctx, path, func(real string) (scribe.Edit, error) {
			return scribe.Edit{Path: path, To: scribe.Content([]byte(a.Content), 0)}, c.keepsCredentials(ctx, real, a.Content)
		})
	}
	return step, nil
}

// writing makes one edit, which is worked out once the path is known to be inside the write fence.
func (c *Conversation) writing(ctx context.Context, path string, compose func(real string) (scribe.Edit, error)) (string, error) {
	real, err := c.fence.Resolve(path, fence.Write)
	if err != nil {
		return "", err
	}
	edit, err := compose(real)
	var w *scribe.Write
	if err == nil {
		w, err = c.scribe.Plan(edit)
	}
	if err == nil {
		err = c.write(ctx, w, nil)
	}
	if err != nil {
		if real != path { // the error may name where a stranger's link leads
			c.taint.Add(provenance.Label{Kind: provenance.File, Source: c.fence.Short(path), Class: policy.Personal})
		}
		return "", err
	}
	return "Written.", nil
}

// keepsCredentials refuses to write back the marks that scrubbing left in a file, in place of its credentials.
func (c *Conversation) keepsCredentials(ctx context.Context, real, content string) error {
	marks := func(text string) int {
		return strings.Count(text, strings.TrimSuffix(secret.Redacted, "]")) + strings.Count(text, secret.HandlePrefix)
	}
	if marks(content) == 0 {
		return nil
	}
	old, _ := scribe.Inspect(real) // the scribe reports what is wrong with it
	seen, err := c.scrub(ctx, strings.ToValidUTF8(string(old.Data), "\uFFFD"))
	if err == nil && marks(seen) > marks(string(old.Data)) {
		return fault.Refused("cannot write the file: it holds a credential, which would be replaced by the mark that hides it")
	}
	return err
}

// write has a planned write reviewed and applied. asks are further reasons to confirm it.
func (c *Conversation) write(ctx context.Context, w *scribe.Write, asks []string) error {
	if w.Empty() {
		return nil
	}
	effect := w.Effect()
	effect.Asks = append(asks, effect.Asks...)
	q := Question{Title: w.Summary()}
	if c.decide(policy.Agent, effect).Verdict == policy.Confirm {
		// Not by shape, or the model could hide a line from the person by dressing it as a credential.
		q.Diff = w.Diff(func(text string) string { return c.forThePerson(ctx, text) })
	}
	done := "Done: %s. Undo with `reeve undo`."
	if w.Unsaved() != "" {
		q.Warning, done = "This cannot be undone: "+plain.Line(w.Unsaved())+".", "Done: %s. It has no snapshot."
	}
	if unshown := w.Unshown(); len(unshown) > 0 {
		q.Warning = strings.TrimSpace(q.Warning + " Not shown, and may hold anything: " + plain.Clip(plain.List(unshown), 300) + ".")
	}
	if err := c.authorize(ctx, policy.Agent, effect, q); err != nil {
		return err
	}
	if err := c.scribe.Apply(w, policy.Agent); err != nil {
		return err
	}
	c.wrote = true
	c.Front.Notice(fmt.Sprintf(done, w.Summary()))
	return nil
}
