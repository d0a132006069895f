package health

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
)

// A link is one thing that the machine needs to reach others. Nothing is sent to test it.
type link struct {
	code    Code
	missing string
	present func(root) bool
}

func links() []link {
	return []link{
		{NoRoute, "there is no default route any more", root.hasDefaultRoute},
		{NoNameServer, "/etc/resolv.conf names no name server any more", func(r root) bool { return len(r.nameServers("etc/resolv.conf")) > 0 }},
		{NoUpstream, "names are now looked up through systemd-resolved, which knows no name server", root.hasUpstream},
	}
}

// lease is how long a network that was restarted has to come back.
const lease = 20 * time.Second

// connected returns the links that the machine has.
func (r root) connected() (codes []Code) {
	for _, l := range links() {
		if l.present(r) {
			codes = append(codes, l.code)
		}
	}
	return codes
}

// cutOff returns the links that the machine had, and has not got back within the wait.
func (r root) cutOff(had []Code, wait time.Duration) (problems []Problem) {
	for start := time.Now(); ; time.Sleep(pace) {
		problems = nil
		for _, l := range links() {
			if slices.Contains(had, l.code) && !l.present(r) {
				problems = append(problems, Problem{Code: l.code, Text: l.missing})
			}
		}
		if !slices.ContainsFunc(problems, Problem.fatal) || time.Since(start) >= wait {
			return problems
		}
	}
}

// meantToStop reports whether the change is one that stops units by request, and so may end the network on purpose.
func meantToStop(expected host.Facts) bool {
	return len(expected.Remove) == 0 && slices.ContainsFunc(expected.Units, func(u host.UnitChange) bool { return u.Verb == action.Stop })
}

// hasDefaultRoute reads the tables of the first process, since the keeper's own network is empty.
func (r root) hasDefaultRoute() bool {
	for file, column := range map[string]struct{ prefix, flags int }{"route": {7, 3}, "ipv6_route": {1, 8}} {
		table, _ := os.ReadFile(r.at("proc/1/net/" + file))
		for line := range strings.Lines(string(table)) {
			fields := strings.Fields(line)
			if len(fields) < 10 || strings.Trim(fields[column.prefix], "0") != "" {
				continue
			}
			if flags, _ := strconv.ParseUint(fields[column.flags], 16, 32); flags&unix.RTF_UP != 0 && flags&unix.RTF_REJECT == 0 {
				return true
			}
		}
	}
	return false
}

func (r root) nameServers(file string) (addresses []string) {
	text, _ := os.ReadFile(r.at(file))
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "nameserver" {
			addresses = append(addresses, fields[1])
		}
	}
	return addresses
}

// hasUpstream is false only where every lookup goes to systemd-resolved's stub, and ends there.
func (r root) hasUpstream() bool {
	stubOnly := slices.Equal(r.nameServers("etc/resolv.conf"), []string{"127.0.0.53"})
	return !stubOnly || len(r.nameServers("run/systemd/resolve/resolv.conf")) > 0
}
