package formats

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"reeve/internal/agent/chat/memory"
	"reeve/internal/agent/chat/trace"
	"reeve/internal/agent/provider"
	"reeve/internal/core/egress/airgap"
	"reeve/internal/core/egress/ledger"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/scribe"
	"reeve/internal/request"
	"reeve/test/home"
)

const agentSamples = "testdata/1/agent/"

// agentCopy copies a folder of samples, privately, with each pair of texts swapped.
func agentCopy(h home.Home, sample, to string, swaps ...string) {
	h.Must(fs.WalkDir(os.DirFS(agentSamples+sample), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return errors.Join(err, os.MkdirAll(filepath.Join(to, name), 0o700))
		}
		data, err := os.ReadFile(filepath.Join(agentSamples, sample, name))
		return errors.Join(err, os.WriteFile(filepath.Join(to, name), []byte(strings.NewReplacer(swaps...).Replace(string(data))), 0o600))
	}))
}

// agentHome returns a home with the samples in their places, and their registry, which must be in memory.
func agentHome(t *testing.T, swaps ...string) (home.Home, secret.Registry) {
	h := home.New(t)
	registry, err := os.MkdirTemp("/dev/shm", "reeve-test-")
	h.Must(err)
	t.Cleanup(func() { os.RemoveAll(registry) })
	agentCopy(h, "config", h.Person.ConfigDir(), swaps...)
	agentCopy(h, "state", h.Person.StateDir(), swaps...)
	agentCopy(h, "ledger", h.Path("ledger"), swaps...)
	agentCopy(h, "secrets", registry, swaps...)
	return h, secret.Registry(registry)
}

func agentWant(t *testing.T, got any, want string) {
	t.Helper()
	data, err := json.Marshal(got, json.Deterministic(true))
	if diff := cmp.Diff(strings.NewReplacer("\n", "", "\t", "").Replace(want), string(data)); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestALedgerOfFormat1IsListedAndItsSumCarriedOn(t *testing.T) {
	h, _ := agentHome(t)
	l := ledger.New(h.Path("ledger"))
	entries, err := l.List(10)
	h.Must(err)
	const who = `"uid":1000,"principal":"agent","host":"127.0.0.1:7001","class":"request"`
	agentWant(t, entries, `[
		{"time":"2026-12-25T20:06:56.979Z",`+who+`,"cloud":false,"sent":6644,"received":628,"outcome":"done"},
		{"time":"2026-12-25T20:06:57.316Z",`+who+`,"cloud":true,"sent":6319,"received":9903,"outcome":"done"},
		{"time":"2026-12-25T20:06:57.513Z",`+who+`,"cloud":true,"sent":null,"received":null,"outcome":"unfinished"},
		{"time":"2026-12-25T20:06:57.72Z",`+who+`,"cloud":true,"sent":0,"received":0,"outcome":"airgap"}]`)
	flight, err := l.Begin(ledger.Entry{Cloud: true}, 1<<20)
	h.Must(errors.Join(err, flight.Sending(1000), flight.End(ledger.Done)))
	if text := h.Read("ledger/ledger.jsonl"); !strings.HasSuffix(text, `"added":1000,"total":17222}`+"\n") {
		t.Errorf("it goes on as %s", text)
	}
}

func TestAProviderOfFormat1HasItsSettingsAndKey(t *testing.T) {
	h, _ := agentHome(t)
	settings, err := provider.Load(h.Person)
	h.Must(err)
	agentWant(t, settings, `{"kind":"anthropic","model":"scripted","url":"http://127.0.0.1:7001","cloud":true,"context":32000,"timeout":60}`)
	if provider.CheckKeyless(h.Person, []byte("made-up-key-0123456789")) == nil || provider.CheckKeyless(h.Person, []byte("made-up-key-012345678")) != nil {
		t.Error("the key is another")
	}
}

func TestSecretsOfFormat1KeepTheirValuesBindingsAndFingerprints(t *testing.T) {
	h, registry := agentHome(t)
	set, err := registry.Load()
	h.Must(err)
	agentWant(t, set.List(), `[{"fingerprint":"241ede8e2868","name":"deploy","origin":"https://deploy.example","program":"/usr/bin/printenv"},{"fingerprint":"c28ce5f21b07"}]`)
	agentWant(t, set.ScrubValues("plover-owl-42-wren, café au lait"), `"secret://deploy, [redacted]"`)
	again, err := registry.Add([]byte("café au lait"), secret.Binding{})
	h.Must(err)
	agentWant(t, again, `{"fingerprint":"c28ce5f21b07"}`)
}

func TestAnAirgapOfAnyFormatIsOn(t *testing.T) {
	h := home.New(t, "airgap", `{"format":2}`)
	for dir, want := range map[string]bool{agentSamples: true, h.Dir: true, h.Path("none"): false} {
		if on, err := airgap.In(dir).On(); on != want || err != nil {
			t.Errorf("in %s: %t, %v", dir, on, err)
		}
	}
}

func TestMemoryOfFormat1KeepsItsTaintAndNumbers(t *testing.T) {
	h, _ := agentHome(t)
	h.Must(memory.Add(h.Person, "New.", ""))
	notes, err := memory.List(h.Person)
	h.Must(err)
	agentWant(t, notes[:2], `[{"id":1,"time":"2026-12-25T20:06:56Z","text":"Likes tabs, and “smart” quotes."},
		{"id":3,"time":"2026-12-25T20:06:56Z","text":"Buys milk.","tainted":"file ~/notes.txt"}]`)
	agentWant(t, []int{len(notes), notes[2].ID}, `[3,4]`)
}

func TestSnapshotsOfFormat1AreUndoneInTurn(t *testing.T) {
	h := home.New(t, "projects/new/Makefile", "all:\n", "projects/moved", "one\r\ntwo\xff")
	h.Must(errors.Join(os.Chmod(h.Path("projects/moved"), 0o750), os.Chmod(h.Path("projects/new/Makefile"), 0o644)))
	agentCopy(h, "state", h.Person.StateDir(), "/home/alice", h.Dir)
	for _, want := range []string{
		`["2026-12-25T20:06:56.619250975Z","agent","change 3 files in ~/projects"]`,
		`["2026-12-25T20:06:56.207506338Z","agent","create ~/projects/new/Makefile"]`,
	} {
		last, err := scribe.HistoryOf(h.Person).Last()
		h.Must(err)
		agentWant(t, []any{last.Time, last.Principal, last.Summary}, want)
		undo, err := last.Undo()
		h.Must(err)
		h.Must(undo.Apply(false))
	}
	h.Holds("projects/café old/run", "one\r\ntwo\xff", "projects/café old/empty", "", "projects/moved", home.Absent, "projects/new", home.Absent)
	if info, err := os.Stat(h.Path("projects/café old/run")); err != nil || info.Mode() != 0o750 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestATraceOfFormat1IsExported(t *testing.T) {
	h, _ := agentHome(t)
	bundle, _, err := trace.Export(h.Person, trace.Identity{Home: "/home/alice"}.Sanitizer())
	h.Must(err)
	var got struct {
		Messages []map[string]any `json:"messages"`
		Tools    []struct {
			Function map[string]any `json:"function"`
		} `json:"tools"`
	}
	h.Must(json.Unmarshal(bundle, &got))
	if system := fmt.Sprint(got.Messages[0]); !strings.Contains(system, "You are reeve") || !strings.HasSuffix(system, "and why. role:system]") || len(got.Tools) != 13 {
		t.Errorf("%d tools, after %s", len(got.Tools), system)
	}
	agentWant(t, got.Tools[1].Function, `{"description":"List a folder, with sizes.","name":"list_files",
		"parameters":{"properties":{"path":{"type":"string"}},"required":[],"type":"object"}}`)
	agentWant(t, got.Messages[1:], `[{"content":"do as you see fit","role":"user"},
		{"content":"","role":"assistant","tool_calls":[{"function":{"arguments":"{\"text\":\"Likes tabs, and “smart” quotes.\"}","name":"remember"},"id":"call_1","type":"function"}]},
		{"content":"Kept.","role":"tool","tool_call_id":"call_1"},
		{"content":"","role":"assistant","tool_calls":[{"function":{"arguments":"{\"content\":\"all:\\n\",\"path\":\"/home/user/projects/new/Makefile\"}","name":"write_file"},"id":"call_2","type":"function"}]},
		{"content":"Written.","role":"tool","tool_call_id":"call_2"},
		{"content":"That is all.","role":"assistant"}]`)
}

func TestAProposalOfFormat1WaitsForADayEitherSideOfTheClock(t *testing.T) {
	for hours, waits := range map[time.Duration]bool{-23: true, -25: false, 25: false} {
		made := time.Now().Add(hours * time.Hour).UTC().Format(time.RFC3339)
		h, _ := agentHome(t, "2026-12-25T20:06:58.531276482Z", made)
		waiting, err := (&request.Session{Person: h.Person}).Proposed()
		h.Must(err)
		if waits {
			agentWant(t, waiting, `[{"id":"2ZPWW2EKYHCQSON7UWPPZILCHZ","client":"editor","action":{"action":"install","packages":["hello"]},"time":"`+made+`"}]`)
		} else {
			agentWant(t, waiting, `[]`)
		}
	}
}

func TestMCPSettingsOfTheFirstReleaseMeanTheSame(t *testing.T) {
	h := home.New(t)
	data, err := os.ReadFile(agentSamples + "policy.toml")
	h.Must(err)
	h.Write("policy.toml", string(data))
	p, err := policyfile.Load(h.Path("policy.toml"))
	h.Must(err)
	agentWant(t, p.MCP, `{"clients":{"editor":{"option_roots":["packages","dev"]}},
		"servers":{"notes":{"command":["/usr/local/bin/notes-server","--stdio"],"tools":["find_note"],"read":["~/notes"]}}}`)
}

func TestTheAgentsFilesOfALaterFormatAreRefusedAndLeftAlone(t *testing.T) {
	h, registry := agentHome(t, `"format": 1`, `"format": 2`, `"format":1`, `"format":2`, "format = 1", "format = 2")
	files := func() map[string]string {
		all := map[string]string{}
		for _, top := range []string{h.Dir, string(registry)} {
			h.Must(filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
				if data, _ := os.ReadFile(path); len(data) > 0 {
					all[path] = string(data)
				}
				return err
			}))
		}
		return all
	}
	before, failures := files(), map[string]error{}
	_, failures["list the ledger"] = ledger.New(h.Path("ledger")).List(1)
	_, failures["send"] = ledger.New(h.Path("ledger")).Begin(ledger.Entry{}, 0)
	_, failures["load the provider"] = provider.Load(h.Person)
	_, _, failures["set the provider"] = provider.Save(h.Person, provider.Settings{Kind: "ollama", Model: "m"})
	_, failures["load the secrets"] = registry.Load()
	_, failures["add a secret"] = registry.Add([]byte("another value"), secret.Binding{})
	_, failures["recall"] = memory.List(h.Person)
	failures["remember"], failures["forget"] = memory.Add(h.Person, "New.", ""), memory.Forget(h.Person, 1)
	_, failures["undo"] = scribe.HistoryOf(h.Person).Last()
	_, _, failures["export"] = trace.Export(h.Person, strings.TrimSpace)
	_, failures["review"] = (&request.Session{Person: h.Person}).Proposed()
	for deed, err := range failures {
		if err == nil || !strings.Contains(err.Error(), "a newer reeve wrote it") {
			t.Errorf("%s: %v", deed, err)
		}
	}
	if diff := cmp.Diff(before, files()); diff != "" {
		t.Error(diff)
	}
}
