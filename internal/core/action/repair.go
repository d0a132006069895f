package action

// Repair finishes what dpkg left half done, and meets the dependencies of what is installed.
type Repair struct{}

func (Repair) Kind() Kind   { return "repair" }
func (Repair) check() error { return nil }
