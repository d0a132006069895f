package dpkg

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/core/stem/source"
	"reeve/internal/machine"
)

// A Definition is one suite at one address, with where it is written and how it is trusted.
type Definition struct {
	machine.Source
	Line     int
	SignedBy string // files, fingerprints or a key itself; empty for apt's own keys
	Trusted  bool   // without a signature
	Alone    bool   // its name stands for no other suite or address
}

func (r Reader) definitions() (all []Definition, err error) {
	entries, err := source.Entries(r.path(source.Etc))
	for _, e := range slices.DeleteFunc(entries, func(e source.Entry) bool { return !e.Binary }) {
		d := Definition{Line: e.Line, SignedBy: e.Option("Signed-By"), Alone: len(e.Addresses)+len(e.Suites) == 2}
		d.Trusted = slices.Contains([]string{"yes", "true"}, strings.ToLower(e.Option("Trusted")))
		d.Name, d.Parts, d.Enabled, d.Reeves = string(e.Name), e.Components, e.Enabled, e.Reeves() || e.Switched
		d.File = filepath.Join("/", strings.TrimPrefix(e.File, r.Root))
		for _, address := range e.Addresses {
			for _, d.Suite = range e.Suites {
				d.Address = source.Anonymous(address)
				all = append(all, d)
			}
		}
	}
	return all, err
}

// Sources reads both forms of sources.list(5), and leaves out sources of source code.
// Beside an error, it returns those of the files that it could read.
func (r Reader) Sources(context.Context) (all []machine.Source, err error) {
	definitions, err := r.definitions()
	for _, d := range definitions {
		all = append(all, d.Source)
	}
	return all, err
}

// Definitions is Sources for those that are in use, in more detail.
func (r Reader) Definitions(context.Context) ([]Definition, error) {
	all, err := r.definitions()
	return slices.DeleteFunc(all, func(d Definition) bool { return !d.Enabled }), err
}

// Folder is the address of the folder that holds the source's Release file, with a last slash.
func (d Definition) Folder() string { return source.Folder(d.Address, d.Suite) }

// ListPrefix is how the names of its files begin among apt's lists.
func (d Definition) ListPrefix() string { return source.ListPrefix(d.Address, d.Suite) }
