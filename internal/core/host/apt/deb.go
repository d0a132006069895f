package apt

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"reeve/internal/core/process"
)

// A deb names one archive, and how the package from it is marked.
type deb struct {
	Name    string `json:"name"`
	Arch    string `json:"arch"`
	Version string `json:"version"`
	SHA256  string `json:"sha256,omitempty"` // from the signed lists; empty where no source offers it
	Size    int64  `json:"size,omitzero"`
	Auto    bool   `json:"auto,omitzero"`
}

func (d deb) check() error {
	if !madeOf(d.Version, digits+lower+upper+".+~:-") || d.SHA256 != "" && !madeOf(d.SHA256, hex) {
		return fmt.Errorf("%.60q has a malformed version or hash", d.Name)
	}
	return checkID(d.Name + ":" + d.Arch)
}

// file is the name that apt gives the archive.
func (d deb) file() string {
	return d.Name + "_" + strings.ReplaceAll(d.Version, ":", "%3a") + "_" + d.Arch + ".deb"
}

func (d deb) kept() string { return keptDir + "/" + d.file() }

// onDisk returns the path of a copy of the right size, or nothing.
func (d deb) onDisk() string {
	for _, path := range []string{d.kept(), aptArchives + "/" + d.file()} {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && (d.SHA256 == "" || info.Size() == d.Size) {
			return path
		}
	}
	return ""
}

// intact returns the path of a copy with the right hash, or nothing. One that
// no source offers any more was checked when it was downloaded.
func (d deb) intact() string {
	for _, path := range []string{d.kept(), aptArchives + "/" + d.file()} {
		if d.copyFrom(path, io.Discard) == nil {
			return path
		}
	}
	return ""
}

func (d deb) copyFrom(path string, w io.Writer) error {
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

// readControl returns the entry of the package in an archive.
func readControl(ctx context.Context, archive string) (*pkg, error) {
	// --field would unpack with tar, whose chown the installed keeper may not call.
	out, err := process.Command{Program: "dpkg-deb", Args: []string{"--ctrl-tarfile", archive}, MaxOutput: 64 << 20}.Output(ctx)
	var control []byte
	members := tar.NewReader(bytes.NewReader(out))
	for header, end := members.Next(); end == nil; header, end = members.Next() {
		if strings.TrimPrefix(header.Name, "./") == "control" {
			control, _ = io.ReadAll(members)
		}
	}
	all, parseErr := parsePackages(control)
	if err = errors.Join(err, parseErr); err == nil && len(all) != 1 {
		err = errors.New("it holds no package")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", archive, err)
	}
	return all[0], nil
}
