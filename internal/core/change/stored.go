package change

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/durable"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

// Format 1 has the package manager's part at the top, inside an envelope if
// units change too, and that of AppImages beside it. Format 2 has only parts.
// A plan that moves nothing but packages is still written as format 1: it may
// be the one that takes reeve back to a release which must then finish it.
const format = 2

// The names of the rows whose parts format 1 has.
const (
	Units     = "units"
	AppImages = "appimages"
)

type stored struct {
	Facts  host.Facts    `json:"facts"`
	Genome genome.Genome `json:"genome"`
	Memory
	Detail    jsontext.Value `json:"detail,omitzero"`
	AppImages jsontext.Value `json:"appimages,omitzero"`
	Parts     []Part         `json:"parts,omitempty"`
}

// Save writes the plan whole, where every account can read it.
func (p *Plan) Save(path string) error {
	s := stored{Facts: p.Facts, Genome: p.Genome, Memory: p.Memory, Parts: p.Parts}
	if slices.ContainsFunc(p.Parts, func(part Part) bool { return part.Driver != Packages && !part.Watches }) {
		return durable.Save(path, format, s, 0o644)
	}
	if packages := p.View(Packages); packages != nil && len(packages.Detail) > 0 {
		s.Detail, s.Parts = packages.Detail, slices.DeleteFunc(slices.Clone(p.Parts), func(part Part) bool { return !part.Watches })
	}
	return durable.Save(path, 1, s, 0o644)
}

// Load reads a plan that this release, or an earlier one, has saved.
func Load(path string) (*Plan, error) {
	var s stored
	if err := durable.Load(path, format, &s); err != nil {
		return nil, err
	}
	parts, err := s.unwrap()
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return &Plan{Facts: s.Facts, Genome: s.Genome, Memory: s.Memory, Parts: append(parts, s.Parts...)}, nil
}

// unwrap returns the parts of format 1, each with the facts of the whole.
func (s stored) unwrap() (parts []Part, err error) {
	add := func(driver string, detail jsontext.Value) {
		if len(detail) > 0 {
			parts = append(parts, Part{Driver: driver, Facts: s.Facts, Detail: detail})
		}
	}
	var envelope struct {
		Format int            `json:"systemd"`
		Units  jsontext.Value `json:"units"`
		Inner  jsontext.Value `json:"inner"`
	}
	if json.Unmarshal(s.Detail, &envelope); envelope.Format != 0 {
		if err := durable.Readable(envelope.Format, 1); err != nil {
			return nil, err
		}
		s.Detail = envelope.Inner
	}
	add(Packages, s.Detail)
	add(AppImages, s.AppImages)
	add(Units, envelope.Units)
	return parts, nil
}
