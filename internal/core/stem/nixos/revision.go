package nixos

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/core/genome/entry"
)

// An Input is what flake.lock says of one of the flake's own inputs.
type Input struct {
	Type         string                    `json:"type"`
	Rev          string                    `json:"rev,omitempty"`
	NarHash      string                    `json:"narHash,omitempty"`
	LastModified int64                     `json:"lastModified,omitzero"`
	RevCount     int64                     `json:"revCount,omitzero"`
	Place        map[string]jsontext.Value `json:",embed"` // such as owner and repo, or url and ref
}

// inputsIn reads the text of a lock file.
func inputsIn(text string) (map[string]Input, error) {
	var lock struct {
		Root  string `json:"root"`
		Nodes map[string]struct {
			Inputs map[string]jsontext.Value `json:"inputs"`
			Locked Input                     `json:"locked"`
		} `json:"nodes"`
	}
	if err := json.Unmarshal([]byte(text), &lock); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", LockName, err)
	}
	found := map[string]Input{}
	for name, reference := range lock.Nodes[lock.Root].Inputs {
		var node string // an input that follows another is a list, and has no revision of its own
		if json.Unmarshal(reference, &node) == nil {
			found[name] = lock.Nodes[node].Locked
		}
	}
	return found, nil
}

// InputsOf names what a pin holds: nixpkgs, or each input of the flake. One that is not from git has a hash for its Rev.
func InputsOf(pin StorePath) (map[string]Input, error) {
	if !isLock(pin) {
		text, _ := os.ReadFile(pin.File(channelName + "/.git-revision"))
		return map[string]Input{entry.Nixpkgs: {Rev: storeWord(string(text), string(pin[len(Store):][:HashLength]))}}, nil
	}
	text, err := readLock(pin)
	if err != nil {
		return nil, err
	}
	inputs, err := inputsIn(text)
	for name, in := range inputs {
		in.Rev = cmp.Or(in.Rev, Hash(in.NarHash)[:40])
		inputs[name] = in
	}
	return inputs, err
}

// at returns the attributes of a flake reference to another revision in the same repository, as JSON.
func (in Input) at(revision string) (string, error) {
	place := maps.Clone(in.Place)
	if slices.Contains([]string{"github", "gitlab", "sourcehut"}, in.Type) {
		delete(place, "ref") // these take a branch or a revision, and git takes both
	} else if in.Type != "git" {
		return "", fault.Failed("cannot move nixpkgs to a revision: the flake has no input named nixpkgs that comes from a git repository").
			WithCode(OtherRevision).Then("Give it one, such as github:NixOS/nixpkgs/nixos-unstable.").Unchanged()
	}
	text, err := json.Marshal(Input{Type: in.Type, Rev: revision, Place: place}, json.Deterministic(true))
	return string(text), err
}

// OtherRevision is the code of the faults that say why the system cannot have the revision that was named.
const OtherRevision = "revision-differs"

// reach returns a pin that has nixpkgs at a revision, and all else as from has it. The revision
// comes from where the owner's configuration gets nixpkgs: whoever names one cannot name a place.
func (n *client) reach(ctx context.Context, c Configuration, from StorePath, revision string) (to StorePath, err error) {
	inputs, err := InputsOf(from)
	if err != nil || inputs[entry.Nixpkgs].Rev == revision {
		return from, err
	}
	if c.Flake {
		to, err = n.lockAt(ctx, c, inputs[entry.Nixpkgs], revision)
	} else {
		to, err = n.newestChannel(ctx) // a channel has no other release on offer
	}
	if err == nil {
		inputs, err = InputsOf(to)
	}
	if found := inputs[entry.Nixpkgs].Rev; err == nil && found != revision {
		err = fault.Failed("cannot move nixpkgs to %s: its source offers only %s", revision, Sentence(found)).WithCode(OtherRevision).
			Then("Point root's nixos channel at the release with that revision, or use a flake, which can have any.").Unchanged()
	}
	return to, err
}

func (n *client) lockAt(ctx context.Context, c Configuration, nixpkgs Input, revision string) (StorePath, error) {
	attributes, err := nixpkgs.at(revision)
	if err != nil {
		return "", err
	}
	doing := "fetch nixpkgs " + revision
	reference, err := n.command("nix", "eval", "--raw", "--expr", "builtins.flakeRefToString (builtins.fromJSON "+quote(attributes)+")").Output(ctx)
	if err != nil {
		return "", diagnose(doing, err)
	}
	// The lock keeps flake.nix's own reference as the original, so the owner's nixos-rebuild takes it as it is.
	return n.relock(ctx, c, doing, "lock", "--override-input", entry.Nixpkgs, string(reference))
}
