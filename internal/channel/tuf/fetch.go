// Package tuf reads and writes an update channel, which is a repository of The
// Update Framework with consistent snapshots and one target, the manifest.
package tuf

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theupdateframework/go-tuf/v2/metadata"
	"github.com/theupdateframework/go-tuf/v2/metadata/config"
	"github.com/theupdateframework/go-tuf/v2/metadata/updater"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/channel"
	"reeve/internal/core/egress"
)

const (
	manifestName = "manifest.json"
	maxRoots     = 4096 // between the pinned one and the newest
)

// Fetch returns the manifest of the channel at url, as of now, if the pinned
// root vouches for it. A refusal has one of package channel's codes. What was
// seen is kept in a folder under state, one for each pinned root.
func Fetch(client *http.Client, url string, pinned []byte, state string, now time.Time) (channel.Manifest, error) {
	dir := filepath.Join(state, fmt.Sprintf("%.8x", sha256.Sum256(pinned)))
	data, err := fetch(client, url, pinned, dir, now)
	if err != nil {
		return channel.Manifest{}, explain(err)
	}
	m, err := channel.ParseManifest(data)
	if err != nil {
		return m, fault.Failed("cannot read the channel's manifest: %w", err)
	}
	return m, nil
}

func fetch(client *http.Client, url string, pinned []byte, dir string, now time.Time) ([]byte, error) {
	if err := durable.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	unlock, err := durable.Lock(filepath.Join(dir, "lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := dropTorn(dir); err != nil {
		return nil, err
	}
	settings, err := config.New(url+"/metadata", pinned)
	if err != nil {
		return nil, err
	}
	source := &fetcher{client: client, dir: dir, roots: map[string][]byte{}}
	settings.Fetcher, settings.RemoteTargetsURL, settings.MaxRootRotations = source, url+"/targets", maxRoots
	settings.LocalMetadataDir, settings.LocalTargetsDir = dir, dir
	u, err := updater.New(settings)
	if err != nil {
		return nil, fmt.Errorf("cannot start from the pinned root: %v", plainly(err))
	}
	u.UnsafeSetRefTime(now)
	err = u.Refresh()
	// A rotation that was verified stands, whatever came after it.
	if err := errors.Join(err, source.keepRoots(u.GetTrustedMetadataSet().Root.Signed.Version)); err != nil {
		return nil, err
	}
	target := u.GetTopLevelTargets()[manifestName]
	if target == nil {
		return nil, errors.New("nothing has been published in it")
	} else if target.Length > channel.MaxManifest {
		return nil, &metadata.ErrDownloadLengthMismatch{Msg: manifestName}
	}
	_, data, err := u.DownloadTarget(target, "", "")
	return data, err
}

// dropTorn deletes what a power cut has left of the files that go-tuf keeps. It
// does not sync them, and stops for good at one that is not JSON.
func dropTorn(dir string) (err error) {
	for _, role := range []string{metadata.TIMESTAMP, metadata.SNAPSHOT, metadata.TARGETS} {
		path := filepath.Join(dir, role+".json")
		if data, unread := os.ReadFile(path); unread == nil && !jsontext.Value(data).IsValid() {
			err = errors.Join(err, durable.Remove(path))
		}
	}
	return err
}

func explain(err error) error {
	const report = "Try again later. If it lasts, tell the channel's maintainer."
	for _, known := range []struct {
		is                error
		code, why, remedy string
	}{
		{&metadata.ErrExpiredMetadata{}, channel.Expired, "its metadata has expired", "Check this machine's clock. If that is right, tell the channel's maintainer."},
		{&metadata.ErrBadVersionNumber{}, channel.Rollback, "it serves an older or a wrong version", report},
		{&metadata.ErrUnsignedMetadata{}, channel.Unsigned, "it is not signed by the keys that the pinned root leads to", report},
		{&metadata.ErrLengthOrHashMismatch{}, channel.Mismatch, "a file is not the one that was signed", report},
		{&metadata.ErrDownloadLengthMismatch{}, channel.Endless, "a file is longer than it may be", report},
	} {
		if errors.Is(err, known.is) {
			return fault.Failed("cannot trust the update channel: %s (%v)", known.why, err).WithCode(known.code).Then("%s", known.remedy).Unchanged()
		}
	}
	return fault.From(fmt.Errorf("cannot read the update channel: %w", plainly(err)))
}

// plainly rewords the complaints of go-tuf's JSON decoder.
func plainly(err error) error {
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("it is not TUF metadata: %s has the wrong type", cmp.Or(bad.Field, "the file"))
	} else if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not valid JSON at byte %d", bad.Offset)
	} else if bad, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("it is not TUF metadata: %.40q is not a time", bad.Value)
	}
	return err
}

// A fetcher downloads for the updater. It serves the roots that it has kept
// from disk: so a server cannot take back a rotation, and yet the chain is
// checked from the owner's pin every time.
type fetcher struct {
	client *http.Client
	dir    string
	roots  map[string][]byte // downloaded, by file name
}

func (f *fetcher) DownloadFile(url string, limit int64, _ time.Duration) ([]byte, error) {
	name := path.Base(url)
	isRoot := strings.HasSuffix(name, ".root.json")
	if isRoot {
		if data, err := durable.Read(filepath.Join(f.dir, name), limit); !errors.Is(err, os.ErrNotExist) {
			return data, err
		}
	}
	reply, err := f.client.Get(url)
	if err != nil {
		return nil, egress.Cause(err)
	}
	defer reply.Body.Close()
	// An error page is read too: leaving one unread would end the route.
	data, err := io.ReadAll(io.LimitReader(reply.Body, limit+1))
	switch {
	case reply.StatusCode != http.StatusOK:
		return nil, &metadata.ErrDownloadHTTP{StatusCode: reply.StatusCode, URL: url}
	case int64(len(data)) > limit:
		return nil, &metadata.ErrDownloadLengthMismatch{Msg: name}
	case err != nil:
		return nil, egress.Cause(err)
	case isRoot:
		f.roots[name] = data
	}
	return data, nil
}

func (f *fetcher) keepRoots(trusted int64) error {
	for version := trusted; f.roots[fileName(metadata.ROOT, version)] != nil; version-- {
		name := fileName(metadata.ROOT, version)
		if err := durable.Write(filepath.Join(f.dir, name), f.roots[name], 0o600); err != nil {
			return err
		}
	}
	return nil
}

func fileName(role string, version int64) string { return fmt.Sprintf("%d.%s.json", version, role) }
