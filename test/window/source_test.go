package window

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ebitengine/purego"

	"reeve/internal/front/window/gtk"
	"reeve/test/product"
)

func source(t *testing.T, pattern string) (text string) {
	files, _ := filepath.Glob(filepath.Join(product.Root(t), "internal/front/window", pattern))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		text += string(data)
	}
	if text == "" {
		t.Fatalf("nothing matches %s", pattern)
	}
	return text
}

// The compiler cannot check these names.
func TestEveryFunctionAndWidgetThatIsNamedExists(t *testing.T) {
	library, err := purego.Dlopen(gtk.Adwaita, purego.RTLD_LAZY)
	if err != nil {
		product.Skip(t, "%v", err)
	}
	code, widgets := source(t, "*.go")+source(t, "gtk/*.go"), source(t, "*.ui")
	for _, call := range regexp.MustCompile(`Call\("(\w+)"`).FindAllStringSubmatch(code, -1) {
		if _, err := purego.Dlsym(library, call[1]); err != nil {
			t.Error(err)
		}
	}
	for _, use := range regexp.MustCompile(`v\.(?:get|on|fill)\("([\w-]+)"`).FindAllStringSubmatch(code, -1) {
		if !strings.Contains(widgets, `id="`+use[1]+`"`) {
			t.Errorf("window.ui has no %s", use[1])
		}
	}
}

func TestNoTextIsGivenToAWidgetThatReadsMarkup(t *testing.T) {
	code := strings.Replace(source(t, "*.go"), `v.get("window").Set("title"`, "", 1)
	reads := regexp.MustCompile(`[-_]markup|"(title|subtitle|description)"|"adw_\w*(row_new|row_set_\w*title|toast|status_page|group|dialog)`)
	if found := reads.FindAllString(code, -1); found != nil || strings.Contains(source(t, "*.ui"), "markup") {
		t.Errorf("markup would be read: %q", found)
	}
}

func TestNoOtherProgramCanLoadGTK(t *testing.T) {
	cmd := exec.Command("go", "list", "-f", `{{$name := .ImportPath}}{{range .Deps}}{{if eq . "github.com/ebitengine/purego"}}{{$name}}{{end}}{{end}}`, "./cmd/...")
	cmd.Dir = product.Root(t)
	if programs := strings.TrimSpace(product.Run(t, cmd).Exits(0).Stdout); programs != "reeve/cmd/reeve-window" {
		t.Errorf("purego is linked by %q", programs)
	}
}

func TestWithoutADisplayItSaysSo(t *testing.T) {
	deskFlags(t)
	cmd := exec.Command(filepath.Join(product.Dir(t), "reeve-window"))
	cmd.Env = []string{"HOME=" + t.TempDir(), "XDG_RUNTIME_DIR=" + t.TempDir()}
	product.Run(t, cmd).Exits(1).Says("there is no display")
}
