package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/health"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
)

// A machine stands in for a host, its gate and polkit, so that a test can stop
// or fail the keeper at any step. The real ones are tested in beds.
type machine struct {
	mu        sync.Mutex
	nixos     bool
	installed map[string]bool
	steps     []string
	prompts   []string
	amend     func(*host.Plan)
	// at is called as each step begins, and its error is the step's.
	at func(ctx context.Context, step string, plan *host.Plan) error
}

func (m *machine) step(ctx context.Context, name string, plan *host.Plan) error {
	m.mu.Lock()
	m.steps = append(m.steps, name)
	at := m.at
	m.mu.Unlock()
	if at == nil {
		return nil
	}
	return at(ctx, name, plan)
}

func (m *machine) has() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.installed))
}

func (m *machine) set(add, remove []host.Package) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range add {
		m.installed[p.Name] = true
	}
	for _, p := range remove {
		delete(m.installed, p.Name)
	}
}

// table has one driver for all but themes.
func (m *machine) table() change.Machine {
	all := change.Row{Name: change.Packages, Driver: m, Sections: slices.DeleteFunc(genome.Sections(), func(s string) bool { return s == "themes" })}
	for _, a := range action.All() {
		if a.Kind() != "theme" {
			all.Actions = append(all.Actions, a.Kind())
		}
	}
	if m.nixos {
		all.Actions = append(all.Actions, change.Update)
	}
	themes := change.Row{Name: "themes", Driver: host.Recorder{}, Role: change.Records, Actions: []action.Kind{"theme"}, Sections: []string{"themes"}}
	return change.Machine{Name: "test", Rows: []change.Row{all, themes}}
}

func (*machine) Check(context.Context) []host.Finding          { return nil }
func (m *machine) Fingerprint(context.Context) (string, error) { return fmt.Sprint(m.has()), nil }

func (*machine) Inspect(context.Context, host.Inquiry) (*host.Status, error) {
	return &host.Status{}, nil
}

func (m *machine) Plan(ctx context.Context, r host.Request, _ host.Report) (*host.Plan, error) {
	plan := &host.Plan{Genome: r.After, Detail: []byte("{}")}
	for p := range r.After.Packages {
		if r.After.Wants(p) && !slices.Contains(m.has(), p.String()) {
			plan.Facts.Add = append(plan.Facts.Add, host.Package{Name: p.String()})
		}
	}
	for p := range r.Before.Packages {
		if r.Before.Wants(p) && !r.After.Wants(p) {
			plan.Facts.Remove = append(plan.Facts.Remove, host.Package{Name: p.String()})
		}
	}
	m.mu.Lock()
	if m.amend != nil {
		m.amend(plan)
	}
	m.mu.Unlock()
	return plan, m.step(ctx, "plan", plan)
}

func (m *machine) Stage(ctx context.Context, p *host.Plan, _ host.Report) error {
	return m.step(ctx, "stage", p)
}

func (m *machine) Unstage(ctx context.Context, p *host.Plan) error { return m.step(ctx, "unstage", p) }
func (m *machine) Settle(ctx context.Context, p *host.Plan) (host.Effects, error) {
	return host.Effects{}, m.step(ctx, "settle", p)
}

func (m *machine) Activate(ctx context.Context, p *host.Plan, _ host.Report) (host.Effects, error) {
	err := errors.Join(m.step(ctx, "activate", p), ctx.Err())
	if !fault.Has(err, host.Untouched) {
		m.set(p.Facts.Add, p.Facts.Remove)
	}
	return host.Effects{Outside: []string{"A script ran."}}, err
}

func (m *machine) Rollback(ctx context.Context, p *host.Plan, _ host.Report) (host.Effects, error) {
	err := m.step(ctx, "rollback", p)
	if err == nil {
		m.set(p.Facts.Remove, p.Facts.Add)
	}
	return host.Effects{}, err
}

func (m *machine) Authorize(ctx context.Context, _ *ipc.Call, what string) error {
	m.mu.Lock()
	m.prompts = append(m.prompts, what)
	m.mu.Unlock()
	return m.step(ctx, "authorize", nil)
}

type gate struct{ *machine }

func (gate) Baseline(context.Context) (jsontext.Value, error) { return []byte("{}"), nil }

func (g gate) Check(ctx context.Context, _ jsontext.Value, _ host.Facts) (health.Verdict, error) {
	if err := g.step(ctx, "gate", nil); err != nil {
		code := health.Code(cmp.Or(fault.From(err).Code, string(health.UnitDown)))
		return health.Verdict{Problems: []health.Problem{{Code: code, Text: err.Error()}}, Output: fault.From(err).Output}, nil
	}
	return health.Verdict{}, nil
}

func (gate) Unmended(_ context.Context, problems []health.Problem) []health.Problem { return problems }

// A rig is a keeper that serves a machine on a real socket.
type rig struct {
	*machine
	t      *testing.T
	keeper *Keeper
	dir    string
	socket string
	conn   *ipc.Conn
}

func newRig(t *testing.T) *rig { return rigAt(t, t.TempDir(), &machine{installed: map[string]bool{}}) }

func rigAt(t *testing.T, dir string, m *machine) *rig {
	sockets, err := os.MkdirTemp("", "k") // a test's own folder can be too long for a socket's name
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{machine: m, t: t, dir: dir, socket: filepath.Join(sockets, "s")}
	listener, err := ipc.Listen(r.socket)
	if err != nil {
		t.Fatal(err)
	}
	r.keeper = New(Config{
		State: filepath.Join(dir, "state"), Run: filepath.Join(dir, "run"), Policy: filepath.Join(dir, "policy.toml"),
		Machine: m.table(), Authority: m, Gate: gate{m}, Idle: func() error { return nil },
	})
	done := make(chan error)
	go func() { done <- r.keeper.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := errors.Join(<-done, os.RemoveAll(sockets)); err != nil {
			t.Error(err)
		}
	})
	r.conn = r.dial()
	return r
}

func (r *rig) dial() *ipc.Conn {
	conn, err := ipc.Installed(r.socket).Dial()
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { conn.Close() })
	return conn
}

// other returns the same rig on a connection of its own.
func (r *rig) other() *rig {
	o := *r
	o.conn = r.dial()
	return &o
}

func (r *rig) hook(at func(context.Context, string, *host.Plan) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.at = at
}

func (r *rig) amendPlans(amend func(*host.Plan)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.amend = amend
}

func (r *rig) failAt(failing ...string) {
	r.hook(func(_ context.Context, step string, _ *host.Plan) error {
		if slices.Contains(failing, step) {
			return fault.Failed("%s went wrong", step).Then("Run the remedy.")
		}
		return nil
	})
}

func (r *rig) setPolicy(text string) {
	if err := os.WriteFile(filepath.Join(r.dir, "policy.toml"), []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) call(method string, in, out any) error {
	return r.conn.Call(r.t.Context(), protocol.Interface+"."+method, in, out)
}

func packages(names ...string) []action.Package {
	p, _ := action.ParsePackages(names...)
	return p
}

func asking(a action.Action) protocol.Request {
	return protocol.Request{Action: &action.Box{Action: a}, Words: "please"}
}

func install(names ...string) protocol.Request {
	return asking(action.Install{Packages: packages(names...)})
}

func (r *rig) propose(request protocol.Request) (p protocol.Proposal) {
	r.t.Helper()
	if err := r.call("Propose", request, &p); err != nil {
		r.t.Fatal(err)
	}
	return p
}

func (r *rig) apply(in protocol.Apply) (protocol.Change, error) {
	event := protocol.Event{Change: &protocol.Change{}}
	err := r.call("Apply", in, &event)
	return *event.Change, err
}

func (r *rig) confirm(p protocol.Proposal) (protocol.Change, error) {
	return r.apply(protocol.Apply{Token: p.Token, Confirmed: true})
}

// do proposes and confirms.
func (r *rig) do(request protocol.Request) protocol.Change {
	r.t.Helper()
	c, err := r.confirm(r.propose(request))
	if err != nil {
		r.t.Fatal(err)
	}
	return c
}

func (r *rig) history() []protocol.Change {
	r.t.Helper()
	var h protocol.History
	if err := errors.Join(r.call("History", nil, &h), h.Journal.Err()); err != nil {
		r.t.Fatal(err)
	}
	return h.Changes
}

// agrees fails unless the machine, the applied genome and the genome's files all have just these packages.
func (r *rig) agrees(want ...string) {
	r.t.Helper()
	var managed protocol.Managed
	if err := r.call("Genome", nil, &managed); err != nil {
		r.t.Fatal(err)
	}
	names := action.Names(slices.SortedFunc(maps.Keys(managed.Genome.Packages), action.Package.Compare))
	onDisk, err := r.keeper.course.ReadGenome()
	if !slices.Equal(r.has(), want) || !slices.Equal(names, want) || err != nil || onDisk.Digest() != managed.Genome.Digest() {
		r.t.Errorf("want %v; the machine has %v, the genome %v, its files %v (%v)", want, r.has(), names, onDisk.Packages, err)
	}
}

func wantFault(t *testing.T, err error, exit int, text string) {
	t.Helper()
	if fault.ExitCode(err) != exit || !strings.Contains(err.Error(), text) {
		t.Errorf("want exit %d and %q, got exit %d and %v", exit, text, fault.ExitCode(err), err)
	}
}

// taken lists the steps so far, and asked the prompts.
func (m *machine) taken() []string { return m.copyOf(&m.steps) }
func (m *machine) asked() []string { return m.copyOf(&m.prompts) }

func (m *machine) copyOf(list *[]string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(*list)
}

func (m *machine) copyInstalled() map[string]bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.installed)
}
