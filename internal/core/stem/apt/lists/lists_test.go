package lists

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

func TestStanzasKeepFoldedFieldsWithEitherLineEnd(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		var got []string
		text := strings.ReplaceAll("\nPackage: a\nDescription: one\n two: 2\n\n\n\nPackage:b\n\nPackage: c", "\n", end)
		Stanzas(iotest.OneByteReader(strings.NewReader(text)), func(s Stanza) {
			for name, value := range s.Fields() {
				got = append(got, string(name)+"="+string(value))
			}
			got = append(got, "|")
		})
		if diff := cmp.Diff([]string{"Package=a", "Description=one" + end + " two: 2", "|", "Package=b", "|", "Package=c", "|"}, got); diff != "" {
			t.Error(diff)
		}
	}
}
