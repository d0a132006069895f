package nixos

import (
	"slices"

	"reeve/internal/base/fault"
)

// A Refusal says that nixpkgs will not give one attribute, whatever else is asked of it.
type Refusal struct {
	Attribute string `json:"attribute"`
	Why       string `json:"why"`
	// Fault is the same, as the failure of a whole change.
	Fault *fault.Error `json:"fault"`
}

// refusal returns nil for a failure that need not be the attribute's own, such as the network's.
func (c Configuration) refusal(attribute string, err error) *Refusal {
	f := fault.From(c.diagnose(attribute, err))
	// One without a code is nixpkgs' own word, such as that a package has been removed.
	own := []string{"", "nix-missing", "nix-unfree", "nix-broken", "nix-insecure", "nix-platform", "nix-renamed"}
	if attribute == "" || nixError(err) == "" || !slices.Contains(own, f.Code) {
		return nil
	}
	return &Refusal{attribute, f.Message[min(len("cannot use "+attribute+": "), len(f.Message)):], f}
}
