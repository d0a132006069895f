package genome

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2/unstable"

	"reeve/internal/base/durable"
	"reeve/internal/base/misfit"
	"reeve/internal/base/plain"
	"reeve/internal/core/policy"
)

// The genome's folder has one TOML file for each option root, and one for sources:
//
//	format = 1
//
//	[packages]
//	ripgrep = {}
//	"g++" = { until = "2027-03-11T00:00:00Z" }
const maxFileSize = 8 << 20

// FileName is the file that holds a root. The empty root holds the sources.
func FileName(root policy.Root) string {
	if root == "" {
		return "sources.toml"
	}
	return string(root) + ".toml"
}

// FileNames lists the genome's files.
func FileNames() []string {
	var names []string
	for _, root := range append(policy.Roots(), "") {
		names = append(names, FileName(root))
	}
	return names
}

// Files returns the content of each of the genome's files, by name.
func (g Genome) Files() map[string][]byte {
	files := map[string][]byte{}
	needs := map[string]int{} // each file has the earliest format that can hold it
	e := g.entries()
	for _, section := range slices.Sorted(maps.Keys(e)) {
		opened := map[string]bool{}
		for _, name := range slices.Sorted(maps.Keys(e[section])) {
			file := FileName(Key{section, name}.Root())
			if !opened[file] {
				files[file], opened[file] = fmt.Appendf(files[file], "\n[%s]\n", section), true
			}
			needs[file] = max(needs[file], g.since(Key{section, name}))
			files[file] = fmt.Appendf(files[file], "%s = %s\n", tomlKey(name), inlineTable(e[section][name]))
		}
	}
	for _, name := range FileNames() {
		const head = "# Managed by reeve. After editing this file, run `reeve sync`.\nformat = %#v\n%s"
		files[name] = fmt.Appendf(nil, head, formats()[max(needs[name], 1)-1], files[name])
	}
	return files
}

// A valid genome's strings, numbers, Booleans and lists are spelt alike in JSON and TOML.

const bareKey = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

func tomlKey(name string) string {
	if plain.MadeOf(name, bareKey) {
		return name
	}
	quoted, _ := jsontext.AppendQuote(nil, name)
	return string(quoted)
}

func inlineTable(object jsontext.Value) string {
	var fields map[string]jsontext.Value
	if json.Unmarshal(object, &fields) != nil || len(fields) == 0 {
		return "{}"
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		pairs = append(pairs, fmt.Sprintf("%s = %s", name, fields[name]))
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}

// Parse reads the files that Files returns, as a person may have edited them.
// A file that is missing is empty. Errors name the file.
func Parse(files map[string][]byte) (Genome, error) {
	all := entries{}
	for _, name := range FileNames() {
		if err := all.parse(name, files[name]); err != nil {
			return Genome{}, err
		}
	}
	g, err := all.genome()
	if err == nil {
		err = g.Validate()
	}
	return g, err
}

func (e entries) parse(file string, data []byte) error {
	if crowded(data) {
		return fmt.Errorf("%s has more than the limit of %d entries", file, MaxEntries)
	}
	var document map[string]any
	if err := durable.DecodeTOML(file, data, &document); err != nil {
		return err
	}
	if version, given := document["format"]; given {
		if err := checkFormat(file, version); err != nil {
			return err
		}
	}
	delete(document, "format")
	for _, section := range slices.Sorted(maps.Keys(document)) {
		table, isTable := document[section].(map[string]any)
		if _, err := (entries{section: {}}).genome(); err != nil || !isTable {
			return fmt.Errorf("%s: there is no section %q", file, section)
		}
		for _, name := range slices.Sorted(maps.Keys(table)) {
			key := Key{section, name}
			value, err := json.Marshal(table[name])
			if err != nil {
				return fmt.Errorf("%s: %s.%s: no value may be inf or nan", file, section, tomlKey(name))
			}
			if err := checkEntry(key, value); err != nil {
				return fmt.Errorf("%s: %s.%s: %w", file, section, tomlKey(name), err)
			}
			if home := FileName(key.Root()); home != file {
				return fmt.Errorf("%s: %s.%s belongs in %s", file, section, tomlKey(name), home)
			}
			e.set(key, value)
		}
	}
	return nil
}

// checkFormat accepts a format that this release reads, by its number or as a file spells it.
func checkFormat(file string, version any) error {
	number, isNumber := version.(int64)
	text, _ := version.(string)
	switch {
	case isNumber && number >= 1 && number <= int64(len(formats())), slices.Contains(formats(), any(text)):
		return nil
	case isNumber || strings.Contains(text, ","):
		return fmt.Errorf("%s has format %s, and this reeve reads up to format %d", file, plain.Clip(fmt.Sprint(version), 80), len(formats()))
	}
	return fmt.Errorf("%s: format must be the number 1, or stay as reeve wrote it", file)
}

// crowded counts a file's keys without decoding it, which takes time by the square of their number.
// It leaves errors to the decoder, and the exact count to Validate.
func crowded(data []byte) bool {
	const spare = 16 // for a file's headers, and for the fields of one entry
	left := MaxEntries + spare
	var count func(*unstable.Node)
	count = func(node *unstable.Node) {
		for children, n := node.Children(), 0; children.Next() && left >= 0; n++ {
			if n >= spare && node.Kind != unstable.Array {
				left--
			}
			count(children.Node())
		}
	}
	var parser unstable.Parser
	for parser.Reset(bytes.TrimPrefix(data, []byte("\ufeff"))); left >= 0 && parser.NextExpression(); left-- {
		count(parser.Expression())
	}
	return left < 0
}

func checkEntry(key Key, value jsontext.Value) error {
	g, err := entries{key.Section: {key.Name: value}}.genome()
	bad, unreadable := errors.AsType[*json.SemanticError](err)
	switch {
	case !unreadable:
		return errors.Join(err, g.Validate())
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("there is no field %q (a name with a dot in it needs quotes)", bad.JSONPointer.LastToken())
	case misfit.Explains(bad):
		return bad.Err
	case bad.GoType != nil && strings.Count(string(bad.JSONPointer), "/") > 2:
		field := slices.Collect(bad.JSONPointer.Tokens())[2:]
		return fmt.Errorf("%s must be %s", strings.Join(field, "."), misfit.Wanted(bad.GoType))
	}
	return errors.New("a value has the wrong type; an entry looks like `name = {}`")
}

// ReadFiles returns those of the genome's files that dir has.
func ReadFiles(dir string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range FileNames() {
		data, err := durable.Read(filepath.Join(dir, name), maxFileSize)
		if err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// Read reads the genome in dir. A folder that does not exist holds the empty genome.
func Read(dir string) (Genome, error) {
	files, err := ReadFiles(dir)
	if err != nil {
		return Genome{}, err
	}
	return Parse(files)
}

// Write makes dir hold g. A file that already says the right thing is left as
// it is, with the owner's comments.
func (g Genome) Write(dir string) error {
	present, err := ReadFiles(dir)
	if err != nil {
		return err
	}
	for name, want := range g.Files() {
		if have, exists := present[name]; exists {
			if said, err := Parse(map[string][]byte{name: have}); err == nil && bytes.Equal(said.Files()[name], want) {
				continue
			}
		}
		if err := durable.Write(filepath.Join(dir, name), want, 0o644); err != nil {
			return err
		}
	}
	return nil
}
