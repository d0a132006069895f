package lists

import (
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	stem "reeve/internal/core/stem/apt/lists"
)

// published returns the lists that a Release offers and that apt would take, named as in source.Lists.
func published(release []byte) map[string]bool {
	lists, empty := map[string]bool{}, map[string]bool{}
	var forAll bool // whether the architecture "all" has lists of its own
	var except string
	for line := range strings.Lines(string(release)) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "Architectures:":
			forAll = slices.Contains(words, "all")
		case words[0] == "No-Support-for-Architecture-all:":
			except = words[1]
		case line[0] == ' ' && len(words) == 3: // HASH SIZE PATH
			name := stem.Uncompressed(strings.NewReplacer("_", "%5f", "/", "_").Replace(words[2]))
			lists[name], empty[name] = true, empty[name] || words[1] == "0"
		}
	}
	for name := range lists {
		if empty[name] || strings.Contains(name, "-all") && (!forAll || except != "" && strings.HasSuffix(name, except)) {
			delete(lists, name)
		}
	}
	return lists
}

// Tried is when the last Refresh of dir that ran to its end began, or the zero time.
func Tried(dir string) time.Time { return durable.Modified(stem.TriedFile(dir)) }

// SourcesChanged is when a source was last added, edited or taken away. It goes
// by the inode's time, since a package's files keep the date of their making.
func SourcesChanged() (last time.Time) {
	const list = "/etc/apt/sources.list"
	paths := []string{list, list + ".d"}
	entries, _ := os.ReadDir(list + ".d")
	for _, entry := range entries {
		paths = append(paths, list+".d/"+entry.Name())
	}
	for _, path := range paths {
		var info unix.Stat_t
		if unix.Stat(path, &info) == nil && time.Unix(info.Ctim.Unix()).After(last) {
			last = time.Unix(info.Ctim.Unix())
		}
	}
	return last
}
