package access

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
	"reeve/internal/core/stem/systemd"
)

// SSH is the state of OpenSSH's server.
type SSH struct {
	Installed bool                           `json:"installed,omitzero"`
	Values    map[ident.SystemSetting]string `json:"values,omitempty"`
	Ports     []int                          `json:"ports,omitempty"`
	// Invalid is sshd's complaint about its configuration. The rest is then read from the files.
	Invalid string `json:"invalid,omitempty"`
	// Account is the caller's, and Keyless says why it could not log in without a password.
	Account string `json:"account,omitempty"`
	Keyless string `json:"keyless,omitempty"`
}

func readSSH(ctx context.Context, login Login) (s SSH) {
	if s.Installed = process.Installed("sshd"); !s.Installed {
		return s
	}
	values, err := sshdSays(ctx)
	if err != nil {
		values = effective(directives(sshConfig, false, 0))
	}
	if err != nil && os.Geteuid() == 0 { // nobody else can read the host keys
		s.Invalid = err.Error()
	}
	s.Values = map[ident.SystemSetting]string{}
	for _, setting := range []ident.SystemSetting{ident.PasswordLogin, ident.RootLogin} {
		s.Values[setting] = valueIn(values, setting)
	}
	s.Ports = sshPorts(ctx, values)
	who, unknown := account.Lookup(login.UID)
	if s.Account = who.Name; err != nil || unknown != nil {
		return s
	}
	from := "127.0.0.1"
	if login.Peer.IsValid() {
		from = login.Peer.Addr().String()
	}
	if theirs, err := sshdSays(ctx, "-C", fmt.Sprintf("user=%s,host=%s,addr=%[2]s", who.Name, from)); err == nil {
		values = theirs
	}
	s.Keyless = keyless(values, who)
	return s
}

// sshPorts returns the ports of the configuration or, where systemd listens in the server's place, those of its socket.
func sshPorts(ctx context.Context, values map[string][]string) (ports []int) {
	addresses := values["listenaddress"]
	if len(addresses) == 0 {
		addresses = values["port"]
	}
	if systemd.Running() {
		units, _ := systemd.Show(ctx, "ssh.socket", "sshd.socket")
		if at := slices.IndexFunc(units, systemd.Unit.Up); at >= 0 {
			addresses = units[at].Listen
		}
	}
	for _, address := range addresses {
		address, _, _ = strings.Cut(address, " ")
		port, err := strconv.Atoi(address[strings.LastIndexByte(address, ':')+1:])
		if local := strings.HasPrefix(address, "127.") || strings.HasPrefix(address, "[::1]"); err == nil && !local && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// sshd runs one of the server's tests, which refuse to without the folder that its unit makes.
func sshd(ctx context.Context, args ...string) ([]byte, error) {
	if os.Mkdir("/run/sshd", 0o755) == nil && systemd.Running() {
		defer func() {
			if systemd.Systemctl("is-active", "--quiet", "ssh.service", "ssh.socket").Run(ctx) != nil {
				os.Remove("/run/sshd")
			}
		}()
	}
	out, err := process.Command{Program: "sshd", Args: args}.Output(ctx)
	if exit, ok := errors.AsType[*process.ExitError](err); ok && exit.Stderr != "" { // its last line only counts the errors
		first, _, _ := strings.Cut(exit.Stderr, "\n")
		err = errors.New(plain.Clip(first, 300))
	}
	return out, err
}

// sshdSays returns the values that are in force, by keyword.
func sshdSays(ctx context.Context, args ...string) (map[string][]string, error) {
	out, err := sshd(ctx, append([]string{"-T"}, args...)...)
	values := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		keyword, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		keyword = strings.ToLower(keyword)
		values[keyword] = append(values[keyword], value)
	}
	return values, err
}

// dropIn sorts before cloud-init's 50-cloud-init.conf, as the first value that sshd reads is the one that counts.
func dropIn(setting ident.SystemSetting) string {
	return sshConfig + ".d/00-reeve-" + strings.TrimPrefix(string(setting), "ssh-") + ".conf"
}

func dropInText(setting ident.SystemSetting, value string) string {
	text := "# Written by reeve. `reeve undo` takes it back.\n"
	for _, pair := range keywords(setting, value) {
		text += pair[0] + " " + pair[1] + "\n"
	}
	return text
}

// DropInNow returns the value that reeve's drop-in gives a setting, or "" where there is none.
func DropInNow(setting ident.SystemSetting) string {
	for _, d := range directives(dropIn(setting), false, 0) {
		if d.keyword == strings.ToLower(keywords(setting, "on")[0][0]) {
			return OnOrOff(d.value != "no")
		}
	}
	return ""
}

// WithoutDropIn returns the value that a setting would have without reeve's drop-in.
func WithoutDropIn(setting ident.SystemSetting) string {
	others := slices.DeleteFunc(directives(sshConfig, false, 0), func(d directive) bool { return strings.HasPrefix(d.place, dropIn(setting)) })
	return valueIn(effective(others), setting)
}

// SetLogin is the operation that writes the drop-in of one of SSH's settings or, with no value, deletes it.
// The server is told only once it has accepted the file, and has said that the value is in force.
type SetLogin struct {
	Setting ident.SystemSetting `json:"setting"`
	Value   string              `json:"value,omitempty"`
	// Back says that it is the way back from a change, and so stays whatever the server makes of its other files.
	Back bool `json:"back,omitzero"`
}

// tried reports whether the file stays only if the server takes it.
func (s *SetLogin) tried() bool { return s.Value != "" && !s.Back }

func (*SetLogin) Name() string { return "access.login" }

func (s *SetLogin) Validate() error {
	if keywords(s.Setting, "on") == nil || s.Value != "" && keywords(s.Setting, s.Value) == nil {
		return fmt.Errorf("SSH has no %.40q that is %.10q", s.Setting, s.Value)
	}
	return nil
}

func (s *SetLogin) Perform(ctx context.Context, _ operation.Report) (any, error) {
	path := dropIn(s.Setting)
	was, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var text []byte
	if s.Value != "" {
		text = []byte(dropInText(s.Setting, s.Value))
	}
	if err = put(path, text); err != nil || !process.Installed("sshd") && !s.tried() {
		return nil, err
	}
	if err = s.verify(ctx); err != nil && s.tried() {
		if failure := put(path, was); failure != nil {
			return nil, errors.Join(err, failure)
		}
		return nil, fault.From(err).WithCode(operation.Untouched)
	}
	reload := reloader(ctx)
	if reload == nil {
		return nil, nil
	} else if err != nil { // a reload would end a server whose other files are broken
		return nil, fault.Failed("reeve's change to %s is taken out of the files, but the running SSH server still goes by it: %w", s.Setting.Noun(), err).
			Then("Correct what `sudo sshd -t` reports, then run `sudo systemctl reload ssh`.")
	} else if err := reload(); err != nil {
		return nil, fault.Failed("cannot reload the SSH server: %w", err)
	}
	return nil, nil
}

func put(path string, text []byte) error {
	if text == nil {
		return durable.Remove(path)
	} else if err := durable.Mkdir(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return durable.Write(path, text, 0o644)
}

func (s *SetLogin) verify(ctx context.Context) error {
	cannot := fmt.Sprintf("cannot turn %s %s", s.Setting.Noun(), s.Value)
	if !s.tried() {
		cannot = "cannot reload it"
	}
	if _, err := sshd(ctx, "-t"); err != nil {
		return fault.Failed("%s: `sshd -t` rejects the configuration: %w", cannot, err)
	}
	values, err := sshdSays(ctx)
	if err != nil || !s.tried() || valueIn(values, s.Setting) == s.Value {
		return err
	}
	failure := fault.Failed("%s: `sshd -T` does not show it in force", cannot)
	if !slices.ContainsFunc(directives(sshConfig, false, 0), func(d directive) bool {
		return !d.conditional && strings.HasPrefix(d.place, dropIn(s.Setting))
	}) {
		return failure.Then("%s does not read its drop-ins. Make `Include %[1]s.d/*.conf` its first line, and ask again.", sshConfig)
	} else if places := Contrary(s.Setting, s.Value, false); len(places) > 0 {
		return failure.Then("%s sets it first. Take that line out, and ask again.", places[0])
	}
	return failure
}

// reloader returns the way to have the server read its files again, or nil where none runs. Open connections stay.
func reloader(ctx context.Context) func() error {
	if systemd.Running() && systemd.Systemctl("is-active", "--quiet", "ssh.service").Run(ctx) == nil {
		return func() error { return systemd.Systemctl("reload", "ssh.service").Run(ctx) }
	}
	text, _ := os.ReadFile("/run/sshd.pid")
	if pid, _ := strconv.Atoi(strings.TrimSpace(string(text))); pid > 0 && readTask(pid).name == "sshd" {
		return func() error { return syscall.Kill(pid, syscall.SIGHUP) }
	}
	return nil
}
