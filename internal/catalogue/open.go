package catalogue

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/catalogue/knowledge"
	"reeve/internal/catalogue/store"
	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	"reeve/internal/core/host/nixos"
)

const hostIndex = "catalogue.index"

// An origin is where a catalogue's packages come from.
type origin interface {
	// file is the name of its index in a cache folder.
	file() string
	// identity changes whenever an index built in that cache folder would. It is quick.
	identity(ctx context.Context, cache string) (string, error)
	// fetch brings what read will need.
	fetch(ctx context.Context, o *opener) error
	// read adds the rows of the index, and returns the identity of what it read. It may give x its files.
	read(ctx context.Context, o *opener, rows *store.Rows, x *index) (identity string, err error)
}

// An opener finds or builds one index.
type opener struct {
	origin
	cache      string // this account's folder; empty where it has none
	shared     string // root's, where that is another
	update     bool   // fetch what can be fetched
	hurried    bool   // an older index may serve while another process builds
	seeking    string // Options.Seeking
	damaged    bool   // what is saved is not to be used
	unwritable error  // why what is built cannot be saved
	report     host.Report
	warnings   []string
}

// Open returns the catalogue, building its index first if that is missing,
// damaged or older than its sources. On apt, the first build fetches the lists.
// An account other than root uses root's index while that is fresh. Where the
// index cannot be saved, it is kept in memory. On NixOS, where a build takes
// minutes, the last index serves while another process makes the next.
//
// ctx also governs a later rebuild, should a query come upon damage.
func Open(ctx context.Context, options Options) (*Catalogue, error) {
	return newOpener(options).open(ctx)
}

// Update is Open, but builds the index however fresh it is, after fetching apt's
// lists or reading every package set of nixpkgs.
func Update(ctx context.Context, options Options) (*Catalogue, error) {
	o := newOpener(options)
	o.update, o.hurried = true, false
	return o.open(ctx)
}

// Fresh returns what Open would where that has nothing to fetch or build, and otherwise nil. It writes nothing.
func Fresh(ctx context.Context) *Catalogue {
	x, _ := newOpener(Options{}).fresh(ctx)
	if x.Table == nil {
		return nil
	}
	return &Catalogue{table: x.Table, files: x.files}
}

// Existing returns the host's newest index as it stands, fresh or not. It never
// builds, fetches or writes anything.
func Existing() (*Catalogue, error) {
	o := newOpener(Options{})
	dirs := []string{o.cache, o.shared}
	if durable.Modified(o.path(o.shared)).After(durable.Modified(o.path(o.cache))) {
		dirs[0], dirs[1] = dirs[1], dirs[0]
	}
	for _, dir := range dirs {
		if table, err := store.Open(o.path(dir)); err == nil && table.Stamp[0] == revision {
			return &Catalogue{table: table}, nil
		} else if err == nil {
			table.Close()
		}
	}
	return nil, fault.Failed("cannot read the catalogue: it has not been built").Then("Run `reeve catalogue update`.")
}

func newOpener(options Options) *opener {
	o := &opener{origin: systemApt(), cache: options.CacheDir, seeking: options.Seeking, report: options.Report}
	if options.Offline {
		o.origin = aptLists{system: lists.System}
	}
	if options.File != "" {
		o.origin = dumpFile(options.File)
	} else if nixos.Present() {
		o.origin, o.hurried = systemNixpkgs(), !options.Wait && o.cache == ""
	}
	if o.report == nil {
		o.report = host.Quiet
	}
	if o.cache != "" {
		return o
	}
	me := account.Account{UID: uint32(os.Geteuid())}
	if me.UID == 0 {
		o.cache = layout.Cache
		return o
	}
	if !filepath.IsAbs(me.CacheDir()) {
		me, _ = account.Lookup(me.UID)
	}
	if o.shared = layout.Cache; filepath.IsAbs(me.CacheDir()) {
		o.cache = me.CacheDir()
	}
	return o
}

func (o *opener) path(dir string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, o.file())
}

// stamp starts with the revision, which is all that Existing asks of it.
func stamp(identity string) store.Stamp {
	s := sha256.Sum256(fmt.Append(nil, layout.Version, " ", knowledge.Checksum(), " ", identity))
	s[0] = revision
	return s
}

func (o *opener) open(ctx context.Context) (*Catalogue, error) {
	x, err := o.fresh(ctx)
	if x.Table == nil && err == nil {
		if c := o.meanwhile(); c != nil {
			return c, nil
		} else if c = o.sketch(ctx); c != nil {
			return c, nil
		}
		x, err = o.build(ctx)
	}
	if err != nil {
		return nil, err
	}
	rebuild := func() (index, error) {
		o.update, o.damaged = false, true
		return o.build(ctx)
	}
	c := &Catalogue{Warnings: o.warnings, table: x.Table, files: x.files, rebuild: rebuild}
	if apt, ok := o.origin.(aptLists); ok && apt.system == lists.System {
		c.consult = askApt
	}
	return c, nil
}

// fresh returns an index that agrees with its sources, or the zero value. The
// account's own comes first: it may have been built because root's was damaged.
func (o *opener) fresh(ctx context.Context) (index, error) {
	for _, dir := range []string{o.cache, o.shared} {
		if dir == "" || o.update || o.damaged {
			continue
		}
		table, err := store.Open(o.path(dir))
		if err != nil {
			continue
		}
		identity, err := o.identity(ctx, dir)
		var files []byte
		if err == nil && table.Stamp == stamp(identity) && !damaged(func() { files = bytes.Clone(table.Get(keyFiles)) }) {
			if len(files) != len(store.Stamp{}) {
				return index{Table: table}, nil
			} else if x := (index{table, o.openFiles(store.Stamp(files))}); x.files != nil {
				return x, nil
			}
		}
		table.Close()
		if err != nil {
			return index{}, err
		}
	}
	return index{}, nil
}

// buildGC is the collector's percentage during a build. Nearly all that a build
// holds is live, so the usual 100 would double its memory.
const buildGC = 30

// build builds the index and saves it, unless another process has done so meanwhile.
func (o *opener) build(ctx context.Context) (index, error) {
	lock, err := o.lock(ctx)
	if o.unwritable = err; err == nil {
		defer lock.Close()
	} else if ctx.Err() != nil {
		return index{}, ctx.Err()
	}
	if x, err := o.fresh(ctx); x.Table != nil || err != nil {
		return x, err
	}
	if o.unwritable != nil { // the sources need somewhere to go too
		scratch, err := os.MkdirTemp("", "reeve-catalogue-")
		if err != nil {
			return index{}, fault.Failed("cannot build the catalogue: %w", o.unwritable)
		}
		defer func(cache string) { os.RemoveAll(scratch); o.cache = cache }(o.cache)
		o.cache = scratch
	}
	if err := o.fetch(ctx, o); err != nil {
		return index{}, err
	}
	if x, err := o.fresh(ctx); x.Table != nil || err != nil { // the fetch may have brought nothing new
		return x, err
	}
	if o.file() != sketchIndex { // which is small, and is waited for
		defer debug.SetGCPercent(debug.SetGCPercent(buildGC))
	}
	rows := store.NewRows(o.cache)
	defer rows.Close()
	var x index
	identity, err := o.read(ctx, o, rows, &x)
	if err == nil {
		x.Table, err = o.save(o.file(), stamp(identity), rows)
	}
	if err != nil {
		x.close()
		return index{}, err
	}
	if o.unwritable != nil {
		o.warn("The catalogue could not be saved, so it will be built again next time: %v", o.unwritable)
	}
	o.dropSketch()
	return x, nil
}

// save returns the table of those rows: from its file in the cache folder or, where that cannot be written, in memory.
func (o *opener) save(name string, s store.Stamp, rows *store.Rows) (table *store.Table, err error) {
	path := filepath.Join(o.cache, name)
	if err = durable.Stream(path, 0o644, func(w io.Writer) error { return rows.Write(w, s) }); err == nil {
		table, err = store.Open(path)
	}
	if err != nil {
		o.unwritable = cmp.Or(o.unwritable, err)
		if table, _ = store.Decode(store.Encode(s, rows)); table == nil {
			return nil, fault.Failed("cannot build the catalogue: %w", err)
		}
	}
	return table, nil
}

func (o *opener) warn(format string, args ...any) {
	o.warnings = append(o.warnings, fmt.Sprintf(format, args...)+".")
}

// lock waits for this index's turn to be built. Closing the file ends the turn.
func (o *opener) lock(ctx context.Context) (*os.File, error) {
	if o.cache == "" {
		return nil, errors.New("this account has no home folder")
	}
	if err := durable.Mkdir(o.cache, 0o755); err != nil {
		return nil, err
	}
	// Whoever can open a file can hold its lock, so only its owner may.
	f, err := os.OpenFile(o.path(o.cache)+".lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err != syscall.EWOULDBLOCK { // where there are no locks, two builds only waste time
			return f, nil
		}
		o.report(host.Progress{Step: "Waiting for another reeve to build the catalogue", Percent: -1})
		select {
		case <-ctx.Done():
			f.Close()
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}
