package admin

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/agent/model"
	"reeve/internal/agent/provider"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/core/egress"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/stem/nixos"
	"reeve/internal/hosts"
)

// Setup is what the person says beforehand to SetUp.
type Setup struct {
	OwnerKey        string // a file; without it, the person chooses
	Rotate, Recover bool   // replace the owner key, with or without its signature
	OldKey          string // the file of the key that signs a rotation
	Flake           string // the folder of a NixOS flake that /etc/nixos does not lead to
	Provider        provider.Settings
	Yes             bool // ask nothing
}

// SetUp is what a setup did.
type SetUp struct {
	Changed bool           `json:"changed"`
	Done    []string       `json:"done"`
	Left    []string       `json:"left"` // for the owner to do
	Owner   protocol.Owner `json:"owner"`
}

func (r *SetUp) did(what string) { r.Changed, r.Done = true, append(r.Done, what) }

const firstPolicy = `# reeve's policy. ` + "`reeve policy`" + ` shows every key, and what is in force.

# 0: the agent only reads. 1: it asks before each side effect. 2 to 4: it asks less.
autonomy = 1
`

// SetUp takes each step of first use that has not been taken. It ends as the person.
func (a Admin) SetUp(ctx context.Context, in Setup) (out SetUp, err error) {
	switch {
	case os.Geteuid() != 0:
		return out, fault.Refused("cannot set reeve up without root").WithCode(protocol.NeedsRoot).Then("Run `sudo reeve setup`.")
	case !in.Yes && !a.front.Interactive():
		return out, fault.Declined("setup asks questions, and there is no terminal to ask on").Then("Give --yes to run it unattended.").Unchanged()
	case in.Yes && in.OwnerKey == "" && (in.Rotate || in.Recover):
		return out, fault.Usage("cannot replace the owner key without a new one").Then("Give it with --owner-key.")
	}
	if in.Provider != (provider.Settings{}) {
		if _, err := in.Provider.Complete(); err != nil { // before any step is taken
			return out, fault.Usage("cannot use the provider: %w", err).Then("Give --provider and --provider-model.").Unchanged()
		}
	}
	for _, step := range []func(context.Context, Setup, *SetUp) error{a.setUpOwner, setUpPolicy, a.setUpConfiguration, a.setUpProvider} {
		if err := step(ctx, in, &out); err != nil {
			return out, err
		}
	}
	return out, nil
}

func (a Admin) setUpOwner(ctx context.Context, in Setup, out *SetUp) (err error) {
	if out.Owner, err = a.keeper.Owner(ctx); err != nil {
		return err
	}
	before := out.Owner
	var key protocol.OwnerKey
	if in.OwnerKey != "" {
		key, err = ReadOwnerKey(in.OwnerKey)
	} else if !in.Yes && (before.Key == "" || in.Rotate || in.Recover) {
		key, err = a.chooseKey(ctx)
	}
	switch {
	case err != nil:
	case key.Key == "" && in.OwnerKey == "":
		if before.Key == "" {
			out.Left = append(out.Left, "There is no owner key, so nothing can be locked or signed. `sudo reeve setup --owner-key FILE` records one.")
		}
	case in.Rotate && !strings.Contains(key.Key, before.Key):
		out.Owner, err = a.OwnerCommit(ctx, protocol.OwnerCommit{OwnerKey: key}, in.OldKey)
	default:
		out.Owner, err = a.keeper.SetOwner(ctx, protocol.SetOwner{OwnerKey: key, Recover: in.Recover})
	}
	if err == nil && (out.Owner.Key != before.Key || out.Owner.KeyFile != before.KeyFile) {
		out.did("Recorded " + out.Owner.Account + " as the owner, with the key " + out.Owner.Fingerprint + ".")
	}
	return err
}

func setUpPolicy(_ context.Context, _ Setup, out *SetUp) error {
	if _, err := os.Lstat(layout.Policy); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(durable.Mkdir(layout.Config, 0o755), durable.Write(layout.Policy, []byte(firstPolicy), 0o644)); err != nil {
		return err
	}
	out.did("Wrote the policy, " + layout.Policy + ".")
	return nil
}

func (a Admin) setUpConfiguration(ctx context.Context, in Setup, out *SetUp) error {
	rules, err := policyfile.Load(layout.Policy)
	connect := hosts.This().Connect
	if err != nil || connect == nil {
		return err
	}
	connection, err := connect(ctx, rules, in.Flake)
	if fault.Has(err, nixos.Elsewhere) {
		if in.Flake, err = a.findFlake(in, rules); err == nil {
			connection, err = connect(ctx, rules, in.Flake)
		}
	}
	if err != nil {
		return err
	}
	if connection.Manual != "" {
		out.Left = append(out.Left, connection.Manual)
	}
	if len(connection.Steps) == 0 {
		return nil
	}
	a.front.Tell("To manage this system, reeve needs to:\n  " + strings.Join(connection.Steps, "\n  "))
	if !in.Yes {
		if agreed, err := a.front.Confirm("Go ahead?"); err != nil || !agreed {
			out.Left = append(out.Left, "reeve can change nothing until the configuration imports its module.")
			return err
		}
	}
	if err := connection.Make(ctx); err != nil {
		return err
	}
	out.did("Put reeve's module in the NixOS configuration's folder.")
	return nil
}

func (a Admin) setUpProvider(ctx context.Context, in Setup, out *SetUp) error {
	if err := a.session.BecomePerson(); err != nil {
		return err
	}
	before, err := provider.Load(a.session.Person)
	want := in.Provider
	if want == (provider.Settings{}) {
		if !fault.Has(err, provider.Unset) {
			return err
		}
		models, n := a.ollamaModels(ctx), 0
		if len(models) > 0 && !in.Yes {
			if n, err = a.front.Choose("Ollama runs here. Its model would read what the parser cannot.", append(slices.Clone(models), "none")); err != nil {
				return err
			}
		}
		if n == len(models) {
			out.Left = append(out.Left, "No model is set, and most requests need none. `reeve provider set` chooses one.")
			return nil
		}
		want = provider.Settings{Kind: model.Ollama, Model: models[n]}
	}
	saved, _, err := provider.Save(a.session.Person, want)
	if err == nil && saved != before {
		out.did("Set the model to " + saved.Model + ", at " + saved.URL + ".")
	}
	return err
}

// ollamaModels lists the models that a local Ollama runs itself, if one answers.
func (a Admin) ollamaModels(ctx context.Context) (names []string) {
	ctx, stop := context.WithTimeout(ctx, 10*time.Second)
	defer stop()
	usual, err := provider.Settings{Kind: model.Ollama, Model: "any"}.Complete()
	if err != nil {
		return nil
	}
	client, err := egress.Connect(ctx, a.session.Person)
	if err != nil {
		return nil
	}
	defer client.Close()
	const path = "/api/tags"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, usual.Origin()+path, nil)
	if err != nil {
		return nil
	}
	response, err := client.HTTP(egress.Route{
		Kind: egress.Provider, Origin: usual.Origin(), Methods: []string{http.MethodGet}, Paths: []string{path},
		Principal: policy.Owner, Class: policy.Public,
	}).Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var list struct {
		Models []struct {
			Name   string `json:"name"`
			Remote string `json:"remote_host"` // set for a model that Ollama forwards to a cloud
		} `json:"models"`
	}
	if data, err := durable.ReadAll(response.Body, 1<<20); err != nil || json.Unmarshal(data, &list) != nil {
		return nil
	}
	for _, m := range list.Models {
		if m.Remote == "" && !strings.Contains(m.Name, "embed") {
			names = append(names, m.Name)
		}
	}
	return names
}
