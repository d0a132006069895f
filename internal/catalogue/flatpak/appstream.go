package flatpak

import (
	"encoding/xml"
	"io"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/catalogue/words"
	stem "reeve/internal/core/stem/flatpak"
)

// maxAppStream is how much of a remote's data is read, in bytes.
const maxAppStream = 256 << 20

type translated struct {
	Language string `xml:"lang,attr"`
	Text     string `xml:",chardata"`
}

type component struct {
	Bundle     string       `xml:"bundle"`
	Names      []translated `xml:"name"`
	Summaries  []translated `xml:"summary"`
	Categories []translated `xml:"categories>category"`
	Keywords   []struct {
		Language string       `xml:"lang,attr"`
		Each     []translated `xml:"keyword"`
	} `xml:"keywords"`
	Releases []struct {
		Version string `xml:"version,attr"`
	} `xml:"releases>release"`
}

func untranslated(all []translated) string {
	var texts []string
	for _, t := range all {
		if t.Language == "" || t.Language == "C" {
			texts = append(texts, t.Text)
		}
	}
	return plain.Line(strings.Join(texts, " "))
}

// readAppStream returns the applications of a catalogue in XML, each once, as far as the file is sound.
func readAppStream(r io.Reader, remote string) (offers []Offer) {
	decoder, seen := xml.NewDecoder(io.LimitReader(r, maxAppStream)), map[string]bool{}
	for {
		token, err := decoder.Token()
		if err != nil {
			return offers
		}
		var c component
		if start, is := token.(xml.StartElement); !is || start.Name.Local != "component" || decoder.DecodeElement(&c, &start) != nil {
			continue
		}
		ref := stem.Ref(strings.TrimSpace(c.Bundle))
		if ref.Check() != nil || !ref.IsApp() || seen[ref.ID()] {
			continue
		}
		seen[ref.ID()] = true
		o := Offer{ID: ref.ID(), Name: plain.Clip(untranslated(c.Names), 200), Summary: plain.Clip(untranslated(c.Summaries), 200), Remote: remote}
		if len(c.Releases) > 0 { // the newest comes first
			o.Version = plain.Clip(c.Releases[0].Version, 60)
		}
		about := o.Summary + " " + untranslated(c.Categories)
		for _, keywords := range c.Keywords {
			if keywords.Language == "" {
				about += " " + untranslated(keywords.Each)
			}
		}
		o.Terms = [2][]string{words.Terms(o.Name), sets.Sorted(words.Terms(about))}
		offers = append(offers, o)
	}
}
