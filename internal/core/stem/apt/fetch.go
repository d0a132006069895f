package apt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/process"
	"reeve/internal/core/reserve"
	"reeve/internal/core/stem/operation"
)

func downloading(args []string) process.Command {
	return process.Command{Program: "apt-get", Args: append(Options("Acquire::Retries=1"), args...), Env: process.ProxyEnv(), Timeout: 24 * time.Hour}
}

// Fetch is the operation that puts archives among the kept ones.
type Fetch struct {
	Needed []Deb `json:"needed,omitempty"`
	Spare  []Deb `json:"spare,omitempty"` // the change can go ahead without these
}

func (*Fetch) Name() string { return "apt.fetch" }

func (f *Fetch) Validate() error {
	if len(f.Needed)+len(f.Spare) > 2*maxWork {
		return errors.New("it names too many archives")
	}
	return CheckAll(slices.Concat(f.Needed, f.Spare), Deb.check)
}

func (f *Fetch) Perform(ctx context.Context, report operation.Report) (any, error) {
	if err := download(ctx, f.Needed, 0, "Downloading", report); err != nil {
		return nil, err
	}
	download(ctx, f.Spare, 4*reserve.Size, "Keeping the present versions", report)
	return nil, ctx.Err()
}

// download fetches those of the archives that are not on disk, if that leaves margin bytes free.
func download(ctx context.Context, debs []Deb, margin int64, step string, report operation.Report) error {
	debs = slices.DeleteFunc(slices.Clone(debs), func(d Deb) bool { return d.keep() == nil })
	if len(debs) == 0 {
		return nil
	}
	var size int64
	for _, d := range debs {
		if d.SHA256 == "" {
			return fault.Failed("%s %s can no longer be had", d.Name, d.Version)
		}
		size += d.Size
	}
	slices.SortStableFunc(debs, func(a, b Deb) int { return cmp.Compare(b.Size, a.Size) })
	var twice int64 // an archive is there twice while it is copied
	for _, d := range debs[:min(len(debs), maxCopiers)] {
		twice += d.Size
	}
	// apt downloads as an account of its own, which must be able to reach the folder.
	dir := AptArchives + "/reeve-partial"
	if err := errors.Join(os.RemoveAll(dir), durable.Mkdir(KeptDir, 0o755), durable.Mkdir(AptArchives, 0o755), durable.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	copiers := maxCopiers
	if Room(dir, size+twice+margin) != nil {
		copiers, twice = 1, debs[0].Size
	}
	if err := Room(dir, size+twice+margin); err != nil {
		return err
	}
	if downloader, err := account.Named("_apt"); err == nil {
		os.Chown(dir, int(downloader.UID), 0)
	}
	shares, haste := hasten(ctx, debs)
	// With apt's cache out of sight, a damaged copy there is not taken for the download.
	options := slices.Concat(Options("Dir::Cache::archives="+dir), Sourced(layout.Cache), haste, []string{"download"})
	var work sync.WaitGroup
	failures, copying := make([][]error, len(shares)), make(chan struct{}, copiers)
	for i, report := range jointly(shares, report) {
		work.Go(func() {
			command := downloading(options)
			for _, d := range shares[i] {
				command.Args = append(command.Args, d.Name+":"+d.Arch+"="+d.Version)
			}
			command.Dir, failures[i] = dir, make([]error, 1+len(shares[i]))
			failures[i][0] = watch(ctx, command, "dlstatus", step, report)
			// What did arrive is kept even so, for the next attempt.
			for n, d := range shares[i] {
				copying <- struct{}{}
				work.Go(func() {
					failures[i][1+n] = d.keepCopy(dir + "/" + d.file())
					os.Remove(dir + "/" + d.file())
					<-copying
				})
			}
		})
	}
	work.Wait()
	return cmp.Or(slices.Concat(failures...)...)
}

// maxCopiers is how many archives are copied at once, where there is room. Their syncs then share the disk's flushes.
const maxCopiers = 8

// keep makes sure that an intact copy which is on disk is among the kept archives.
func (d Deb) keep() error {
	switch path := d.Intact(); {
	case path == "":
		return fault.Failed("the archive of %s %s is missing or damaged", d.Name, d.Version)
	case path == d.kept():
		return nil
	default:
		if err := errors.Join(durable.Mkdir(KeptDir, 0o755), durable.Remove(d.kept())); err != nil {
			return err
		}
		if os.Link(path, d.kept()) == nil {
			return nil
		}
		return d.keepCopy(path)
	}
}

func (d Deb) keepCopy(path string) error {
	return durable.Stream(d.kept(), 0o644, func(w io.Writer) error { return d.copyFrom(path, w) })
}

// Room fails unless root could write that many bytes under dir.
func Room(dir string, bytes int64) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return fmt.Errorf("cannot measure %s: %w", dir, err)
	}
	if free := stat.Bfree * uint64(stat.Bsize); bytes > 0 && stat.Blocks > 0 && free < uint64(bytes) {
		return fault.Failed("the disk is too full: %s needs %s and has %s", dir, humanize.Bytes(uint64(bytes)), humanize.Bytes(free)).
			WithCode(CodeFull).Then(makeRoom)
	}
	return nil
}
