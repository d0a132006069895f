// Package policyfile reads the owner's policy.
package policyfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/policy"
)

const maxSize = 256 << 10

// Load reads the policy at path. A missing file means the defaults. A file
// that cannot be read or understood, or that an account other than root and
// this one could have written, is an error.
func Load(path string) (policy.Policy, error) {
	p := policy.Default()
	data, err := ReadTrusted(path)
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

// ReadTrusted reads a small file of the owner's, and judges the open file's
// owner and mode.
func ReadTrusted(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if target, notLink := os.Readlink(path); notLink == nil && errors.Is(err, fs.ErrNotExist) {
		// The owner meant there to be a file, so this must not read as its absence.
		return nil, fmt.Errorf("%s is a link to %s, which is missing", path, target)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	if !info.Mode().IsRegular() || info.Mode()&0o022 != 0 || owner != 0 && owner != os.Geteuid() {
		return nil, fmt.Errorf("%s must be a file that belongs to root, and that only root can write", path)
	}
	data, err := durable.ReadAll(f, maxSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}
