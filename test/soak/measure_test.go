package soak

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A state is the machine, as seen without any of reeve's code.
type state struct {
	packages  map[string]string // version, by name
	auto      map[string]bool
	residue   map[string]bool // removed, and not purged
	halfway   []string
	conffiles map[string][]string // by package
	etc       map[string]file
	running   map[string]string // invocation ID, by unit
	failed    map[string]bool
	listeners map[string]bool
	orphans   map[string]bool // programs that run, though their file is gone
	diverted  string
}

// A file is a regular one or a link.
type file struct {
	content string // of a link, its target
	mode    fs.FileMode
	owner   [2]uint32
}

func (m *machine) measure() state {
	m.t.Helper()
	m.Eventually("systemd has no jobs", func() bool { return m.Must("systemctl", "list-jobs", "--no-legend") == "" })
	s := state{
		packages: map[string]string{}, auto: map[string]bool{}, residue: map[string]bool{}, etc: map[string]file{},
		running: map[string]string{}, failed: map[string]bool{}, listeners: map[string]bool{}, orphans: map[string]bool{},
		conffiles: map[string][]string{}, diverted: m.Sh("dpkg-divert --list | sort"),
	}
	for stanza := range strings.SplitSeq(m.Must("dpkg-query", "-W", "-f", "|${Package} ${db:Status-Status} ${Version} ${Conffiles}")[1:], "|") {
		switch f := strings.Fields(stanza); f[1] {
		case "installed":
			s.packages[f[0]] = f[2]
			s.conffiles[f[0]] = slices.DeleteFunc(f[3:], func(word string) bool { return word[0] != '/' })
		case "config-files":
			s.residue[f[0]] = true
		case "not-installed":
		default:
			s.halfway = append(s.halfway, f[0]+" is "+f[1])
		}
	}
	for name := range strings.FieldsSeq(m.Must("apt-mark", "showauto")) {
		s.auto[name] = true
	}
	m.measureUnits(s)
	m.measureProcesses(s)
	if err := filepath.WalkDir(m.Path("/etc"), func(path string, _ fs.DirEntry, err error) error {
		inside := strings.TrimPrefix(path, m.Path(""))
		if f, ok := m.read(inside); ok {
			s.etc[inside] = f
		}
		return err
	}); err != nil {
		m.t.Fatal(err)
	}
	return s
}

func (m *machine) measureUnits(s state) {
	shown := m.Must("systemctl", "show", "-p", "Id,ActiveState,InvocationID", "*.service", "*.socket", "*.timer", "*.path")
	for stanza := range strings.SplitSeq(shown, "\n\n") {
		unit := map[string]string{}
		for line := range strings.SplitSeq(stanza, "\n") {
			key, value, _ := strings.Cut(line, "=")
			unit[key] = value
		}
		switch {
		case matches(unit["Id"], "reeve-*", "user@*", "user-runtime-dir@*", "*getty*", "polkit.service", "snapperd.service"),
			matches(unit["Id"], "systemd-hostnamed.service", "systemd-timedated.service", "systemd-localed.service"): // they come and go on demand
		case unit["ActiveState"] == "active":
			s.running[unit["Id"]] = unit["InvocationID"]
		case unit["ActiveState"] == "failed":
			s.failed[unit["Id"]] = true
		}
	}
}

func (m *machine) measureProcesses(s state) {
	// A connected socket has a peer. An unconnected one on a port that the kernel chose is a client's.
	for _, protocol := range []string{"tcp", "tcp6", "udp", "udp6"} {
		table, _ := os.ReadFile(m.Path("/proc/1/net/" + protocol))
		for line := range strings.Lines(string(table)) {
			f := strings.Fields(line)
			_, hex, _ := strings.Cut(f[1], ":")
			if port, err := strconv.ParseUint(hex, 16, 16); err == nil && strings.HasSuffix(f[2], ":0000") && port < 32768 {
				s.listeners[fmt.Sprint(protocol, "/", port)] = true
			}
		}
	}
	links, _ := filepath.Glob(m.Path("/proc/[0-9]*/exe"))
	for _, link := range links {
		target, _ := os.Readlink(link)
		if program, deleted := strings.CutSuffix(target, " (deleted)"); deleted && !strings.HasPrefix(program, "/memfd:") {
			if _, replaced := m.read(program); !replaced {
				s.orphans[program] = true
			}
		}
	}
}

func (m *machine) read(path string) (f file, ok bool) {
	info, err := os.Lstat(m.Path(path))
	switch {
	case err != nil:
		return f, false
	case info.Mode().IsRegular():
		var data []byte
		data, err = os.ReadFile(m.Path(path))
		f.content = string(data)
	case info.Mode()&fs.ModeSymlink != 0:
		f.content, err = os.Readlink(m.Path(path))
	default:
		return f, false
	}
	stat := info.Sys().(*syscall.Stat_t)
	f.mode, f.owner = info.Mode(), [2]uint32{stat.Uid, stat.Gid}
	return f, err == nil
}

// missing lists the files that dpkg says a package has, and that are not there.
func (m *machine) missing() map[string]bool {
	missing := map[string]bool{}
	lists, _ := filepath.Glob(m.Path("/var/lib/dpkg/info/*.list"))
	for _, list := range lists {
		name, _, _ := strings.Cut(strings.TrimSuffix(filepath.Base(list), ".list"), ":")
		paths, _ := os.ReadFile(list)
		for path := range strings.FieldsFuncSeq(string(paths), func(r rune) bool { return r == '\n' }) {
			if _, err := os.Lstat(m.Path(path)); err != nil && m.now.packages[name] != "" {
				missing[path] = true
			}
		}
	}
	return missing
}

// owners names the packages that ship a unit, as a unit file or an init script.
func (m *machine) owners(unit string) []string {
	name, kind, _ := strings.Cut(unit, "@")
	if kind != "" {
		name += "@" + filepath.Ext(kind)
	}
	return m.shippers("*/systemd/system/"+name, "/etc/init.d/"+strings.TrimSuffix(unit, ".service"))
}

func (m *machine) shippers(patterns ...string) (packages []string) {
	for line := range strings.Lines(m.Run(append([]string{"dpkg-query", "-S"}, patterns...)...).Stdout) {
		names, _, _ := strings.Cut(line, ": ")
		for name := range strings.SplitSeq(names, ", ") {
			name, _, _ = strings.Cut(name, ":")
			packages = append(packages, name)
		}
	}
	return packages
}

func matches(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { ok, _ := filepath.Match(pattern, name); return ok })
}

// only lists the keys of a that b lacks.
func only[V, W any](a map[string]V, b map[string]W) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(key string) bool { _, both := b[key]; return both })
}
