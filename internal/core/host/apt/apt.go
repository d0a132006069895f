// Package apt is the host back end for Debian and Ubuntu.
package apt

import "reeve/internal/core/host"

type backend struct {
	host.Host
	stem     host.Stem
	cacheDir string
}

// New returns the back end. It writes only under cacheDir, and only what can be made again.
func New(stem host.Stem, cacheDir string) host.Host { return &backend{stem: stem, cacheDir: cacheDir} }

// Operations returns the zero value of each operation that the back end asks of the stem.
func Operations() []host.Operation { return nil }

func (*backend) Name() string { return "apt" }
