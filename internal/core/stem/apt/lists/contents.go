package lists

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/layout"
)

// LargeContents is the size in bytes from which a fetch of Contents is a long one.
const LargeContents = 8 << 20

const declineName = "no-contents"

// DeclineFile is the file that has the caller do without Contents. Root's speaks for the machine.
func DeclineFile() string {
	if uid := os.Geteuid(); uid != 0 {
		return filepath.Join(account.Account{UID: uint32(uid)}.ConfigDir(), declineName)
	}
	return MachineDeclines
}

// MachineDeclines is root's DeclineFile.
const MachineDeclines = layout.Config + "/" + declineName

// Declined reports whether the caller, or the whole machine, does without Contents.
func Declined() bool { return durable.Exists(MachineDeclines) || durable.Exists(DeclineFile()) }

// WithoutContents tells a person how to decline.
const WithoutContents = "`reeve catalogue update --no-contents` does without them."

var errDeclined = errors.New("the lists of files were declined")

// untilDeclined returns a context that ends with errDeclined once the caller does without Contents.
func untilDeclined(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for !Declined() {
			select {
			case <-ctx.Done():
				return
			case <-time.After(250 * time.Millisecond):
			}
		}
		cancel(errDeclined)
	}()
	return ctx, func() { cancel(nil) }
}

// ContentsSize returns how many bytes of Contents a fetch into own would download, as far as the Release files there and in
// apt's folder tell.
func ContentsSize(system, own string) (total int64) {
	theirs, _ := Find(system)
	ours, _ := Find(own)
	wanted := map[string][]string{} // the paths of each suite
	for _, f := range slices.Concat(theirs, ours) {
		suite := SuiteOf(f.Name())
		component, rest, _ := strings.Cut(f.Name()[len(suite):], "_binary-")
		if architecture, ok := strings.CutSuffix(rest, "_Packages"); ok {
			wanted[suite] = append(wanted[suite], component+"/Contents-"+architecture, component+"/Contents-all", "Contents-"+architecture)
		}
	}
	fetched, releases := ReadReleases(own), ReadReleases(system)
	for suite, paths := range wanted {
		had, now := offers(fetched[suite], paths), offers(releases[suite], paths)
		if releases[suite] == nil {
			now = had
		}
		for path, offer := range now {
			name := suite + strings.ReplaceAll(path, "/", "_")
			if offer != had[path] || !slices.ContainsFunc(ours, func(f File) bool { return f.Name() == name }) {
				total += offer.size
			}
		}
	}
	return total
}

// An offer is a list in a Release.
type offer struct {
	hash string
	size int64
}

// offers returns each of those lists that a Release has, in its smallest compression.
func offers(release []byte, paths []string) map[string]offer {
	found := map[string]offer{}
	for line := range strings.Lines(string(release)) {
		if words := strings.Fields(line); len(words) == 3 && slices.Contains(paths, Uncompressed(words[2])) { // HASH SIZE PATH
			size, _ := strconv.ParseUint(words[1], 10, 40)
			if other, seen := found[Uncompressed(words[2])]; !seen || int64(size) < other.size {
				found[Uncompressed(words[2])] = offer{words[0], int64(size)}
			}
		}
	}
	return found
}
