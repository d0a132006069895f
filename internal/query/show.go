package query

import (
	"cmp"
	"context"
	"strings"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
)

// A topic is one row of what `show` can tell.
type topic struct {
	name    action.Topic
	subject string // what it takes, in brackets if it may be left out
	tells   string
	// strangers says that the answer may hold text that someone other than root chose.
	strangers bool
	answer    func(Asker, context.Context, string) (View, error)
}

func topics() []topic {
	return []topic{
		{"package", "NAME", "what a package is: versions, origin, size, commands", false, Asker.describe},
		{"files", "PACKAGE", "the files that it installs", false, Asker.files},
		{"owner", "FILE", "the package that a file or a command belongs to", false, Asker.owner},
		{"why", "PACKAGE", "why it is here", false, Asker.why},
		{"installed", "[WORD]", "all that was installed by choice", true, Asker.installed},
		{"updates", "[PACKAGE]", "what an upgrade would bring", false, Asker.updates},
		{"sources", "[vendors]", "where packages come from, or could", false, Asker.sources},
		{"reboot", "", "whether one is due", false, Asker.reboot},
		{"service", "[NAME]", "how a service stands, or which have failed", true, Asker.service},
		{"logs", "[NAME]", "a service's log, or this boot's warnings", true, Asker.logs},
		{"ports", "[PORT]", "who listens", true, Asker.ports},
		{"disk", "[FOLDER]", "how full the disks are, and with what", true, Asker.disk},
		{"memory", "", "how full the memory is, and with what", true, Asker.memory},
		{"hardware", "[KIND]", "the devices, and their drivers", true, Asker.hardware},
		{"setting", "[NAME]", "a setting's value", false, Asker.setting},
		{"history", "[WHICH]", "changes, whoever made them, by time, package or number", false, Asker.changes},
		{"generations", "[A [B]]", "the systems that NixOS can boot, or how two differ", false, Asker.generations},
		{"option", "NAME", "a NixOS option, its value and where that is set; or words to search for", true, Asker.option},
	}
}

// Topics returns the form of each topic, and what it tells.
func Topics() [][2]string {
	return each(topics(), func(t topic) [2]string {
		return [2]string{strings.TrimSpace(string(t.name) + " " + t.subject), t.tells}
	})
}

// Show answers a question about the machine. The value of its view is an object
// with "topic", "unseen" (a sentence for each thing that it could not see) and the topic's own fields.
type Show struct {
	Topic   action.Topic `json:"topic"`
	Subject string       `json:"subject,omitzero"`
}

// fields are a topic's part of that object.
type fields = map[string]any

func (q Show) topic() (topic, bool) {
	for _, t := range topics() {
		if t.name == q.Topic {
			return t, true
		}
	}
	return topic{}, false
}

func (q Show) Deed() string { return plain.Line("look at " + string(q.Topic) + " " + q.Subject) }

func (q Show) Label() provenance.Label {
	if t, _ := q.topic(); t.name == "option" && optionPath(q.Subject) != nil { // values are what the owner's files say
		return provenance.Label{Kind: provenance.File, Source: "of the NixOS configuration", Class: policy.Personal}
	} else if t.strangers {
		return provenance.Label{Kind: provenance.Log, Source: "on " + string(q.Topic), Class: policy.Machine}
	}
	return fact(policy.Machine)
}

func (q Show) Check() error {
	switch t, known := q.topic(); {
	case !known:
		return fault.Usage("the topic is not one of %s", strings.Join(q.Topic.Values(), ", "))
	case t.subject == "" && q.Subject != "":
		return fault.Usage("the topic %s takes no subject", t.name)
	case strings.TrimSpace(q.Subject) == "" && t.subject != "" && t.subject[0] != '[':
		return fault.Usage("the topic %s needs a %s", t.name, strings.ToLower(t.subject))
	}
	return usage(action.Validate(action.Show(q)))
}

func (q Show) answer(ctx context.Context, a Asker) (View, error) {
	t, _ := q.topic()
	v, err := t.answer(a, ctx, strings.TrimSpace(q.Subject))
	if err != nil {
		return View{}, err
	}
	value := v.Value.(fields)
	if value["topic"], value["unseen"] = q.Topic, v.unseen; q.Subject != "" {
		value["subject"] = q.Subject
	}
	if t.strangers && a.Audience == Client {
		value["untrusted"] = true
	}
	v.Title = cmp.Or(v.Title, plain.Capital(string(q.Topic)))
	for _, section := range v.Sections {
		flatten(section.Rows)
	}
	return v, nil
}

// flatten keeps outside text, such as a file's name, from passing for a row of its own.
func flatten(rows []Row) {
	for _, r := range rows {
		for i, cell := range r.Cells {
			r.Cells[i] = strings.ReplaceAll(plain.Text(cell), "\n", "\uFFFD")
		}
		flatten(r.More)
	}
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// detail is a row of a label and its value, unless there is no value.
func detail(label, value string) []Row {
	if value == "" {
		return nil
	}
	return []Row{row(label, value)}
}
