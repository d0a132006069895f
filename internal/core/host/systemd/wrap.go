package systemd

import "reeve/internal/core/host"

// Wrap adds services to a host.
func Wrap(inner host.Host, stem host.Stem) host.Host { return inner }
