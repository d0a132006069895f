package setting

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	table "reeve/internal/core/stem/setting"
)

// A write is one change of a setting, and the key under which the stem has saved how that stood.
type write struct {
	Setting action.SystemSetting `json:"setting"`
	From    string               `json:"from"`
	Key     string               `json:"key"`
}

// Fold keeps the writes of all the parts, oldest first.
func (driver) Fold(details []jsontext.Value) (jsontext.Value, error) {
	var all detail
	for _, text := range details {
		all.Writes = append(all.Writes, detailOf(&host.Plan{Detail: text}).Writes...)
	}
	return json.Marshal(all)
}

// back returns the key of the first undone write that found a setting at its goal, and the keys of the later ones.
func (d detail) back(s host.SettingChange) (first string, later []string) {
	i := slices.IndexFunc(d.Undoes, func(w write) bool { return w.Setting == s.Name && table.Of(s.Name).Spelt(w.From) == s.To })
	if i < 0 {
		return "", nil
	}
	for _, w := range d.Undoes[i+1:] {
		if w.Setting == s.Name {
			later = append(later, w.Key)
		}
	}
	return d.Undoes[i].Key, later
}
