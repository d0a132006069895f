// Package policyfile reads the owner's policy.
package policyfile

import (
	"errors"
	"fmt"
	"io/fs"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/policy"
)

// Load reads the policy at path. A missing file means the defaults. A file
// that cannot be read or understood, or that an account other than root and
// this one could have written, is an error.
func Load(path string) (policy.Policy, error) {
	p := policy.Default()
	data, err := durable.ReadTrusted(path)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	if err == nil {
		err = durable.DecodeTOML(path, data, &p)
	}
	if err == nil {
		if err = p.Validate(); err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}
	if err != nil {
		return policy.Policy{}, fault.Failed("cannot use the policy: %w", err).WithCode("policy-invalid").
			Then("Correct the file, or move it away to have the defaults, without any of its rules.")
	}
	return p, nil
}
