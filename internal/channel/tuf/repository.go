package tuf

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/theupdateframework/go-tuf/v2/metadata"
	"golang.org/x/crypto/ssh"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/channel"
)

// How long each role's signature lasts.
const (
	day           = 24 * time.Hour
	rootLife      = 365 * day
	targetsLife   = 180 * day
	snapshotLife  = 14 * day
	timestampLife = 7 * day
)

type (
	rootFile    = metadata.Metadata[metadata.RootType]
	targetsFile = metadata.Metadata[metadata.TargetsType]
)

// A Repository is a channel as its maintainer has it. Every method ends by
// writing the timestamp, which is the one file that is ever replaced.
type Repository struct {
	Dir    string    // the static files
	Online string    // the folder of the snapshot and timestamp keys, outside Dir
	Now    time.Time // from when signatures last
}

// Init makes an empty repository and its online keys, and returns the path of the root to pin.
func (r Repository) Init(rootKey, releaseKey Key) (pin string, err error) {
	if r.latest(metadata.ROOT) > 0 {
		return "", fault.Failed("%s already holds a channel", r.Dir)
	}
	root := metadata.Root(r.after(rootLife))
	err = errors.Join(assign(root, metadata.ROOT, rootKey), assign(root, metadata.TARGETS, releaseKey))
	if err == nil {
		err = r.makeOnline(root)
	}
	if err == nil {
		err = errors.Join(durable.Mkdir(r.path(""), 0o755), durable.Mkdir(filepath.Join(r.Dir, "targets"), 0o755))
	}
	if err == nil {
		err = r.writeTargets(metadata.Targets(), releaseKey)
	}
	if err == nil {
		_, err = write(r.path(fileName(metadata.ROOT, 1)), root, rootKey)
	}
	if err == nil {
		err = r.Refresh()
	}
	return r.path(fileName(metadata.ROOT, 1)), err
}

// Publish makes manifest the channel's.
func (r Repository) Publish(manifest []byte, releaseKey Key) error {
	if err := channel.CheckManifest(manifest); err != nil {
		return fault.Usage("cannot publish the manifest: %w", err)
	}
	if _, err := r.rootWith(metadata.TARGETS, releaseKey); err != nil {
		return err
	}
	target, err := metadata.TargetFile().FromBytes(manifestName, manifest, "sha256")
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%x.%s", sha256.Sum256(manifest), manifestName)
	if err := durable.Write(filepath.Join(r.Dir, "targets", name), manifest, 0o644); err != nil {
		return err
	}
	targets := metadata.Targets()
	targets.Signed.Targets[manifestName] = target
	if err := r.writeTargets(targets, releaseKey); err != nil {
		return err
	}
	return r.Refresh()
}

// Refresh signs a new snapshot and timestamp, with the online keys alone.
func (r Repository) Refresh() error {
	root, err := r.root()
	if err != nil {
		return err
	}
	var keys []Key
	for _, role := range []string{metadata.SNAPSHOT, metadata.TIMESTAMP} {
		key, err := OpenKey(r.onlinePath(root, role), "")
		if err != nil {
			return err
		}
		keys = append(keys, key)
	}
	targets, data, err := r.targets(root)
	if err != nil {
		return err
	}
	snapshot, timestamp := metadata.Snapshot(r.after(snapshotLife)), metadata.Timestamp(r.after(timestampLife))
	version := r.latest(metadata.SNAPSHOT) + 1
	snapshot.Signed.Version, timestamp.Signed.Version = version, version
	snapshot.Signed.Meta["targets.json"] = describe(targets.Signed.Version, data)
	if data, err = write(r.path(fileName(metadata.SNAPSHOT, version)), snapshot, keys[0]); err != nil {
		return err
	}
	timestamp.Signed.Meta["snapshot.json"] = describe(version, data)
	_, err = write(r.path("timestamp.json"), timestamp, keys[1])
	return err
}

// RotateOnline replaces the snapshot and timestamp keys, and deletes the old ones.
func (r Repository) RotateOnline(rootKey Key) error {
	root, err := r.rootWith(metadata.ROOT, rootKey)
	if err != nil {
		return err
	}
	snapshot, timestamp := r.onlinePath(root, metadata.SNAPSHOT), r.onlinePath(root, metadata.TIMESTAMP)
	if err := r.makeOnline(root); err != nil {
		return err
	}
	if err := r.succeed(root, rootKey); err != nil {
		return err
	}
	return errors.Join(durable.Remove(snapshot), durable.Remove(timestamp))
}

// RotateRoot hands the root role to next. Both keys sign the new root.
func (r Repository) RotateRoot(rootKey, next Key) error {
	root, err := r.rootWith(metadata.ROOT, rootKey)
	if err == nil {
		err = assign(root, metadata.ROOT, next)
	}
	if err != nil {
		return err
	}
	return r.succeed(root, rootKey, next)
}

// RotateRelease hands the targets role to next, and leaves the channel empty:
// what the old key signed is not vouched for again until it is published again.
func (r Repository) RotateRelease(rootKey, next Key) error {
	root, err := r.rootWith(metadata.ROOT, rootKey)
	if err == nil {
		err = assign(root, metadata.TARGETS, next)
	}
	if err == nil {
		err = r.writeTargets(metadata.Targets(), next)
	}
	if err != nil {
		return err
	}
	return r.succeed(root, rootKey)
}

// succeed publishes root as the next version.
func (r Repository) succeed(root *rootFile, keys ...Key) error {
	root.Signed.Version++
	root.Signed.Expires = r.after(rootLife)
	keys = slices.CompactFunc(keys, func(a, b Key) bool { return a.id == b.id })
	if _, err := write(r.path(fileName(metadata.ROOT, root.Signed.Version)), root, keys...); err != nil {
		return err
	}
	return r.Refresh()
}

// assign makes key the only one of role. No key serves two roles.
func assign(root *rootFile, role string, key Key) error {
	for _, id := range slices.Clone(root.Signed.Roles[role].KeyIDs) {
		if err := root.Signed.RevokeKey(id, role); err != nil {
			return err
		}
	}
	if root.Signed.Keys[key.id] != nil {
		return fault.Usage("cannot use one key for two roles").Then("Make another with ssh-keygen.")
	}
	return root.Signed.AddKey(key.public, role)
}

func (r Repository) makeOnline(root *rootFile) error {
	dir, err1 := filepath.Abs(r.Dir)
	online, err2 := filepath.Abs(r.Online)
	if strings.HasPrefix(online+"/", dir+"/") {
		return fault.Usage("cannot keep the online keys in %s, which is published", r.Dir)
	}
	if err := errors.Join(err1, err2, durable.Mkdir(r.Online, 0o700)); err != nil {
		return err
	}
	for _, role := range []string{metadata.SNAPSHOT, metadata.TIMESTAMP} {
		key, err := makeKey(r.Online)
		if err == nil {
			err = assign(root, role, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Repository) onlinePath(root *rootFile, role string) string {
	return filepath.Join(r.Online, filepath.Base(root.Signed.Roles[role].KeyIDs[0]))
}

// root returns the newest root, which its own key must have signed.
func (r Repository) root() (*rootFile, error) {
	root, err := metadata.Root().FromFile(r.path(fileName(metadata.ROOT, max(1, r.latest(metadata.ROOT)))))
	for _, role := range metadata.TOP_LEVEL_ROLE_NAMES {
		if err == nil && (root.Signed.Roles[role] == nil || len(root.Signed.Roles[role].KeyIDs) != 1) {
			err = fmt.Errorf("its %s role does not have exactly one key", role)
		}
	}
	if err == nil {
		err = root.VerifyDelegate(metadata.ROOT, root)
	}
	if err != nil {
		return nil, fault.Failed("cannot read the root of the channel in %s: %w", r.Dir, err)
	}
	return root, nil
}

// rootWith is root, where key must be that of role.
func (r Repository) rootWith(role string, key Key) (*rootFile, error) {
	root, err := r.root()
	if err == nil && root.Signed.Roles[role].KeyIDs[0] != key.id {
		return nil, fault.Refused("cannot sign: that is not the key of the channel's %s role", role).Unchanged()
	}
	return root, err
}

// targets returns the newest targets and its bytes, which the release key must have signed.
func (r Repository) targets(root *rootFile) (targets *targetsFile, data []byte, err error) {
	path := r.path(fileName(metadata.TARGETS, r.latest(metadata.TARGETS)))
	if data, err = os.ReadFile(path); err == nil {
		targets, err = metadata.Targets().FromBytes(data)
	}
	if err == nil {
		err = root.VerifyDelegate(metadata.TARGETS, targets)
	}
	if err != nil {
		return nil, nil, fault.Failed("cannot vouch for %s: %w", path, err).Then("Publish the manifest again.")
	}
	return targets, data, nil
}

func (r Repository) writeTargets(targets *targetsFile, key Key) error {
	targets.Signed.Version, targets.Signed.Expires = r.latest(metadata.TARGETS)+1, r.after(targetsLife)
	_, err := write(r.path(fileName(metadata.TARGETS, targets.Signed.Version)), targets, key)
	return err
}

// latest is the highest version of a role's files, and 0 if there are none.
func (r Repository) latest(role string) (version int64) {
	entries, _ := os.ReadDir(r.path("")) // reading the file that it names reports the cause
	for _, entry := range entries {
		if n, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), "."+role+".json"), 10, 64); err == nil {
			version = max(version, n)
		}
	}
	return version
}

func (r Repository) path(name string) string { return filepath.Join(r.Dir, "metadata", name) }

func (r Repository) after(life time.Duration) time.Time {
	return r.Now.Add(life).UTC().Truncate(time.Second)
}

func describe(version int64, data []byte) *metadata.MetaFiles {
	sum := sha256.Sum256(data)
	return &metadata.MetaFiles{Version: version, Length: int64(len(data)), Hashes: metadata.Hashes{"sha256": sum[:]}}
}

func write[T metadata.Roles](path string, file *metadata.Metadata[T], keys ...Key) ([]byte, error) {
	file.ClearSignatures()
	for _, key := range keys {
		if _, err := file.Sign(tufSigner{key}); err != nil {
			return nil, fault.Failed("cannot sign %s with the key %s: %w", path, ssh.FingerprintSHA256(key.signer.PublicKey()), err)
		}
	}
	data, err := file.ToBytes(true)
	if err != nil {
		return nil, err
	}
	return data, durable.Write(path, data, 0o644)
}
