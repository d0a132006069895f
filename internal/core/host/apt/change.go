package apt

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/durable"
	stem "reeve/internal/core/stem/apt"
	"reeve/internal/core/stem/grant"
)

// format is the version of a plan's Detail and Record.
const format = 1

// A detail is a plan's Detail: the work, and what an undo needs besides.
type detail struct {
	Format   int               `json:"format"`
	Work     stem.Work         `json:"work"`
	Examined []string          `json:"examined,omitempty"` // the packages whose facts came from their archives
	Chose    []string          `json:"chose,omitempty"`    // the packages that the genome came to want
	Forgot   map[string]origin `json:"forgot,omitempty"`   // what the record said of those removed
	Lost     []string          `json:"lost,omitempty"`     // the packages whose configuration another program purged
	Unmade   []grant.Item      `json:"unmade,omitempty"`   // the holds that left the record
	Erase    *erasure          `json:"erase,omitzero"`
	Erased   []erasure         `json:"erased,omitempty"`  // those of several changes, when they are folded
	Unerase  []string          `json:"unerase,omitempty"` // the snapshots of the purges that it undoes
}

// A record is what reeve did to this machine, and so may take away again.
type record struct {
	Format   int               `json:"format"`
	Packages map[string]origin `json:"packages,omitempty"`
	Made     []grant.Item      `json:"made,omitempty"` // reeve's holds; in the first release, what package grant now records too
}

// An origin says how a package stood before reeve touched it.
type origin struct {
	Brought  bool     `json:"brought,omitzero"`  // it was not installed
	Residue  bool     `json:"residue,omitzero"`  // but its configuration was there
	Measured bool     `json:"measured,omitzero"` // its install was measured, as the first release's were not
	Despite  []string `json:"despite,omitempty"` // these recommended it, and did without
	Promoted bool     `json:"promoted,omitzero"` // it was installed, and marked automatic
}

func decode[T detail | record](data jsontext.Value) (value T, err error) {
	if len(data) == 0 {
		return value, nil
	}
	var head struct {
		Format int `json:"format"`
	}
	if err = json.Unmarshal(data, &head); err == nil {
		err = cmp.Or(durable.Readable(head.Format, format), json.Unmarshal(data, &value))
	}
	if err != nil {
		return value, fmt.Errorf("cannot read the record of past changes: %w", err)
	}
	return value, nil
}

func encode(value any) (jsontext.Value, error) { return json.Marshal(value, json.Deterministic(true)) }
