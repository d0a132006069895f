package nixos

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/layout"
	"reeve/internal/base/process"
)

// Nix remembers in its cache which store path an address gave. Without that, each evaluation downloads
// whatever has no hash again, and cannot fall back on the last copy when the network is down.

const (
	// caches has a folder for each UID that evaluates. Root makes and replaces those, and writes nothing inside one.
	caches     = layout.Cache + "-nix"
	rootsCache = "/root/.cache/nix"
)

// cache returns the client's lasting XDG_CACHE_HOME or, where there can be none, one that goes with its home.
func (n *client) cache() string {
	if n.as == nil {
		if person, err := account.Lookup(uint32(os.Geteuid())); err == nil && durable.Mkdir(person.CacheDir(), 0o700) == nil {
			return person.CacheDir()
		}
	} else if dir := filepath.Join(caches, strconv.Itoa(int(n.as.Uid))); errors.Join(
		durable.Mkdir(caches, 0o755), durable.Mkdir(dir, 0o700), os.Lchown(dir, int(n.as.Uid), int(n.as.Gid))) == nil {
		return dir
	}
	return filepath.Join(n.home, ".cache")
}

// evaluate runs an evaluation. One that fails for a download may be tried again with a copy
// of what root has fetched, because nixos-rebuild would go on with that.
func (n *client) evaluate(ctx context.Context, command process.Command) ([]byte, error) {
	out, err := command.Output(ctx)
	if !n.mayBorrow(err) || filepath.Dir(n.cache()) != caches {
		return out, err
	}
	borrowed, failure := os.MkdirTemp(caches, "borrowed-")
	if failure != nil {
		return out, err
	}
	defer os.RemoveAll(borrowed)
	if n.borrow(borrowed) != nil {
		return out, err
	}
	command.Env = append(command.Env, "XDG_CACHE_HOME="+borrowed)
	if out, err = command.Output(ctx); err == nil {
		if own := n.cache(); os.RemoveAll(own) == nil {
			os.Rename(borrowed, own) // if this fails, the next evaluation borrows again
		}
	}
	return out, err
}

// mayBorrow holds only for the evaluator. Root's cache can have private sources, and tokens in
// addresses, and a person who owns the configuration can make a download fail at will.
func (n *client) mayBorrow(err error) bool {
	return n.as != nil && n.as.Uid == evaluator && strings.Contains(nixError(err), "unable to download")
}

// borrow copies root's record of downloads into dir, which is closed to the client until all is there.
func (n *client) borrow(dir string) error {
	records, _ := filepath.Glob(rootsCache + "/fetcher-cache-*")
	trees, _ := filepath.Glob(rootsCache + "/tarball-cache*")
	if len(records) == 0 {
		return fs.ErrNotExist
	}
	into := filepath.Join(dir, "nix")
	err := os.Mkdir(into, 0o700)
	for _, file := range records {
		data, unread := durable.Read(file, 256<<20)
		err = errors.Join(err, unread, os.WriteFile(filepath.Join(into, filepath.Base(file)), data, 0o600))
	}
	for _, tree := range trees {
		err = errors.Join(err, os.CopyFS(filepath.Join(into, filepath.Base(tree)), os.DirFS(tree)))
	}
	give := func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, int(n.as.Uid), int(n.as.Gid)))
	}
	if err = errors.Join(err, filepath.WalkDir(into, give)); err != nil {
		return err
	}
	return give(dir, nil, nil)
}
