package catalogue

import (
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/host/apt/lists"
)

// A Lack is a kind of thing that a catalogue may not know.
type Lack string

// The lacks.
const (
	LacksPackages     Lack = "packages"
	LacksFiles        Lack = "files"          // commands among them
	DeclinedFiles     Lack = "declined-files" // the same, by choice
	LacksDescriptions Lack = "descriptions"
)

// A Gap is something that the host's sources have, and the catalogue could not get.
type Gap struct {
	Lack    Lack   `json:"lack"`
	Message string `json:"message"` // a whole sentence
}

// Mend says what to do about it.
func (g Gap) Mend() string {
	if g.Lack == DeclinedFiles {
		return "`reeve catalogue update --contents` fetches them."
	}
	return "reeve tries again when apt's lists next change. `reeve catalogue update` tries now, and says what fails."
}

// Gaps returns what the catalogue is known to lack.
func (c *Catalogue) Gaps() []Gap {
	return ask(c, func(x index) (gaps []Gap) {
		for line := range strings.Lines(string(x.Get(keyGaps))) {
			lack, message, _ := strings.Cut(strings.TrimSpace(line), " ")
			gaps = append(gaps, Gap{Lack(lack), message})
		}
		return gaps
	})
}

// Caveats returns the sentences that go with an answer for those words, where a
// gap may have spoiled it. Only a package's own name is beyond that.
func (c *Catalogue) Caveats(wanted ...string) (sentences []string) {
	unnamed := slices.DeleteFunc(slices.Clone(wanted), func(text string) bool { _, named := c.Lookup(text); return named })
	if len(unnamed) == 0 {
		return nil
	} else if c.outdated {
		return []string{Outdated}
	}
	var declined []string
	for _, gap := range c.Gaps() {
		if gap.Lack != DeclinedFiles {
			sentences = append(sentences, gap.Message)
		} else if slices.ContainsFunc(unnamed, func(text string) bool { return !strings.Contains(text, " ") }) { // as a command or a file is
			declined = []string{gap.Message + " " + gap.Mend()}
		}
	}
	if len(sentences) > 0 {
		sentences = append(sentences, "`reeve catalogue update` tries again.")
	}
	return append(sentences, declined...)
}

func encodeGaps(gaps []Gap) (b []byte) {
	for _, gap := range gaps {
		b = fmt.Appendln(b, gap.Lack, plain.Line(gap.Message))
	}
	return b
}

// describeGaps makes one Gap of each kind of list that is missing, old or unreadable.
func describeGaps(missing []lists.Gap, unreadable []lists.File) (gaps []Gap) {
	for _, kind := range []struct {
		lists.Kind
		lack       Lack
		name, harm string
	}{
		{lists.Packages, LacksPackages, "package list", "packages may be missing"},
		{lists.Contents, LacksFiles, "list of files (Contents)", "the catalogue may not know which package has a command or a file"},
		{lists.Translation, LacksDescriptions, "long descriptions (Translation-en)", "a search by purpose may miss a package"},
		{lists.Components, LacksDescriptions, "names of applications (DEP-11)", "a search by name or purpose may miss one"},
	} {
		var absent, old, spoilt []string
		for _, gap := range missing {
			if gap.Kind == kind.Kind && gap.Kept {
				old = append(old, gap.Source)
			} else if gap.Kind == kind.Kind {
				absent = append(absent, gap.Source)
			}
		}
		for _, f := range unreadable {
			if f.Kind == kind.Kind && !slices.Contains(spoilt, f.Path) {
				spoilt = append(spoilt, f.Path)
			}
		}
		say := func(where []string, format string) {
			if len(where) > 0 {
				gaps = append(gaps, Gap{kind.lack, fmt.Sprintf(format, kind.name, plain.Some(where, 3), kind.harm)})
			}
		}
		say(absent, "The %s of %s could not be fetched, so %s.")
		say(old, "The latest %s of %s could not be fetched. An older copy stands in, so %s.")
		say(spoilt, "The %s in %s could not be read, so %s.")
	}
	return gaps
}
