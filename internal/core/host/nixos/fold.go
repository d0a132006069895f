package nixos

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

// Fold keeps what an undo cannot take from the genome: where nixpkgs began and ended, and each setting's first value.
func (*backend) Fold(details []jsontext.Value) (jsontext.Value, error) {
	var all detail
	for _, stored := range details {
		d, err := detailOf(&host.Plan{Detail: stored})
		if err != nil {
			return nil, err
		}
		if all.Settings = slices.Concat(d.Settings, all.Settings); d.Write == nil || d.Write.Pin == nil {
			continue
		} else if all.Write == nil {
			all.Write = &stem.Write{Pin: d.Write.Pin}
		}
		all.Write.Pin.To = d.Write.Pin.To
	}
	plan, err := all.into(&host.Plan{})
	return plan.Detail, err
}
