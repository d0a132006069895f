package compat

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/test/product"
	"reeve/test/released"
)

// lacking returns what old has and now has not.
func lacking(old, now []string) []string {
	lost := slices.DeleteFunc(slices.Clone(old), func(s string) bool { return slices.Contains(now, s) })
	slices.Sort(lost)
	return slices.Compact(lost)
}

// fieldsOf lists the path and the type of each value in a JSON text.
func fieldsOf(t *testing.T, text string) (fields []string) {
	t.Helper()
	var walk func(string, any)
	walk = func(path string, value any) {
		fields = append(fields, fmt.Sprintf("%s (%T)", path, value))
		switch value := value.(type) {
		case map[string]any:
			for name, inner := range value {
				walk(path+"."+name, inner)
			}
		case []any:
			for _, inner := range value {
				walk(path+"[]", inner)
			}
		}
	}
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	walk("", value)
	return fields
}

func TestEveryCommandAndFlagOfTheReleaseIsStillThere(t *testing.T) {
	t.Parallel()
	old, now, person := released.Dir(t)+"/bin", product.Dir(t), product.NewPerson(t)
	// offered returns the commands or flags that a shell would complete.
	offered := func(dir string, command []string, begun string) (words []string) {
		args := slices.Concat([]string{"__complete"}, command[1:], []string{begun})
		for line := range strings.Lines(product.Run(t, person.Command(filepath.Join(dir, command[0]), args...)).Exits(0).Stdout) {
			if word, _, described := strings.Cut(line, "\t"); described && word != "help" {
				words = append(words, word)
			}
		}
		return words
	}
	seen := 0
	var walk func(command ...string)
	walk = func(command ...string) {
		seen++
		for _, begun := range []string{"-", ""} {
			words := offered(old, command, begun)
			for _, word := range lacking(words, offered(now, command, begun)) {
				t.Errorf("`%s` has lost %s", strings.Join(command, " "), word)
			}
			for _, word := range words {
				if !strings.HasPrefix(word, "-") {
					walk(append(slices.Clone(command), word)...)
				}
			}
		}
	}
	walk("reeve")
	walk("reeve-channel")
	if seen < 50 {
		t.Errorf("only %d commands were found", seen)
	}
	// Logins and shells that the release set up run these, which nothing offers.
	for _, hidden := range []string{"theme-restore", "command-not-found"} {
		for _, dir := range []string{old, now} {
			product.Run(t, person.Command(dir+"/reeve", hidden, "--help")).Exits(0).Says("reeve " + hidden)
		}
	}
}

// sources calls each with the product's files that end so.
func sources(t *testing.T, root, suffix string, each func(text string)) {
	for _, top := range []string{"cmd", "internal"} {
		err := filepath.WalkDir(filepath.Join(root, top), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, suffix) || strings.HasSuffix(path, "_test.go") {
				return err
			}
			data, err := os.ReadFile(path)
			each(string(data))
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

// A run shows only the fields that it fills. This sees the others too, by name alone, wherever their types have moved.
func TestEveryNameInJSONTOMLAndVarlinkOfTheReleaseIsStillDeclared(t *testing.T) {
	t.Parallel()
	tag, method := regexp.MustCompile(`(json|toml):"\w+`), regexp.MustCompile(`(?m)^method (\w+)(\(.*\)) -> (\(.*\))$`)
	parameter := regexp.MustCompile(`\w+:`)
	declared := func(root string) (names []string) {
		sources(t, root, ".go", func(text string) { names = append(names, tag.FindAllString(text, -1)...) })
		sources(t, root, ".varlink", func(text string) {
			service := regexp.MustCompile(`(?m)^interface (\S+)`).FindStringSubmatch(text)[1]
			for _, m := range method.FindAllStringSubmatch(text, -1) {
				names = append(names, service+"."+m[1])
				for side, verb := range []string{"takes", "gives"} {
					for _, p := range parameter.FindAllString(m[2+side], -1) {
						names = append(names, fmt.Sprintf("%s.%s %s %s", service, m[1], verb, p))
					}
				}
			}
		})
		return names
	}
	old := declared(released.Dir(t) + "/src")
	if !slices.Contains(old, `json:"undone_by`) || !slices.Contains(old, "org.reeve.keeper.Apply takes token:") {
		t.Fatal("the release's names were not found")
	}
	// These were only stored, never shown, and the history's test undoes changes that have them.
	// The last passed only between reeve and the reeve-agent that it starts.
	unread := []string{`json:"alone`, `json:"hostless`, `json:"unreasoned`}
	for _, name := range lacking(old, append(declared(product.Root(t)), unread...)) {
		t.Errorf("nothing declares %s any more", name)
	}
}
