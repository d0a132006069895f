package nixos

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A Generation is one entry of the system's profile, and of the boot menu.
type Generation struct {
	Number int       `json:"number"`
	System StorePath `json:"system"`
}

func generationLink(number int) string { return fmt.Sprintf("%s-%d-link", SystemProfile, number) }

func generationNumber(link string) (number int) {
	fmt.Sscanf(filepath.Base(link), "system-%d-link", &number)
	return number
}

// SystemOf returns a generation's system, or "".
func SystemOf(generation int) StorePath { return Behind(generationLink(generation)) }

// DefaultGeneration is the number of the generation that boots, or 0.
func DefaultGeneration() int {
	link, _ := os.Readlink(SystemProfile)
	return generationNumber(link)
}

// generations lists them all, newest first.
func generations() []Generation {
	links, _ := filepath.Glob(SystemProfile + "-*-link")
	var all []Generation
	for _, link := range links {
		if number := generationNumber(link); number > 0 && link == generationLink(number) {
			all = append(all, Generation{number, Behind(link)})
		}
	}
	slices.SortFunc(all, func(a, b Generation) int { return b.Number - a.Number })
	return all
}

// expendable returns the generations that can go, newest first. Those that
// stay are the default, the one that runs, the one that booted, and the last
// different system before each of the first two.
func expendable(all []Generation, byDefault int, running, booted StorePath) []Generation {
	spared := map[int]bool{}
	for _, is := range []func(Generation) bool{
		func(g Generation) bool { return g.Number == byDefault },
		func(g Generation) bool { return g.System == running },
	} {
		if i := slices.IndexFunc(all, is); i >= 0 {
			spared[all[i].Number] = true
			if j := slices.IndexFunc(all[i:], func(g Generation) bool { return g.System != all[i].System }); j >= 0 {
				spared[all[i+j].Number] = true
			}
		}
	}
	if i := slices.IndexFunc(all, func(g Generation) bool { return g.System == booted }); i >= 0 {
		spared[all[i].Number] = true
	}
	if !spared[byDefault] {
		return nil // a profile that reeve does not understand
	}
	return slices.DeleteFunc(slices.Clone(all), func(g Generation) bool { return spared[g.Number] })
}

func oldGenerations() []Generation {
	return expendable(generations(), DefaultGeneration(), Behind(RunningLink), Behind(BootedLink))
}
