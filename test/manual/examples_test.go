package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/channel"
	"reeve/internal/core/genome"
	"reeve/internal/core/policy/policyfile"
	"reeve/test/product"
)

func TestEachExampleFileLoads(t *testing.T) {
	product.NeedRoot(t) // the owner's files are trusted only if they are root's
	named := regexp.MustCompile(`^# \S*?([\w-]+\.toml)`)
	loaded := 0
	for _, s := range snippets(t) {
		isJSON := s.language == "json" || s.language == "" && !s.inline && strings.HasPrefix(s.text, `{"`)
		if isJSON && !strings.Contains(s.text, "…") && !jsontext.Value(s.text).IsValid() {
			t.Errorf("%s is not JSON. Correct it, or mark what it leaves out with “…”.", s.where)
		}
		if s.language != "toml" {
			continue
		}
		name, dir := "policy.toml", t.TempDir()
		if m := named.FindStringSubmatch(s.text); m != nil {
			name = m[1]
		}
		for name, content := range map[string]string{name: s.text, "channel-root.json": "{}"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		var err error
		switch loaded++; name {
		case "policy.toml":
			_, err = policyfile.Load(dir + "/policy.toml")
		case "appimages.toml":
			_, err = policyfile.LoadAppImages(dir + "/policy.toml")
		case "channel.toml":
			_, err = channel.Load(dir)
		default:
			if !strings.Contains(strings.Join(genome.FileNames(), " "), name) {
				t.Errorf("%s: nothing here loads %s. Add its loader to test/manual/examples_test.go.", s.where, name)
			}
			_, err = genome.Parse(map[string][]byte{name: []byte(s.text)})
		}
		if err != nil {
			t.Errorf("%s does not load as %s: %v\nCorrect it. If it is another file, name that in a first line such as `# /etc/reeve/channel.toml`.", s.where, name, err)
		}
	}
	if loaded < 5 {
		t.Errorf("found only %d examples", loaded)
	}
}
