package bench

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"reeve/test/bed"
)

// hundred is a request for which a fresh bed lacks about 100 packages.
const hundred = "imagemagick htop tmux tree ripgrep"

// BenchmarkDownload times each program until it has all the archives checked and in their place: from its start, and from its first request.
func BenchmarkDownload(b *testing.B) {
	machine := withDebiansLists(b, bed.Options{}, hundred, "nala")
	wanted := func() (files []string, bytes uint64) {
		for line := range strings.Lines(machine.Sh("apt-get clean; apt-get -qq --print-uris install " + hundred)) {
			var address, file string
			var size uint64
			fmt.Sscan(line, &address, &file, &size)
			files, bytes = append(files, file), bytes+size
		}
		return files, bytes
	}
	asked := mirror(b, machine, debiansLists(b)+"/archives", 50*time.Millisecond)
	machine.Sh("apt-get -qq install nala; reeve plan install " + hundred)
	files, bytes := wanted()

	const kept, archives = "/var/lib/reeve/apt/debs", "/var/cache/apt/archives"
	peers := []struct{ command, dir string }{
		{"reeve --yes install", kept}, {"apt-get --download-only --yes install", archives}, {"nala install --download-only --assume-yes", archives},
	}
	const rounds = 3
	whole, fetching := make([][]time.Duration, len(peers)), make([][]time.Duration, len(peers))
	for round := range rounds * len(peers) {
		i := round % len(peers)
		machine.Sh("rm -f " + kept + "/* " + archives + "/*.deb; apt-cache gencaches")
		asked.Store(nil)
		command := machine.Command("sh", "-c", "echo $$ >/run/pid; exec "+peers[i].command+" "+hundred)
		var said strings.Builder
		command.Stdout, command.Stderr = &said, &said
		began, ended := time.Now(), make(chan error, 1)
		go func() { ended <- command.Run() }()
		for left := slices.Clone(files); len(left) > 0; {
			over := len(ended) > 0
			if _, err := os.Stat(machine.Path(peers[i].dir + "/" + left[0])); err == nil {
				left = left[1:]
			} else if time.Sleep(5 * time.Millisecond); over {
				b.Fatalf("%s has not fetched %s:\n%s", peers[i].command, left[0], &said)
			}
		}
		whole[i], fetching[i] = append(whole[i], time.Since(began)), append(fetching[i], time.Since(*asked.Load()))
		if peers[i].dir == kept {
			machine.Sh("kill -INT $(cat /run/pid)") // it would go on to install
		}
		<-ended
	}
	figure(b, "%d packages, %s, with a round trip of 50 ms", len(files), humanize.Bytes(bytes))
	for i := 1; i < len(peers); i++ {
		name := strings.Fields(peers[i].command)[0]
		compare(b, name+", from the start", median(whole[0]), median(whole[i]))
		compare(b, name+", from the first request", median(fetching[0]), median(fetching[i]))
	}
}

// mirror makes the archives in dir the bed's distant source. It notes the time of a request in what it returns, if that is nil.
func mirror(b *testing.B, machine *bed.Bed, dir string, roundTrip time.Duration) *atomic.Pointer[time.Time] {
	distance(b, machine, roundTrip)
	machine.Sh(`sed -i -E 's|https?://\S+|http://` + far + `/debian|' /etc/apt/sources.list
		cd /var/lib/apt/lists; for list in *_dists_*; do mv "$list" "` + far + `_debian_dists_${list#*_dists_}"; done`)
	archives := map[string]string{}
	all, _ := filepath.Glob(dir + "/*.deb")
	for _, file := range all {
		name, _, _ := strings.Cut(filepath.Base(file), "_") // apt's name for it may have an epoch, and the mirror's has none
		archives[name] = file
	}
	var asked atomic.Pointer[time.Time]
	go http.Serve(machine.Listen(near+":80"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.CompareAndSwap(nil, new(time.Now()))
		name, _, _ := strings.Cut(path.Base(r.URL.Path), "_")
		if file, there := archives[name]; there {
			http.ServeFile(w, r, file)
		} else {
			http.NotFound(w, r)
		}
	}))
	return &asked
}
