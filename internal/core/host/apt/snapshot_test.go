package apt

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestRootFollowsNoLinkInAnotherAccountsFolder(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(err,
		os.Mkdir(dir+"/private", 0o700), os.WriteFile(dir+"/private/key", []byte("private"), 0o600),
		os.Symlink("private", dir+"/folder"), os.Symlink("private/key", dir+"/link"), syscall.Mkfifo(dir+"/pipe", 0o600),
	); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"/link", "/pipe"} {
		if (deb{}).copyFrom(dir+name, io.Discard) == nil || saveFile(tar.NewWriter(io.Discard), dir+name) == nil {
			t.Errorf("%s was read", name)
		}
	}
	header := &tar.Header{Mode: 0o640, Uid: os.Geteuid(), Gid: os.Getegid()}
	if _, err := putBack(dir+"/folder/key", header, []byte("saved")); err == nil {
		t.Error("a file was put back through a link")
	}
	for _, name := range []string{"/link", "/pipe", "/new/file"} {
		changed, err := putBack(dir+name, header, []byte("saved"))
		if data, info, _ := readConfiguration(dir + name); err != nil || !changed || string(data) != "saved" || info.Mode() != 0o640 {
			t.Errorf("%s: got %q, %v", name, data, err)
		}
		if changed, err := putBack(dir+name, header, []byte("saved")); changed || err != nil {
			t.Errorf("%s, again: got %v, %v", name, changed, err)
		}
	}
	if target, _ := os.Readlink(dir + "/link.reeve-old"); target != "private/key" {
		t.Error("the link that was replaced is not kept")
	}
	if data, _ := os.ReadFile(dir + "/private/key"); string(data) != "private" {
		t.Errorf("the link's target now holds %q", data)
	}
}

func TestAConfigurationFilePastTheLimitIsNeitherSavedNorPurged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a café.conf")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, maxConfiguration+1)); err != nil {
		t.Fatal(err)
	}
	if err := saveFile(tar.NewWriter(io.Discard), path); err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("got %v", err)
	}
	if why := atStake(&pkg{conffiles: path + " 0f obsolete"}); !strings.Contains(why, "a café.conf") {
		t.Errorf("got %q", why)
	}
}
