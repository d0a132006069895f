package apt

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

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

func saveFile(archive *tar.Writer, path string) error {
	info, err := os.Lstat(path)
	data, readErr := os.ReadFile(path)
	if err = errors.Join(err, readErr); err != nil {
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
		if now, err := os.ReadFile(path); err == nil && string(now) == string(data) {
			continue
		} else if err == nil {
			if err := errors.Join(durable.Remove(path+".reeve-old"), os.Link(path, path+".reeve-old")); err != nil {
				return nil, err
			}
		}
		if err := errors.Join(durable.Mkdir(filepath.Dir(path), 0o755), durable.Write(path, data, header.FileInfo().Mode().Perm()), os.Lchown(path, header.Uid, header.Gid)); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
}

// snapper takes a pre snapshot of the root file system, where snapper is set up
// for it. The function that it returns takes the post snapshot, and says what was taken.
func snapper(ctx context.Context) (after func() []string) {
	if _, err := process.Find("snapper"); err != nil || modified("/etc/snapper/configs/root").IsZero() {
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
