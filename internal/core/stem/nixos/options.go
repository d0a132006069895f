package nixos

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
)

//go:embed options.nix
var describeOptions string

// Options are what the configuration says of a name. Values are as it has them, secrets included.
type Options struct {
	Option  *Option  `json:"option"`  // the option of that name, or the one in whose value it lies
	Members []Option `json:"members"` // those just below it, by their last names
	All     []Option `json:"all"`     // where the name is of nothing: every option, with only its description
	// Spoiled is the error for which values, or the descriptions of All, were left out.
	Spoiled error `json:"-"`
}

// An Option has a Value, a Default and an Example at most once each.
type Option struct {
	Name        string   `json:"name"`
	Group       bool     `json:"group"` // it only holds others
	Type        string   `json:"type"`
	Description string   `json:"description"`
	Value       []any    `json:"value"`
	Default     []Sample `json:"default"`
	Example     []Sample `json:"example"`
	Declared    []string `json:"declared"` // files
	Set         []string `json:"set"`      // the files whose definitions count; none where it has its default
}

// A Sample is a value, or Nix text that stands for one.
type Sample struct {
	Literal string `json:"literal"`
	Value   any    `json:"value"`
}

// ReadOptions evaluates the configuration as it is on the disk, with the caller's rights or, for root, with fewer.
// It is no operation of the stem, so it tells nobody what they could not read.
func ReadOptions(ctx context.Context, path []string) (found Options, err error) {
	c, err := Configured()
	if _, closed := os.ReadDir(usualFolder); err != nil && errors.Is(closed, fs.ErrPermission) { // it only looked empty
		return found, fault.Failed("cannot read the NixOS configuration: %w", closed).Then("Ask as its owner, or with sudo.")
	} else if err != nil {
		return found, err
	}
	nix, err := newClient(c)
	if err != nil {
		return found, err
	}
	defer nix.close()
	ask := func(wary bool) ([]byte, error) {
		command := c.evaluation(nix, "", fmt.Sprintf("(%s) { path = %s; wary = %t; }", describeOptions, list(path), wary))
		command.Args = append(command.Args, "--option", "allow-import-from-derivation", "false") // a question builds nothing
		return nix.evaluate(ctx, command)
	}
	out, err := ask(false)
	if nixError(err) != "" {
		found.Spoiled = c.diagnose("", err)
		out, err = ask(true)
	}
	if err != nil {
		return found, c.diagnose("", err)
	}
	answer := struct {
		Options `json:",inline"`
		Nixpkgs string `json:"nixpkgs"`
	}{Options: found}
	if err := json.Unmarshal(out, &answer, jsontext.AllowInvalidUTF8(true)); err != nil {
		return found, fmt.Errorf("cannot read what Nix said of the options: %w", err)
	}
	locate := func(files []string) []string {
		for i, file := range files {
			files[i] = c.whereIs(file, answer.Nixpkgs)
		}
		return sets.Distinct(files)
	}
	if o := answer.Option; o != nil {
		o.Declared, o.Set = locate(o.Declared), locate(o.Set)
	}
	for i, o := range answer.Members {
		answer.Members[i].Set = locate(o.Set)
	}
	return answer.Options, nil
}

// whereIs names a module's file as its owner knows it. Nix reads a flake from a copy in the store.
func (c Configuration) whereIs(file, nixpkgs string) string {
	if rest, ok := strings.CutPrefix(file, nixpkgs+"/"); ok {
		return "<nixpkgs/" + rest + ">"
	}
	own, err := os.ReadFile(c.entry)
	for dir := file; c.Flake && err == nil && Holder(dir) != ""; dir = filepath.Dir(dir) {
		if copied, _ := durable.Read(filepath.Join(dir, filepath.Base(c.entry)), int64(len(own))+1); bytes.Equal(copied, own) {
			return c.Folder + file[len(dir):]
		}
	}
	return file
}
