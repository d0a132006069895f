package apt

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/process"
)

func snapshotFile(id string) string { return snapshotDir + "/" + id + ".tar" }

// saveFiles keeps the configuration files of the packages that a change removes or replaces.
func saveFiles(w work, db *database) error {
	files := set{}
	for _, m := range w.Moves {
		if p := db.installed[m.ID]; p != nil && !m.marks() {
			for path := range p.configuration() {
				if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
					files[path] = true
				}
			}
		}
	}
	if len(files) == 0 {
		return nil
	}
	if err := durable.Mkdir(snapshotDir, 0o700); err != nil {
		return err
	}
	return durable.Stream(snapshotFile(w.ID), 0o600, func(out io.Writer) error {
		archive := tar.NewWriter(out)
		for _, path := range sorted(files) {
			if err := saveFile(archive, path); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}

// maxConfiguration is the limit on a configuration file, in bytes.
const maxConfiguration = 256 << 20

// readConfiguration returns a file's content, and the owner and mode of that very file.
func readConfiguration(path string) ([]byte, os.FileInfo, error) {
	f, info, err := openPlain(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	if info.Size() > maxConfiguration {
		return nil, nil, fmt.Errorf("cannot read %s: it is larger than the limit of %d MiB for a configuration file", path, maxConfiguration>>20)
	}
	data, err := durable.ReadAll(f, maxConfiguration)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return data, info, nil
}

func saveFile(archive *tar.Writer, path string) error {
	data, info, err := readConfiguration(path)
	if err != nil {
		return err
	}
	header, err := tar.FileInfoHeader(info, "")
	if err != nil {
		return err
	}
	header.Name, header.Size = path[1:], int64(len(data))
	if err = archive.WriteHeader(header); err == nil {
		_, err = archive.Write(data)
	}
	return err
}

// RestoreConfiguration puts back the configuration files that an applied plan's
// packages had just before it, and returns the paths that it changed. A file
// that it replaces is kept beside it as NAME.reeve-old. No undo or rollback
// does this: it is for when the person asks.
func RestoreConfiguration(ctx context.Context, stem host.Stem, plan *host.Plan) (paths []string, err error) {
	d, err := decode[detail](plan.Detail)
	if err == nil {
		err = stem.Do(ctx, &restoreFiles{d.Work.ID}, &paths, func(host.Progress) {})
	}
	return paths, cannot("restore the configuration files", err)
}

// restoreFiles is the operation behind RestoreConfiguration.
type restoreFiles struct {
	ID string `json:"id"`
}

func (*restoreFiles) Name() string { return "apt.restore-files" }

func (r *restoreFiles) Validate() error {
	if !madeOf(r.ID, upper+digits) {
		return errors.New("it names no snapshot")
	}
	return nil
}

func (r *restoreFiles) Perform(context.Context, host.Report) (any, error) {
	f, err := os.Open(snapshotFile(r.ID))
	if os.IsNotExist(err) {
		return nil, fault.Failed("that change has no snapshot: it removed or replaced no package with configuration files")
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	paths := []string{}
	for archive := tar.NewReader(f); ; {
		header, err := archive.Next()
		if err == io.EOF {
			return paths, nil
		} else if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		path := filepath.Join("/", header.Name)
		if changed, err := putBack(path, header, data); err != nil {
			return nil, fmt.Errorf("cannot put %s back: %w", path, err)
		} else if changed {
			paths = append(paths, path)
		}
	}
}

// putBack writes one file of a snapshot. A service's account may own the
// folder, or one above it, so root follows no link on the way there.
func putBack(path string, header *tar.Header, data []byte) (changed bool, err error) {
	how := &unix.OpenHow{Flags: unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	dir, err := unix.Openat2(unix.AT_FDCWD, filepath.Dir(path), how)
	if err == unix.ENOENT {
		if err = durable.Mkdir(filepath.Dir(path), 0o755); err == nil {
			dir, err = unix.Openat2(unix.AT_FDCWD, filepath.Dir(path), how)
		}
	}
	if err == unix.ELOOP {
		if now, _, err := readConfiguration(path); err == nil && bytes.Equal(now, data) {
			return false, nil
		}
		return false, errors.New("one of its folders is a link")
	} else if err != nil {
		return false, err
	}
	defer unix.Close(dir)
	path = fmt.Sprintf("/proc/self/fd/%d/%s", dir, filepath.Base(path))
	if now, _, err := readConfiguration(path); err == nil && bytes.Equal(now, data) {
		return false, nil
	} else if !os.IsNotExist(err) {
		if err := errors.Join(durable.Remove(path+".reeve-old"), os.Link(path, path+".reeve-old")); err != nil {
			return false, err
		}
	}
	return true, durable.Stream(path, header.FileInfo().Mode().Perm(), func(w io.Writer) error {
		_, err := w.Write(data)
		return errors.Join(err, w.(*os.File).Chown(header.Uid, header.Gid))
	})
}

// snapper takes a pre snapshot of the root file system, where snapper is set up
// for it. The function that it returns takes the post snapshot, and says what was taken.
func snapper(ctx context.Context) (after func() []string) {
	if _, err := process.Find("snapper"); err != nil || !durable.Exists("/etc/snapper/configs/root") {
		return func() []string { return nil }
	}
	create := func(args ...string) (string, error) {
		args = append([]string{"--config", "root", "create", "--print-number", "--cleanup-algorithm", "number", "--description", "reeve"}, args...)
		out, err := process.Command{Program: "snapper", Args: args, Timeout: 10 * time.Minute}.Output(ctx)
		return strings.TrimSpace(string(out)), err
	}
	pre, err := create("--type", "pre")
	return func() []string {
		var post string
		if err == nil {
			post, err = create("--type", "post", "--pre-number", pre)
		}
		if err != nil {
			return []string{fmt.Sprintf("There is no pair of snapper snapshots for this change (%v).", err)}
		}
		return []string{fmt.Sprintf("snapper has snapshots from before and after: see `snapper status %s..%s`.", pre, post)}
	}
}
