// Package kind is the table of the sorts of thing that reeve manages. A kind
// owns its actions and its sections of the genome: how they are edited, worded
// and judged. It does no I/O, and is the same on every host.
package kind

import (
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/policy"
)

// A Kind is one sort of managed thing. Its methods are given only its own actions and differences.
type Kind interface {
	Actions() []action.Kind
	Sections() []string
	// Edit changes g, whose maps exist, as the action asks. Where only the host
	// can work out the target, as in an upgrade, it leaves g alone.
	Edit(a action.Action, g *genome.Genome, by Caller) error
	// Word says what an action is, in a plan that holds it.
	Word(a action.Action, in Plan) Wording
	// Root is the option root that an action concerns, whatever it leaves in the genome.
	Root(a action.Action) policy.Root
	// Describe words a difference.
	Describe(d genome.Difference, in Plan) Description
	// Judge says what a difference amounts to. With no roots, it is the owner's alone.
	Judge(d genome.Difference, by Caller) (policy.Effect, error)
}

// All is the table.
func All() []Kind {
	return []Kind{packages{}, capabilities{}, units{}, appImages{}, flatpaks{}, themes{}, settings{}, ports{}, sources{}, packageSources{}, systems{}}
}

// A Caller is all that a kind knows of who asked, and when.
type Caller struct {
	Account string
	Normal  bool      // the account is a person's, and so may join groups
	Now     time.Time // on the machine's own clock
	// Release is the AppImage that the caller found, and Approve the owner's rule for one.
	Release *genome.AppImage
	Approve func(repository, hash string) error
}

// A Plan is what a kind is told of the change that it words.
type Plan struct {
	Facts   host.Facts
	Genome  genome.Genome // as it will be
	Account string        // the caller's
}

// Wording is an action in words.
type Wording struct {
	Name    string // "Install ripgrep"
	About   string // follows the name, where the action is the only one
	Nothing string // the sentence for when the machine is already as asked, if there is a better one than that
	Warning string
}

// A Description is a difference as a line of a review, unless a line for Name is there already.
type Description struct {
	Mark, Name, Detail string
	Always             bool // a package of the same name is another thing
	Warning            string
}

// Of returns the kind that owns an action. An undo, a follow and several have none.
func Of(a action.Action) (Kind, bool) {
	return find(func(k Kind) bool { return slices.Contains(k.Actions(), a.Kind()) })
}

// Owning returns the kind that owns a section. Every section has one.
func Owning(section string) Kind {
	k, _ := find(func(k Kind) bool { return slices.Contains(k.Sections(), section) })
	return k
}

func find(owns func(Kind) bool) (Kind, bool) {
	all := All()
	if i := slices.IndexFunc(all, owns); i >= 0 {
		return all[i], true
	}
	return nil, false
}

// Edit returns the genome that an action, or each of several, asks for.
func Edit(g genome.Genome, asked action.Action, by Caller) (genome.Genome, error) {
	g = g.Clone()
	for _, a := range action.Each(asked) {
		if k, owned := Of(a); owned {
			if err := k.Edit(a, &g, by); err != nil {
				return g, err
			}
		}
	}
	return g, nil
}

// granted is the effect of a difference that its option root covers, and that asks for the reasons given.
func granted(d genome.Difference, asks map[string]bool) (policy.Effect, error) {
	e := policy.Effect{Reach: policy.System}
	if d.Root() != "" {
		e.Roots = []policy.Root{d.Root()}
	}
	for _, why := range slices.Sorted(maps.Keys(asks)) {
		if asks[why] {
			e.Asks = append(e.Asks, why)
		}
	}
	return e, nil
}

// comesOrGoes describes an entry whose value says nothing to a person.
func comesOrGoes(noun string, d genome.Difference) Description {
	if d.Goes() {
		return Description{Mark: "-", Name: noun + " " + d.Name}
	}
	return Description{Mark: "+", Name: noun + " " + d.Name}
}

// entry decodes one side of a difference. An empty side gives the zero value.
func entry[T any](side jsontext.Value) (value T) {
	json.Unmarshal(side, &value)
	return value
}
