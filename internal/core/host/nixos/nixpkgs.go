package nixos

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	stem "reeve/internal/core/stem/nixos"
)

// Nixpkgs returns the folder of the nixpkgs that the system is pinned to, by a
// channel or a flake, and a revision that changes when the folder's content
// does. The revision is fit for a file's name. It needs no root.
func Nixpkgs(ctx context.Context) (path, revision string, err error) {
	c, err := stem.Configured()
	if path = stem.SearchPathEntry("nixpkgs"); c.Flake || !filepath.IsAbs(path) {
		path = registeredNixpkgs()
	}
	if path == "" && err == nil {
		path, err = c.AskForNixpkgs(ctx)
	}
	if path == "" {
		return "", "", fmt.Errorf("cannot find the system's nixpkgs: %w", err)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", "", fault.Failed("cannot find the system's nixpkgs: %w", err).Then("Run `sudo nix-channel --update`.")
	}
	if in := stem.Holder(resolved); in != "" {
		return resolved, string(in[len(stem.Store):][:stem.HashLength]), nil
	}
	// A checkout: git rewrites its index whenever it moves.
	revision = resolved
	if info, err := os.Stat(filepath.Join(resolved, ".git/index")); err == nil {
		revision += fmt.Sprint(info.ModTime().UnixNano())
	}
	return resolved, stem.Hash(revision)[:stem.HashLength], nil
}

// registeredNixpkgs returns the nixpkgs that a flake built the running system
// from, which NixOS puts in the registry unless it is told not to.
func registeredNixpkgs() string {
	type reference struct {
		ID   string `json:"id"`
		Path string `json:"path"`
	}
	var registry struct {
		Flakes []struct {
			From reference `json:"from"`
			To   reference `json:"to"`
		} `json:"flakes"`
	}
	text, _ := os.ReadFile(stem.RunningLink + "/etc/nix/registry.json")
	json.Unmarshal(text, &registry)
	for _, flake := range registry.Flakes {
		if flake.From.ID == "nixpkgs" {
			return flake.To.Path
		}
	}
	return ""
}
