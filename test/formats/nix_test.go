package formats

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"reeve/internal/base/fault"
	"reeve/internal/channel"
	"reeve/internal/channel/tuf"
	"reeve/internal/core/genome"
	"reeve/internal/core/genome/signing"
	"reeve/internal/core/host/nixos"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/test/product"
	"reeve/test/swtpm"
)

// The samples are of one NixOS machine after eight changes, apart from genome/ and the owner's
// own files. Package keeper opens its changes and plans, and test/nixos undoes two of them.

const nixCacheKey = "jR7c4vqMHF4xBmovRpymOIJ6CeerA8w7cbIjTR2bNnc="

func nixSamples(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/1/nix")); err != nil {
		t.Fatal(err)
	}
	for _, owners := range []string{"policy.toml", "channel/channel.toml", "channel/channel-root.json"} {
		os.Chmod(filepath.Join(dir, owners), 0o644) // whatever the umask
	}
	return dir
}

func nixText(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAGenomeOfFormat1HasEverySection(t *testing.T) {
	g, err := genome.Read("testdata/1/nix/genome")
	got, _ := json.Marshal(g, json.Deterministic(true))
	const want = `{"packages":{"g++":{},"htop":{"until":"2027-03-11T00:00:00Z"},"kdePackages.ark":{},"nano":{"absent":true},"studio":{"unfree":["codec","studio"]}},` +
		`"holds":{"vim":{"version":"2:9.1-1"}},"appimages":{"owner/Editor":{"url":"https://github.com/owner/Editor/releases/download/v1/Editor.AppImage",` +
		`"hash":"sha256-` + nixCacheKey + `","size":1234,"architecture":"x86_64","name":"Éditeur","version":"v1"}},` +
		`"capabilities":{"bluetooth":{},"docker":{"accounts":["alice","bob"]},"printing":{},"zsh":{}},"units":{"a\\x2db@c.service":{"enabled":false}},` +
		`"themes":{"alice":{"scheme":"dark","accent":"teal"}},"sources":{"nixpkgs":{"revision":"abc"}},"cache_keys":{"cache.example.org-1":{"key":"` + nixCacheKey + `"}}}`
	if err != nil || string(got) != want {
		t.Errorf("%v\n%s", err, cmp.Diff(want, string(got)))
	}
}

func TestAPolicyOfTheFirstReleaseKeepsEveryKey(t *testing.T) {
	got, err := policyfile.Load(nixSamples(t) + "/policy.toml")
	want := policy.Policy{
		Autonomy: 2, KeepTraces: true, ProtectedPaths: []string{"~/private"}, FilesystemRead: []string{"~", "/srv"}, FilesystemWrite: []string{"~/work"},
		OptionRoots:  []policy.Root{"packages", "services", "hardware", "desktop", "dev", "user"},
		CloudClasses: []policy.Class{"public", "request", "machine", "personal"},
		TPM:          "/dev/tpmrm1", Budgets: policy.Budgets{EgressMiBPerDay: 8}, Commands: []policy.CommandRule{{Operation: "rm -r", Target: "~/work/build"}},
		MCP: policy.MCP{
			Clients: map[string]policy.MCPClient{"editor": {OptionRoots: []policy.Root{"dev"}}},
			Servers: map[string]policy.MCPServer{"notes": {Command: []string{"/bin/notes", "--stdio"}, Tools: []string{"search"}, Read: []string{"~/notes"}}},
		},
		NixOS: policy.NixOS{Configuration: "/home/alice/nixos", Name: "laptop"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestAnOwnerOfFormat1StillLocksAndVouchesForAnExport(t *testing.T) {
	dir := nixSamples(t)
	keys := signing.Keyring(dir + "/state")
	owner, err := keys.Owner()
	locked, lockErr := owner.Locked()
	names, namesErr := keys.Allowed()
	if err != nil || lockErr != nil || namesErr != nil || len(owner.Former) != 1 {
		t.Fatal(owner, err, lockErr, namesErr)
	}
	if owner.Account != "alice" || owner.KeyFile != "/root/owner" || !cmp.Equal(locked, []policy.Root{"dev"}) ||
		len(names) != 3 || names[owner.Key] != "owner" || names[owner.Former[0]] != "former-owner" {
		t.Errorf("got %+v, who locks %v, among %v", owner, locked, names)
	}

	files := map[string]string{}
	for _, name := range genome.FileNames() {
		files[name] = nixText(t, dir+"/export/genome/"+name)
	}
	made, err := genome.Made(nixText(t, dir+"/export/manifest"))
	if err != nil || made.Format(time.DateTime) != "2026-12-25 20:04:44" {
		t.Fatal(made, err)
	}
	if err := owner.Check(genome.Manifest(files, made), nixText(t, dir+"/export/manifest.sig"), genome.ExportNamespace); err != nil {
		t.Error(err)
	}
	// A module that differed would show as drift on every machine.
	g, err := genome.Read(dir + "/export/genome")
	module, moduleErr := nixos.Module(g)
	if diff := cmp.Diff(nixText(t, dir+"/export/nixos/.reeve/managed.nix"), module); err != nil || moduleErr != nil || diff != "" {
		t.Error(err, moduleErr, diff)
	}
}

func TestAChannelOfFormat1IsFollowedAndRemembered(t *testing.T) {
	dir := nixSamples(t)
	if c, err := channel.Load(dir + "/channel"); err != nil || c.URL != "https://updates.example.org/stable" || len(c.Redirects) != 1 {
		t.Error(c, err)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(dir + "/channel/site")))
	defer server.Close()
	fetch := func() (channel.Manifest, error) {
		pinned := nixText(t, dir+"/channel/channel-root.json")
		return tuf.Fetch(server.Client(), server.URL, []byte(pinned), dir+"/state/channel", time.Date(2026, 12, 26, 0, 0, 0, 0, time.UTC))
	}
	// Only the stored state knows of the rotation, and of a later timestamp.
	timestamp := dir + "/channel/site/metadata/timestamp.json"
	current := nixText(t, timestamp)
	os.Remove(dir + "/channel/site/metadata/2.root.json")
	os.Rename(dir+"/channel/earlier-timestamp.json", timestamp)
	if _, err := fetch(); !fault.Has(err, channel.Rollback) {
		t.Errorf("an earlier timestamp gave %v", err)
	}
	os.WriteFile(timestamp, []byte(current), 0o644)
	got, err := fetch()
	want := channel.Manifest{
		Format: 1, Release: "0.1.0", Nixpkgs: strings.Repeat("b", 40), CacheKeys: []string{"cache.example.org-1:" + nixCacheKey},
		Models: []channel.Model{{
			Name: "small:1b", Summary: "fits in 2 GB", Size: 807694464, SHA256: strings.Repeat("c", 64),
			URL: "https://example.org/small.gguf", Redirects: []string{"https://cdn.example.org"},
		}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

// Only the chip that made the key can sign with it, so this goes as far as another chip's refusal.
func TestATPMKeyOfFormat1ReachesTheChipAndALaterOneDoesNot(t *testing.T) {
	path, chip := nixSamples(t)+"/owner.tpm", swtpm.Start(t)
	sign := func() product.Result {
		cmd := exec.Command(filepath.Join(product.Dir(t), "reeve-tpmkey"), "sign", chip, path, "git")
		cmd.Stdin = strings.NewReader("sesame\nmessage")
		return product.Run(t, cmd).Exits(1)
	}
	sign().Says("the key is another TPM's", "integrity")
	os.WriteFile(path, []byte(`{"format":2,"data":{}}`), 0o644)
	sign().Says("a newer reeve wrote it")
}

func TestAnExportOfALaterFormatIsRefused(t *testing.T) {
	person := product.NewPerson(t)
	os.WriteFile(person.Home+"/manifest", []byte("# reeve-export 2\n"), 0o644)
	product.Run(t, person.Reeve(t, "sync", ".")).Exits(2).Says("a newer reeve wrote it (format 2)")
}
