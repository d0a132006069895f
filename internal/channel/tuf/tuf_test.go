package tuf

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"reeve/internal/base/fault"
	"reeve/internal/channel"
)

// A rig is a channel at release 1, a server for it, and a machine that follows it.
type rig struct {
	Repository
	t                   *testing.T
	rootKey, releaseKey Key
	pin                 []byte
	url, state          string
	endless             string // the end of a path whose reply never ends
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, Repository: Repository{t.TempDir(), t.TempDir(), time.Now()}, state: t.TempDir()}
	r.rootKey, r.releaseKey = r.key(), r.key()
	r.pin = must(os.ReadFile(must(r.Init(r.rootKey, r.releaseKey))))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		for r.endless != "" && strings.HasSuffix(request.URL.Path, r.endless) {
			if _, err := w.Write(make([]byte, 4096)); err != nil {
				return
			}
		}
		http.FileServer(http.Dir(r.Dir)).ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	r.publish("1")
	return r
}

func (r *rig) key() Key { return must(makeKey(r.t.TempDir())) }

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func manifest(release string) []byte { return fmt.Appendf(nil, `{"format":1,"release":%q}`, release) }

func (r *rig) publish(release string) {
	r.t.Helper()
	r.ok(r.Publish(manifest(release), r.releaseKey))
}

func (r *rig) offers(release string) {
	r.t.Helper()
	if m, err := Fetch(http.DefaultClient, r.url, r.pin, r.state, r.Now); err != nil || m.Release != release {
		r.t.Fatalf("got release %q and %v, want %q", m.Release, err, release)
	}
}

func (r *rig) refused(code string) {
	r.t.Helper()
	if m, err := Fetch(http.DefaultClient, r.url, r.pin, r.state, r.Now); !fault.Has(err, code) || m.Release != "" {
		r.t.Fatalf("got release %q and %v, want %s", m.Release, err, code)
	}
}

// copy returns the repository and its online keys as they stand.
func (r *rig) copy() Repository {
	c := Repository{r.t.TempDir(), r.t.TempDir(), r.Now}
	r.ok(os.CopyFS(c.Dir, os.DirFS(r.Dir)))
	r.ok(os.CopyFS(c.Online, os.DirFS(r.Online)))
	return c
}

func (r *rig) edit(pattern, from, to string) {
	for _, path := range must(filepath.Glob(filepath.Join(r.Dir, pattern))) {
		r.ok(os.WriteFile(path, bytes.Replace(must(os.ReadFile(path)), []byte(from), []byte(to), 1), 0o644))
	}
}

func TestInvariant1AChannelThatWasTamperedWithIsRefused(t *testing.T) {
	for name, attack := range map[string]func(*rig){
		"a rollback": func(r *rig) {
			old := r.copy()
			r.publish("2")
			r.offers("2")
			r.Repository = old
			r.refused(channel.Rollback)
		},
		"a frozen mirror": func(r *rig) {
			r.offers("1")
			r.Now = r.Now.Add(timestampLife + time.Hour)
			r.refused(channel.Expired)
			r.ok(r.Refresh())
			r.offers("1")
		},
		"an expired manifest under a fresh timestamp": func(r *rig) {
			r.Now = r.Now.Add(targetsLife + time.Hour)
			r.ok(r.Refresh())
			r.refused(channel.Expired)
		},
		"old targets under a new snapshot": func(r *rig) {
			r.publish("2")
			r.ok(os.Rename(r.path("2.targets.json"), r.path("3.targets.json")))
			r.refused(channel.Mismatch)
		},
		"an old snapshot under a new timestamp": func(r *rig) {
			r.publish("2")
			r.ok(os.Rename(r.path("2.snapshot.json"), r.path("3.snapshot.json")))
			r.refused(channel.Mismatch)
		},
		"an edited manifest": func(r *rig) {
			r.edit("targets/*", `"1"`, `"9"`)
			r.refused(channel.Mismatch)
		},
		"an edited timestamp": func(r *rig) {
			r.edit("metadata/timestamp.json", `"version": 2`, `"version": 9`)
			r.refused(channel.Unsigned)
		},
		"an endless manifest":  func(r *rig) { r.endless = manifestName; r.refused(channel.Endless) },
		"an endless timestamp": func(r *rig) { r.endless = "timestamp.json"; r.refused(channel.Endless) },
		"an endless root":      func(r *rig) { r.endless = "root.json"; r.refused(channel.Endless) },
		"another maintainer's rotation": func(r *rig) {
			other := newRig(r.t)
			r.ok(other.RotateOnline(other.rootKey))
			r.Repository = other.Repository
			r.refused(channel.Unsigned)
		},
		"revoked online keys, with the rotation withheld": func(r *rig) {
			stolen := r.copy()
			r.ok(r.RotateOnline(r.rootKey))
			r.offers("1")
			r.Repository = stolen
			for range 3 {
				r.ok(r.Refresh())
			}
			r.refused(channel.Unsigned)
		},
	} {
		t.Run(name, func(t *testing.T) { attack(newRig(t)) })
	}
}

func TestTheFirstPinFollowsEveryRotation(t *testing.T) {
	r := newRig(t)
	r.offers("1")
	before := r.copy()
	next, release := r.key(), r.key()
	r.ok(r.RotateRoot(r.rootKey, next))
	r.ok(r.RotateOnline(next))
	r.offers("1")
	if r.RotateOnline(r.rootKey) == nil {
		t.Error("the old root key still signs")
	}
	for _, old := range must(os.ReadDir(before.Online)) {
		if _, err := os.Stat(filepath.Join(r.Online, old.Name())); err == nil {
			t.Error("an old online key is still there")
		}
	}
	r.ok(r.RotateRelease(next, release))
	if r.Publish(manifest("2"), r.releaseKey) == nil {
		t.Error("the old release key still signs")
	}
	r.releaseKey = release
	r.publish("2")
	r.offers("2")
	r.state = t.TempDir()
	r.offers("2")
}

func TestAPowerCutDuringAFetchDoesNotEndUpdates(t *testing.T) {
	r := newRig(t)
	r.offers("1")
	for _, role := range []string{"root", "timestamp", "snapshot", "targets"} {
		r.ok(os.Truncate(must(filepath.Glob(r.state + "/*/" + role + ".json"))[0], 0))
		r.offers("1")
	}
}

func TestARootKeyInAnAgentSigns(t *testing.T) {
	r, ring, dir := newRig(t), agent.NewKeyring(), t.TempDir()
	listener := must(net.Listen("unix", dir+"/agent"))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go agent.ServeAgent(ring, conn)
		}
	}()
	for _, private := range []any{must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), ed25519.NewKeyFromSeed(make([]byte, 32))} {
		r.ok(os.WriteFile(dir+"/key.pub", ssh.MarshalAuthorizedKey(must(ssh.NewSignerFromKey(private)).PublicKey()), 0o600))
		if _, err := OpenKey(dir+"/key.pub", dir+"/agent"); err == nil {
			t.Fatal("opened a key that the agent does not hold")
		}
		r.ok(ring.Add(agent.AddedKey{PrivateKey: private}))
		next := must(OpenKey(dir+"/key.pub", dir+"/agent"))
		r.ok(r.RotateRoot(r.rootKey, next))
		r.rootKey = next
		r.offers("1")
	}
}

func TestTheMaintainersMistakesAreRefused(t *testing.T) {
	r := newRig(t)
	initialize := func(in Repository, release Key) error { _, err := in.Init(r.rootKey, release); return err }
	dir := t.TempDir()
	for want, err := range map[string]error{
		"already holds":   initialize(r.Repository, r.releaseKey),
		"two roles":       initialize(Repository{dir, t.TempDir(), r.Now}, r.rootKey),
		"is published":    initialize(Repository{dir, dir + "/keys", r.Now}, r.releaseKey),
		"not a version":   r.Publish(manifest("latest"), r.releaseKey),
		"not the key of ": r.Publish(manifest("2"), r.rootKey),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	r.offers("1")
	r.edit("metadata/2.targets.json", `"version": 2`, `"version": 3`)
	if r.Refresh() == nil {
		t.Error("the online keys vouched for edited targets")
	}
}
