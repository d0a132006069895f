package chat

import (
	"context"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/scribe"
)

// editFile tells the model whether a text is in a file, so it needs the right to read as well, and its result is personal.
func (c *Conversation) editFile(a struct {
	Path string `json:"path" path:"write"`
	Old  string `json:"old" doc:"text that is in the file exactly once"`
	New  string `json:"new"`
}) (Step, error) {
	path := c.abs(a.Path)
	step := Step{Title: "edit " + c.fence.Short(path), Label: fact(policy.Personal)}
	if a.Old == "" {
		return Step{Title: step.Title}, fault.Usage("edit_file needs the text to replace").Then("write_file makes a new file.")
	}
	step.Do = func(ctx context.Context) (string, error) {
		return c.writing(ctx, path, func(real string) (scribe.Edit, error) {
			before, err := c.editable(ctx, path, real)
			if err != nil {
				return scribe.Edit{}, err
			}
			after, err := replaceOnce(string(before.Data), a.Old, a.New)
			return scribe.Edit{Path: path, From: &before, To: scribe.Content([]byte(after), 0)}, err
		})
	}
	return step, nil
}

// editable returns a file that the model could have read whole. With a credential in it, an
// edit could test a guess, or take away what makes it look like one.
func (c *Conversation) editable(ctx context.Context, path, real string) (scribe.State, error) {
	f, err := c.fence.Open(path)
	if err != nil {
		return scribe.State{}, err
	}
	_, err = text(f)
	if f.Close(); err != nil {
		return scribe.State{}, fault.Failed("cannot edit %s: %w", c.fence.Short(path), err)
	} else if readable, _ := c.fence.Resolve(path, fence.Read); readable != real {
		return scribe.State{}, fault.Failed("cannot edit %s: it was moved meanwhile", c.fence.Short(path))
	}
	state, err := scribe.Inspect(real)
	if err != nil {
		return state, err
	}
	content := strings.ToValidUTF8(string(state.Data), "\uFFFD")
	seen, err := c.scrub(ctx, content)
	if err == nil && seen != content {
		err = fault.Refused("cannot edit %s: it holds a credential", c.fence.Short(path)).Then("Give the person the line and the correction.")
	}
	return state, err
}

// replaceOnce keeps the line ends of a file that was saved on Windows.
func replaceOnce(content, old, replacement string) (string, error) {
	if lines := strings.Count(content, "\n"); lines > 0 && strings.Count(content, "\r\n") == lines {
		windows := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		old, replacement = windows.Replace(old), windows.Replace(replacement)
	}
	switch at := strings.Index(content, old); {
	case at < 0:
		return "", fault.Usage("the file does not hold that text").Then("Read it again.")
	case strings.Contains(content[at+1:], old):
		return "", fault.Usage("the file holds that text more than once").Then("Give more of what is around it.")
	}
	return strings.Replace(content, old, replacement, 1), nil
}
