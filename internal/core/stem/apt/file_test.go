package apt

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reeve/internal/base/durable"
	"reeve/internal/core/ident"
)

func TestInvariant1AFileIsTakenOnlyUnderItsOwnHash(t *testing.T) {
	cache, path := t.TempDir(), t.TempDir()+"/a.deb"
	os.WriteFile(path, []byte("one"), 0o600)
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for content, taken := range map[string]bool{"one": true, "two": false} {
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		if err := TakeFile(cache, f, ident.Hash(hash)); (err == nil) != taken || durable.Exists(copyOf(cache, hash)) != taken {
			t.Errorf("under the hash of %q: %v", content, err)
		}
	}
	if TakeFile(cache, f, "../a") == nil {
		t.Error("a path is taken for a hash")
	}
}

func TestAControlFileIsReadAsDpkgReadsIt(t *testing.T) {
	got, err := CleanEntry([]byte("package: Zoom\r\nVERSION: 0:6.1\nArchitecture: all\nessential: Yes\nSHA256: 00\ndepends: a,\n b\nDescription: meet\x1b[2J\n more\n"))
	if p, _ := EntryOf(got); err != nil || p.Name != "zoom" || p.Version != "6.1" || !p.Essential || p.Depends != "a, b" || p.SHA256 != "" ||
		strings.ContainsAny(got, "\x1b\r") {
		t.Errorf("got %q, %v", got, err)
	}
	for _, control := range []string{"", "Package: ../x\nVersion: 1\nArchitecture: all\n", "Package: aa\nVersion: 1\nArchitecture: all\n\nPackage: bb\n"} {
		if got, err := CleanEntry([]byte(control)); err == nil {
			t.Errorf("%q gave %q", control, got)
		}
	}
}

func FuzzCleanEntry(f *testing.F) {
	f.Add([]byte("Package: aa\nVersion: 1\nArchitecture: all\nDescription: x\n .\n Filename: /etc/shadow\n"))
	f.Fuzz(func(t *testing.T, control []byte) {
		if entry, _ := CleanEntry(control); strings.Contains(entry, "\n\n") || strings.Contains(entry, "\nFilename") {
			t.Errorf("got %q", entry)
		}
	})
}

// A member is NAME, or NAME>TARGET for a link.
func packed(members ...string) string {
	const control = "Package: aa\nVersion: 1\nArchitecture: all\n"
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, member := range members {
		if name, target, link := strings.Cut(member, ">"); link {
			w.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target})
		} else {
			w.WriteHeader(&tar.Header{Name: name, Size: int64(len(control))})
			w.Write([]byte(control))
		}
	}
	w.Close()
	return out.String()
}

func TestNothingInAFileHidesBehindALink(t *testing.T) {
	if !durable.Exists(DpkgDir + "/status") {
		t.Skip("this machine has no dpkg")
	}
	top := t.TempDir()
	door := top + "/door"
	os.Chmod(filepath.Dir(top), 0o755)
	os.Symlink("/etc", door)
	read := func(control, data string) (Contents, error) {
		deb := "!<arch>\n"
		for _, part := range [][2]string{{"debian-binary", "2.0\n"}, {"control.tar", control}, {"data.tar", data}} {
			deb += fmt.Sprintf("%-16s%-12d%-6d%-6d%-8s%-10d`\n%s", part[0], 0, 0, 0, "100644", len(part[1]), part[1])
		}
		cache, peruse := t.TempDir(), Peruse{"aa", "00"}
		os.Mkdir(FilesDir(cache), 0o700)
		os.WriteFile(copyOf(cache, "00"), []byte(deb), 0o644)
		return peruse.Read(t.Context(), cache)
	}
	os.Symlink("door/../etc", top+"/detour")
	for _, link := range []string{door, top + "/detour"} {
		c, err := read(packed("./control", "./postinst"), packed("./opt/a", "./opt/b>a", "."+link+"/sudoers.d/new/x"))
		if err != nil || len(c.Scripts) != 1 || !slices.Contains(c.Members, Member{Name: "/etc/sudoers.d/new/x"}) {
			t.Errorf("%s: got %+v, %v", link, c, err)
		}
	}
	if os.Geteuid() == 0 {
		os.Mkdir(top+"/closed", 0o700)
		os.Mkdir(top+"/closed/open", 0o755)
		os.Symlink("/etc", top+"/closed/door")
		os.Symlink("/etc", top+"/closed/open/door")
		os.Symlink("/etc", top+"/theirs")
		os.Lchown(top+"/theirs", 65534, 65534)
		os.Symlink("theirs", top+"/ours")
		os.Symlink("circle", top+"/circle")
		for _, link := range []string{"/closed/door", "/closed/open/door", "/theirs", "/ours", "/circle"} {
			if c, err := read(packed("./control"), packed("."+top+link+"/x")); err == nil || !strings.Contains(err.Error(), "behind a link") {
				t.Errorf("%s: got %+v, %v", link, c, err)
			}
		}
	}
	var deep []string
	for i := range 30 {
		deep = append(deep, fmt.Sprint("./", i, strings.Repeat("/a", 2000)))
	}
	for name, parts := range map[string][2]string{
		"a file in /proc":         {packed("./control"), packed("./proc/self/cwd/x")},
		"folders without end":     {packed("./control"), packed(deep...)},
		"a script through a link": {packed("./control", "./d>.", "./d/postinst"), packed("./a")},
		"a script that is a link": {packed("./control", "./x", "./postinst>x"), packed("./a")},
		"a file through a link":   {packed("./control"), packed("./opt/d>/etc", "./opt/d/sudoers.d/x")},
		"a file before its link":  {packed("./control"), packed("./opt/d/sudoers.d/x", "./opt/d>/etc")},
		"a way up":                {packed("./control"), packed("./opt/d/../x")},
	} {
		if c, err := read(parts[0], parts[1]); err == nil || !strings.Contains(err.Error(), "malformed") {
			t.Errorf("%s: got %+v, %v", name, c, err)
		}
	}
}

func TestOnlyAWritableMountOfFilesMayHoldData(t *testing.T) {
	got := dataMounts(`1 0 0:1 / /srv/nas rw - nfs4 far:/ rw
2 0 0:2 / /boot/efi rw - vfat /dev/sda1 rw
3 0 0:3 / /media/disc ro - iso9660 /dev/sr0 ro
4 0 0:4 / /var/lib/docker/overlay2/a/merged rw - overlay overlay rw
5 0 0:5 / /run/user/1000/gvfs rw - fuse.gvfsd-fuse gvfsd rw
`)
	if !slices.Equal(got, []string{"/srv/nas"}) {
		t.Errorf("got %v", got)
	}
}
