// Package session is what the desktop actions share: the person, their login
// session and the system's bus.
package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/godbus/dbus/v5"

	"reeve/internal/base/process"
)

// variables is all that a desktop program inherits. Anything else in the
// environment may be a secret.
const variables = `HOME USER PATH TZ DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS
	XDG_RUNTIME_DIR XDG_CURRENT_DESKTOP XDG_SESSION_TYPE XDG_CONFIG_HOME XDG_CONFIG_DIRS XDG_DATA_HOME
	XDG_DATA_DIRS XDG_STATE_HOME KDE_SESSION_VERSION KDE_FULL_SESSION QT_PLUGIN_PATH QT_QPA_PLATFORM
	DCONF_PROFILE GIO_EXTRA_MODULES GSETTINGS_BACKEND GSETTINGS_SCHEMA_DIR NIX_GSETTINGS_OVERRIDES_DIR
	HYPRLAND_INSTANCE_SIGNATURE ` + languages

// languages go only to an application. KDE's tools would speak LANG's even under LC_ALL=C.
const languages = "LANG LANGUAGE LC_ALL LC_MESSAGES LC_TIME"

// A Session is the environment of the person's desktop. XDG_RUNTIME_DIR is set
// only if it names a folder of the person's own.
type Session map[string]string

// Find returns the session of the account that this process runs as. Where the
// environment does not describe one, as under sudo, the runtime folder and bus
// follow from the UID, and the rest comes from the account's service manager,
// to which desktops export their variables.
func Find(ctx context.Context) Session {
	s := Session{}
	s.adopt(os.Environ())
	inherited := ownFolder(s["XDG_RUNTIME_DIR"])
	if !inherited {
		delete(s, "XDG_RUNTIME_DIR")
		delete(s, "DBUS_SESSION_BUS_ADDRESS")
		dir := fmt.Sprintf("/run/user/%d", os.Geteuid())
		if !ownFolder(dir) {
			return s
		}
		s["XDG_RUNTIME_DIR"] = dir
	}
	if s["DBUS_SESSION_BUS_ADDRESS"] == "" {
		s["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(s["XDG_RUNTIME_DIR"], "bus"))
	}
	if !inherited || s["XDG_CURRENT_DESKTOP"] == "" {
		s.adopt(exported(ctx, s["DBUS_SESSION_BUS_ADDRESS"]))
	}
	return s
}

func (s Session) adopt(environ []string) {
	names := strings.Fields(variables)
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); value != "" && slices.Contains(names, name) {
			s[name] = value
		}
	}
}

// exported returns the environment of the service manager on that bus, if there is one.
func exported(ctx context.Context, address string) (environ []string) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	conn, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return nil
	}
	defer conn.Close()
	conn.Object("org.freedesktop.systemd1", "/org/freedesktop/systemd1").
		CallWithContext(ctx, properties+".Get", dbus.FlagNoAutoStart, "org.freedesktop.systemd1.Manager", "Environment").
		Store(&environ)
	return environ
}

func ownFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && filepath.IsAbs(path) && info.IsDir() && Owns(info)
}

// Owns reports whether the file is this account's, and no other may write it.
func Owns(info os.FileInfo) bool {
	return info.Sys().(*syscall.Stat_t).Uid == uint32(os.Geteuid()) && info.Mode()&0o022 == 0
}

// Runs reports whether the session is of that desktop, such as GNOME or KDE.
func (s Session) Runs(desktop string) bool {
	return slices.Contains(strings.Split(s["XDG_CURRENT_DESKTOP"], ":"), desktop)
}

// Graphical reports whether an application would have somewhere to appear.
func (s Session) Graphical() bool { return s["WAYLAND_DISPLAY"] != "" || s["DISPLAY"] != "" }

// Command describes one of the system's programs, run in the session and in English.
func (s Session) Command(program string, args ...string) process.Command {
	command := process.Command{Program: program, Args: args, Timeout: 20 * time.Second}
	for name, value := range s {
		if !slices.Contains(strings.Fields(languages), name) {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	return command
}

// Launch starts an application that outlives reeve, in the person's language.
// It reports only a failure that comes at once: a launcher may run for as long
// as the window is open.
func (s Session) Launch(program string, args ...string) error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	command := s.Command(program, args...)
	for name := range strings.FieldsSeq(languages) {
		command.Env = append(command.Env, name+"="+s[name])
	}
	command.Stdout, command.Stderr = null, null // a pipe would break when reeve ends
	command.Timeout, command.Survives = process.Forever, true
	child, err := command.Start(context.Background())
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-time.After(2 * time.Second):
		return nil
	}
}
