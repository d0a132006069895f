package apt

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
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
		if it := ReadItem(dir+name, maxSaved); (Deb{}).copyFrom(dir+name, io.Discard) == nil || it != nil && string(it.data) == "private" {
			t.Errorf("%s was read", name)
		}
	}
	saved := &item{Mode: 0o640, uid: os.Geteuid(), gid: os.Getegid(), data: []byte("saved")}
	if put(dir+"/folder/key", saved, true) == nil || put(dir+"/folder/new/file", saved, true) == nil || deleteItem(dir+"/folder/key") == nil {
		t.Error("a file was changed through a link")
	}
	for _, name := range []string{"/link", "/link", "/pipe", "/new/file"} {
		if err := put(dir+name, saved, true); err != nil || !ReadItem(dir+name, maxSaved).is(saved) {
			t.Errorf("%s: got %v", name, err)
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
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, maxSaved+1)); err != nil {
		t.Fatal(err)
	}
	db := &Database{Installed: map[string]*Package{"big": {Conffiles: path + " 0f obsolete"}}}
	if err := saveFiles(Work{Moves: []Move{{ID: "big", From: Deb{Version: "1"}}}}, db); err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("got %v", err)
	}
	if (&sweep{saved: items{}}).save(path) {
		t.Error("a purge may delete it")
	}
}

func TestItemsComeBackFromTheirArchive(t *testing.T) {
	file, want := filepath.Join(t.TempDir(), "a.tar"), items{
		"/etc/caf\xe9 \n":                  {Mode: 0o750 | fs.ModeSetuid, uid: 1 << 30, gid: 7, data: []byte("x"), shipped: true},
		"/etc/" + strings.Repeat("n", 250): {Mode: fs.ModeSymlink | 0o777, data: []byte("../target")},
		"/etc/folder":                      {Mode: fs.ModeDir | fs.ModeSticky | fs.ModeSetgid | 0o770},
		"/etc/unread":                      LookAt("snapshot_test.go"),
	}
	err := want.write(file)
	got, readErr := readItems(file)
	if err != nil || readErr != nil || !maps.EqualFunc(got, want, func(a, b *item) bool { return a.is(b) && a.shipped == b.shipped }) {
		t.Errorf("got %v: %v, %v", got, err, readErr)
	}
}

func TestAViewHasTheLocalDisksAndNoOthers(t *testing.T) {
	got := LocalMounts(`22 1 0:30 / / rw shared:1 - overlay overlay rw
23 22 8:2 / /srv/my\040data rw - xfs /dev/sda2 rw
24 22 0:31 / /home rw - nfs4 server:/home rw
25 22 0:32 / /run/user/1000 rw - tmpfs tmpfs rw
26 22 8:3 /@var /var rw shared:2 master:1 - btrfs /dev/sda3 rw
`)
	if !slices.Equal(got, []string{"/", "/srv/my data", "/var"}) {
		t.Errorf("got %q", got)
	}
}
