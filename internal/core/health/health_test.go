package health

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
)

func TestAUnitCountsAgainstAChangeOnlyIfTheChangeCanBeToBlame(t *testing.T) {
	type unit = systemd.Unit
	failed := func(u unit) unit { u.Active, u.Sub, u.Result = "failed", "failed", "exit-code"; return u }
	stopped := func(u unit) unit { u.Active, u.Sub = "inactive", "dead"; return u }
	daemon := unit{Name: "d.service", Load: "loaded", File: "enabled", Type: "simple", Active: "active", Sub: "running", MainPID: 7}
	with := func(edit func(*unit)) unit { u := daemon; edit(&u); return u }
	verb := func(v action.Verb) host.Facts {
		return host.Facts{Units: []host.UnitChange{{Unit: "d.service", Verb: v}}}
	}
	along := func(v action.Verb) host.Facts {
		return host.Facts{Units: []host.UnitChange{{Unit: "a.service", Verb: v, Dependents: []string{"d.service"}}}}
	}
	gone := stopped(unit{Name: "d.service", Load: "not-found"})
	triggered := with(func(u *unit) { u.TriggeredBy = []string{"d.socket"} })

	for name, c := range map[string]struct {
		unit               unit
		ran, unwell, spent bool
		facts              host.Facts
		want               string
	}{
		"it ran and has failed":                  {unit: failed(daemon), ran: true, want: "has failed"},
		"it ran and has stopped":                 {unit: stopped(daemon), ran: true, want: "has stopped"},
		"it was started by hand and stopped":     {unit: stopped(with(func(u *unit) { u.File = "disabled" })), ran: true, want: "has stopped"},
		"it is new, enabled and has failed":      {unit: failed(daemon), want: "has failed"},
		"it was to restart and has failed":       {unit: failed(daemon), ran: true, facts: verb(action.Restart), want: "has failed"},
		"it was to start and has failed":         {unit: failed(with(func(u *unit) { u.File = "static" })), facts: verb(action.Start), want: "has failed"},
		"it has a socket, is enabled, failed":    {unit: failed(triggered), ran: true, want: "has failed"},
		"it vanished and no package went":        {unit: gone, ran: true, want: "has stopped"},
		"the bus has stopped":                    {unit: stopped(unit{Name: "dbus.service", Load: "loaded", File: "static", TriggeredBy: []string{"dbus.socket"}}), ran: true, want: "has stopped"},
		"it had failed, and was to start":        {unit: failed(daemon), unwell: true, facts: verb(action.Start), want: "has failed"},
		"it has only an init script, and failed": {unit: failed(with(func(u *unit) { u.File, u.Source = "generated", "/etc/init.d/d" })), want: "has failed"},
		"it is a one-shot that was active":       {unit: failed(with(func(u *unit) { u.Type = "oneshot" })), spent: true, want: "has failed"},
		"it was to reload and has failed":        {unit: failed(daemon), ran: true, facts: verb(action.Reload), want: "has failed"},
		"it is a socket that nothing enables":    {unit: stopped(unit{Name: "syslog.socket", Load: "loaded", File: "static"}), ran: true, want: "has stopped"},
		"it still runs":                          {unit: daemon, ran: true},
		"it had failed already":                  {unit: failed(daemon), unwell: true},
		"it was meant to stop":                   {unit: stopped(daemon), ran: true, facts: verb(action.Stop)},
		"it conflicts with one that started":     {unit: stopped(daemon), ran: true, facts: along(action.Start)},
		"it conflicts with one that restarted":   {unit: stopped(daemon), ran: true, facts: along(action.Restart)},
		"it restarted with another, and fell":    {unit: failed(daemon), ran: true, facts: along(action.Restart), want: "has failed"},
		"it went with one that was to stop":      {unit: stopped(daemon), ran: true, facts: along(action.Stop)},
		"it went with its package":               {unit: gone, ran: true, facts: host.Facts{Remove: []host.Package{{Name: "d"}}}},
		"it is a one-shot":                       {unit: failed(with(func(u *unit) { u.Type = "oneshot" }))},
		"it waits for the network":               {unit: failed(with(func(u *unit) { u.Name = "systemd-networkd-wait-online.service" }))},
		"it was idle and its socket has it":      {unit: stopped(triggered), ran: true},
		"the bus starts it on demand":            {unit: failed(with(func(u *unit) { u.File, u.Type = "static", "dbus" })), ran: true},
		"it is enabled, on the bus, and idle":    {unit: stopped(with(func(u *unit) { u.Type = "dbus" })), ran: true},
		"someone logged out":                     {unit: stopped(with(func(u *unit) { u.Name = "user@1000.service" })), ran: true},
		"its condition is not met":               {unit: stopped(daemon), facts: verb(action.Start)},
		"someone else started it, and it fell":   {unit: failed(with(func(u *unit) { u.File = "disabled" }))},
	} {
		var before baseline
		if c.ran {
			before.Running = map[string]string{c.unit.Name: "1"}
		} else if c.spent {
			before.Spent = map[string]string{c.unit.Name: "1"}
		} else if c.unwell {
			before.Unwell = []string{c.unit.Name}
		}
		got, pending := newJudge(before, c.facts).weigh(c.unit, time.Hour)
		if pending || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q (pending %v), want %q", name, got, pending, c.want)
		}
	}
}

func TestAServiceIsNotIdleOnceItsSocketHasClosed(t *testing.T) {
	service := systemd.Unit{Name: "d.service", Load: "loaded", File: "enabled", Type: "notify", Active: "inactive", TriggeredBy: []string{"d.socket"}}
	asked := host.Facts{Units: []host.UnitChange{{Unit: "d.socket", Verb: action.Stop}}}
	for _, c := range []struct {
		socket string
		facts  host.Facts
		want   string
	}{{"inactive", host.Facts{}, "d.service has stopped"}, {"active", host.Facts{}, ""}, {"inactive", asked, ""}} {
		j := newJudge(baseline{Running: map[string]string{"d.service": "1", "d.socket": "2"}}, c.facts)
		j.noteSockets([]systemd.Unit{service, {Name: "d.socket", Load: "loaded", Active: c.socket}})
		if got, _ := j.weigh(service, time.Hour); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestASocketThatAChangeHasOpenedIsNamed(t *testing.T) {
	got := newJudge(baseline{}, host.Facts{}).differences(nil, []systemd.Unit{
		{Name: "syslog.socket", Load: "loaded", File: "static", Active: "active", Sub: "listening"},
		{Name: "idler.service", Load: "loaded", File: "static", Active: "active", Sub: "running"},
	}, nil)
	if want := []string{"Now running: syslog.socket."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOneRestartIsWaitedOutAndTwoAreALoop(t *testing.T) {
	j := newJudge(baseline{}, host.Facts{})
	u := systemd.Unit{Name: "d.service", Load: "loaded", File: "enabled", Type: "simple", Active: "active", Sub: "running", MainPID: 7}
	for _, step := range []struct {
		restarts     int
		age          time.Duration
		bad, pending bool
	}{{5, 0, true, true}, {6, 0, true, true}, {6, steady, false, false}, {7, 0, true, false}} {
		u.Restarts = step.restarts
		if problem, pending := j.weigh(u, step.age); (problem != "") != step.bad || pending != step.pending {
			t.Errorf("%+v: got %q, pending %v", step, problem, pending)
		}
	}
}

func TestOnlyUnitsThatHaveChangedAreLookedAtClosely(t *testing.T) {
	j := newJudge(baseline{Running: map[string]string{"same": "1", "restarted": "1", "gone": "1"}}, host.Facts{})
	got := j.suspects([]glimpse{
		{Name: "same", Sub: "running", invocation: "1"}, {Name: "restarted", Sub: "running", invocation: "2"},
		{Name: "new", Sub: "running"}, {Name: "idle", Active: "inactive", Sub: "dead"}, {Name: "fallen", Active: "failed"},
	})
	if want := []string{"fallen", "gone", "new", "restarted"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhatWouldDenyALoginIsFound(t *testing.T) {
	r := root(t.TempDir())
	for path, text := range map[string]string{
		"bin/sh": "", "usr/lib/x86_64-linux-gnu/security/pam_env.so": "", "run/nologin": "",
		"etc/passwd": "root:x:0:0::/root:/bin/sh\nd:x:2:2::/:/sbin/gone\nann:x:1000:1000::/home/ann:/bin/zsh\nbea:x:1001:1001::/home/bea:/home/bea/fish\n",
		"etc/pam.d/login": "# auth required pam_comment.so\nsession required pam_env.so a=[b]\n@include common\nauth substack lost\n" +
			"session optional pam_optional.so\nsession [module_unknown=ignore default=bad] pam_selinux.so\npassword required pam_quality.so\n",
		"etc/pam.d/common": "auth [success=1 default=ignore] pam_unix.so\nauth requisite \\\n pam_otp.so\n",
	} {
		os.MkdirAll(filepath.Dir(r.at(path)), 0o755)
		if err := os.WriteFile(r.at(path), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got := slices.Concat(r.nologin(), r.shells(), r.pam("login", 0))
	want := []string{
		"/run/nologin exists", "ann's shell /bin/zsh is missing", "PAM has no file lost",
		"the PAM module pam_otp.so is missing", "the PAM module pam_unix.so is missing",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParsePAM(f *testing.F) {
	f.Add("@include a\nauth [default=die] pam_unix.so # b\nauth required \\\n c.so [d")
	f.Fuzz(func(t *testing.T, text string) {
		includes, modules := parsePAM(text)
		for _, name := range slices.Concat(includes, modules) {
			if name == "" || strings.ContainsAny(name, "# \n") {
				t.Errorf("%q is no name", name)
			}
		}
	})
}

func TestAUnitIsSteadyOnlyByItsOwnStartAndWithNoJobLeft(t *testing.T) {
	const boot = 90 * time.Hour
	for name, c := range map[string]struct {
		since   time.Duration
		queued  bool
		pending bool
	}{
		"it started long ago":                {since: time.Second},
		"it has only just started":           {since: boot - steady/2, pending: true},
		"it started after systemd was asked": {since: boot + time.Second, pending: true},
		"it is old, and a restart awaits it": {since: time.Second, queued: true, pending: true},
	} {
		u := systemd.Unit{Name: "d.service", Load: "loaded", File: "enabled", Active: "active", Sub: "running", Since: c.since, Queued: c.queued}
		if _, pending := newJudge(baseline{}, host.Facts{}).weigh(u, boot); pending != c.pending {
			t.Errorf("%s: pending is %v", name, pending)
		}
	}
}
