package nixos

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"reeve/internal/base/sets"
)

// A Difference is how the closure of one built system differs from another's.
type Difference struct {
	Changes     []VersionChange `json:"changes"` // by name
	PathsBefore int             `json:"paths_before"`
	PathsAfter  int             `json:"paths_after"`
	BytesBefore int64           `json:"bytes_before"`
	Bytes       int64           `json:"bytes"` // by which the closure grows; negative where it shrinks
}

// A VersionChange is a package that comes, goes, or has other versions. One that was only built again is none.
type VersionChange struct {
	Name  string   `json:"name"`
	From  []string `json:"from"` // empty where it comes
	To    []string `json:"to"`   // empty where it goes
	Bytes int64    `json:"bytes"`
	// Chosen says that either system has it on a path, and not only as something's dependency.
	Chosen bool `json:"chosen,omitzero"`
}

// An inventory is a closure, by the names of its packages.
type inventory struct {
	versions map[string][]string
	bytes    map[string]int64
	chosen   map[string]bool
	paths    int
	total    int64
}

func inventoryOf(ctx context.Context, system StorePath) (inventory, error) {
	in := inventory{versions: map[string][]string{}, bytes: map[string]int64{}, chosen: map[string]bool{}}
	closure, err := Related(ctx, "--requisites", system)
	if err != nil {
		return in, err
	}
	sizes, err := Query(ctx, closure, "--query", "--size")
	if err != nil {
		return in, err
	} else if len(sizes) != len(closure) {
		return in, fmt.Errorf("cannot measure %s: Nix gave %d sizes for %d paths", system, len(sizes), len(closure))
	}
	chosen, err := Chosen(ctx, system)
	for _, path := range chosen {
		name, _ := path.Release()
		in.chosen[name] = true
	}
	for i, path := range closure {
		name, version := path.Release()
		bytes, _ := strconv.ParseInt(sizes[i], 10, 64)
		in.paths, in.total, in.bytes[name] = in.paths+1, in.total+bytes, in.bytes[name]+bytes
		// What has no version and is on no path is a file that a module wrote. So is a unit with a number in its name.
		if generated := version == "" || path == system || path.isUnit(); !generated || in.chosen[name] && slices.Contains(chosen, path) {
			in.versions[name] = sets.Sorted(append(in.versions[name], version))
		}
	}
	return in, err
}

// Compare returns what differs between two built systems. It needs no root.
func Compare(ctx context.Context, from, to StorePath) (Difference, error) {
	old, err := inventoryOf(ctx, from)
	if err != nil {
		return Difference{}, err
	}
	next, err := inventoryOf(ctx, to)
	d := Difference{PathsBefore: old.paths, PathsAfter: next.paths, BytesBefore: old.total, Bytes: next.total - old.total}
	for _, name := range sets.Sorted(slices.Concat(sets.Keys(old.versions), sets.Keys(next.versions))) {
		if !slices.Equal(old.versions[name], next.versions[name]) {
			d.Changes = append(d.Changes, VersionChange{
				name, old.versions[name], next.versions[name], next.bytes[name] - old.bytes[name], old.chosen[name] || next.chosen[name],
			})
		}
	}
	return d, err
}
