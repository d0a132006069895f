package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"reeve/internal/admin/export"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/layout"
	"reeve/internal/base/process"
	"reeve/internal/core/genome"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/hosts"
	"reeve/internal/request"
)

// Exported says what an export holds.
type Exported struct {
	Dir      string   `json:"dir"`
	Files    int      `json:"files"`
	SignedBy string   `json:"signed_by,omitempty"` // the owner key's fingerprint
	Suspects []string `json:"suspects"`            // files that look as if they hold a secret
	LeftOut  []string `json:"left_out"`
}

// ExportOptions say how an export is signed. The zero value signs it if there is an owner key.
type ExportOptions struct {
	KeyFile  string
	Unsigned bool
}

const (
	manifestFile  = "manifest"
	signatureFile = "manifest.sig"
)

// Export copies the genome, and on NixOS the configuration, into a new folder.
func (a Admin) Export(ctx context.Context, dir string, options ExportOptions) (out Exported, err error) {
	if out.Dir, err = filepath.Abs(dir); err != nil {
		return out, err
	}
	if err := export.Vacant(out.Dir); err != nil {
		return out, err
	}
	var e protocol.Export
	owner, err := a.keeper.Owner(ctx)
	if err == nil {
		e, err = a.keeper.Export(ctx)
	}
	if err != nil {
		return out, err
	}
	var tree export.Tree
	for name, text := range e.Files {
		tree.Add("genome/"+name, []byte(text))
	}
	if len(e.Bundle) > 0 {
		tree.Add("history.bundle", e.Bundle)
	}
	if locate := hosts.This().Configuration; locate != nil {
		if err := addConfiguration(&tree, locate); err != nil {
			return out, err
		}
	}
	out.Suspects, out.LeftOut = tree.Suspects(), tree.LeftOut
	manifest := genome.Manifest(e.Files, time.Now())
	tree.Add(manifestFile, []byte(manifest))
	if (owner.Key != "" || options.KeyFile != "") && !options.Unsigned {
		signature, err := a.sign(ctx, owner, options.KeyFile, genome.ExportNamespace, manifest)
		if err != nil {
			return out, fault.From(err).Then("%s --unsigned exports without a signature.", fault.From(err).Remedy)
		}
		tree.Add(signatureFile, []byte(signature))
		out.SignedBy = cmp.Or(options.KeyFile, owner.Fingerprint)
	}
	out.Files = tree.Len()
	return out, tree.Write(out.Dir, a.session.Person)
}

// addConfiguration adds what it takes to rebuild a NixOS system. A flake's lock
// file pins reeve; otherwise it takes the source that reeve's package carries.
func addConfiguration(tree *export.Tree, locate func(policy.Policy) string) error {
	rules, err := policyfile.Load(layout.Policy)
	if err != nil {
		return err
	}
	folder := locate(rules)
	if err := tree.Copy("nixos", folder); err != nil || isFile(filepath.Join(folder, "flake.lock")) {
		return err
	}
	self, err := process.Sibling("reeve")
	if source := filepath.Join(filepath.Dir(self), "../share/reeve/source"); isFile(filepath.Join(source, "go.mod")) {
		return tree.Copy("reeve", source)
	}
	tree.LeftOut = append(tree.LeftOut, "reeve's own source, which this installation does not carry")
	return err
}

// Sync brings the machine to the genome in an export. Where no owner key is
// recorded, only a person's review can stand in for the signature.
func (a Admin) Sync(ctx context.Context, dir string, t request.Terms) (request.Changed, error) {
	e, err := readExport(dir)
	if err != nil {
		return request.Changed{}, fault.Usage("cannot read the export in %s: %w", dir, err).Then("Give a folder that `reeve export` made.").Unchanged()
	}
	owner, err := a.keeper.Owner(ctx)
	if err != nil {
		return request.Changed{}, err
	}
	if owner.Key == "" {
		t.Doubt = "no owner key is recorded to check the export against (`sudo reeve setup --owner-key FILE.pub` records one)"
	}
	return a.session.Change(ctx, protocol.Request{Sync: true, Export: e, Words: "sync " + strings.ToValidUTF8(dir, "?")}, t)
}

// readExport wants every file: a copy that was cut short must not read as a wish to remove things.
func readExport(dir string) (*protocol.Export, error) {
	read := func(name string) (string, error) {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return "", errors.New(name + " is not a file")
		}
		data, err := durable.Read(path, ipc.MaxCall)
		if err == nil && !utf8.Valid(data) {
			err = errors.New(name + " is not in UTF-8")
		}
		return string(data), err
	}
	e := &protocol.Export{Files: map[string]string{}}
	manifest, err := read(manifestFile)
	if err == nil {
		e.Made, err = genome.Made(manifest)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range genome.FileNames() {
		if e.Files[name], err = read("genome/" + name); err != nil {
			return nil, err
		} else if e.Files[name] == "" && !strings.Contains(manifest, fmt.Sprintf("%x  genome/%s", sha256.Sum256(nil), name)) {
			return nil, fmt.Errorf("genome/%s is empty, and was not when it was exported", name)
		}
	}
	if e.Signature, err = read(signatureFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	message, err := json.Marshal(e)
	if len(message) > ipc.MaxCall-2*protocol.MaxRequest {
		return nil, errors.New("its genome is larger than the limit of 1 MiB")
	}
	return e, err
}
