package genome

import (
	"crypto/sha256"
	"fmt"
)

// The namespaces of SSH signatures. One made for either is worthless for the other.
const (
	CommitNamespace = "git"
	ExportNamespace = "reeve-export"
)

// Manifest is what the owner signs to vouch for a genome's files. It is in the
// form that `sha256sum --check` reads, for files in a folder named genome.
func Manifest(files map[string]string) string {
	text := "# reeve-export 1\n"
	for _, name := range FileNames() {
		text += fmt.Sprintf("%x  genome/%s\n", sha256.Sum256([]byte(files[name])), name)
	}
	return text
}
