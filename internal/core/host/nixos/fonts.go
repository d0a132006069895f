package nixos

import (
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

// markFonts records in the genome which of the packages that come are fonts, and reports whether
// that is news. One that an earlier change installed is left as it is: this change is not about it.
func markFonts(plan *host.Plan, before stem.State, managed []stem.Managed) (marked bool) {
	for _, m := range managed {
		name, _ := action.ParsePackage(m.Attribute)
		want, wanted := plan.Genome.Packages[name]
		_, had := before.Packages[name]
		if wanted && m.Font && !want.Font && (!had || slices.Contains(before.Fonts, name)) {
			want.Font, marked = true, true
			plan.Genome.Packages[name] = want
		}
	}
	return marked
}

// fontMarks are the review's lines for the fonts that come.
func fontMarks(before, after stem.State) (marks []string) {
	for _, name := range after.Fonts {
		if !slices.Contains(before.Fonts, name) {
			marks = append(marks, "add "+name.String()+" to fonts.packages, where programs look for fonts")
		}
	}
	return marks
}
