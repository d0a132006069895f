package dpkg

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reeve/internal/machine"
)

// Sources reads both forms of sources.list(5), and leaves out sources of source code.
// Beside an error, it returns those of the files that it could read.
func (r Reader) Sources(context.Context) (all []machine.Source, err error) {
	files, _ := filepath.Glob(r.path("etc/apt/sources.list.d/*"))
	readByApt, comments := regexp.MustCompile(`^[\w.:-]+\.(list|sources)$`), regexp.MustCompile(`(?m)^#.*\n?`)
	for _, file := range append([]string{r.path("etc/apt/sources.list")}, files...) {
		if !readByApt.MatchString(filepath.Base(file)) {
			continue
		}
		data, readErr := os.ReadFile(file)
		if !errors.Is(readErr, fs.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
		found := oneLineSources(string(data))
		if filepath.Ext(file) == ".sources" {
			found = stanzaSources(comments.ReplaceAllString(string(data), ""))
		}
		for _, source := range found {
			source.Address, source.File = machine.Anonymous(source.Address), filepath.Join("/", strings.TrimPrefix(file, r.Root))
			all = append(all, source)
		}
	}
	return all, err
}

func oneLineSources(text string) (all []machine.Source) {
	// deb [OPTIONS] ADDRESS SUITE COMPONENTS; the address of a disc has its label in brackets.
	form := regexp.MustCompile(`(?m)^[ \t]*deb[ \t]+(?:\[[^\]\n]*\][ \t]*)?((?:\[[^\]\n]*\]|[^\s#])+)[ \t]+([^\s#]+)([^#\n]*)`)
	for _, m := range form.FindAllStringSubmatch(text, -1) {
		all = append(all, machine.Source{Address: m[1], Suite: m[2], Parts: strings.Fields(m[3]), Enabled: true})
	}
	return all
}

func stanzaSources(text string) (all []machine.Source) {
	found, _ := stanzas(strings.NewReader(text))
	for _, s := range found {
		off := slices.Contains([]string{"no", "false", "without", "off", "disable", "0"}, strings.ToLower(s["enabled"]))
		for address := range strings.FieldsSeq(s["uris"]) {
			for suite := range strings.FieldsSeq(s["suites"]) {
				if slices.Contains(strings.Fields(s["types"]), "deb") {
					all = append(all, machine.Source{Address: address, Suite: suite, Parts: strings.Fields(s["components"]), Enabled: !off})
				}
			}
		}
	}
	return all
}
