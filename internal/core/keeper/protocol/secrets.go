package protocol

import "reeve/internal/core/secret"

// AddSecret is the input of AddSecret, whose reply is a secret.Entry.
type AddSecret struct {
	Value []byte `json:"value"`
	secret.Binding
}

// ForgetSecret is the input of ForgetSecret, whose reply is a secret.Entry.
type ForgetSecret struct {
	Which string `json:"which"` // a fingerprint or a name
}

// Secrets is the reply to ListSecrets.
type Secrets struct {
	Secrets []secret.Entry `json:"secrets"`
}

// Scrub is the input and the reply of Scrub.
type Scrub struct {
	Text string `json:"text"`
	// ValuesOnly, in a call, leaves known shapes to the caller.
	ValuesOnly bool `json:"values_only,omitzero"`
	// ShapesOnly, in a reply, says that there are registered secrets which this
	// keeper may not read. None of them was removed.
	ShapesOnly bool `json:"shapes_only,omitzero"`
}

// LendSecret is the input of LendSecret.
type LendSecret struct {
	Name    string `json:"name"`    // or a handle
	Program string `json:"program"` // an absolute path, with links resolved
}

// Lent is the reply to LendSecret.
type Lent struct {
	Value []byte `json:"value"`
}
