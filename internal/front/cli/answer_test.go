package cli

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/agent/chat"
)

func TestInvariant1AYesTypedBeforeTheQuestionAllowsNothing(t *testing.T) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)
	number, _ := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer tty.Close()
	front := &chatFront{app: new(app)}
	front.in, front.out, front.errOut = tty, tty, tty
	keyboard.WriteString("y\n")
	front.readable(t.Context())
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if yes, err := front.Confirm(ctx, chat.Question{Title: "Create ~/projects/a"}); yes || err != context.DeadlineExceeded {
		t.Errorf("the answer is %t, %v", yes, err)
	}
}
