// Package appimage holds the stem's operations on the AppImages of a Debian machine.
package appimage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/genome/entry"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

type Images = map[ident.Repository]entry.AppImage

func Repositories(set Images) []ident.Repository {
	return slices.SortedFunc(maps.Keys(set), func(a, b ident.Repository) int { return strings.Compare(a.String(), b.String()) })
}

// An AppImage gets a launcher and no command, so that it cannot take the name of one of the system's.
const (
	store     = "/usr/local/lib/reeve-appimages"
	launchers = "/usr/local/share/applications"
	prefix    = "reeve-appimage-"
)

func File(image entry.AppImage) string { return fmt.Sprintf("%s/%x.AppImage", store, image.Sum()) }

// An owner's name has no underscore, so no two repositories share a launcher.
func Launcher(repository ident.Repository) string {
	return filepath.Join(launchers, prefix+strings.Replace(repository.String(), "/", "_", 1)+".desktop")
}

// Fetch downloads those of the images that the store lacks. It runs none of them.
type Fetch struct {
	Images Images `json:"images"`
}

func (*Fetch) Name() string      { return "appimage.fetch" }
func (f *Fetch) Validate() error { return check(f.Images) }

func (f *Fetch) Perform(ctx context.Context, report operation.Report) (any, error) {
	for _, repository := range Repositories(f.Images) {
		image := f.Images[repository]
		if _, err := os.Stat(File(image)); err == nil {
			continue
		}
		report(operation.Progress{Step: "Downloading", Detail: repository.String(), Percent: -1})
		if err := fetch(ctx, image); err != nil {
			return nil, fmt.Errorf("cannot fetch the AppImage of %s: %w", repository, err)
		}
	}
	return nil, nil
}

// fetch has apt's downloader, which drops root, do the talking, and trusts only its own hash of the result.
func fetch(ctx context.Context, image entry.AppImage) error {
	if err := durable.Mkdir(store, 0o755); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(store, "partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if downloader, err := account.Named("_apt"); err == nil {
		os.Chown(dir, int(downloader.UID), 0)
	}
	download := filepath.Join(dir, "download")
	err = process.Command{
		Program: "/usr/lib/apt/apt-helper", Env: process.ProxyEnv(), Timeout: 2 * time.Hour,
		Args: []string{"-qq", "download-file", image.URL, download, fmt.Sprint("Checksum-FileSize:", image.Size)},
	}.Run(ctx)
	if exit, failed := errors.AsType[*process.ExitError](err); failed {
		why, _, _ := strings.Cut(strings.TrimPrefix(exit.Stderr, "E: "), "\n")
		return errors.New(plain.Clip(why, 300))
	} else if err != nil {
		return err
	}
	in, err := os.OpenFile(download, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	var mismatch error
	err = durable.Stream(File(image), 0o755, func(out io.Writer) error {
		sum := sha256.New()
		_, err := io.Copy(io.MultiWriter(out, sum), io.LimitReader(in, image.Size+1))
		if err == nil && string(sum.Sum(nil)) != string(image.Sum()) {
			mismatch = fault.Failed("the download is not the file that was reviewed: its hash differs").
				Then("The publisher may have replaced it. Ask again for a new review.")
		}
		return errors.Join(err, mismatch)
	})
	return cmp.Or(mismatch, err)
}

// Show gives exactly these images a launcher and, with Prune, deletes every other's file.
type Show struct {
	Images Images `json:"images"`
	Prune  bool   `json:"prune"`
}

func (*Show) Name() string      { return "appimage.show" }
func (s *Show) Validate() error { return check(s.Images) }

func (s *Show) Perform(context.Context, operation.Report) (any, error) {
	wanted := map[string]bool{}
	for repository, image := range s.Images {
		wanted[File(image)], wanted[Launcher(repository)] = true, true
		// Name is one line, so a backslash is all that the format would read as anything but text.
		entry := fmt.Sprintf("[Desktop Entry]\nType=Application\nName=%s\nComment=AppImage from %s\nTryExec=%s\nExec=%[3]s %%U\nIcon=application-x-executable\n",
			strings.ReplaceAll(image.Name, `\`, `\\`), repository, File(image))
		if err := errors.Join(durable.Mkdir(launchers, 0o755), durable.Write(Launcher(repository), []byte(entry), 0o644)); err != nil {
			return nil, err
		}
	}
	paths, _ := filepath.Glob(filepath.Join(launchers, prefix+"*.desktop"))
	if s.Prune {
		files, _ := filepath.Glob(filepath.Join(store, "*"))
		paths = append(paths, files...)
	}
	for _, path := range paths {
		if !wanted[path] {
			if err := os.RemoveAll(path); err != nil {
				return nil, err
			}
		}
	}
	os.Remove(store) // only if it is empty
	return nil, nil
}

func check(set Images) error {
	for _, repository := range Repositories(set) {
		if err := set[repository].Validate(repository); err != nil {
			return err
		}
	}
	return nil
}
