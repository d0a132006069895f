package machine

import (
	"fmt"
	"os"
	"path"
	"strings"

	"reeve/internal/core/stem/observe"
)

// A Process is one running program. Its arguments are left out, since they may hold a secret.
type Process struct {
	PID     int
	Name    string
	Account string
	Unit    string // the service that it is part of, if any
	// Bytes in memory that are its own, that it may share with others, and in swap.
	Private, Shared, Swapped int64
}

func readProcess(pid int, names accounts) Process {
	dir := fmt.Sprint("/proc/", pid)
	status := pairs(text(dir+"/status"), ":")
	p := Process{
		PID: pid, Name: status["Name"], Account: names.name(number(status["Uid"])), Private: number(status["RssAnon"]) << 10,
		Shared: (number(status["RssFile"]) + number(status["RssShmem"])) << 10, Swapped: number(status["VmSwap"]) << 10,
	}
	if len(p.Name) == 15 { // the kernel has cut it
		first, _, _ := strings.Cut(strings.ReplaceAll(text(dir+"/cmdline"), "\x00", " "), " ")
		if whole := path.Base(first); strings.HasPrefix(whole, p.Name) {
			p.Name = whole
		}
	}
	for part := range strings.FieldsFuncSeq(text(dir+"/cgroup"), func(r rune) bool { return r == '/' || r == '\n' }) {
		if strings.HasSuffix(part, ".service") { // what lies below is that unit's own to name
			if !strings.HasPrefix(part, "user@") {
				p.Unit = part
			}
			break
		}
	}
	return p
}

// Processes returns those that hold memory. whole is false where other accounts' are hidden.
func Processes() (all []Process, whole bool) {
	names := accounts{}
	for _, pid := range observe.PIDs() {
		if p := readProcess(pid, names); p.Private+p.Shared+p.Swapped > 0 {
			all = append(all, p)
		}
	}
	return all, text("/proc/1/status") != ""
}

// Memory is the machine's memory and swap, in bytes.
type Memory struct {
	Total     int64 `json:"total_bytes"`
	Available int64 `json:"available_bytes"` // free, or cache that can be given up
	SwapTotal int64 `json:"swap_total_bytes"`
	SwapUsed  int64 `json:"swap_used_bytes"`
}

// ReadMemory reads it now.
func ReadMemory() (Memory, error) {
	data, err := os.ReadFile("/proc/meminfo")
	if err != nil {
		return Memory{}, fmt.Errorf("cannot look at the memory: %w", err)
	}
	info := pairs(string(data), ":")
	size := func(key string) int64 { return number(info[key]) << 10 }
	return Memory{size("MemTotal"), size("MemAvailable"), size("SwapTotal"), size("SwapTotal") - size("SwapFree")}, nil
}
