package access

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
	"reeve/internal/core/stem/systemd"
)

const (
	ufwUnit     = "ufw.service"
	ufwSwitch   = "/etc/ufw/ufw.conf"
	ufwDefaults = "/etc/default/ufw"
)

func ufwRules() []string { return []string{"/etc/ufw/user.rules", "/etc/ufw/user6.rules"} }

// Files lists the files that a plan rests on, apart from the SSH server's.
func Files() []string { return append(ufwRules(), ufwSwitch, ufwDefaults) }

// UFW is the state of Debian's and Ubuntu's firewall. Where it is not installed, it is as a new one would be.
type UFW struct {
	Installed bool `json:"installed,omitzero"`
	Enabled   bool `json:"enabled,omitzero"` // by its own file
	Loaded    bool `json:"loaded,omitzero"`  // in the kernel
	AtBoot    bool `json:"at_boot,omitzero"` // its unit is enabled
	Table
	Unseen bool `json:"unseen,omitzero"` // the rules take root to read
}

func settingsIn(path string) map[string]string {
	data, _ := os.ReadFile(path)
	return assignments(string(data))
}

// UFWEnabled reports whether ufw is there and set to be on. It needs no root.
func UFWEnabled() bool {
	return process.Installed("ufw") && strings.EqualFold(settingsIn(ufwSwitch)["ENABLED"], "yes")
}

// ReadTable reads ufw's rules, which takes root's UID and no more.
func ReadTable() (t Table, err error) {
	defaults := settingsIn(ufwDefaults)
	t.Lax = strings.EqualFold(defaults["DEFAULT_INPUT_POLICY"], "accept")
	for i, path := range ufwRules() {
		if _, noIPv6 := os.Stat("/proc/sys/net/ipv6"); i > 0 && (noIPv6 != nil || !strings.EqualFold(cmp.Or(defaults["IPV6"], "yes"), "yes")) {
			break
		}
		data, failure := os.ReadFile(path)
		if t.Families = append(t.Families, parseRules(string(data))); !errors.Is(failure, fs.ErrNotExist) {
			err = cmp.Or(err, failure)
		}
	}
	return t, err
}

func readUFW(ctx context.Context) (u UFW, err error) {
	u = UFW{Installed: process.Installed("ufw"), Enabled: UFWEnabled(), AtBoot: true}
	if u.Table, err = ReadTable(); errors.Is(err, fs.ErrPermission) {
		u.Unseen, u.Loaded = true, u.Enabled
		return u, nil
	} else if err != nil || !u.Installed {
		return u, err
	}
	status, err := ufw(ctx, "status")
	if err != nil {
		return u, fault.Failed("cannot ask ufw whether the firewall is on: %w", err)
	}
	u.Loaded = strings.HasPrefix(status, "Status: active")
	if systemd.Running() {
		var units []systemd.Unit
		units, err = systemd.Show(ctx, ufwUnit)
		u.AtBoot = slices.ContainsFunc(units, systemd.Unit.Enabled)
	}
	return u, err
}

func ufw(ctx context.Context, args ...string) (string, error) {
	out, err := process.Command{Program: "ufw", Args: args}.Output(ctx)
	if exit, ok := errors.AsType[*process.ExitError](err); ok { // its first line has the cause
		if _, cause, found := strings.Cut(exit.Stderr, "ERROR: "); found {
			err = errors.New("ufw failed: " + strings.Join(strings.Fields(cause[:min(len(cause), 300)]), " "))
		}
	}
	return string(out), err
}

// SetRule is the operation that gives a slot a verdict or, with none, empties it. A rule that is there keeps its place and comment.
type SetRule struct {
	Slot
	Verdict string `json:"verdict,omitempty"`
	// Place is where a rule that was deleted comes back.
	Place Place `json:"place,omitempty"`
	// Open, on the last step of a port's way back, is what the whole table must then say of the port.
	Open *bool `json:"open,omitzero"`
}

func (*SetRule) Name() string { return "access.rule" }

func (s *SetRule) Validate() error {
	verb, log, _ := strings.Cut(s.Verdict, "_")
	if s.Port == (ident.Port{}) {
		return errors.New("it names no port")
	} else if len(s.Place) > len(ufwRules()) || slices.ContainsFunc(s.Place, func(next []uint32) bool { return len(next) > maxNext }) {
		return errors.New("it names no place in the table")
	} else if s.Verdict != "" && (!slices.Contains([]string{"allow", "limit", "deny", "reject"}, verb) || !slices.Contains([]string{"", "log", "log-all"}, log)) {
		return fmt.Errorf("%.20q is not a verdict", s.Verdict)
	}
	return nil
}

func (s *SetRule) Perform(ctx context.Context, _ operation.Report) (any, error) {
	if err := s.set(ctx); err != nil || s.Open == nil || !process.Installed("ufw") {
		return nil, err
	}
	table, err := ReadTable()
	if err == nil && !table.Is(s.Port, *s.Open) {
		err = fault.Failed("port %s is not %s again: reeve's rule is as it was, but another now decides the port",
			s.Port, map[bool]string{true: "open", false: "closed"}[*s.Open]).Then("`sudo ufw status numbered` lists the rules.")
	}
	return nil, err
}

func (s *SetRule) set(ctx context.Context) error {
	if err := switchBack(); err != nil { // a crash may have come between
		return err
	}
	table, err := ReadTable()
	was, even := table.In(s.Slot)
	if err != nil || even && was.Verdict == s.Verdict {
		return err
	}
	spell := func(verdict string) []string {
		return append(strings.Split(strings.TrimSuffix(verdict, "_"), "_"), s.ports()+"/"+s.Port.Protocol())
	}
	args := spell(s.Verdict)
	switch {
	case s.Verdict == "":
		args = append([]string{"delete"}, spell(was.Verdict)...)
	case was.Verdict == "" && s.Front && s.Place == nil:
		args = slices.Concat([]string{"prepend"}, args, []string{"comment", mark})
	case was.Verdict == "":
		args = append(args, "comment", mark)
	case was.Comment != "":
		args = append(args, "comment", was.Comment)
	}
	var release func() error
	if s.Verdict != "" && s.Place != nil {
		release, err = s.reserve(len(table.Families))
	}
	if err == nil {
		err = changeRule(ctx, args)
	}
	if err != nil && release != nil {
		// ufw may have given the kernel one family's rule before it failed.
		if err = errors.Join(err, release()); UFWEnabled() && !stopped(ctx) {
			_, failure := ufw(ctx, "reload")
			err = errors.Join(err, failure)
		}
	}
	if err == nil {
		table, err = ReadTable()
	}
	if now, _ := table.In(s.Slot); err == nil && now.Verdict != s.Verdict {
		err = errors.New("ufw does not have it afterwards")
	}
	if err != nil {
		return fault.Failed("cannot change the firewall's rule for port %s: %w", s.Port, err)
	}
	return nil
}

// changeRule runs ufw. Where its file says that it is on and the kernel has none of its chains, as after
// `systemctl stop ufw`, it would fail half way, so for that long the file says that it is off.
func changeRule(ctx context.Context, args []string) error {
	if UFWEnabled() && stopped(ctx) {
		was, err := os.ReadFile(ufwSwitch)
		if err == nil {
			err = durable.Write(ufwSwitch, append(was, switchedOff...), 0o644)
		}
		if err != nil {
			return err
		}
	}
	_, err := ufw(ctx, args...)
	return errors.Join(err, switchBack())
}

// stopped reports whether iptables says that the kernel lacks ufw's chains.
func stopped(ctx context.Context) bool {
	_, err := process.Command{Program: "iptables", Args: []string{"--wait", "--list-rules", "ufw-user-input"}}.Output(ctx)
	exit, failed := errors.AsType[*process.ExitError](err)
	return failed && exit.Code == 1
}

// switchedOff ends ufw's file for as long as changeRule needs. ufw and its boot script both go by the last assignment.
const switchedOff = "\n# reeve is changing a rule, and takes these two lines out again.\nENABLED=no\n"

func switchBack() error {
	text, _ := os.ReadFile(ufwSwitch)
	if was, off := bytes.CutSuffix(text, []byte(switchedOff)); off {
		return durable.Write(ufwSwitch, was, 0o644)
	}
	return nil
}

// SetFirewall is the operation that turns ufw on or off.
type SetFirewall struct {
	On     bool `json:"on"`
	AtBoot bool `json:"at_boot"` // its unit is enabled, without which it is off after a restart
}

func (*SetFirewall) Name() string    { return "access.firewall" }
func (*SetFirewall) Validate() error { return nil }

func (s *SetFirewall) Perform(ctx context.Context, _ operation.Report) (any, error) {
	if !s.On && !process.Installed("ufw") {
		return nil, nil
	} else if err := switchBack(); err != nil {
		return nil, err
	}
	_, err := ufw(ctx, "--force", map[bool]string{true: "enable", false: "disable"}[s.On])
	var now UFW
	if err == nil {
		now, err = readUFW(ctx)
	}
	if err == nil && now.Loaded != s.On {
		err = errors.New("`ufw status` says otherwise afterwards")
	}
	if err == nil && systemd.Running() && now.AtBoot != s.AtBoot {
		err = systemd.Systemctl(map[bool]string{true: "enable", false: "disable"}[s.AtBoot], ufwUnit).Run(ctx)
	}
	if err == nil && systemd.Running() && s.On && s.AtBoot { // so that whoever stops the unit is seen to have
		err = systemd.Systemctl("start", ufwUnit).Run(ctx)
	}
	if err != nil {
		return nil, fault.Failed("cannot turn the firewall %s: %w", OnOrOff(s.On), err)
	}
	return nil, nil
}

// OnOrOff is a switch as a setting's value.
func OnOrOff(on bool) string { return map[bool]string{true: "on", false: "off"}[on] }
