package nixos

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

// Fold keeps what an undo cannot take from the genome: where nixpkgs began and ended, and each setting's first value.
// No genome says what ran before a whole change, so it refuses one that has not been taken back.
func (*backend) Fold(details []jsontext.Value) (jsontext.Value, error) {
	var all detail
	var wholes []int // those that stand
	builds := make([]*stem.Build, len(details))
	for i, stored := range details {
		d, err := detailOf(&host.Plan{Detail: stored})
		if err != nil {
			return nil, err
		}
		if builds[i] = d.Build; d.Whole {
			if last := len(wholes) - 1; last >= 0 && reverses(d.Build, builds[wholes[last]]) {
				wholes = wholes[:last]
			} else {
				wholes = append(wholes, i)
			}
		}
		if all.Settings = slices.Concat(d.Settings, all.Settings); d.Write == nil || d.Write.Pin == nil {
			continue
		} else if all.Write == nil {
			all.Write = &stem.Write{Pin: d.Write.Pin}
		}
		all.Write.Pin.To = d.Write.Pin.To
	}
	if len(wholes) > 0 {
		return nil, host.Unfoldable{Index: wholes[len(wholes)-1], Why: "replaced the whole system"}
	}
	plan, err := all.into(&host.Plan{})
	return plan.Detail, err
}

func reverses(a, b *stem.Build) bool { return a.System == b.Previous && a.Previous == b.System }
