// Package catalogue tests search, the index and the shell hooks through the real programs.
package catalogue

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reeve/internal/base/account"
	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
)

func TestSearchOnAMachineWithNoLists(t *testing.T) {
	t.Parallel()
	finder := aptrepo.Package{Name: "finder", Summary: "looks through files", Files: map[string]string{"/usr/bin/fnd": "#!/bin/sh\n"}}
	repo := aptrepo.New(t, finder)
	b := bed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	b.Write("/etc/apt/sources.list", aptrepo.Sources("file:"+aptrepo.Mount)+"deb [trusted=yes] file:/srv/unplugged stable main\n")
	b.Write("/etc/apt/apt.conf.d/99hooks", `APT::Update::Pre-Invoke { "touch /tmp/hook"; }; APT::Update::Post-Invoke { "touch /tmp/hook"; };`)
	const aptState = "find /etc/apt /var/lib/apt /var/cache/apt -type f -printf '%p %T@\\n' | sort"
	before := b.Sh(aptState)

	b.As("bob", "reeve", "command-not-found", "--", "fnd").Exits(127).Says("fnd: command not found", "reeve catalogue update")
	b.Must("test", "!", "-e", "/home/bob/.cache/reeve")
	b.As("bob", "reeve", "search", "fnd").Exits(0).Says("finder", "looks through files", "unplugged")
	b.As("bob", "reeve", "search", "--json", "looking").Exits(0).
		Says(`[{"name":"finder","version":"1.0","summary":"looks through files"}]`).Omits("Indexing")
	b.As("bob", "reeve", "search", "--json", "zzzqqq").Exits(0).Says("[]")

	b.Run("reeve", "catalogue", "update").Exits(0).Says("has 1 package")
	b.As("alice", "reeve", "search", "finder").Exits(0).Says("looks through files").Omits("Indexing")
	b.Must("test", "!", "-e", "/home/alice/.cache/reeve", "-a", "!", "-e", "/tmp/hook")
	if after := b.Sh(aptState); after != before {
		t.Errorf("apt's files changed from\n%s\nto\n%s", before, after)
	}

	repo.Publish(finder, aptrepo.Package{Name: "newcomer"})
	repo.Use(b)
	b.Run("apt-get", "update")
	b.As("alice", "reeve", "search", "newcomer").Exits(0).Says("Indexing", "newcomer")
}

func TestSearchOnNixOSEvaluatesEachRevisionOnce(t *testing.T) {
	t.Parallel()
	nixpkgs, _ := filepath.Abs("testdata/nixpkgs")
	b := bed.Boot(t, bed.Options{Flags: []string{"--bind-ro=" + nixpkgs + ":/mnt"}})
	const channels = "/nix/var/nix/profiles/per-user/root/channels"
	b.Sh("touch /etc/NIXOS; mkdir -p " + channels + "; ln -s /mnt " + channels + "/nixos")

	b.Run("reeve", "catalogue", "update").Exits(0).Says("Reading nixpkgs", "has 3 packages")
	b.Run("reeve", "catalogue", "update").Exits(0).Says("has 3 packages") // from the saved parts, of which one is empty
	for query, want := range map[string]string{"fnd": "finder", "seeker": "finder", "kloom": "kdePackages.kloom", "relic": "nobody looked after it"} {
		b.As("bob", "reeve", "search", query).Exits(0).Says(want).Omits("Reading")
	}
	b.Sh("cp -r /mnt /srv/next; sed -i s/Weaves/Dyes/ /srv/next/default.nix; ln -sfn /srv/next " + channels + "/nixos")
	b.Sh("cp -p /var/cache/reeve/catalogue.index /srv/old")
	// As on NixOS, the daemon serves every account.
	b.Sh("install -dm755 /nix/var/nix/daemon-socket; systemctl stop nix-daemon.service; systemctl restart nix-daemon.socket")
	for _, account := range []string{"bob", "root"} { // bob has only root's index so far
		b.As(account, "reeve", "search", "cloth").Exits(0).Says("Weaves cloth", "is being built").Omits("Reading")
		b.Eventually("the new index serves", func() bool {
			return strings.Contains(b.As(account, "reeve", "search", "cloth").Exits(0).Stdout, "Dyes cloth")
		})
		b.As(account, "reeve", "search", "cloth").Exits(0).Omits("is being built")
	}
	b.Sh("cp -p /srv/old /var/cache/reeve/catalogue.index")
	b.Run("reeve", "catalogue", "build").Exits(0).Says("has 3 packages")
	b.Run("reeve", "search", "cloth").Exits(0).Says("Dyes cloth").Omits("is being built")
}

// A home is a folder in which commands run as an ordinary account, so that none touches root's cache.
type home string

func newHome(t *testing.T) home {
	dir, err := os.MkdirTemp("", "reeve's höme ")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	os.Chmod(dir, 0o777)
	os.Symlink(filepath.Join(product.Dir(t), "reeve"), dir+"/reeve")
	os.WriteFile(dir+"/nixpkgs.json", []byte(`{
		"finder": {"version": "1", "meta": {"description": "Looks through files", "mainProgram": "fnd-x"}},
		"one": {"version": "1", "meta": {"description": "One", "mainProgram": "shared-x"}},
		"two": {"version": "1", "meta": {"description": "Two", "mainProgram": "shared-x"}}}`), 0o644)
	return home(dir)
}

func (h home) run(t *testing.T, program string, args ...string) product.Result {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = string(h), []string{"HOME=" + string(h), "LANG=C.UTF-8", "PATH=" + string(h) + ":/usr/bin:/bin"}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: account.Nobody, Gid: account.Nobody}}
	}
	return product.Run(t, cmd)
}

func TestSearchRefusesBadInput(t *testing.T) {
	h := newHome(t)
	h.run(t, "./reeve", "search", "--catalogue", "absent.json", "x").Exits(2).Says("absent.json", "no such file")
	h.run(t, "./reeve", "search", "--catalogue", "reeve", "x").Exits(2).Says("not a JSON object")
	h.run(t, "./reeve", "search", "--catalogue", "nixpkgs.json", "--limit", "0", "x").Exits(2).Says("--limit")
	h.run(t, "./reeve", "search", "--catalogue", "nixpkgs.json", strings.Repeat("x", 5000)).Exits(2).Says("4096")
	h.run(t, "./reeve", "shell-hook", "csh").Exits(2).Says("bash, zsh and fish")
}

func TestShellsNameThePackageForAMissingCommand(t *testing.T) {
	for shell, load := range map[string]string{
		"bash": `eval "$(reeve shell-hook bash)"`, "zsh": `eval "$(reeve shell-hook zsh)"`, "fish": "reeve shell-hook fish | source",
	} {
		t.Run(shell, func(t *testing.T) {
			h, path := newHome(t), product.Need(t, shell)
			h.run(t, "./reeve", "search", "--catalogue", "nixpkgs.json", "finder").Exits(0)
			indexes, _ := filepath.Glob(string(h) + "/.cache/reeve/file-*.index")
			if len(indexes) != 1 || os.Rename(indexes[0], string(h)+"/.cache/reeve/catalogue.index") != nil {
				t.Fatalf("cannot make %q the host's index", indexes)
			}
			typed := func(line string) product.Result { return h.run(t, path, "-c", load+"\n"+line).Exits(127) }
			typed("fnd-x --yes").Says("fnd-x: command not found", "It is in finder: Looks through files", "reeve install finder")
			typed("shared-x").Says("2 packages", "reeve install one", "reeve install two")
			typed("'--help'").Says("--help: command not found").Omits("Usage")
			typed("'x; touch ran'").Says("x; touch ran: command not found")
			if _, err := os.Stat(string(h) + "/ran"); err == nil {
				t.Error("a command's name was run")
			}
			typed("rm reeve\nfnd-x").Says("fnd-x: command not found").Omits("finder")
		})
	}
}
