// Package model tests the way to a model and back, through the real programs.
package model

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reeve/internal/base/account"
	"reeve/test/product"
)

// A person has a home of their own, and a small catalogue in it. Where the
// tests run as root the person is nobody, since root's ledger is the machine's.
type person struct {
	t    *testing.T
	home string
}

const nixpkgs = `{
"gimp":   {"pname":"gimp","version":"3.0","meta":{"description":"Photo editor"}},
"krita":  {"pname":"krita","version":"5.2","meta":{"description":"Painting program and photo editor"}},
"nmap":   {"pname":"nmap","version":"7.9","meta":{"description":"Network scanner"}},
"ripgrep":{"pname":"ripgrep","version":"14","meta":{"description":"Searches files for a pattern"}}}`

func newPerson(t *testing.T) person {
	t.Helper()
	home, err := os.MkdirTemp("", "reeve-model-") // t.TempDir's parent is closed to other accounts
	if err == nil && os.Geteuid() == 0 {
		err = os.Chown(home, account.Nobody, account.Nobody)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	p := person{t, home}
	p.write("nixpkgs.json", nixpkgs)
	return p
}

func (p person) write(name, content string) string {
	p.t.Helper()
	path := filepath.Join(p.home, name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		p.t.Fatal(err)
	}
	return path
}

func (p person) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(product.Dir(p.t), "reeve"), args...)
	cmd.Dir, cmd.Env = p.home, []string{"HOME=" + p.home, "EDITOR=canary-editor"}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: account.Nobody, Gid: account.Nobody}}
	}
	return cmd
}

func (p person) run(args ...string) product.Result {
	p.t.Helper()
	return product.Run(p.t, p.command(args...))
}

func (p person) setKey(key string) {
	p.t.Helper()
	cmd := p.command("provider", "key")
	cmd.Stdin = strings.NewReader(key + "\n")
	product.Run(p.t, cmd).Exits(0).Omits(key)
}

// explainArgs have the model read the words.
func explainArgs(words string, flags ...string) []string {
	return append(append([]string{"explain", "--model", "--catalogue", "nixpkgs.json", "--now", "2027-03-10T09:00"}, flags...), words)
}

func (p person) explain(words string, flags ...string) product.Result {
	p.t.Helper()
	return p.run(explainArgs(words, flags...)...)
}

// filesWith lists the files in the home that hold text.
func (p person) filesWith(text string) (names []string) {
	filepath.WalkDir(p.home, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
			names = append(names, filepath.Base(path))
		}
		return nil
	})
	return names
}
