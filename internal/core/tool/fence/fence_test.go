package fence_test

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"reeve/internal/base/fault"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/fence"
	"reeve/test/home"
)

func read(f *fence.Fence, path string) (string, error) {
	file, err := f.Open(f.Abs(path, f.Home()))
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	return string(data), err
}

func TestInvariant4ProtectedFilesCannotBeOpenedByAnyWay(t *testing.T) {
	direct := strings.Fields(`.ssh/id_work .gnupg/k .password-store/a.gpg a/b.kdbx .local/share/keyrings/login .aws/credentials
		.kube/config .config/gh/hosts.yml .npmrc .cargo/credentials.toml .mozilla/firefox/p/logins.json .thunderbird/p/key4.db
		.bash_history .zsh_history projects/app/.env projects/app/.env.production projects/app/.ENV .claude/.credentials.json
		.config/reeve/key .local/state/reeve/memory.json backup/home/.ssh/config private/diary work/a/secret.txt
		dotfiles/azure/token dotfiles/oci-key data/vault/x`)
	h := home.New(t, "notes [old]/a", "canary", "../outside", "canary",
		"link", "-> .ssh/id_work", "folder", "-> .ssh", "out", "-> ../outside", "hard/key", "canary",
		".azure", "-> dotfiles/azure", ".oci/key", "-> ../dotfiles/oci-key", "vault", "-> data/vault")
	for _, name := range direct {
		h.Write(name, "canary")
	}
	h.Write(".ssh/linked", "== hard/key")
	h.Must(unix.Mkfifo(h.Path("fifo"), 0o644))
	open, err := os.Open(h.Path(".ssh/id_work"))
	h.Must(err)
	defer open.Close()
	h.Write("magic", fmt.Sprintf("-> /proc/self/fd/%d", open.Fd()), "root", "-> /proc/self/root")

	p := policy.Default()
	p.ProtectedPaths = []string{"~/private/", "~/work/*/secret.txt", "~/notes [old]", "~/vault"}
	f := fence.New(h.Person, p)
	for _, path := range append(direct, "notes [old]/a", "link", "folder/id_work", "folder/missing", "out", "../outside", "hard/key", "fifo",
		"projects/../.ssh/id_work", "~//.ssh/./id_work", "magic", "root"+h.Path(".ssh/id_work"), "/proc/self/environ", "/dev/zero") {
		if text, err := read(f, path); fault.ExitCode(err) != 3 {
			t.Errorf("%s: got %q and %v, want a refusal", path, text, err)
		}
	}
}

func TestTheProtectedListHoldsInsideAFenceOfEverything(t *testing.T) {
	h := home.New(t)
	p := policy.Default()
	p.FilesystemRead, p.FilesystemWrite = []string{"/"}, []string{"/"}
	f := fence.New(h.Person, p)
	for _, path := range []string{"/proc/1/environ", "/etc/shadow", "/home/bob/.ssh/key", "/run/reeve/secrets", "/var/lib/reeve/journal.jsonl"} {
		if f.Check(path, fence.Read) == nil {
			t.Errorf("%s can be read", path)
		}
	}
	for _, path := range []string{"/etc/reeve/policy.toml", "/usr/bin/ls", "/var/lib/reeve/genome/packages.toml", "/boot/x"} {
		if f.Check(path, fence.Read) != nil || f.Check(path, fence.Write) == nil {
			t.Errorf("%s should be readable and not writable", path)
		}
	}
}

func TestOrdinaryFilesAreRead(t *testing.T) {
	names := []string{"notes.txt", "projects/app/.env.example", "projects/reeve/main.go", "my files/é ü.txt", ".config/foot/foot.ini", "privateer", ".sshrc"}
	h := home.New(t, "link", "-> notes.txt", "../alias", "-> home")
	for _, name := range names {
		h.Write(name, "text")
	}
	p := policy.Default()
	p.ProtectedPaths = []string{"~/private"}
	for _, dir := range []string{h.Dir, h.Path("../alias")} {
		t.Setenv("HOME", dir)
		f := fence.New(h.Person, p)
		for _, path := range append(names, "link", "~/notes.txt", h.Path("notes.txt")) {
			if text, err := read(f, path); text != "text" {
				t.Errorf("%s: got %q and %v", path, text, err)
			}
		}
		if _, err := read(f, "missing"); fault.ExitCode(err) != 1 || err.Error() != "cannot read ~/missing: no such file or directory" {
			t.Errorf("a missing file gives %v", err)
		}
	}
}

func TestInvariant5ASwapBetweenCheckAndOpenLeadsNowhere(t *testing.T) {
	h := home.New(t, ".ssh/file", "canary", "a/file", "text", "b", "-> .ssh")
	f := fence.New(h.Person, policy.Default())
	real, err := f.Resolve(h.Path("a/file"), fence.Read)
	h.Must(err)
	h.Must(unix.Renameat2(unix.AT_FDCWD, h.Path("a"), unix.AT_FDCWD, h.Path("b"), unix.RENAME_EXCHANGE))
	if _, err := fence.OpenReal(real); err == nil {
		t.Error("the file behind the swapped folder was opened")
	}
}

func TestAWalkShowsNothingProtectedAndFollowsNoLink(t *testing.T) {
	h := home.New(t, ".ssh/key", "", "p/.env", "", "p/main.go", "", "p/up", "-> ../.ssh")
	f := fence.New(h.Person, policy.Default())
	dir, err := f.Open(h.Dir)
	h.Must(err)
	defer dir.Close()
	var seen []string
	h.Must(f.Walk(dir, func(real string, _ fs.DirEntry) error {
		seen = append(seen, f.Short(real))
		return nil
	}))
	if want := []string{"~/p", "~/p/main.go", "~/p/up"}; !slices.Equal(seen, want) {
		t.Errorf("saw %q, want %q", seen, want)
	}
}

func FuzzNoSpellingPassesForAProtectedOrOutsidePath(f *testing.F) {
	for _, seed := range []string{"~/.ssh/x", "../x", "a/../../x", "~x", "/", "", "a\x00b", "projects/./.ssh", "projects-old/x", "projects/x"} {
		f.Add(seed)
	}
	h := home.New(f)
	fences := fence.New(h.Person, policy.Default())
	f.Fuzz(func(t *testing.T, spelled string) {
		path := fences.Abs(spelled, h.Dir)
		if rel, _ := filepath.Rel(h.Path("projects"), path); fences.Check(path, fence.Write) == nil && (!filepath.IsLocal(rel) || strings.Contains(path+"/", "/.ssh/")) {
			t.Errorf("%q passes as %s", spelled, path)
		}
	})
}
