package apt

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"reeve/internal/base/layout"
	"reeve/internal/base/process"
)

// A Deb names one archive, and how the package from it is marked.
type Deb struct {
	Name    string `json:"name"`
	Arch    string `json:"arch"`
	Version string `json:"version"`
	SHA256  string `json:"sha256,omitempty"` // from the signed lists, or of a file; empty where no source offers it
	Size    int64  `json:"size,omitzero"`
	Auto    bool   `json:"auto,omitzero"`
}

func (d Deb) check() error {
	if !MadeOf(d.Version, Digits+Lower+Upper+".+~:-") || d.SHA256 != "" && !MadeOf(d.SHA256, hex) {
		return fmt.Errorf("%.60q has a malformed version or hash", d.Name)
	}
	return CheckID(d.Name + ":" + d.Arch)
}

// file is the name that apt gives the archive.
func (d Deb) file() string {
	return d.Name + "_" + strings.ReplaceAll(d.Version, ":", "%3a") + "_" + d.Arch + ".deb"
}

func (d Deb) kept() string { return KeptDir + "/" + d.file() }

// copies lists the places where the archive may be.
func (d Deb) copies() []string {
	paths := []string{d.kept(), AptArchives + "/" + d.file()}
	if d.SHA256 != "" {
		paths = append(paths, copyOf(layout.Cache, d.SHA256))
	}
	return paths
}

// OnDisk returns the path of a copy of the right size, or nothing.
func (d Deb) OnDisk() string {
	for _, path := range d.copies() {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && (d.SHA256 == "" || info.Size() == d.Size) {
			return path
		}
	}
	return ""
}

// Intact returns the path of a copy with the right hash, or nothing. One that
// no source offers any more was checked when it was downloaded.
func (d Deb) Intact() string {
	for _, path := range d.copies() {
		if d.copyFrom(path, io.Discard) == nil {
			return path
		}
	}
	return ""
}

func (d Deb) copyFrom(path string, w io.Writer) error {
	f, _, err := openPlain(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if d.SHA256 == "" {
		_, err := io.Copy(w, f)
		return err
	}
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(sum, w), f); err != nil {
		return err
	}
	if fmt.Sprintf("%x", sum.Sum(nil)) != d.SHA256 {
		return fmt.Errorf("%s is not the archive that was reviewed", d.file())
	}
	return nil
}

// openPlain opens a file in a folder that may be another account's, such as
// apt's downloader's or a service's. It refuses a link, a pipe and a device.
func openPlain(path string) (*os.File, os.FileInfo, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a plain file", path)
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// Walk calls each with the absolute path and the mode of every file in an archive.
func Walk(ctx context.Context, archive string, each func(name string, mode os.FileMode)) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	child, err := process.Command{Program: "dpkg-deb", Args: []string{"--fsys-tarfile", archive}, Stdout: w, Timeout: time.Hour}.Start(ctx)
	w.Close()
	if err != nil {
		return err
	}
	stream := bufio.NewReaderSize(r, 64<<10)
	files := tar.NewReader(stream)
	header, err := files.Next()
	for ; err == nil; header, err = files.Next() {
		each(path.Join("/", header.Name), header.FileInfo().Mode())
	}
	io.Copy(io.Discard, stream)
	if err = cmp.Or(child.Wait(), err); err != io.EOF {
		return fmt.Errorf("cannot read %s: %w", path.Base(archive), err)
	}
	return nil
}
