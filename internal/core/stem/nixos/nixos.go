// Package nixos holds the operations of the stem on NixOS, and what they read and write: the
// configuration, the generated module, the store and the profiles. Package host/nixos plans with them.
package nixos

import "reeve/internal/core/host"

// Operations returns the zero value of each of this package's operations.
func Operations() []host.Operation {
	return []host.Operation{
		&Digest{}, &Examine{}, &Evaluate{}, &Refresh{}, &Survey{}, // these change nothing but the store
		&Build{}, &Write{}, &Activate{}, &Release{}, &Collect{},
	}
}
