package apt

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
)

// watchElsewhere adds the files outside /etc that the moves put at risk, and marks what packages shipped.
func (m *measure) watchElsewhere(ctx context.Context, db *Database) error {
	resolve, shipped, left := realPaths(), set{}, int64(maxSaved)
	watch := func(path string) error {
		if place := PlaceOf(path); m.before[path] != nil || place == registerPlace || place == accountsPlace {
			return nil
		}
		it := readPinned(path, left)
		if it != nil && it.Unread {
			return fault.Failed("it would delete or overwrite %s, and reeve cannot save that: it saves %d MiB at most", plain.Line(path), maxSaved>>20).
				Then("Move what you want to keep out of the way, and try again.")
		} else if it != nil {
			m.before[path], left = it, left-int64(len(it.data))
		}
		return nil
	}
	var risked, scripted, prerms []string
	for _, move := range m.moves {
		p := db.Installed[move.ID]
		if p == nil {
			continue
		}
		edited := p.edited()
		for path, sum := range p.Configuration() {
			if shipped[resolve(path)] = true; md5Of(path) != sum {
				edited = append(edited, path)
			}
		}
		for _, path := range p.Files() {
			shipped[resolve(path)] = true
		}
		for _, path := range edited {
			delete(shipped, resolve(path))
			risked = append(risked, resolve(path))
		}
		if move.Removes() && (durable.Exists(p.Info("prerm")) || durable.Exists(p.Info("postrm"))) {
			scripted, prerms = append(scripted, p.Name+":"+p.Arch), append(prerms, p.Info("prerm"))
		}
	}
	for path, it := range m.before {
		// What dpkg was unpacking when it was stopped is nobody's to get back.
		it.shipped = shipped[path] || slices.Contains([]string{".dpkg-new", ".dpkg-tmp"}, filepath.Ext(path))
	}
	for _, move := range Where(m.moves, func(m Move) bool { return m.Covers && !m.Removes() }) {
		covers := Covering(nil)
		Walk(ctx, move.To.kept(), func(name string, mode os.FileMode) {
			if covers(name, mode) && !shipped[resolve(name)] {
				risked = append(risked, resolve(name))
			}
		})
	}
	for _, change := range m.reverted() {
		risked = append(risked, sorted(m.ledger.Changes[change].Replaced)...)
	}
	if err := CheckAll(risked, watch); err != nil {
		return err
	}
	for _, change := range m.reverted() {
		for path, r := range m.ledger.Changes[change].Replaced {
			if it := m.before[path]; it != nil && shipped[path] && it.Sum() == r.Left {
				it.shipped = true
			}
		}
	}
	if len(scripted) == 0 {
		return nil
	}
	removal := append([]string{"--force-depends,remove-reinstreq,remove-protected", "--remove"}, scripted...)
	diff, err := rehearse(ctx, nil, removal...)
	if err != nil {
		// A prerm that needs its service fails only on the view, and dpkg then never comes to the postrm.
		var rest difference
		rest, m.untried = rehearse(ctx, prerms, removal...)
		diff.deleted = append(diff.deleted, rest.deleted...)
		maps.Copy(diff.written, rest.written)
	}
	data := func(path string, it *item) error {
		if place := PlaceOf(path); it == nil || place != dataPlace && place != logPlace || !it.folder() && (shipped[path] || m.owned(path, it)) {
			return nil
		} else if namesProcess(path) {
			return nil // it goes with its daemon, and put back it might keep the next one from starting
		}
		return watch(path)
	}
	return cmp.Or(diff.eachDeleted(data), CheckAll(sorted(diff.written), func(path string) error { return data(path, LookAt(path)) }))
}

// namesProcess reports whether a file is the PID file of a process that runs.
func namesProcess(path string) bool {
	if filepath.Ext(path) != ".pid" {
		return false
	}
	it := readPinned(path, 4096)
	if it == nil {
		return false
	}
	pid, _, _ := strings.Cut(string(it.data), "\n")
	return pid != "" && MadeOf(pid, Digits) && durable.Exists("/proc/"+pid)
}
