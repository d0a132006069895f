package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/agent/model"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/provenance"
	"reeve/test/home"
	"reeve/test/product"
)

const registered = "plover-owl-42-wren"

// A stage stands in for the person, the model and the keeper. The real ones are in test/agent.
type stage struct {
	Front
	Model
	Machine
	home.Home
	c         *Conversation
	questions []Question
}

func (*stage) Call(string)                                     {}
func (*stage) Notice(string)                                   {}
func (*stage) Raise(context.Context, policy.Class, bool) error { return nil }

func (*stage) Scrub(_ context.Context, text string) (string, error) {
	return strings.ReplaceAll(text, registered, "secret://one"), nil
}

func (s *stage) Confirm(_ context.Context, q Question) (bool, error) {
	s.questions = append(s.questions, q)
	return true, nil
}

func newStage(t testing.TB, autonomy int, files ...string) *stage {
	s := &stage{Home: home.New(t, files...)}
	p := policy.Default()
	p.Autonomy = autonomy
	s.c = New(Options{Person: s.Person, Policy: p, Front: s, Model: s, Machine: s})
	return s
}

func (s *stage) call(name, format string, args ...any) string {
	result, _ := s.c.call(context.Background(), model.Call{ID: "1", Name: name, Arguments: fmt.Sprintf(format, args...)})
	return result.Text
}

func TestEveryArgumentThatIsAPathSaysWhetherItIsReadOrWritten(t *testing.T) {
	notPaths := strings.Fields("read_file.line search_files.pattern search_files.name write_file.content edit_file.old edit_file.new run_command.argv run_command.writes " +
		"run_command.wide run_command.secrets search_packages.query system_facts.topic system_facts.unit status.packages " +
		"show.topic show.subject diagnose.area diagnose.subject fetch_url.url remember.text recall.query")
	s := newStage(t, 4)
	for _, tool := range s.c.tools {
		var schema struct {
			Properties map[string]any `json:"properties"`
		}
		s.Must(json.Unmarshal(tool.Parameters, &schema))
		for name := range schema.Properties {
			switch access := tool.Paths[name]; {
			case access == fence.Read || access == fence.Write:
				if got := s.call(tool.Name, `{%q: "~/.ssh"}`, name); !strings.HasPrefix(got, "refused: cannot "+string(access)) {
					t.Errorf("%s with a protected %s gives %s", tool.Name, name, got)
				}
			case tool.Name != "propose_action" && !slices.Contains(notPaths, tool.Name+"."+name): // no action holds a path
				t.Errorf("%s.%s: declare its access, or list it here as no path", tool.Name, name)
			}
		}
	}
}

func TestInvariant12AToolFromElsewhereActsUnderItsOwnPrincipal(t *testing.T) {
	s := newStage(t, 4)
	add := func(name string, who policy.Principal, effect policy.Effect) error {
		return s.c.add(t.Context(), provenance.Label{Kind: provenance.Machine}, Tool{Tool: model.Tool{Name: name}, Principal: who, Prepare: func(context.Context, jsontext.Value) (Step, error) {
			return Step{Title: name, Effect: effect, Do: func(context.Context) (string, error) { return "did it " + registered, nil }}, nil
		}})
	}
	s.Must(add("lookup", policy.Server("wiki"), policy.Effect{Reach: policy.Outward}))
	s.Must(add("installer", policy.Server("wiki"), policy.Effect{Reach: policy.System, Roots: []policy.Root{"packages"}}))
	s.Must(add("pretender", policy.Owner, policy.Effect{}))
	s.Must(add("nameless", "", policy.Effect{}))
	if add("read_file", policy.Server("wiki"), policy.Effect{}) == nil {
		t.Error("a built-in tool was shadowed")
	}
	for _, name := range []string{"pretender", "nameless", "installer"} {
		if got := s.call(name, ""); !strings.HasPrefix(got, "refused") {
			t.Errorf("%s: %s", name, got)
		}
	}
	if got := s.call("lookup", ""); !strings.HasSuffix(got, "did it secret://one") || len(s.questions) != 1 || !s.c.taint.Tainted() {
		t.Errorf("an unlabelled result should be asked for, scrubbed and tainting: %q, %v", got, s.questions)
	}
}

func TestInvariant4ASearchCannotGuessAtACredential(t *testing.T) {
	s := newStage(t, 1, "a", "one "+registered+"\ntwo ghp_"+"Zk3vQ8xN1mR7tB5yW2cL9dF4hJ6sA0pE3uGi\nthree\n")
	for _, pair := range [][2]string{{"plover|secret|three", "plovex|secret|three"}, {"ghp_Z|redacted", "ghp_Y|redacted"}, {"ghp_Z", "ghp_Y"}} {
		if right, wrong := s.call("search_files", `{"pattern":%q}`, pair[0]), s.call("search_files", `{"pattern":%q}`, pair[1]); right != wrong {
			t.Errorf("a right guess gives %q, and a wrong one %q", right, wrong)
		}
	}
}

func TestTheReviewShowsWhatIsDressedAsACredentialButNoRegisteredValue(t *testing.T) {
	s := newStage(t, 1, "projects/a", registered+"\n")
	const line = "API_TOKEN=Zk3vQ8xN1mR7tB5yW2cL9dF4hJ6s"
	s.call("write_file", `{"path":"~/projects/a","content":%q}`, line)
	if diff := s.questions[0].Diff; !strings.Contains(diff, "+"+line) || strings.Contains(diff, registered) {
		t.Errorf("the diff is %s", diff)
	}
}

func TestAFileIsNotWrittenBackWithItsCredentialsBlanked(t *testing.T) {
	s := newStage(t, 4, "projects/a", "key "+registered)
	s.call("write_file", `{"path":"~/projects/a","content":"key secret://one, and more"}`)
	s.call("write_file", `{"path":"~/projects/b","content":"It prints [redacted]."}`)
	s.Holds("projects/a", "key "+registered, "projects/b", "It prints [redacted].")
}

func TestWrongArgumentsAreNamedAndChangeNothing(t *testing.T) {
	s := newStage(t, 4, "projects/a", "old", "binary", "\x00", "bom", "\ufeffcaf\xe9\r\n")
	for call, want := range map[[2]string]string{
		{"write_file", `{"path":"~/projects/a"}`}:                           `needs the argument "content"`,
		{"write_file", `{"path":"~/projects/a","content":null}`}:            `needs the argument "content"`,
		{"write_file", `{"path":"~/projects/a","content":"","mode":7}`}:     "it takes no mode",
		{"write_file", `{"path":"~/x","path":"~/projects/a","content":""}`}: "not one JSON object",
		{"write_file", `{"path":"~/projects","content":""}`}:                "it is a folder",
		{"run_command", `{"argv":"ls -l"}`}:                                 "argv has the wrong type",
		{"run_command", `{"argv":[]}`}:                                      "it names no program",
		{"run_command", `{"argv":["ls"],"dir":"~/missing"}`}:                "no such file",
		{"read_file", `{"path":"~"}`}:                                       "Use list_files",
		{"read_file", `{"path":"binary"}`}:                                  "it is not text",
		{"read_file", `{"path":"bom"}`}:                                     "]\ncaf\uFFFD\r\n",
		{"search_files", `{"pattern":"("}`}:                                 "missing closing )",
		{"shell", `{}`}:                                                     "there is no tool",
	} {
		if got := s.call(call[0], "%s", call[1]); !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q", call, got, want)
		}
	}
	s.Holds("projects/a", "old")
}

func FuzzAPageLosesItsScriptsAndNeverGrows(f *testing.F) {
	for _, seed := range []string{"<p>a</p>", "<!--", "a < b", "<style>", "<td>1</td><td>2</td>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, markup string) {
		got := prose("<script>\x00hidden</script>" + markup)
		if !strings.Contains(markup, "hidden") && strings.Contains(got, "\x00hidden") || !strings.Contains(markup, "&") && len(got) > len(markup) {
			t.Errorf("%q became %q", markup, got)
		}
	})
}

func TestACommandSeesWhatItIsPointedAt(t *testing.T) {
	product.Need(t, "bwrap")
	s := newStage(t, 1, "notes", "milk", "link", "-> notes", "projects/a/.git/HEAD", "head", "projects/a/src/f", "", "projects/a/.env", "canary",
		"projects/b/f", "other", "out", "-> ../outside", "../outside", "canary", ".ssh/key", "canary")
	for arguments, want := range map[string]string{
		`{"argv":["ls"]}`:                                    "notes\nout\nprojects\n",
		`{"argv":["cat","~/notes","link"]}`:                  "milkmilk",
		`{"argv":["wc","-c","notes"]}`:                       "4 notes",
		`{"argv":["grep","-c","--file=notes","~/notes"]}`:    "]\n1\n",
		`{"argv":["grep","-rs","other","~/.."]}`:             "projects/b/f:other",
		`{"argv":["grep","-r","head"],"dir":"~/projects/a"}`: ".git/HEAD:head",
		`{"argv":["cat","~/out"]}`:                           "outside the read fence",
		`{"argv":["cat","~/.ssh/key"]}`:                      "protected (SSH keys)",
		`{"argv":["cat","~/projects/a/.env"]}`:               "protected (an environment file)",
	} {
		if got := s.call("run_command", "%s", arguments); !strings.Contains(got, want) || strings.Contains(got, "canary") {
			t.Errorf("%s gives %q, want %q", arguments, got, want)
		}
	}
	s.Write("projects/a/src/look", "cat ../.git/HEAD ../../b/f")
	for wide, want := range map[bool]string{false: "head", true: "headother"} {
		got := s.call("run_command", `{"argv":["sh","look"],"dir":"~/projects/a/src","wide":%t}`, wide)
		if !strings.Contains(got, want) || strings.Contains(got, "other") != wide {
			t.Errorf("with wide %t it sees %q", wide, got)
		}
	}
}
