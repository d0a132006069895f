package access

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/host"
	"reeve/internal/core/ident"
	stem "reeve/internal/core/stem/access"
	"reeve/internal/core/stem/systemd"
)

// New returns the driver of ufw, and of SSH's drop-ins.
func New(stem host.Stem) host.Driver { return driver{stem: stem} }

type driver struct {
	host.Passive
	stem host.Stem
}

const detailFormat = 1

// A detail is a part's steps, in the order of its fields.
type detail struct {
	Format   int                     `json:"format"`
	Rules    []step[stem.SetRule]    `json:"rules,omitempty"`
	Firewall *step[stem.SetFirewall] `json:"firewall,omitzero"`
	Logins   []step[stem.SetLogin]   `json:"logins,omitempty"`
}

// A step is an operation, and the one that takes it back. Each names a state, and so is safe to repeat.
type step[T any] struct {
	Do   T `json:"do"`
	Back T `json:"back"`
}

func (d detail) encode() ([]byte, error) {
	d.Format = detailFormat
	return json.Marshal(d)
}

func decode(part *host.Plan) (d detail, err error) {
	if len(part.Detail) == 0 {
		return d, nil
	} else if err := json.Unmarshal(part.Detail, &d); err != nil {
		return d, fmt.Errorf("cannot read the plan: %w", err)
	}
	return d, durable.Readable(d.Format, detailFormat)
}

func stepsOf(part *host.Plan) (all []step[host.Operation], err error) {
	d, err := decode(part)
	for _, s := range d.Rules {
		all = append(all, step[host.Operation]{&s.Do, &s.Back})
	}
	if s := d.Firewall; s != nil {
		all = append(all, step[host.Operation]{&s.Do, &s.Back})
	}
	for _, s := range d.Logins {
		all = append(all, step[host.Operation]{&s.Do, &s.Back})
	}
	return all, err
}

// Fold returns the steps of several parts, oldest first, as one. Of a switch, the oldest way back is the one that counts.
func (driver) Fold(details []jsontext.Value) (jsontext.Value, error) {
	var all detail
	for _, text := range details {
		d, err := decode(&host.Plan{Detail: text})
		if err != nil {
			return nil, err
		}
		all.Rules, all.Firewall = append(all.Rules, d.Rules...), cmp.Or(all.Firewall, d.Firewall)
		for _, s := range d.Logins {
			if !slices.ContainsFunc(all.Logins, func(first step[stem.SetLogin]) bool { return first.Do.Setting == s.Do.Setting }) {
				all.Logins = append(all.Logins, s)
			}
		}
	}
	return all.encode()
}

func (driver) Fingerprint(context.Context) (string, error) {
	hash := sha256.New()
	fmt.Fprint(hash, stem.SSHDigest())
	for _, path := range stem.Files() {
		data, _ := os.ReadFile(path)
		fmt.Fprintf(hash, "%q", data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

func (d driver) Activate(ctx context.Context, part *host.Plan, report host.Report) (host.Effects, error) {
	steps, err := stepsOf(part)
	for i := 0; i < len(steps) && err == nil; i++ {
		if err = d.stem.Do(ctx, steps[i].Do, nil, report); err != nil && i > 0 {
			err = fault.From(err).WithCode("") // the one before has touched the machine
		}
	}
	return host.Effects{}, err
}

func (d driver) Rollback(ctx context.Context, part *host.Plan, report host.Report) (host.Effects, error) {
	steps, err := stepsOf(part)
	for _, s := range slices.Backward(steps) {
		err = errors.Join(err, d.stem.Do(ctx, s.Back, nil, report))
	}
	return host.Effects{}, err
}

// Inspect reads files. ufw's rules are among them only for root, and so for the service.
func (driver) Inspect(ctx context.Context, inquiry host.Inquiry) (*host.Status, error) {
	status, g := &host.Status{}, inquiry.Genome
	drift := func(format string, args ...any) { status.Drift = append(status.Drift, fmt.Sprintf(format, args...)) }
	for _, name := range Settings() {
		entry, set := g.Settings[name]
		switch {
		case !set:
		case name != ident.Firewall && stem.LoginNow(name) != entry.Value:
			drift("The %s is no longer %s, as reeve set it. `reeve sync` sets it again.", name.Noun(), entry.Value)
		case name == ident.Firewall && stem.OnOrOff(stem.UFWEnabled()) != entry.Value:
			drift("The firewall is no longer %s, as reeve set it. `reeve sync` sets it again.", entry.Value)
		case name == ident.Firewall && entry.Value == "on" && systemd.Running():
			units, _ := systemd.Show(ctx, "ufw.service")
			// A unit that has never changed its state was not stopped: `ufw enable` does without it.
			if slices.ContainsFunc(units, func(u systemd.Unit) bool { return !u.Enabled() || !u.Up() && u.Changed != 0 }) {
				drift("The firewall's service, ufw.service, has been stopped or disabled. `reeve turn on the firewall` starts it.")
			}
		}
	}
	if len(g.Ports) == 0 || !stem.UFWEnabled() {
		return status, nil
	}
	table, unseen := stem.ReadTable()
	for _, port := range sets.Keys(g.Ports) {
		if open := !g.Ports[port].Closed; unseen == nil && !table.Is(port, open) {
			drift("Port %s is no longer %s, as reeve left it. `reeve sync` puts that back.", port, host.OpenOrClosed(open))
		}
	}
	return status, nil
}
