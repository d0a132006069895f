package nixos

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A generation is one entry of the system's profile, and of the boot menu.
type generation struct {
	Number int       `json:"number"`
	System storePath `json:"system"`
}

func generationLink(number int) string { return fmt.Sprintf("%s-%d-link", systemProfile, number) }

func generationNumber(link string) (number int) {
	fmt.Sscanf(filepath.Base(link), "system-%d-link", &number)
	return number
}

// defaultGeneration is the number of the generation that boots, or 0.
func defaultGeneration() int {
	link, _ := os.Readlink(systemProfile)
	return generationNumber(link)
}

// generations lists them all, newest first.
func generations() []generation {
	links, _ := filepath.Glob(systemProfile + "-*-link")
	var all []generation
	for _, link := range links {
		if number := generationNumber(link); number > 0 && link == generationLink(number) {
			all = append(all, generation{number, behind(link)})
		}
	}
	slices.SortFunc(all, func(a, b generation) int { return b.Number - a.Number })
	return all
}

// expendable returns the generations that can go, newest first. Those that
// stay are the default, the one that runs, the one that booted, and the last
// different system before each of the first two.
func expendable(all []generation, byDefault int, running, booted storePath) []generation {
	spared := map[int]bool{}
	for _, is := range []func(generation) bool{
		func(g generation) bool { return g.Number == byDefault },
		func(g generation) bool { return g.System == running },
	} {
		if i := slices.IndexFunc(all, is); i >= 0 {
			spared[all[i].Number] = true
			if j := slices.IndexFunc(all[i:], func(g generation) bool { return g.System != all[i].System }); j >= 0 {
				spared[all[i+j].Number] = true
			}
		}
	}
	if i := slices.IndexFunc(all, func(g generation) bool { return g.System == booted }); i >= 0 {
		spared[all[i].Number] = true
	}
	if !spared[byDefault] {
		return nil // a profile that reeve does not understand
	}
	return slices.DeleteFunc(slices.Clone(all), func(g generation) bool { return spared[g.Number] })
}

func oldGenerations() []generation {
	return expendable(generations(), defaultGeneration(), behind(runningLink), behind(bootedLink))
}
