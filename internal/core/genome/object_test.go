package genome

import (
	"strings"
	"testing"
	"time"
)

func FuzzASignatureComesOffACommitAsItWentOn(f *testing.F) {
	f.Add("Install ripgrep\n\ngpgsig forged\n more\n")
	f.Add("\n\nparent 0\n")
	f.Fuzz(func(t *testing.T, message string) {
		parseObject(message)
		o := newObject(strings.Repeat("a", 40), "", "reeve", time.Unix(0, 0), message)
		o.Signature = "-----BEGIN SSH SIGNATURE-----\nU1NI\n-----END SSH SIGNATURE-----\n"
		if got := parseObject(o.encode()); got != o || o.parent() != "" {
			t.Errorf("got %q, with the parent %q", got, o.parent())
		}
	})
}
