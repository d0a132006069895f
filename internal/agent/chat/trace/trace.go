// Package trace keeps conversations that met nothing untrusted, for an owner
// who wants to fine-tune a model on them. Nothing here sends anything.
package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/agent/model"
	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/core/secret"
)

const (
	format    = 1
	maxTraces = 64 << 20 // bytes, of all together: an export holds them in memory, and shows them
)

// Dir is the folder of the person's traces, one file a conversation.
func Dir(person account.Account) string { return filepath.Join(person.StateDir(), "traces") }

// Keep stores the conversation that began at that time, as it now stands.
func Keep(person account.Account, began time.Time, conversation model.Request) error {
	conversation.Messages = slices.Clone(conversation.Messages)
	for i := range conversation.Messages {
		conversation.Messages[i].Thoughts, conversation.Messages[i].Echo = nil, nil
	}
	if err := durable.Mkdir(Dir(person), 0o700); err != nil {
		return err
	}
	name := began.UTC().Format("20060102T150405.000000000") + ".json"
	size := int64(conversation.Size())
	entries, _ := os.ReadDir(Dir(person))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() != name {
			size += info.Size()
		}
	}
	if size > maxTraces {
		return fmt.Errorf("%s has reached %d MiB; export the traces, and empty it", Dir(person), maxTraces>>20)
	}
	return durable.Save(filepath.Join(Dir(person), name), format, conversation, 0o600)
}

// An Identity is what would tell a reader whose machine a trace is from.
type Identity struct{ Home, Account, Host, MachineID string }

// Here returns the person's identity on this machine.
func Here(person account.Account) Identity {
	host, _ := os.Hostname()
	id, _ := os.ReadFile("/etc/machine-id")
	return Identity{person.HomeDir(), person.Name, host, strings.TrimSpace(string(id))}
}

// Sanitizer returns a function that replaces the identity, and credentials of known shapes, in a text.
func (id Identity) Sanitizer() func(string) string {
	type swap struct {
		from *regexp.Regexp
		to   string
	}
	var swaps []swap
	short, _, _ := strings.Cut(id.Host, ".")
	for _, pair := range [][2]string{{id.Home, "/home/user"}, {id.MachineID, "MACHINE-ID"}, {id.Host, "host"}, {short, "host"}, {id.Account, "user"}} {
		// "root" names nobody in particular, and is a word that the traces need.
		if from := strings.ToValidUTF8(pair[0], ""); len(from) > 1 && from != "root" {
			swaps = append(swaps, swap{regexp.MustCompile(`(?i)(^|[^\pL\pN])` + regexp.QuoteMeta(from) + `($|[^\pL\pN])`), "${1}" + pair[1] + "${2}"})
		}
	}
	return func(text string) string {
		text = secret.Scrub(text)
		for _, s := range swaps {
			// Twice, since a match uses up the character that the next would start with.
			text = s.from.ReplaceAllString(s.from.ReplaceAllString(text, s.to), s.to)
		}
		return text
	}
}

// Export returns the person's traces as JSON Lines, one conversation a line, in
// the chat format that fine-tuning tools read. Every text has been through clean.
func Export(person account.Account, clean func(string) string) (bundle []byte, count int, err error) {
	entries, err := os.ReadDir(Dir(person))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, fmt.Errorf("cannot read the traces: %w", err)
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		var conversation model.Request
		if err := durable.Load(filepath.Join(Dir(person), entry.Name()), format, &conversation); err != nil {
			return nil, 0, err
		}
		line, err := json.Marshal(example(conversation, clean), json.Deterministic(true))
		if err != nil {
			return nil, 0, err
		}
		bundle, count = append(append(bundle, line...), '\n'), count+1
	}
	return bundle, count, nil
}

func example(conversation model.Request, clean func(string) string) any {
	type object = map[string]any
	messages := []object{{"role": "system", "content": clean(conversation.System)}}
	ids := map[string]string{} // a provider's own would tie the trace to an account there
	made := 0
	for _, m := range conversation.Messages {
		message := object{"role": m.Role, "content": clean(m.Text)}
		var calls []object
		for _, call := range m.Calls {
			made++
			ids[call.ID] = fmt.Sprintf("call_%d", made)
			calls = append(calls, object{"id": ids[call.ID], "type": "function",
				"function": object{"name": clean(call.Name), "arguments": secret.CleanJSON(call.Arguments, clean)}})
		}
		if calls != nil {
			message["tool_calls"] = calls
		}
		if m.Role == model.Result {
			message["tool_call_id"] = ids[m.CallID]
		}
		messages = append(messages, message)
	}
	var tools []object
	for _, tool := range conversation.Tools {
		tools = append(tools, object{"type": "function", "function": tool})
	}
	return object{"messages": messages, "tools": tools}
}
