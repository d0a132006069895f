// Package defaults makes the person's own desktop follow the machine's browser and keyboard, where it has a choice
// of its own that would hide them. The keeper owns the setting and its undo; this package runs as the person.
package defaults

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/setting"
	"reeve/internal/desktop/session"
)

// A control is the desktop's own choice for one setting.
type control struct {
	program  string
	get, set []string
	// want is the desktop's word for a value, given what it has. It is "" where the machine's setting shows through.
	want func(s session.Session, value, has string) string
}

func controls() map[ident.SystemSetting]control {
	const browser, inputs = "default-web-browser", "org.gnome.desktop.input-sources"
	return map[ident.SystemSetting]control{
		ident.Browser:  {"xdg-settings", []string{"get", browser}, []string{"set", browser}, launcher},
		ident.Keyboard: {"gsettings", []string{"get", inputs, "sources"}, []string{"set", inputs, "sources"}, sources},
	}
}

// Follows reports whether a desktop can have its own choice for a setting.
func Follows(name ident.SystemSetting) bool { return controls()[name].program != "" }

func launcher(s session.Session, browser, has string) string {
	entries := setting.Launchers(browser)
	if has == "" || slices.Contains(entries, has) {
		return ""
	}
	for _, folder := range filepath.SplitList(s["XDG_DATA_DIRS"] + ":/usr/local/share:/usr/share") {
		for _, entry := range entries {
			if filepath.IsAbs(folder) && durable.Exists(filepath.Join(folder, "applications", entry)) {
				return entry
			}
		}
	}
	return ""
}

// sources puts the layouts in the place of GNOME's own, and keeps its input methods.
func sources(s session.Session, layouts, has string) string {
	if !s.Runs("GNOME") || !strings.HasPrefix(has, "[(") {
		return ""
	}
	var all []string
	for layout := range strings.SplitSeq(strings.NewReplacer("(", "+", ")", "").Replace(layouts), ",") {
		all = append(all, "('xkb', '"+layout+"')")
	}
	return "[" + strings.Join(append(all, regexp.MustCompile(`\('ibus', '[^']*'\)`).FindAllString(has, -1)...), ", ") + "]"
}

// A Step takes the desktop's own choice from one value to another, in the desktop's words.
type Step struct {
	Change  int                 `json:"change"` // that it follows, or 0
	Setting ident.SystemSetting `json:"setting"`
	From    string              `json:"from"`
	To      string              `json:"to"`
}

// A Desktop is the session of the account that runs this process.
type Desktop struct {
	Session session.Session
	State   string // the folder for the steps that an undo would take back
}

func (d Desktop) read(ctx context.Context, c control) (string, error) {
	out, err := d.Session.Command(c.program, c.get...).Output(ctx)
	return strings.TrimSpace(string(out)), err
}

// Plan returns the step that it takes for the desktop to show a value, if it takes one.
func (d Desktop) Plan(ctx context.Context, name ident.SystemSetting, value string) (Step, bool) {
	c := controls()[name]
	if !d.Session.Graphical() || value == "" {
		return Step{}, false
	}
	has, err := d.read(ctx, c)
	step := Step{Setting: name, From: has, To: c.want(d.Session, setting.Of(name).Spelt(value), has)}
	return step, err == nil && step.To != "" && step.To != has
}

// Take makes a step, and first notes the way back.
func (d Desktop) Take(ctx context.Context, step Step) error {
	steps, err := d.load()
	if err == nil && step.Change != 0 {
		err = d.save(append(steps, step))
	}
	if err != nil {
		return err
	}
	return d.write(ctx, step.Setting, step.To)
}

// Noted reports whether a change had steps on the desktop.
func (d Desktop) Noted(change int) bool {
	steps, _ := d.load()
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Change == change })
}

// Undo takes back a change's steps, except where the person has chosen again since.
func (d Desktop) Undo(ctx context.Context, change int) error {
	steps, err := d.load()
	var left []Step
	for _, step := range steps {
		if step.Change != change || !Follows(step.Setting) {
			left = append(left, step)
		} else if has, failure := d.read(ctx, controls()[step.Setting]); failure != nil || has == step.To {
			err = errors.Join(err, d.write(ctx, step.Setting, step.From))
		}
	}
	if err != nil {
		return err
	}
	return d.save(left)
}

func (d Desktop) write(ctx context.Context, name ident.SystemSetting, value string) error {
	c := controls()[name]
	if err := d.Session.Command(c.program, append(c.set, value)...).Run(ctx); err != nil {
		return err
	}
	// Both tools can fail and still exit with 0.
	has, err := d.read(ctx, c)
	if err == nil && has != value {
		err = fmt.Errorf("it kept %q in place of %q", has, value)
	}
	return err
}

const (
	format   = 1
	maxSteps = 50
)

type record struct {
	Steps []Step `json:"steps"`
}

func (d Desktop) path() string { return filepath.Join(d.State, "defaults.json") }

func (d Desktop) load() ([]Step, error) {
	var r record
	if err := durable.Load(d.path(), format, &r); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return r.Steps, nil
}

func (d Desktop) save(steps []Step) error {
	if len(steps) == 0 {
		return durable.Remove(d.path())
	} else if err := durable.Mkdir(d.State, 0o700); err != nil {
		return err
	}
	return durable.Save(d.path(), format, record{steps[max(0, len(steps)-maxSteps):]}, 0o600)
}
