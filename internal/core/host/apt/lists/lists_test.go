package lists

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pierrec/lz4/v4"

	"reeve/internal/base/fault"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt/lists"
	"reeve/test/product"
)

func write(t *testing.T, path, text string) []byte {
	t.Helper()
	var b bytes.Buffer
	var w io.WriteCloser
	switch filepath.Ext(path) {
	case ".gz":
		w = gzip.NewWriter(&b)
	case ".lz4":
		w = lz4.NewWriter(&b)
	case ".xz", ".zst":
		name := map[string]string{".xz": "xz", ".zst": "zstd"}[filepath.Ext(path)]
		pack := exec.Command(product.Need(t, "/usr/lib/apt/apt-helper"), "-o", "Apt-Helper::Cat-File::Compress="+name, "cat-file")
		pack.Stdin = strings.NewReader(text)
		text = product.Run(t, pack).Exits(0).Stdout
	}
	if w == nil {
		b.WriteString(text)
	} else {
		io.WriteString(w, text)
		w.Close()
	}
	os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, b.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestFindsAndReadsEveryKindInEveryCompression(t *testing.T) {
	dir, want := t.TempDir(), map[string]Kind{
		"a_main_binary-amd64_Packages": Packages, "b_._Packages.lz4": Packages, "a_main_i18n_Translation-en.xz": Translation,
		"a_main_Contents-all.zst": Contents, "a_main_dep11_Components-amd64.yml.gz": Components,
	}
	for name := range want {
		write(t, filepath.Join(dir, name), name)
	}
	for _, name := range []string{"a_InRelease", "lock", "a_i18n_Translation-de", "a_Contents-source.gz", "a_Packages.diff_Index", "a_Contents-udeb-amd64.gz"} {
		write(t, filepath.Join(dir, name), "")
	}
	os.Symlink("gone", filepath.Join(dir, "cdrom_Packages"))
	files, err := Find(dir)
	got := map[string]Kind{}
	for _, f := range files {
		err = f.Read(func(r io.Reader) error {
			text, err := io.ReadAll(r)
			got[string(text)] = f.Kind
			return err
		})
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

// endless is a line that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("a"), len(p))), nil }

func TestAnEntryPastTheLimitIsRefused(t *testing.T) {
	for _, err := range []error{Stanzas(endless{}, nil), Shipped(endless{}, nil)} {
		if err == nil || !strings.Contains(err.Error(), "limit of 4 MiB") {
			t.Errorf("got %v", err)
		}
	}
}

func shipped(text string) (got []string) {
	Shipped(strings.NewReader(text), func(path, pkg []byte) { got = append(got, string(path)+"="+string(pkg)) })
	return got
}

func TestContentsWithSpacesAreasAndSeveralOwners(t *testing.T) {
	got := shipped("usr/share/doc/x  doc/x\n./usr/bin/a b \t non-free/utils/one,two\r\nnonsense\n")
	if diff := cmp.Diff([]string{"usr/bin/a b=one", "usr/bin/a b=two"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestLongUnsortedContentsAreReadToTheEnd(t *testing.T) {
	text := strings.Repeat("usr/bin/a x/a\nusr/share/doc/a x/a\n", provenSorted) + "usr/sbin/last x/z\n"
	if got := shipped(text); got[len(got)-1] != "usr/sbin/last=z" {
		t.Errorf("the last path is %s", got[len(got)-1])
	}
}

// repository writes a repository, and returns its line for sources.list.
func repository(t *testing.T, dir string, files map[string]string) string {
	release := "Suite: s\nDate: Thu, 01 Jan 2026 00:00:00 UTC\nArchitectures: amd64\nComponents: main\nSHA256:\n"
	for name, text := range files {
		data := write(t, filepath.Join(dir, "dists/s", name+".gz"), text)
		release += fmt.Sprintf(" %x %d %s\n %x %d %s.gz\n", sha256.Sum256([]byte(text)), len(text), name, sha256.Sum256(data), len(data), name)
	}
	write(t, filepath.Join(dir, "dists/s/Release"), release)
	return "deb [trusted=yes arch=amd64] copy:" + dir + " s main\n"
}

func refreshFrom(t *testing.T, sources string) (dir string, complaints []string, err error) {
	if _, err := exec.LookPath("apt-get"); err != nil {
		t.Skip("this test needs apt")
	}
	top := t.TempDir()
	write(t, top+"/sources.list", sources)
	dir = Dir(top + "/a caché")
	complaints, err = stem.Fetch(t.Context(), dir, func(host.Progress) {},
		"-o", "Dir::Etc::sourcelist="+top+"/sources.list", "-o", "Dir::Etc::sourceparts=-", "-o", "APT::Sandbox::User=")
	return dir, append(complaints, Summarize(dir)...), err
}

func TestRefreshGoesOnWithoutAMissingSourceOrContents(t *testing.T) {
	const packages = "main/binary-amd64/Packages"
	dir, complaints, err := refreshFrom(t, "deb [trusted=yes] copy:"+t.TempDir()+"/gone s main\n"+
		repository(t, t.TempDir(), map[string]string{packages: "Package: bare\n"})+
		repository(t, t.TempDir(), map[string]string{packages: "Package: old\n", "Contents-amd64": "etc/init.d/old admin/old\n"})+
		repository(t, t.TempDir(), map[string]string{packages: "Package: daemon\n", "main/Contents-amd64": "" +
			"lib/systemd/system/d.service net/daemon\nusr/lib/systemd/user/u.service x11/session\n" +
			"usr/lib/systemd/system/d.service.d/x.conf net/dropin\nusr/bin/tool utils/tool\n"}))
	if err != nil || len(complaints) == 0 || !strings.Contains(complaints[0], "gone") {
		t.Fatalf("got %q, %v", complaints, err)
	}
	if files, _ := Find(dir); len(files) != 5 {
		t.Errorf("want three Packages and two Contents, got %v", files)
	}
	services, err := Services(dir)
	if diff := cmp.Diff(map[string]bool{"daemon": true, "old": true}, services); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestAListThatFailsCostsNoOther(t *testing.T) {
	files := map[string]string{
		"main/binary-amd64/Packages": "Package: a\n", "main/Contents-amd64": "usr/bin/a x/a\n",
		"main/i18n/Translation-en": "Package: a\n", "main/dep11/Components-amd64.yml": "---\n",
	}
	for broken := range files {
		kind, repo := stem.KindOf(filepath.Base(broken)), t.TempDir()
		sources := repository(t, repo, files) + repository(t, t.TempDir(), map[string]string{"main/binary-amd64/Packages": "Package: b\n"})
		write(t, filepath.Join(repo, "dists/s", broken+".gz"), "of another day")
		dir, complaints, err := refreshFrom(t, sources)
		choice, _ := Choose(t.TempDir(), dir)
		want := 4
		if kind == Packages {
			want = 1
		}
		if err != nil || len(complaints) == 0 || len(choice.Files) != want {
			t.Errorf("without %s: got %v, %q, %v", broken, choice.Files, complaints, err)
		}
		if diff := cmp.Diff([]Gap{{Source: "copy:" + repo + " s", Kind: kind}}, choice.Gaps()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOnlyWhatAptWouldTakeCountsAsPublished(t *testing.T) {
	const sums = "SHA256:\n 0 9 main/binary-all/Packages.xz\n 0 9 main/Contents-all.gz\n 0 0 main/Contents-amd64\n 0 20 main/Contents-amd64.gz\n 0 9 Contents-i386.gz\n"
	for head, want := range map[string]map[string]bool{
		"Architectures: amd64\n": {"Contents-i386": true},
		"Architectures: all amd64\nNo-Support-for-Architecture-all: Packages\n": {"Contents-i386": true, "main_Contents-all": true},
	} {
		if diff := cmp.Diff(want, published([]byte(head+sums))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestRefreshWithNothingToFetchSaysWhy(t *testing.T) {
	dir, _, err := refreshFrom(t, "")
	if err == nil || !strings.Contains(err.Error(), "no sources") || fault.From(err).Remedy == "" {
		t.Errorf("got %v", err)
	}
	if services, err := Services(dir); len(services) != 0 || err != nil {
		t.Errorf("got %v, %v", services, err)
	}
}

func FuzzLists(f *testing.F) {
	f.Add("Package: a\nDescription: b\n c\n\nx")
	f.Add("usr/bin/a   utils/a,b\n")
	f.Fuzz(func(t *testing.T, text string) {
		shipped(text)
		Stanzas(strings.NewReader(text), func(s Stanza) {
			for name, value := range s.Fields() {
				if !strings.Contains(text, string(name)+":") || !strings.Contains(text, string(value)) {
					t.Errorf("%q: %q is not in the text", name, value)
				}
			}
		})
	})
}
