package egress

import "reeve/internal/core/policy"

// Interface is egress's Varlink interface. Only trusted code speaks it: the
// holder of a route's socket has no way to it.
const Interface = "org.reeve.egress"

// The headers that egress adds to a reply. It drops any that the far end sends under these names.
const (
	// FaultHeader holds egress's own fault, as JSON in base64. It is a header
	// in place of a reply, or a trailer after a reply that was cut.
	FaultHeader = "Reeve-Fault"
	// LengthHeader holds the length that the far end declared. Replies are always chunked.
	LengthHeader = "Reeve-Length"
	// URLHeader holds the URL that answered, after redirects.
	URLHeader = "Reeve-Url"
)

// OpenCall is the parameters of Open. The route's socket travels with it, and then the key, if any.
type OpenCall struct {
	Route Route `json:"route"`
	// The person's proxy variables, which an installed egress cannot see for itself.
	Proxy   string `json:"proxy,omitempty"`
	NoProxy string `json:"no_proxy,omitempty"`
}

// RaiseCall is the parameters of Raise.
type RaiseCall struct {
	Class   policy.Class `json:"class"`
	Consent bool         `json:"consent,omitzero"`
}

// LedgerCall is the parameters of Ledger.
type LedgerCall struct {
	Limit int `json:"limit"`
}

// Status is how egress stands.
type Status struct {
	Airgap  bool   `json:"airgap"`
	Spent   int64  `json:"spent"`             // cloud bytes in the last day
	Budget  int64  `json:"budget"`            // bytes
	Stopped string `json:"stopped,omitempty"` // why nothing can go to a cloud, the airgap and the budget aside
}
