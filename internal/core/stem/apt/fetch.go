package apt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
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
	args := append(Sourced(layout.Cache), "download")
	var size, largest int64
	for _, d := range debs {
		if d.SHA256 == "" {
			return fault.Failed("%s %s can no longer be had", d.Name, d.Version)
		}
		size, largest = size+d.Size, max(largest, d.Size)
		args = append(args, d.Name+":"+d.Arch+"="+d.Version)
	}
	// apt downloads as an account of its own, which must be able to reach the folder.
	dir := AptArchives + "/reeve-partial"
	if err := errors.Join(os.RemoveAll(dir), durable.Mkdir(KeptDir, 0o755), durable.Mkdir(AptArchives, 0o755), durable.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := Room(dir, size+largest+margin); err != nil {
		return err
	}
	if downloader, err := account.Named("_apt"); err == nil {
		os.Chown(dir, int(downloader.UID), 0)
	}
	// With apt's cache out of sight, a damaged copy there is not taken for the download.
	command := downloading(append(Options("Dir::Cache::archives="+dir), args...))
	command.Dir = dir
	err := watch(ctx, command, "dlstatus", step, report)
	// What did arrive is kept even so, for the next attempt.
	for _, d := range debs {
		if keepErr := d.keepCopy(dir + "/" + d.file()); err == nil {
			err = keepErr
		}
		os.Remove(dir + "/" + d.file())
	}
	return err
}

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
