package apt

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
)

func TestALargeDownloadIsSharedOutUnlessTheOwnerHasSetALimit(t *testing.T) {
	var packages []pkg
	var names []string
	for i := range 44 {
		names = append(names, fmt.Sprint("part", i))
		packages = append(packages, pkg{Name: names[i]})
	}
	m := boot(t, bed.Debian12, append(packages, pkg{Name: "whole", Depends: strings.Join(names, ", ")})...)
	var mu sync.Mutex
	var damaged atomic.Bool
	connections, requests := map[string]bool{}, 0
	go http.Serve(m.Listen("127.0.0.1:80"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".deb") {
			mu.Lock()
			connections[r.RemoteAddr], requests = true, requests+1
			mu.Unlock()
		}
		if strings.Contains(r.URL.Path, "/part0_") && damaged.Load() {
			w.Write(pkg{Name: "part0", Summary: "the PART0 test package"}.Deb()) // of the same size
			return
		}
		http.ServeFile(w, r, m.repo.Dir+r.URL.Path)
	}))
	fetched := func(wantRequests, wantConnections int) {
		t.Helper()
		mu.Lock()
		defer mu.Unlock()
		if requests != wantRequests || len(connections) != wantConnections {
			t.Errorf("%d requests on %d connections, want %d on %d", requests, len(connections), wantRequests, wantConnections)
		}
		connections, requests = map[string]bool{}, 0
	}
	m.Write("/etc/apt/sources.list", aptrepo.Sources("http://127.0.0.1"))
	m.apt("update")

	damaged.Store(true)
	m.refuses(1, "install whole", "does not match the package lists")
	fetched(45+1, min(2, runtime.NumCPU())+1) // reeve plans again, and asks once more for the one that it lacks
	if kept := m.Sh("ls /var/lib/reeve/apt/debs"); strings.Count(kept, ".deb") != 44 || strings.Contains(kept, "part0_") {
		t.Errorf("want all but part0 kept, got %s", kept)
	}

	damaged.Store(false)
	m.Sh(`rm /var/lib/reeve/apt/debs/*; echo 'Acquire::http::Dl-Limit "100000";' >/etc/apt/apt.conf.d/limit`)
	m.do("install whole")
	fetched(45, 1)
	m.has("whole", "part0", "part43")
}
