package flatpak

import (
	"slices"
	"strings"
	"unicode"
)

// wellKnown has Flathub's applications that people ask for and Debian lacks: the ID, and then its names.
const wellKnown = `
com.bitwarden.desktop bitwarden
com.brave.Browser brave bravebrowser
com.discordapp.Discord discord
com.dropbox.Client dropbox
com.getpostman.Postman postman
com.github.tchx84.Flatseal flatseal
com.google.AndroidStudio androidstudio
com.google.Chrome chrome googlechrome
com.heroicgameslauncher.hgl heroic
com.jetbrains.IntelliJ-IDEA-Community intellij
com.jetbrains.PyCharm-Community pycharm
com.microsoft.Edge edge microsoftedge
com.obsproject.Studio obs obsstudio
com.slack.Slack slack
com.spotify.Client spotify spotifyclient
com.usebottles.bottles bottles
com.valvesoftware.Steam steam
com.visualstudio.code vscode visualstudiocode code
com.vscodium.codium vscodium codium
im.riot.Riot element
md.obsidian.Obsidian obsidian
org.onlyoffice.desktopeditors onlyoffice
org.signal.Signal signal signaldesktop
org.telegram.desktop telegram telegramdesktop
us.zoom.Zoom zoom
`

// WellKnown returns the ID on Flathub of a well-known application, or "".
func WellKnown(word string) string {
	squeezed := squeeze(word)
	for line := range strings.Lines(wellKnown) {
		id, names, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id != "" && strings.EqualFold(id, word) || strings.Contains(names, squeezed) && slices.Contains(strings.Fields(names), squeezed) {
			return id
		}
	}
	return ""
}

func squeeze(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '+' {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

// Called returns the applications that a word fits best: by ID, by a well-known name, by the name that AppStream
// gives, or by the telling part of the ID.
func Called(word string, apps []Build) []Build {
	known, said := WellKnown(word), squeeze(word)
	for _, fits := range []func(Build) bool{
		func(b Build) bool { return strings.EqualFold(b.Ref.ID(), word) },
		func(b Build) bool { return b.Ref.ID() == known },
		func(b Build) bool { return squeeze(b.Name) == said },
		func(b Build) bool { return squeeze(telling(b.Ref.ID())) == said },
	} {
		if found := slices.DeleteFunc(slices.Clone(apps), func(b Build) bool { return !fits(b) }); len(found) > 0 && said != "" {
			return found
		}
	}
	return nil
}

// telling is the last part of an ID, or the one before where that says nothing: "spotify" of com.spotify.Client.
func telling(id string) string {
	parts := strings.Split(strings.ToLower(id), ".")
	last := len(parts) - 1
	if last > 0 && slices.Contains([]string{"app", "browser", "client", "desktop", "launcher", "studio"}, parts[last]) {
		last--
	}
	return parts[last]
}

// IDs names some builds, each once.
func IDs(builds []Build) (ids []string) {
	for _, b := range builds {
		if !slices.Contains(ids, b.Ref.ID()) {
			ids = append(ids, b.Ref.ID())
		}
	}
	return ids
}
