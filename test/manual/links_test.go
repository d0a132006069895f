package manual

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"reeve/test/product"
)

func TestEachLinkLeadsSomewhereAndEachPageIsListed(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)#:\s]*)(?:#([^)]*))?\)`)
	texts, listed := pages(t), map[string]bool{"README.md": true}
	for _, name := range []string{"CONTRIBUTING.md", "SECURITY.md"} {
		text, err := os.ReadFile(path.Join(product.Root(t), name))
		if err != nil {
			t.Fatal(err)
		}
		texts[name] = string(text)
	}
	for page, text := range texts {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := page
			if m[1] != "" {
				target = path.Join(path.Dir(page), m[1])
			}
			listed[target] = listed[target] || page == "README.md"
			if content, err := os.ReadFile(path.Join(product.Root(t), target)); err != nil {
				t.Errorf("%s links to %s, which is not there", page, target)
			} else if m[2] != "" && !anchors(string(content))[m[2]] {
				t.Errorf("%s links to %s#%s, which has no such heading", page, target, m[2])
			}
		}
	}
	for page := range texts {
		if !listed[page] {
			t.Errorf("README.md does not list %s", page)
		}
	}
}

// anchors returns the names by which a link reaches a page's headings.
func anchors(text string) map[string]bool {
	all, dropped := map[string]bool{}, regexp.MustCompile(`[^\w -]`)
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		all[strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-")] = true
	}
	return all
}
