package manual

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"reeve/test/archive"
	"reeve/test/nixos"
	"reeve/test/product"
)

var update = flag.Bool("update", false, "rewrite each transcript that differs")

// A scene is the machine that a page's transcripts begin on: Debian 13, with real packages on offer.
type scene struct {
	long  bool
	nixOS bool // it is test/nixos's machine instead
	// before has a script of alice's to run, unseen, ahead of a line of the page.
	before map[string]string
}

// longAgo empties the logs of apt and dpkg, as their rotation does in the end.
const longAgo = "sudo truncate -s 0 /var/log/apt/history.log /var/log/dpkg.log"

var scenes = map[string]scene{
	"README.md": {before: map[string]string{"reeve I need rg": `
		sudo apt-get -qq install nginx; ` + longAgo + `
		printf 'server {\n  lisen 8080;\n}\n' | sudo tee /etc/nginx/conf.d/app.conf
		! sudo systemctl restart nginx`}},
	"docs/guide/first-steps.md": {},
	"docs/guide/laptop.md":      {long: true},
	"docs/guide/server.md":      {long: true},
	"docs/guide/undo.md":        {long: true},
	"docs/guide/nixos.md": {long: true, nixOS: true, before: map[string]string{
		"reeve install cowsay": `sudo reeve --yes setup; reeve search cowsay`,
		"reeve rebuild":        `sudo sed -i s/pkgs.htop/pkgs.hello/ /etc/nixos/configuration.nix`,
	}},
	"docs/guide/something-is-wrong.md": {long: true, before: map[string]string{
		"reeve why is nginx down": `
			sudo apt-get -qq install nginx; sudo systemctl stop nginx; ` + longAgo + `
			sudo apt-get -qq install apache2
			! sudo systemctl start nginx`,
		"reeve apt is broken":       `apt-get -qq download tree; sudo dpkg --unpack tree_*.deb`,
		"cat build.log | reeve fix": `echo 'main.c:1:10: fatal error: zlib.h: No such file or directory' >build.log`,
	}},
	"docs/guide/coding-agent.md": {long: true, before: map[string]string{"reeve review": `
		mkfifo answers
		{
			echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}'
			echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
			echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"propose","arguments":{"action":"install","packages":["jq"],"reason":"The test script calls jq."}}}'
			grep -m 1 '"id":2' answers >proposed
			true # until here, the server's input stays open
		} | reeve mcp --client codex >answers
		grep waiting proposed`}},
}

func TestEachTranscriptIsWhatTheTerminalShows(t *testing.T) {
	blocks := map[string][]snippet{}
	for _, s := range snippets(t) {
		if s.language == "console" {
			blocks[s.page] = append(blocks[s.page], s)
			if _, ok := scenes[s.page]; !ok {
				t.Errorf("%s has a transcript, so its page needs a row in scenes", s.where)
			}
		}
	}
	for page, scene := range scenes {
		t.Run(filepath.Base(page), func(t *testing.T) {
			if len(blocks[page]) == 0 {
				t.Fatalf("%s has no transcript", page)
			} else if scene.long {
				product.Long(t)
			}
			t.Parallel()
			m := scene.boot(t)
			for _, s := range blocks[page] {
				if got := m.replay(s.text, scene); steady(got) == steady(s.text) {
					continue
				} else if *update {
					rewrite(t, s, got)
				} else {
					t.Errorf("%s really shows what follows. If that is right, run: REEVE_LONG=1 go test ./test/manual -run Transcript -update\n%s", s.where, got)
				}
			}
		})
	}
}

func (s scene) boot(t *testing.T) machine {
	if !s.nixOS {
		m := boot(t, archive.Flag(t))
		archive.Use(m.Bed)
		return m
	}
	m := boot(t, nixos.Flag(t))
	nixos.LayOut(m.Bed)
	nixos.Begin(m.Bed)
	m.Sh("echo 127.0.0.1 $(uname -n) >>/etc/hosts; systemctl restart reeve-keeper") // it started on Debian
	return m
}

// replay types each line of a transcript, and returns the transcript that comes of it.
func (m machine) replay(transcript string, s scene) string {
	var screens []string
	for line := range strings.Lines(transcript) {
		if line, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "$ "); ok {
			if script := s.before[line]; script != "" {
				m.alice("sh", "-ec", script).Exits(0)
			}
			screens = append(screens, strings.TrimSpace("$ "+line+"\n"+m.typed(line).Stdout)+"\n")
		}
	}
	return strings.Join(screens, "\n")
}

// varying matches what differs from run to run, or with Debian's point releases: sizes, dates, times, marks, process
// numbers and versions.
var varying = regexp.MustCompile(`[\d.]+ [kMGT]?B\b|\d{4}-\d\d-\d\d|\d\d:\d\d(:\d\d)?|@[0-9a-f]{6}|(?i:process|pid) \d+|\b\d[\d:]*\.\d[\w.+~]*-[\w.+~-]*\w`)

// steady is a transcript without what varies, and so without the spacing that follows from that.
func steady(transcript string) string {
	return varying.ReplaceAllString(strings.Join(strings.Fields(transcript), " "), "…")
}

func rewrite(t *testing.T, s snippet, text string) {
	path := filepath.Join(product.Root(t), s.page)
	page, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Replace(string(page), "```console\n"+s.text+"```", "```console\n"+text+"```", 1)), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestTranscriptsDifferInWordsAndNotInWhatVaries(t *testing.T) {
	const shown = "@3f9a1c 2027-03-10 09:12  + tree  2.2.1-1\n  Download 59 kB.\nDone: change 1."
	if other := "@00ab12 2028-01-01 23:59 + tree 1:2.2.3-1+deb13u1 Download 1.1 MB. Done: change 1."; steady(other) != steady(shown) {
		t.Errorf("%q is not %q", steady(other), steady(shown))
	}
	for from, to := range map[string]string{"+ tree": "- tree", "tree": "htop", "change 1": "change 2", "  2.2.1-1": ""} {
		if steady(strings.Replace(shown, from, to, 1)) == steady(shown) {
			t.Errorf("%q passes for %q", to, from)
		}
	}
}
