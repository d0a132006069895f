package secret

import (
	"slices"
	"strings"
	"testing"
)

func TestASecretThatRunsOverSeveralPiecesIsScrubbedAndEachPieceKeepsItsPlace(t *testing.T) {
	registry := newRegistry(t)
	if _, err := registry.Add([]byte("plover-owl-42-heron"), Binding{}); err != nil {
		t.Fatal(err)
	}
	set, err := registry.Load()
	if err != nil {
		t.Fatal(err)
	}
	body := strings.Repeat("MIIEvQIBADANBgkq", 4)
	got := set.ScrubPieces([]string{"a\nb", "is plover-owl", "-42-heron now", "", "-----BEGIN PRIVATE" + " KEY-----", body, "-----END PRIVATE KEY-----", "z"})
	if all := strings.Join(got, "|"); len(got) != 8 || strings.Contains(all, "MIIE") || got[7] != "z" ||
		!slices.Equal(got[:4], []string{"a\nb", "is " + Redacted, " now", ""}) {
		t.Errorf("got %q", got)
	}
}
