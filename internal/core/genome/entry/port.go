package entry

// An Opening is what the firewall does with one port. The zero value lets others reach it.
type Opening struct {
	Closed bool `json:"closed,omitzero"`
}
