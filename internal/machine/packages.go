package machine

import (
	"context"
	"strings"
	"time"

	"reeve/internal/core/host"
	"reeve/internal/core/stem/source"
)

// Packages reads one host's packages.
type Packages interface {
	// Describe returns a package that is installed or on offer, and the zero Package for any other name.
	Describe(ctx context.Context, name string) (Package, error)
	// Files returns an installed package's files, without its folders.
	Files(ctx context.Context, name string) (files []string, installed bool, err error)
	// Owners returns the installed packages that ship an absolute path, or else what it leads to.
	Owners(ctx context.Context, path string) ([]Owner, error)
	// Chain returns the shortest way from a package to one that somebody asked for. It is
	// empty if the package is not installed, and otherwise begins with it.
	Chain(ctx context.Context, name string) ([]Link, error)
	// Chosen returns the packages that are there for their own sake, by name.
	Chosen(ctx context.Context) ([]Package, error)
	Sources(ctx context.Context) ([]Source, error)
	// Runs returns all that the host's own logs say was done, oldest first, and an error for each log that it could not read.
	Runs(ctx context.Context) ([]Run, []error)
}

// A Package is what is known of one. Its Version is the installed one, or else the one on offer.
type Package struct {
	Name        string   `json:"name"`
	Installed   bool     `json:"installed"`
	Version     string   `json:"version,omitempty"`
	Format      string   `json:"format,omitempty"` // "flatpak", "snap" or "appimage"; empty for the host's own
	Base        bool     `json:"base,omitzero"`    // every installation has it
	Summary     string   `json:"summary,omitempty"`
	Description string   `json:"description,omitempty"`
	Homepage    string   `json:"homepage,omitempty"`
	Bytes       int64    `json:"size_bytes,omitzero"` // once installed
	Commands    []string `json:"commands,omitempty"`
	Candidate   string   `json:"candidate,omitempty"` // the version that an install or an upgrade would bring
	Offers      []Offer  `json:"versions,omitempty"`
}

// An Offer is a version, and the sources that have it.
type Offer struct {
	Version string   `json:"version"`
	Origins []string `json:"origins"`
}

// An Owner is a package, and its name for a path.
type Owner struct {
	Package string `json:"package"`
	Path    string `json:"path"`
}

// A Link is one step of a chain.
type Link struct {
	Package string `json:"package"`
	// Relation is how it holds the one before: "needs", "recommends" or "suggests".
	Relation string `json:"relation,omitempty"`
	Chosen   bool   `json:"chosen"`
	Base     bool   `json:"base,omitzero"`
}

// A Source is somewhere that packages come from.
type Source struct {
	Address string   `json:"address"` // without an account or a password
	Suite   string   `json:"suite,omitempty"`
	Parts   []string `json:"components,omitempty"`
	Enabled bool     `json:"enabled"`
	File    string   `json:"file"`
	Name    string   `json:"name,omitempty"`  // by which a request turns it on or off
	Reeves  bool     `json:"reeves,omitzero"` // reeve added it, or switched it off
}

// Anonymous returns an address without its account, password and query.
func Anonymous(address string) string { return source.Anonymous(address) }

// What the package manager's logs tell, which an undo reads too.
type (
	Run  = host.Run
	Move = host.Move
)

// A Generation is one entry of the boot menu.
type Generation struct {
	Number  int       `json:"number"`
	Time    time.Time `json:"time"`
	System  string    `json:"system"`
	Running bool      `json:"running"`
	Booted  bool      `json:"booted"`
	Default bool      `json:"default"`
	Version string    `json:"version,omitempty"` // of NixOS
	Kernel  string    `json:"kernel,omitempty"`
	// Change is the one of reeve's that made it, if any.
	Change int    `json:"change,omitzero"`
	Title  string `json:"title,omitempty"`
}

// Remotes returns the system's sources of Flatpak applications.
func Remotes() (all []Source) {
	const file = "/var/lib/flatpak/repo/config"
	for _, group := range strings.Split("\n"+text(file), "\n[remote \"")[1:] {
		name, _, _ := strings.Cut(group, `"`)
		keys := pairs(group, "=")
		all = append(all, Source{Address: Anonymous(keys["url"]), Suite: name, Enabled: keys["xa.disable"] != "true", File: file})
	}
	return all
}
