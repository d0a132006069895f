package apt

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"reeve/test/bed"
	"reeve/test/product"
)

// A standing is how one package stands: its version, or none, and whether it is held.
type standing struct {
	version string
	held    bool
}

// A deed is a change that reeve made to one package.
type deed struct {
	number, verb, name string
	before             standing
	overtaken          bool // the package has been away since, so the one that is there may not be this change's
}

// A model says what a machine must be after each step, by reeve or by plain apt.
type model struct {
	machine
	packages map[string]standing
	deeds    []*deed // those that stand
	story    []string
}

func (m *model) observe() map[string]standing {
	seen := map[string]standing{}
	for line := range strings.Lines(m.Must("dpkg-query", "-W", "-f", "${Package} ${Version} ${Status}\n")) {
		if f := strings.Fields(line); len(f) == 5 && strings.HasPrefix(f[0], "toy") && f[4] == "installed" {
			seen[f[0]] = standing{f[1], f[2] == "hold"}
		}
	}
	return seen
}

func (m *model) set(name string, s standing) {
	if m.packages[name] = s; s.version == "" {
		delete(m.packages, name)
		for _, d := range m.deeds {
			d.overtaken = d.overtaken || d.name == name
		}
	}
}

// play takes a step, unless it makes no sense now, and compares the machine with the model.
func (m *model) play(step string) {
	verb, name, _ := strings.Cut(step, " ")
	now := m.packages[name]
	next, sensible := now, now.version != "" && !now.held
	switch strings.TrimPrefix(verb, "apt-") {
	case "install":
		if sensible = now.version == "" || verb == "install"; now.version == "" {
			next.version = map[string]string{"install": "2.0", "apt-install": "1.0"}[verb]
		}
	case "remove":
		next = standing{}
	case "upgrade":
		next.version, sensible = "2.0", sensible && now.version == "1.0"
	case "hold":
		next.held = true
	case "release":
		next.held, sensible = false, now.held
	case "undo":
		sensible = slices.ContainsFunc(m.deeds, func(d *deed) bool { return d.name == name })
	}
	if !sensible {
		return
	}
	m.story = append(m.story, step)
	switch verb {
	case "undo":
		m.undo(name)
	case "apt-install", "apt-upgrade":
		m.apt("install " + name + "=" + next.version)
		m.set(name, next)
	case "apt-remove":
		m.apt("remove " + name)
		m.set(name, next)
	default:
		number, made := m.attempt(step)
		if m.set(name, next); made {
			m.deeds = append(m.deeds, &deed{number: number, verb: verb, name: name, before: now})
		}
	}
	if got := m.observe(); !maps.Equal(got, m.packages) {
		m.t.Fatalf("after %q: got %v, want %v", m.story, got, m.packages)
	}
}

// undo takes back the package's last change. Where that is a release of a hold, it goes past the two.
func (m *model) undo(name string) {
	own := slices.DeleteFunc(slices.Clone(m.deeds), func(d *deed) bool { return d.name != name })
	if n := len(own); n > 2 && own[n-1].verb == "release" && own[n-2].verb == "hold" && own[n-3].verb == "install" {
		own = own[:n-2]
	}
	d, now := own[len(own)-1], m.packages[name]
	next := now
	switch {
	case d.verb == "install" && d.before.version == "":
		next = standing{}
	case d.verb == "remove" && now.version == "", d.verb == "upgrade" && now.version != "":
		next.version = d.before.version
	case d.verb == "hold" || d.verb == "release":
		next.held = d.before.held && now.version != ""
	}
	if result := m.try("undo " + d.number); result.Code != 0 {
		m.t.Fatalf("after %q: %s", m.story, result)
	}
	if d.verb == "install" && d.overtaken && m.observe()[name] == now {
		next = now // reeve has seen that it is the person's now
	}
	m.deeds = slices.DeleteFunc(m.deeds, func(other *deed) bool { return other == d })
	m.set(name, next)
}

func TestChangesAndUndosAmongPlainAptsEndAsTheModelSays(t *testing.T) {
	product.Long(t)
	var packages []pkg
	for i := range 3 + *rounds {
		for _, version := range []string{"1.0", "2.0"} {
			packages = append(packages, pkg{Name: fmt.Sprint("toy", i), Version: version})
		}
	}
	m := &model{machine: boot(t, bed.Debian13, packages...), packages: map[string]standing{}}
	stories := []string{
		"apt-install remove apt-install upgrade undo undo",
		"apt-install remove apt-install install undo",
		"install hold release undo undo apt-install undo",
	}
	verbs := strings.Fields("install remove upgrade hold release undo undo undo apt-install apt-install apt-remove apt-upgrade")
	for round := range *rounds {
		random, story := rand.New(rand.NewPCG(uint64(round), 12)), ""
		for range 40 {
			story += verbs[random.IntN(len(verbs))] + " "
		}
		stories = append(stories, story)
	}
	for i, story := range stories {
		m.story = nil
		for verb := range strings.FieldsSeq(story) {
			m.play(fmt.Sprint(verb, " toy", i))
		}
		t.Log(m.story)
	}
}
