package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"reeve/internal/base/plain"
	"reeve/internal/core/host"
	"reeve/internal/machine"
)

func (a Asker) disk(ctx context.Context, folder string) (v View, err error) {
	mounts, err := machine.Mounts()
	if err != nil {
		return v, err
	}
	value := fields{"mounts": mounts}
	v.Value = value
	v.add("File systems", each(mounts, mountRow)...)
	if a.Audience != Person { // the names of files are behind the owner's fences
		v.miss("What fills them is told only to the person, by `reeve show disk`.")
		return v, nil
	}
	if folder, err = a.absolute(cmp.Or(folder, fullest(mounts))); err != nil {
		return v, err
	}
	survey, err := machine.Scan(ctx, folder, func(names int64) {
		a.Report(host.Progress{Step: "Measuring " + folder, Detail: humanize.Comma(names) + " files", Percent: -1})
	})
	if err != nil {
		return v, err
	}
	value["folder"], value["folders"], value["files"] = survey.Usage, survey.Parts, survey.Files
	sized := func(u machine.Usage) Row { return row(fmt.Sprintf("%7s", size(u.Bytes)), u.Path) }
	v.add("", say("%s holds %s%s.", folder, plain.Either(survey.Closed > 0, "at least ", ""), size(survey.Bytes)))
	v.add("Largest folders", each(survey.Parts, func(u machine.Usage) Row {
		r := sized(u)
		if core := u.Core(); core.Path != u.Path {
			r.Cells[1] += fmt.Sprintf(" (%s in %s)", size(core.Bytes), core.Path)
		}
		return r
	})...)
	v.add("Largest files", each(survey.Files, sized)...)
	if survey.Closed > 0 {
		v.miss("Not counted: %s that this account may not read.%s",
			english.Plural(int(survey.Closed), "folder", ""), plain.Either(os.Geteuid() == 0, "", " With sudo, it can."))
	}
	return v, nil
}

// nearlyFull is the percentage from which a file system needs attention.
const nearlyFull = 90

func mountRow(m machine.Mount) Row {
	inodes := 100 * m.InodesUsed / max(m.Inodes, 1)
	about := m.Type + plain.Either(m.ReadOnly, ", read-only", "") + plain.Either(inodes >= nearlyFull, fmt.Sprintf(", %d%% of its inodes used", inodes), "")
	r := row(m.Path, fmt.Sprintf("%3d%% full", m.Percent()), size(m.Free)+" free of "+size(m.Size), about)
	return r.in(plain.Either(max(m.Percent(), inodes) >= nearlyFull && !m.ReadOnly, Caution, 0))
}

// fullest is the file system that a question about the disk is most likely about.
func fullest(mounts []machine.Mount) string {
	path, most := "/", int64(nearlyFull-1)
	for _, m := range mounts {
		if m.Percent() > most && !m.ReadOnly {
			path, most = m.Path, m.Percent()
		}
	}
	return path
}

// A user of memory is all the processes of one name and account.
type user struct {
	Name      string `json:"name"`
	Account   string `json:"account"`
	Processes int    `json:"processes"`
	Bytes     int64  `json:"bytes"` // what they share is counted once
	Swapped   int64  `json:"swapped_bytes"`
}

func (a Asker) memory(context.Context, string) (v View, err error) {
	m, err := machine.ReadMemory()
	if err != nil {
		return v, err
	}
	processes, whole := machine.Processes()
	if !whole {
		v.miss("Other accounts' programs are hidden from this one. With sudo, it can see them.")
	}
	users := usersOf(processes)
	users = users[:min(len(users), 10)]
	v.Value = fields{"memory": m, "programs": users}
	inUse := say("%s of %s is in use, and %s is available.", size(m.Total-m.Available), size(m.Total), size(m.Available))
	v.add("", inUse.in(plain.Either(m.Available*10 < m.Total, Caution, 0)),
		plain.Either(m.SwapTotal > 0, say("%s of %s of swap is in use.", size(m.SwapUsed), size(m.SwapTotal)), row("There is no swap.")))
	v.add("Largest programs", each(users, func(u user) Row {
		about := u.Account + plain.Either(u.Processes > 1, fmt.Sprintf(", %d processes", u.Processes), "")
		return row(fmt.Sprintf("%7s", size(u.Bytes)), u.Name, about+plain.Either(u.Swapped > 0, ", and "+size(u.Swapped)+" in swap", ""))
	})...)
	return v, nil
}

func usersOf(processes []machine.Process) []user {
	users, shared := map[[2]string]user{}, map[[2]string]int64{}
	for _, p := range processes {
		key := [2]string{p.Name, p.Account}
		u, more := users[key], max(p.Shared-shared[key], 0)
		users[key], shared[key] = user{p.Name, p.Account, u.Processes + 1, u.Bytes + p.Private + more, u.Swapped + p.Swapped}, shared[key]+more
	}
	return slices.SortedFunc(maps.Values(users), func(a, b user) int {
		return cmp.Or(cmp.Compare(b.Bytes+b.Swapped, a.Bytes+a.Swapped), strings.Compare(a.Name, b.Name))
	})
}

func (a Asker) hardware(_ context.Context, word string) (View, error) {
	return hardwareView(machine.ReadHardware("/"), strings.ToLower(word)), nil
}

func hardwareView(h machine.Hardware, word string) (v View) {
	if len(h.Devices) == 0 {
		v.miss("No PCI or USB device is in sight. Devices on other buses are not listed.")
	}
	word = cmp.Or(map[string]string{
		"wi-fi": "wifi", "wireless": "wifi", "wlan": "wifi", "ethernet": "network", "gpu": "graphics", "video": "graphics", "audio": "sound",
		"disk": "storage", "disks": "storage", "webcam": "camera", "keyboard": "input", "mouse": "input", "processor": "cpu",
	}[word], word)
	h.Devices = slices.DeleteFunc(h.Devices, func(d machine.Device) bool {
		about := strings.ToLower(strings.Join(append([]string{d.Kind, d.Bus, d.Name, d.ID}, d.Drivers...), " "))
		return !strings.Contains(about, word) && (word != "network" || d.Kind != "wifi")
	})
	v.Value = fields{"hardware": h}
	whole := word == "" || word == "cpu" || word == "kernel"
	if whole {
		processor := strings.TrimPrefix(h.Processor+", "+english.Plural(h.Processors, "thread", ""), ", ")
		v.add("", slices.Concat(detail("Machine", h.Model), detail("Processor", processor), detail("Kernel", h.Kernel))...)
	}
	var rows []Row
	for _, d := range h.Devices {
		if d.Kind != "system" || word != "" { // bridges and hubs mostly need no driver
			driver := cmp.Or(strings.Join(d.Drivers, ", "), "no driver")
			tone := plain.Either(len(d.Drivers) == 0 && d.Kind != "system" && d.Kind != "other", Caution, 0)
			rows = append(rows, row(d.Kind, driver, strings.TrimSpace(fmt.Sprintf("%s [%s %s]", d.Name, d.Bus, d.ID))).in(tone))
		}
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return strings.Compare(a.Cells[0], b.Cells[0]) })
	if v.add("Devices and their drivers", rows...); len(rows) == 0 && !whole {
		v.add("", say("No PCI or USB device matches %q.", word))
	}
	return v
}
