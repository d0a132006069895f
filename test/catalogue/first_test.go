package catalogue

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
)

// A slowMirror has Contents of 9 MB, and holds them back until it is opened.
type slowMirror struct {
	open  chan struct{}
	asked atomic.Int32
}

func newSlowMirror(t *testing.T, b *bed.Bed) *slowMirror {
	m, repo := &slowMirror{open: make(chan struct{})}, aptrepo.New(t, tool("seeker", "skr"))
	suite, name := repo.Dir+"/dists/stable/", "main/Contents-"+runtime.GOARCH
	small, _ := os.ReadFile(suite + name)
	large := slices.Concat(small, bytes.Repeat([]byte("usr/share/doc/seeker/"+strings.Repeat("x", 66)+" misc/seeker\n"), 90_000))
	entry := func(list []byte) []byte { return fmt.Appendf(nil, "%x %d %s\n", sha256.Sum256(list), len(list), name) }
	release, _ := os.ReadFile(suite + "Release")
	if os.WriteFile(suite+name, large, 0o644) != nil || os.WriteFile(suite+"Release", bytes.Replace(release, entry(small), entry(large), 1), 0o644) != nil {
		t.Fatal("cannot enlarge the Contents")
	}
	go http.Serve(b.Listen("127.0.0.1:8001"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(path.Base(r.URL.Path), "Contents-") {
			m.asked.Add(1)
			select {
			case <-m.open:
			case <-r.Context().Done():
				return
			}
		}
		http.FileServer(http.Dir(repo.Dir)).ServeHTTP(w, r)
	}))
	b.Write("/etc/apt/sources.list", "deb [trusted=yes] http://127.0.0.1:8001 stable main\n")
	return m
}

func TestTheFirstSearchDoesNotWaitForContents(t *testing.T) {
	t.Parallel()
	b := bed.Boot(t, bed.Options{})
	m := newSlowMirror(t, b)
	const behind, without = "in the background", "`reeve catalogue update --no-contents`"

	// apt has no lists yet. Whoever declines is not kept waiting by the fetch that has begun.
	b.As("alice", "reeve", "search", "seeker").Exits(0).Says("seeker", behind, "9.0 MB", without)
	b.Eventually("the fetch begins", func() bool { return m.asked.Load() > 0 })
	b.As("alice", "reeve", "catalogue", "update", "--no-contents").Exits(0).Says("has 1 package", "turned off", "with sudo").Omits("could not")
	b.As("alice", "reeve", "search", "skr").Exits(0).Says("Nothing matches", "turned off", "--contents`").Omits("Indexing", "tries again")
	b.As("alice", "reeve", "search", "seeker").Exits(0).Omits(behind, "turned off")
	b.As("alice", "reeve", "doctor").Says("catalogue-declined-files", "--contents`")

	b.Must("apt-get", "-qq", "update")
	b.As("bob", "reeve", "search", "seeker").Exits(0).Says("seeker", behind).Omits("Fetching")
	b.As("bob", "reeve", "search", "seeker").Exits(0).Says("seeker", behind).Omits("Indexing")
	close(m.open)
	b.As("bob", "reeve", "search", "skr").Exits(0).Says("seeker").Omits(behind) // only Contents can tell, so it waits
	b.Must("test", "!", "-e", "/home/bob/.cache/reeve/first.index")

	b.As("alice", "reeve", "catalogue", "update", "--contents").Exits(0).Says("are 9.0 MB to fetch", without).Omits("turned off")
	b.As("alice", "reeve", "search", "skr").Exits(0).Says("seeker")
	b.As("alice", "reeve", "plan", "install", "seeker").Exits(0).Says("+ seeker").Omits("may miss")
	b.As("alice", "reeve", "catalogue", "update").Exits(0).Omits("MB")
}

func TestAMachineDoesWithoutContents(t *testing.T) {
	t.Parallel()
	b := bed.Boot(t, bed.Options{})
	m := newSlowMirror(t, b)
	close(m.open)
	b.Run("reeve", "catalogue", "update", "--contents", "--no-contents").Exits(2).Says("contradict")
	b.Run("reeve", "catalogue", "update", "--no-contents").Exits(0).Omits("MB")
	b.As("bob", "reeve", "catalogue", "update", "--contents").Exits(3).Says("this machine does without")
	b.As("bob", "reeve", "plan", "install", "seeker").Exits(0).Says("+ seeker", "this review may miss a service")
	b.Sh("apt-get -qq update; reeve catalogue build; touch -d '2 days ago' /var/cache/reeve/apt/lists.conf")
	b.Run("reeve", "--yes", "install", "seeker").Exits(0).Omits("Fetching")
	if n := m.asked.Load(); n > 0 {
		t.Errorf("Contents were asked for %d times", n)
	}
}
