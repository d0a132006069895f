package apt

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/plain"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt"
)

// The caps on what is kept for undos. Only the newest change can take either past its cap.
const (
	MaxArchives  = 2 << 30
	MaxSnapshots = 256 << 20
)

// How much a kept file is worth, besides the number of the newest change whose undo needs it.
const (
	installedNow = math.MaxInt - 1 // the way back from its package's next upgrade
	inUse        = math.MaxInt
)

// Trim returns the way to bring the kept archives and snapshots under their caps, and to say which undos that gives
// up. all gives every change of packages, oldest first, and last the one that is ending.
func Trim(root host.Stem) func(ctx context.Context, all func() ([]host.Past, error)) ([]string, error) {
	return func(ctx context.Context, all func() ([]host.Past, error)) (notes []string, err error) {
		archives, snapshots := keptIn(stem.KeptDir, ".deb", MaxArchives), keptIn(stem.SnapshotDir, ".tar", MaxSnapshots)
		if archives.over <= 0 && snapshots.over <= 0 {
			return nil, nil
		}
		pasts, err := all()
		if err != nil {
			return nil, err
		}
		db, err := stem.ReadDatabase()
		if err != nil {
			return nil, err
		}
		for _, p := range db.Installed {
			archives.value(p.Kept(), installedNow)
		}
		for i, past := range pasts {
			did, err := decode[detail](past.Plan.Detail)
			if err != nil {
				return nil, err
			}
			worth := past.ID
			if i == len(pasts)-1 {
				worth = inUse
			}
			snapshots.neededBy(did.Work.ID+".tar", past.ID, worth)
			for _, m := range did.Work.Moves {
				if (m.Removes() || m.Replaces()) && !past.Spent && past.Plan.Facts.Irreversible == "" {
					archives.neededBy(m.From.Kept(), past.ID, worth)
				}
			}
		}
		var op stem.Trim
		var undos, restores []int
		op.Archives, undos = archives.cut()
		op.Snapshots, restores = snapshots.cut()
		for i, name := range op.Snapshots {
			op.Snapshots[i] = strings.TrimSuffix(name, ".tar")
		}
		if len(op.Archives)+len(op.Snapshots) == 0 {
			return nil, nil
		} else if err := root.Do(ctx, &op, nil, host.Quiet); err != nil {
			return nil, err
		}
		if len(undos) > 0 {
			notes = append(notes, fmt.Sprintf("To keep old archives under %s, some were deleted: %s can now be undone only while a source has the earlier versions.",
				humanize.IBytes(MaxArchives), changes(undos)))
		}
		if len(restores) > 0 {
			notes = append(notes, fmt.Sprintf("To keep saved files under %s, those of %s were deleted: neither an undo nor `reeve restore` brings them back.",
				humanize.IBytes(MaxSnapshots), changes(restores)))
		}
		return notes, nil
	}
}

func changes(ids []int) string {
	return plain.Either(len(ids) == 1, "change ", "changes ") + plain.Some(strings.Fields(strings.Trim(fmt.Sprint(ids), "[]")), 20)
}

// A hoard is a folder of kept files.
type hoard struct {
	files []fs.FileInfo
	over  int64            // bytes past the cap
	worth map[string]int   // 0 where nothing needs the file
	users map[string][]int // the changes whose undo needs it
}

func keptIn(dir, suffix string, limit int64) *hoard {
	h := &hoard{over: -limit, worth: map[string]int{}, users: map[string][]int{}}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && strings.HasSuffix(entry.Name(), suffix) {
			h.files, h.over = append(h.files, info), h.over+info.Size()
		}
	}
	return h
}

func (h *hoard) value(path string, worth int) {
	h.worth[filepath.Base(path)] = max(h.worth[filepath.Base(path)], worth)
}

func (h *hoard) neededBy(path string, change, worth int) {
	h.value(path, worth)
	h.users[filepath.Base(path)] = append(h.users[filepath.Base(path)], change)
}

// cut returns the files to delete, the least worth first, and the changes that needed them.
func (h *hoard) cut() (names []string, changes []int) {
	slices.SortFunc(h.files, func(a, b fs.FileInfo) int {
		return cmp.Or(cmp.Compare(h.worth[a.Name()], h.worth[b.Name()]), a.ModTime().Compare(b.ModTime()))
	})
	for _, file := range h.files {
		if h.over > 0 && h.worth[file.Name()] != inUse {
			names, changes, h.over = append(names, file.Name()), append(changes, h.users[file.Name()]...), h.over-file.Size()
		}
	}
	slices.Sort(changes)
	return names, slices.Compact(changes)
}
