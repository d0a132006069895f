package change

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

// A log is the steps that its drivers took, and the trail of their change.
type log struct {
	steps   []string
	failing string
	begun   int
}

func (l *log) Reached() int      { return l.begun }
func (l *log) Reach(n int) error { l.begun = n; return nil }
func (*log) Had(host.Effects)    {}

type driver struct {
	host.Passive
	name string
	*log
}

func (d driver) step(name string) error {
	if d.steps = append(d.steps, name+" "+d.name); d.failing == name+" "+d.name {
		return fault.Failed("no").WithCode(host.Untouched)
	}
	return nil
}

func (d driver) Plan(_ context.Context, r host.Request, _ host.Report) (*host.Plan, error) {
	mark := fmt.Sprint(d.name, " ", len(action.Each(r.Action)))
	return &host.Plan{Genome: r.After, Facts: host.Facts{Marks: []string{mark}}, Detail: []byte(`{}`), Record: []byte(`"` + d.name + `"`)}, nil
}
func (d driver) Unstage(context.Context, *host.Plan) error { return d.step("unstage") }
func (d driver) Activate(context.Context, *host.Plan, host.Report) (host.Effects, error) {
	return host.Effects{}, d.step("activate")
}
func (d driver) Rollback(context.Context, *host.Plan, host.Report) (host.Effects, error) {
	return host.Effects{}, d.step("rollback")
}

func machine(l *log) Machine {
	row := func(name string, kind action.Kind, early bool) Row {
		return Row{Name: name, Driver: driver{name: name, log: l}, Actions: []action.Kind{kind}, Sections: []string{name}, Early: early}
	}
	return Machine{Rows: []Row{row(Packages, "install", false), row(Units, "service", false), row("capabilities", "setup", true)}}
}

func three(t *testing.T, m Machine) *Plan {
	stop := action.Service{Verb: action.Stop}
	plan, err := m.Plan(t.Context(), Request{Action: action.Join(stop, action.Install{}, action.Setup{}, stop)}, nil)
	if err != nil || !slices.Equal(plan.Facts.Marks, []string{"packages 1", "units 2", "capabilities 1"}) {
		t.Fatalf("got %+v, %v", plan, err)
	}
	return plan
}

func TestWhatNoDriverClaimsIsAnError(t *testing.T) {
	m, set := machine(&log{}), genome.Genome{Settings: map[action.SystemSetting]genome.Setting{action.Timezone: {Value: "UTC"}}}
	for _, r := range []Request{{Action: action.Set{}}, {After: set}, {Action: action.Install{}, After: set}} {
		if _, err := m.Plan(t.Context(), r, nil); !fault.Has(err, "unclaimed") {
			t.Errorf("%+v: got %v", r, err)
		}
	}
}

func TestOnlyThePartsThatWereBegunAreTakenBackLastFirst(t *testing.T) {
	for failing, want := range map[string]string{
		"activate capabilities": "unstage units, unstage packages, rollback capabilities",
		"activate packages":     "unstage units, unstage packages, rollback capabilities",
		"activate units":        "unstage units, rollback packages, rollback capabilities",
	} {
		l := &log{failing: failing, begun: 1}
		m := machine(l)
		plan := three(t, m)
		if err := m.Activate(t.Context(), plan, l, nil); err == nil || fault.Has(err, host.Untouched) != (failing == "activate capabilities") {
			t.Errorf("%s: got %v after %d parts", failing, err, l.begun)
		}
		l.steps, l.failing = nil, "rollback packages"
		if m.Rollback(t.Context(), plan, l.begun, nil); strings.Join(l.steps, ", ") != want {
			t.Errorf("%s: got %v", failing, l.steps)
		}
	}
}

func TestAnActivationCarriesOnFromTheLastPartThatWasBegun(t *testing.T) {
	l, path := &log{begun: 2}, filepath.Join(t.TempDir(), "plan")
	m := machine(l)
	err := three(t, m).Save(path)
	plan, loadErr := Load(path)
	if err = errors.Join(err, loadErr, m.Activate(t.Context(), plan, l, nil)); err != nil || strings.Join(l.steps, ", ") != "activate packages, activate units" {
		t.Errorf("got %v, %v", l.steps, err)
	}
	if string(plan.View(Units).Record) != `"units"` {
		t.Errorf("the records are %+v", plan.Memory)
	}
	m.Rows = m.Rows[:1]
	if err := m.Activate(t.Context(), plan, l, nil); err == nil {
		t.Error("a part with no driver was passed over")
	}
}

func TestAPlanOfPackagesAloneIsOneThatTheFirstReleaseCanFinish(t *testing.T) {
	m, path := machine(&log{}), filepath.Join(t.TempDir(), "plan")
	plan, err := m.Plan(t.Context(), Request{Action: action.Install{}}, nil)
	plan.Parts = append(plan.Parts, Part{Driver: "daemons", Watches: true})
	err = errors.Join(err, plan.Save(path))
	text, _ := os.ReadFile(path)
	again, loadErr := Load(path)
	if err != nil || loadErr != nil || !strings.Contains(string(text), `"format": 1`) || len(again.Parts) != 2 || len(again.View(Packages).Facts.Marks) != 1 {
		t.Errorf("%v, %v: %s", err, loadErr, text)
	}
}

// A loner's changes can be taken back only by themselves.
type loner struct{ driver }

func (loner) Fold([]jsontext.Value) (jsontext.Value, error) {
	return nil, host.Unfoldable{Why: "replaced the whole system"}
}

func TestAChangeThatStandsAloneIsNotTakenBackWithAnotherDrivers(t *testing.T) {
	m := machine(&log{})
	m.Rows[0].Driver = loner{}
	past := func(id int, driver string) Past {
		return Past{ID: id, Plan: &Plan{Parts: []Part{{Driver: driver, Detail: []byte(`{}`)}}}}
	}
	if _, err := m.Fold([]Past{past(1, Packages)}); err != nil {
		t.Error(err)
	}
	if _, err := m.Fold([]Past{past(1, Packages), past(2, Units)}); !fault.Has(err, "depended-on") || !strings.Contains(err.Error(), "change 1 replaced") {
		t.Errorf("got %v", err)
	}
}
