package nixos

import (
	"syscall"
	"testing"

	"reeve/internal/base/process"
)

func TestOnlyTheEvaluatorBorrowsRootsCache(t *testing.T) {
	offline := &process.ExitError{Stderr: "error: unable to download 'https://example.org/a.tar.gz'"}
	for uid, want := range map[uint32]bool{evaluator: true, 1000: false} {
		if n := (client{as: &syscall.Credential{Uid: uid}}); n.mayBorrow(offline) != want || n.mayBorrow(nil) {
			t.Errorf("UID %d: want %v, and only after a failed download", uid, want)
		}
	}
}
