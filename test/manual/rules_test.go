package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/installed"
	"reeve/test/product"
)

// packages are those that the manual names.
var packages = append(named("htop vim curl wget inkscape obs-studio mpv vlc nano ffmpeg cowsay certbot apache2 mariadb-server php"),
	aptrepo.Package{Name: "firefox-esr", Version: "128.5.0esr-1"},
	aptrepo.Package{Name: "ripgrep", Version: "13.0.0-4+b2", Summary: "Recursively searches directories for a regex pattern", Files: commands("rg")},
	aptrepo.Package{Name: "gimp", Summary: "edit photos and other images"},
	aptrepo.Package{Name: "bind9-dnsutils", Files: commands("dig")},
	aptrepo.Package{Name: "imagemagick", Files: commands("convert")},
	aptrepo.Package{Name: "configured", Files: map[string]string{"/etc/configured": "as shipped\n"}},
	aptrepo.Service("nginx", "1.0", "/bin/sleep infinity\nExecReload=/bin/true"),
	aptrepo.Service("cups", "1.0", "/bin/sleep infinity"),
	aptrepo.Service("docker", "1.0", "/bin/sleep infinity"),
)

func named(names string) (all []aptrepo.Package) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, aptrepo.Package{Name: name})
	}
	return all
}

func commands(name string) map[string]string {
	return map[string]string{"/usr/bin/" + name: "#!/bin/sh\n"}
}

// home gives alice the files that the manual names, and the machine its services.
const home = `
mkdir -p .ssh fleet dist projects/site
ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519
cp .ssh/id_ed25519 owner; cp .ssh/id_ed25519.pub owner.pub
cp ` + installed.Package + ` dist/reeve_0_all.deb
echo a-token-of-some-length-0123 >token.txt
echo '{}' >1.root.json
echo '{"git":{"pname":"git"}}' >nixpkgs.json
mkdir -p test/requests; grep -m 1 '"plain": false' /srv/requests/requests.jsonl >test/requests/requests.jsonl
sudo apt-get -qq install nginx docker firefox-esr`

// placeholders are replaced in order. Each is a regular expression, and what it stands for.
var placeholders = [][2]string{
	{`^\./run `, "reeve --sudo "},                             // which is what it runs once it has built; test/cli holds it to that
	{`^make (\w+ (my|the) default)`, "reeve explain make $1"}, // a request, and nothing for make
	{`install NAME`, "install htop"},
	{`reeve …`, "reeve status"},
	{`WORDS…`, "install htop"},
	{`ARGV…`, "ls"},
	{`NOTE…`, "1"},
	{`--limit N`, "--limit 3"},
	{`--catalogue FILE`, "--catalogue nixpkgs.json"},
	{`< FILE`, "< token.txt"},
	{`--key FILE`, "--key .ssh/id_ed25519"},
	{`--program PATH`, "--program /usr/bin/git"},
	{`--owner-key NEW`, "--owner-key next.pub"},
	{`OWNER/NAME`, "owner/name"},
	{`\b(DIR|FILE)\b`, "new"},
	{`\bNAME\b`, "name"},
	{`\bPACKAGE\b`, "ripgrep"},
	{`\bCHANGE\b`, "$$(cat change)"},
	{`undo \d+`, "undo $$(cat change)"},
	{`\bFINGERPRINT\b`, "$$(cat fingerprint)"},
}

// A rule says more of the commands that it matches. The first that matches counts.
type rule struct {
	line          string // a regular expression for the whole line, placeholders filled in, after any sudo
	before, after string // scripts of alice's
	last          int    // above 0, it spoils the machine for those with less

	// The rest are for a command that does not simply run and exit 0, and need a reason.
	why   string
	as    string                                              // what is typed in its place; %s is the line
	exit  int                                                 // how it ends,
	says  string                                              // and words that show that it got as far as it can
	check func(t *testing.T, words []string) (problem string) // in place of typing it
}

const (
	withModel = "reeve provider set openai --model scripted --url http://127.0.0.1:8000/v1"
	noModel   = "reeve provider clear"
	owned     = "sudo reeve --yes setup --owner-key owner.pub"
	// numbered leaves the number of the change in a file.
	numbered = ` --json | sed 's/.*"change":{"id":\([0-9]*\).*/\1/' >change`
)

var rules = []rule{
	{line: `reeve (--sudo )?undo( that)?`, before: "reeve --yes install wget"},
	{line: `reeve undo \$\(cat change\)`, before: "reeve --yes install mpv" + numbered},
	{line: `reeve restore .*`, before: "sudo apt-get -qq install configured; reeve --yes remove configured" + numbered + "; echo edited | sudo tee /etc/configured"},
	{line: `reeve .*--trial .*`, after: "reeve keep"},
	{line: `\./configure .*`, before: `printf '#!/bin/sh\necho "./configure: line 9: convert: command not found"\n' >configure; chmod +x configure`},
	{line: `reeve remove`, exit: 2, says: "does not say what to remove", why: "the page names the request, and no package"},
	{line: `reeve keep`, before: "reeve --yes --trial 5m install cowsay"},
	{line: `reeve memory forget \d`, exit: 2, says: "cannot forget note 1: there is none", why: "a note takes a model that keeps one; test/agent has it"},
	{line: `reeve hold ripgrep`, before: "reeve --yes install ripgrep", after: "reeve --yes release ripgrep"},
	{line: `systemctl start reeve-updates`, before: "reeve --yes turn on automatic security updates", after: "reeve --yes turn off automatic updates"},
	{line: `reeve review --watch`, as: "timeout --foreground 1 %s || test $? = 124", says: "Waiting for other agents", why: "it runs until Ctrl-C"},
	{line: `reeve turn on automatic .*|reeve set automatic .*`, after: "reeve --yes turn off automatic updates"},
	{line: `reeve airgap on`, after: "reeve airgap off"},
	{line: `reeve lock .*`, before: owned, after: "reeve --yes unlock packages"},
	{line: `reeve unlock .*`, before: owned + "; reeve --yes lock packages"},
	{line: `git -C .* verify-commit HEAD`, before: "sudo test -d /var/lib/reeve/genome/.git || reeve --yes install wget"},
	{line: `reeve export .*`, before: owned + "; rm -rf new"},
	{line: `reeve (--yes )?sync new`, before: owned + "; rm -rf new; reeve export new"},
	{line: `reeve trace export .*`, before: "rm -rf new"},
	{line: `reeve secret forget .*`, before: `echo another-token-0123456789 | reeve secret add name; reeve secret list | awk '/name/ { print $1 }' >fingerprint`},
	{line: `reeve secret add [^<]*`, as: "head -c 18 /dev/urandom | base64 | %s", after: "reeve secret forget name", why: "the value is typed, and not shown"},
	{line: `reeve (mcp|scrub)( --.*)?`, as: "%s </dev/null", why: "it reads until its input ends"},
	{line: `journalctl .*`, as: "sudo %s", why: "alice is not in the journal's group"},
	{line: `reeve shell-hook fish \| source`, as: "reeve shell-hook fish", says: "fish_command_not_found", why: "the bed has no fish; test/catalogue runs the hook in one"},

	{line: `reeve provider set .*`, after: noModel},
	{line: `reeve provider speech .*`, after: "rm .config/reeve/speech.toml"},
	{line: `reeve provider check`, before: withModel, after: noModel, exit: 1, says: "tool", why: "the scripted model calls no tool; test/model has one that does"},
	{line: `reeve listen`, exit: 2, says: "no speech server is set", why: "the bed has no microphone; test/agent has a stand-in"},
	{line: `reeve (ask|eval|provider key|.*--model --show-sent)\b.*`, before: withModel, after: noModel},

	{line: `reeve fix`, as: "echo 'bash: dig: command not found' | %s", why: "it reads a log from its input"},
	{line: `reeve join the Wi-Fi .*`, exit: 1, says: "NetworkManager is not running", why: "the bed has no radio; internal/desktop/wifi has a mock"},
	{line: `reeve dark mode`, exit: 1, says: "no GNOME or KDE Plasma session", why: "the bed has no desktop"},
	{line: `reeve (plan )?rebuild`, exit: 1, says: "cannot rebuild", why: "only NixOS has a configuration to build; test/nixos has it"},
	{line: `reeve show option .*`, exit: 2, says: "only NixOS has them", why: "test/nixos has options to show"},
	{line: `reeve follow`, exit: 2, says: "no generations to follow", why: "only NixOS has generations"},
	{line: `reeve install the AppImage .*`, exit: 1, says: "cannot find the AppImage of owner/name", why: "the bed cannot reach GitHub; test/appimage has a mock"},
	{line: `reeve model .*`, exit: 1, says: "no update channel is configured", why: "it takes a signed channel, which test/channel has"},

	{line: `reeve setup --recover`, as: "%s --help", why: "the page names the way, and no key"},
	{line: `reeve setup --(rotate|recover) .*`, last: 1, before: "rm -f next next.pub; ssh-keygen -q -t ed25519 -N '' -f next"},
	{line: `rm /var/lib/reeve/agent-key|install .* /etc/reeve/channel-root.json`, last: 1},
	{line: `systemctl stop .*|mv .*journal.*`, last: 2},
	{line: `chattr -a .*`, last: 2, why: "the bed has no e2fsprogs, so this clears the flag as chattr does",
		as: `set -- %s; sudo python3 -c 'import fcntl, sys; f = open(sys.argv[1]); b = bytearray(8); fcntl.ioctl(f, 0x80086601, b); b[0] &= ~0x20; fcntl.ioctl(f, 0x40086602, b)' "$4"`},
	{line: `apt (install|remove|purge) .*`, last: 3},

	{line: `make .*`, check: makeKnows, why: "it builds or tests the checkout, which the bed does not have"},
	{line: `go test .*|ansible-playbook .*`, check: pathsExist, why: "it is another test of this suite, or is run by test/fleet"},
	{line: `nix build \.#.*`, check: flakeHas, why: "it takes nixpkgs and a binary cache"},
	{line: `gnome-extensions enable .*`, check: extensionExists, why: "the bed has no GNOME Shell"},
	{line: `colmena apply.*|scp reference:.*`, check: func(*testing.T, []string) string { return "" }, why: "it needs NixOS machines, and is not reeve's"},
}

// makeKnows has make say what it would do.
func makeKnows(t *testing.T, words []string) string {
	args := []string{"-n", "-C", product.Root(t)}
	if r := product.Run(t, exec.Command("make", append(args, words[strings.Count(words[0], "sudo")+1:]...)...)); r.Code != 0 {
		return r.Stderr
	}
	return ""
}

// pathsExist checks the arguments that are paths in the checkout.
func pathsExist(t *testing.T, words []string) string {
	for _, word := range words {
		if strings.HasPrefix(word, "./") || strings.HasPrefix(word, "packaging/") {
			if _, err := os.Stat(filepath.Join(product.Root(t), strings.TrimSuffix(word, "..."))); err != nil {
				return err.Error()
			}
		}
	}
	return ""
}

func extensionExists(t *testing.T, words []string) string {
	if r := product.Run(t, exec.Command("grep", "-rF", `"uuid": "`+words[2]+`"`, product.Root(t)+"/packaging")); r.Code != 0 {
		return "No extension in packaging/ has that UUID."
	}
	return ""
}

// flakeHas checks that flake.nix defines the output that a command builds.
func flakeHas(t *testing.T, words []string) string {
	flake, err := os.ReadFile(filepath.Join(product.Root(t), "flake.nix"))
	if output := strings.TrimPrefix(words[2], ".#"); err != nil || !strings.Contains(string(flake), " "+output+" = ") {
		return "flake.nix has no output " + output + "."
	}
	return ""
}
