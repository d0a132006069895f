package action

// An ownersAlone is a type of action that only the owner may ask for, with some values or with all.
// If its zero value says so, no model and no other agent is told that the type exists.
type ownersAlone interface {
	ownersAlone() string
}

// OwnersAlone says why no model and no other agent may ask for a, as in "it adds a source", or returns "".
// It judges the words alone. The keeper also judges what a plan would change.
func OwnersAlone(a Action) string {
	for _, part := range Each(a) {
		if part, ok := part.(ownersAlone); ok && part.ownersAlone() != "" {
			return part.ownersAlone()
		}
	}
	return ""
}

func (Follow) ownersAlone() string { return "it chooses the revision that the machine follows" }
