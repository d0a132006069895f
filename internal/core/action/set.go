package action

// Set gives one of the machine's settings a value.
type Set struct {
	Setting SystemSetting `json:"setting"`
	Value   string        `json:"value"`
}

func (Set) Kind() Kind { return "set" }

func (a Set) check() error { return a.Setting.Check(a.Value) }

func (a Set) ownersAlone() string {
	if a.Setting.Root() != "" || a.Setting.Noun() == "" {
		return a.Setting.OwnersAlone(a.Value)
	}
	return "it sets the " + a.Setting.Noun()
}
