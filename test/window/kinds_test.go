package window

import (
	"crypto/sha256"
	"fmt"
	"image/color"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reeve/internal/core/genome"
	"reeve/internal/core/kind"
	"reeve/test/aptrepo"
	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/flatpakrepo"
	"reeve/test/installed"
	"reeve/test/product"
)

// An example is a request. The scripts are for sh.
type example struct {
	kinds  string // those of kind.All that it shows
	before string
	words  string
	shows  string // so that the terminal is known to have read the words as they are meant
	holds  string // if set, it is applied, and then this succeeds
}

func examples() []example {
	const image = "#!/bin/sh\n"
	sum := sha256.Sum256([]byte(image))
	recorded := fmt.Sprintf(`mkdir -p /usr/local/lib/reeve-appimages; printf '%s' >/usr/local/lib/reeve-appimages/%x.AppImage; cd /var/lib/reeve/genome
		printf '[sources.nixpkgs]\nrevision = "abc"\n' >>sources.toml; printf '[themes.bob]\nscheme = "dark"\n' >>desktop.toml
		printf '[appimages."acme/app"]\nurl = "https://github.com/acme/app/releases/download/v1/app.AppImage"
			hash = "%s"\nsize = %d\narchitecture = "%s"\nname = "App"\nversion = "1"\n' >>packages.toml
		reeve --yes sync`, image, sum, genome.SRI(sum[:]), len(image), genome.Architecture())
	return []example{
		{kinds: "packages", words: "install nginx and rival", shows: "which you did not ask to remove"},
		{kinds: "packages", words: "install big", shows: "Comes with it (12)"},
		{kinds: "packages", words: "install unfree", shows: "is not free"},
		{kinds: "packages", words: "purge plain", shows: "- plain"},
		{kinds: "capabilities", words: "set up serial", shows: "group dialout"},
		{kinds: "units", before: "systemctl start notes", words: "stop the notes service", shows: "notes.service", holds: "! systemctl is-active notes"},
		{kinds: "settings", words: "set the time zone to Tokyo", shows: "Asia/Tokyo", holds: `test "$(date +%Z)" = JST`},
		{kinds: "settings", words: "turn on the firewall", shows: "ufw"},
		{kinds: "settings", words: "disable ssh root login", shows: "SSH"},
		{kinds: "settings", words: "turn on automatic security updates", shows: "automatic"},
		{kinds: "ports", words: "open port 443", shows: "443/tcp"},
		{kinds: "packageSources", words: "enable source i386", shows: "source i386", holds: "dpkg --print-foreign-architectures | grep i386"},
		{kinds: "flatpaks", words: "install notes from flathub", shows: "org.example.Notes", holds: "flatpak info org.example.Notes"},
		{kinds: "appImages themes sources", before: recorded, words: "undo", shows: "acme/app"},
		{kinds: "systems", words: "apply my configuration", shows: "cannot rebuild"}, // it is for NixOS

		// The window tells times in the zone that it was opened in, so the machine goes back to that.
		{words: "install spare and set the time zone to UTC", shows: "Asia/Tokyo →", holds: `dpkg -s spare; test "$(date +%Z)" = UTC`},
		{before: "apt-get -qq install other", words: "undo the install of other", shows: "- other", holds: "! test -e /usr/bin/other"},
		{before: "dpkg --unpack " + aptrepo.Mount + "/pool/main/other_*", words: "repair", shows: "Repair", holds: `test -z "$(dpkg --audit)"`},
		{words: "what is plain", shows: "test package"},
		{words: "what is installed", shows: "org.example.Notes"},
		{words: "what changed today", shows: "Tokyo"},
		{words: "list my sources", shows: "flathub"},
		{words: "why is the notes service down", shows: "reeve undo"},
	}
}

func TestEveryKindHasAnExample(t *testing.T) {
	for _, k := range kind.All() {
		name := strings.TrimPrefix(fmt.Sprintf("%T", k), "kind.")
		if !slices.ContainsFunc(examples(), func(e example) bool { return slices.Contains(strings.Fields(e.kinds), name) }) {
			t.Errorf("%s has none", name)
		}
	}
}

func TestTheWindowSaysAllThatTheTerminalDoesOfEveryKind(t *testing.T) {
	product.Long(t)
	packages := []aptrepo.Package{
		{Name: "plain"}, {Name: "spare"}, {Name: "other"}, {Name: "unfree", Component: "non-free"}, {Name: "rival", Fields: []string{"Conflicts: plain"}},
	}
	var needed []string
	for i := range 12 {
		needed = append(needed, fmt.Sprint("libpart", i))
		packages = append(packages, aptrepo.Package{Name: needed[i]})
	}
	repo := aptrepo.New(t, append(packages, aptrepo.Package{Name: "big", Depends: strings.Join(needed, ", ")})...)
	b := installed.Boot(t, bed.Options{Flags: append(deskFlags(t), repo.Flag(), archive.Flag(t), "--timezone=off")})
	repo.Use(b)
	archive.Use(b)
	flatpakrepo.Serve(b)
	notes, green := flatpakrepo.App("org.example.Notes", "Jotter", "1.0"), color.RGBA{1, 200, 3, 255}
	notes.Files["files/share/app-info/icons/flatpak/64x64/org.example.Notes.png"] = square(green)
	flatpakrepo.Publish(b, flatpakrepo.Runtime("1"), notes)
	b.Write("/etc/reeve/appimages.toml", "review_only = true\n")
	b.Write("/etc/systemd/system/notes.service", "[Service]\nExecStart=/bin/sleep 1d\n")
	b.Sh("apt-get -qq install plain; reeve --yes enable source flathub; reeve catalogue update")
	d := newDesk(t, b)
	defer d.open("light")()

	for _, e := range examples() {
		b.Sh(e.before)
		terminal := b.As("alice", "reeve", "plan", e.words)
		if strings.Contains(terminal.Stdout, "That request changes nothing") {
			terminal = b.As("alice", "reeve", e.words)
		}
		said := terminal.Stdout
		if terminal.Code != 0 {
			said += strings.TrimPrefix(terminal.Stderr, "reeve: ")
		}
		d.ask(e.words)
		d.shoot(strings.ReplaceAll(e.words, " ", "-"))
		page := d.read()
		page = page[:strings.LastIndex(page, "\nChanges\n")] // History and Settings follow
		if lost := lacks(page, said); len(lost) > 0 || !strings.Contains(said, e.shows) {
			t.Errorf("%s: the window lacks %q, or the terminal %q. The terminal says:\n%s\nThe window says:\n%s", e.words, lost, e.shows, said, page)
			continue
		}
		if e.kinds == "flatpaks" {
			d.says("Jotter\norg.example.Notes  1.0")
			d.shows(green)
		}
		if e.holds != "" {
			d.press("alt+a")
			d.sees("Done: change")
			b.Sh(e.holds)
		}
	}
}

// lacks returns the words that the terminal has more often than the window.
func lacks(window, terminal string) (lost []string) {
	// The window has an icon for a warning and a page for undo, and the disk is shared with other tests.
	differs := regexp.MustCompile("(?m)^ *! |Undo with `reeve undo`\\.|\\([\\d.]+ .?B free\\)")
	have := map[string]int{}
	for word := range strings.FieldsSeq(strings.ToLower(window)) {
		have[strings.Trim(word, ".:")]++
	}
	for word := range strings.FieldsSeq(strings.ToLower(differs.ReplaceAllString(terminal, " "))) {
		word = strings.Trim(word, ".:")
		if have[word]--; have[word] < 0 && word != "" {
			lost = append(lost, word)
		}
	}
	return lost
}
