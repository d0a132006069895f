// Package layout says where reeve's files are, and which release this is.
package layout

// The machine's folders and files. No flag or variable moves them.
const (
	Config = "/etc/reeve"
	Policy = Config + "/policy.toml"
	State  = "/var/lib/reeve"
	Cache  = "/var/cache/reeve"
	Run    = "/run/reeve"

	KeeperSocket = Run + "/keeper.sock"
	EgressSocket = Run + "/egress.sock"
)

// Version is this release of reeve.
const Version = "0.2.0"
