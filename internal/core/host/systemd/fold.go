package systemd

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/systemd"
)

// Fold keeps for each unit the way back from the first change to its running, and from the first to its start at boot.
func (*services) Fold(details []jsontext.Value) (jsontext.Value, error) {
	var all draft
	for _, detail := range details {
		d, err := draftOf(&host.Plan{Detail: detail})
		if err != nil {
			return nil, err
		}
		all.Back = append(slices.DeleteFunc(d.Back, func(step stem.Step) bool {
			return slices.ContainsFunc(all.Back, func(earlier stem.Step) bool {
				return earlier.Unit == step.Unit && concernsBoot(earlier.Verb) == concernsBoot(step.Verb)
			})
		}), all.Back...)
	}
	return json.Marshal(all)
}
