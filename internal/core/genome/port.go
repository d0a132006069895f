package genome

import "reeve/internal/core/genome/entry"

// An Opening is what the firewall does with one port.
type Opening = entry.Opening
