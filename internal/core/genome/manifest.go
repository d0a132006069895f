package genome

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"reeve/internal/base/durable"
)

// The namespaces of SSH signatures. One made for either is worthless for the other.
const (
	CommitNamespace = "git"
	ExportNamespace = "reeve-export"
)

// Manifest is what the owner signs to vouch for a genome's files as of a time. It
// is in the form that `sha256sum --check` reads, for files in a folder named genome.
func Manifest(files map[string]string, made time.Time) string {
	text := fmt.Sprintf("# reeve-export %d %s\n", manifestFormat, made.UTC().Format(time.RFC3339))
	for _, name := range FileNames() {
		text += fmt.Sprintf("%x  genome/%s\n", sha256.Sum256([]byte(files[name])), name)
	}
	return text
}

// Made returns the time that a Manifest claims, and refuses another format.
func Made(manifest string) (time.Time, error) {
	var version int
	var when string
	if fmt.Sscanf(strings.TrimPrefix(manifest, "\ufeff"), "# reeve-export %d %s", &version, &when); version > manifestFormat {
		return time.Time{}, durable.Readable(version, manifestFormat)
	}
	made, err := time.Parse(time.RFC3339, when)
	if err != nil {
		return made, errors.New("its manifest does not say when it was made")
	}
	return made, nil
}

const manifestFormat = 1
