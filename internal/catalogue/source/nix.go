package source

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A derivation is one value in the output of `nix-env -qa --json --meta`.
type derivation struct {
	Pname   text `json:"pname"`
	Version text `json:"version"`
	Meta    struct {
		Description     text  `json:"description"`
		LongDescription text  `json:"longDescription"`
		MainProgram     text  `json:"mainProgram"`
		Position        text  `json:"position"`
		People          count `json:"maintainers"`
		Teams           count `json:"teams"`
		Broken          flag  `json:"broken"`
		Insecure        flag  `json:"insecure"`
		Unsupported     flag  `json:"unsupported"`
	} `json:"meta"`
}

// nixpkgs does not enforce the types of meta, so a value of another type reads as absent.
type (
	text  string
	flag  bool
	count int // the length of a list
)

func (t *text) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '"' {
		return d.SkipValue()
	}
	token, err := d.ReadToken()
	*t = text(token.String())
	return err
}

func (f *flag) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	*f = d.PeekKind() == 't'
	return d.SkipValue()
}

func (c *count) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '[' {
		return d.SkipValue()
	}
	_, err := d.ReadToken()
	for ; err == nil && d.PeekKind() != ']'; *c++ {
		err = d.SkipValue()
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

// Dump reads the output of `nix-env -qa --json --meta`, plain or gzipped.
func Dump(ctx context.Context, r io.Reader) (Set, error) {
	buffered := bufio.NewReaderSize(r, 256<<10)
	r = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if r, err = gzip.NewReader(buffered); err != nil {
			return Set{}, err
		}
	}
	all := map[string]*derivation{}
	if err := readDerivations(ctx, transform.NewReader(r, unicode.BOMOverride(transform.Nop)), all); err != nil {
		return Set{}, err
	}
	all = withoutChannel(all)
	if len(all) == 0 {
		return Set{}, errors.New("it lists no packages")
	}
	restoreByName(all)
	return Set{Packages: nixPackages(all)}, nil
}

// restoreByName puts back the attributes that nix-env listed under another
// name, where the package's file is pkgs/by-name/xx/NAME/…: each such folder is an attribute.
func restoreByName(all map[string]*derivation) {
	twins := map[string]string{}
	for attribute, drv := range all {
		_, rest, _ := strings.Cut(string(drv.Meta.Position), "pkgs/by-name/")
		segments := strings.Split(rest, "/")
		if len(segments) < 3 || all[segments[1]] != nil || segments[2] != "package.nix" && !strings.HasPrefix(segments[2], "package.nix:") {
			continue
		}
		// The same name inside a set is the very package. Otherwise the shortest is the plainest variant.
		name := segments[1]
		rank := func(a string) string { return fmt.Sprintf("%t %04d %s", !strings.HasSuffix(a, "."+name), len(a), a) }
		if twin, found := twins[name]; !found || rank(attribute) < rank(twin) {
			twins[name] = attribute
		}
	}
	for name, twin := range twins {
		// A folder that makes a set of packages is not itself one.
		if !strings.HasPrefix(twin, name+".") {
			all[name] = all[twin]
		}
	}
}

// Limits on a dump, unpacked. All of nixpkgs is about 300 MB, in 150,000 packages.
const (
	maxDump       = 2 << 30
	maxDerivation = 4 << 20
	maxPackages   = 1_000_000
)

// A ration stops a dump that is too long, before one endless value has filled the memory.
type ration struct {
	io.Reader
	total, value int64 // bytes read in all, and since the last package
}

func (r *ration) Read(p []byte) (int, error) {
	switch {
	case r.value > maxDerivation:
		return 0, fmt.Errorf("one package in it is larger than the limit of %d MiB", maxDerivation>>20)
	case r.total > maxDump:
		return 0, fmt.Errorf("it is larger than the limit of %d GiB", maxDump>>30)
	}
	n, err := r.Reader.Read(p[:min(len(p), 64<<10)])
	r.total, r.value = r.total+int64(n), r.value+int64(n)
	return n, err
}

// readDerivations decodes one value at a time.
func readDerivations(ctx context.Context, r io.Reader, into map[string]*derivation) error {
	rationed := &ration{Reader: r}
	d := jsontext.NewDecoder(rationed, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if d.PeekKind() != '{' {
		return errors.New("it is not a JSON object")
	}
	d.ReadToken()
	for d.PeekKind() != '}' {
		key, err := d.ReadToken()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		attribute, drv := key.String(), &derivation{}
		if err := json.UnmarshalDecode(d, drv); err != nil {
			return err
		}
		if long := &drv.Meta.LongDescription; len(*long) > maxDescription {
			*long = text(opening(string(*long)))
		}
		if drv.Pname != "" || drv.Version != "" || drv.Meta.Description != "" {
			into[attribute] = drv
		}
		if rationed.value = 0; len(into) > maxPackages {
			return fmt.Errorf("it lists more than the limit of %d packages", maxPackages)
		}
	}
	d.ReadToken()
	if _, err := d.ReadToken(); err != io.EOF {
		return errors.New("more follows the JSON object")
	}
	return nil
}

// withoutChannel drops the channel's name, which nix-env puts before every
// attribute unless it is run with -f.
func withoutChannel(all map[string]*derivation) map[string]*derivation {
	bare := map[string]*derivation{}
	for attribute, drv := range all {
		channel, rest, dotted := strings.Cut(attribute, ".")
		if !dotted || !strings.HasPrefix(channel, "nixos") && !strings.HasPrefix(channel, "nixpkgs") {
			return all
		}
		bare[rest] = drv
	}
	return bare
}

// programSets are the package sets that hold a desktop's or a maker's programs,
// where the others hold a language's libraries or a program's plug-ins.
const programSets = " kdePackages xfce gnome mate lxqt pantheon cinnamon deepin enlightenment jetbrains xorg unixtools wineWow64Packages "

const (
	nixVariantParts = " unwrapped wrapper wrapped bin git unstable nightly beta dev devel minimal headless static cuda rocm fhs full with without plugin plugins theme themes extension icons font fonts "
	nixSupportParts = " doc docs data headers source src hook "
)

func nixPackages(all map[string]*derivation) []Package {
	// Others build on what is popular, and name their work after it.
	followers := map[string]int{}
	for attribute := range all {
		if i := strings.IndexAny(attribute, "-_"); i > 0 && !strings.Contains(attribute, ".") {
			followers[attribute[:i]]++
		}
	}
	packages := make([]Package, 0, len(all))
	for attribute, drv := range all {
		meta := &drv.Meta
		p := Package{
			Name: attribute, Version: string(drv.Version),
			Summary: string(meta.Description), Description: string(meta.LongDescription),
			Class: nixClass(attribute, drv, all),
		}
		if meta.MainProgram != "" {
			p.Commands = []string{string(meta.MainProgram)}
		}
		if pname := string(drv.Pname); pname != attribute && !strings.Contains(attribute, ".") && all[pname] == nil {
			p.Provides = []string{pname}
		}
		p.Popularity = 0.1 + 0.35*saturate(float64(meta.People), 8) + 0.2*saturate(float64(followers[attribute]), 20)
		if meta.LongDescription != "" {
			p.Popularity += 0.05
		}
		if meta.Teams > 0 {
			p.Popularity += 0.05
		}
		packages = append(packages, p)
	}
	return packages
}

func nixClass(attribute string, drv *derivation, all map[string]*derivation) Class {
	meta, pname := &drv.Meta, string(drv.Pname)
	set, leaf, nested := strings.Cut(attribute, ".")
	if !nested {
		leaf = attribute
	}
	summary := strings.Fields(strings.ToLower(string(meta.Description)))
	library := strings.HasPrefix(leaf, "lib") && !strings.HasPrefix(leaf, "libre") ||
		slices.ContainsFunc(summary, func(word string) bool { return in(word, " library libraries bindings framework ") })
	switch {
	case bool(meta.Broken || meta.Unsupported):
		return Obsolete
	case len(summary) == 0 && meta.MainProgram == "" || hasPart(leaf, nixSupportParts):
		return Support
	case nested && !in(set, programSets):
		return Library
	case library && meta.MainProgram == "":
		return Library
	case bool(meta.Insecure) || library || hasPart(leaf, nixVariantParts):
		return Extra
	case pname != leaf && all[pname] != nil && strings.HasPrefix(leaf, pname): // ffmpeg_6, gitFull
		return Extra
	case meta.MainProgram != "" || nested || strings.Contains(string(meta.Position), "pkgs/applications/"):
		return Program
	}
	return Extra
}
