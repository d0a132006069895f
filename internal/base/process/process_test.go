package process

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAChildGetsItsArgumentsAndNothingOfOurEnvironment(t *testing.T) {
	t.Setenv("SECRET", "x")
	t.Setenv("PATH", t.TempDir())
	out, err := Command{Program: "env", Env: []string{"A=b c"}}.Output(t.Context())
	if want := "PATH=" + systemPath + "\nLC_ALL=C\nA=b c\n"; err != nil || string(out) != want {
		t.Errorf("got %q, %v", out, err)
	}
	out, err = Command{Program: "printf", Args: []string{"%s|", "$(id)", "a; b"}}.Output(t.Context())
	if err != nil || string(out) != "$(id)|a; b|" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestAFailureCarriesTheChildsLastWords(t *testing.T) {
	err := Command{Program: "sh", Args: []string{"-c", `echo first >&2; printf 'la\033st\n' >&2; exit 7`}}.Run(t.Context())
	if exit, ok := errors.AsType[*ExitError](err); !ok || exit.Code != 7 || err.Error() != "sh failed: la�st" {
		t.Errorf("got %v", err)
	}
}

func TestAChildIsStoppedAtItsLimits(t *testing.T) {
	if out, err := (Command{Program: "yes", MaxOutput: 1000}).Output(t.Context()); !errors.Is(err, ErrOutput) || len(out) != 1000 {
		t.Errorf("got %d bytes, %v", len(out), err)
	}
	if err := (Command{Program: "sleep", Args: []string{"600"}, Timeout: time.Millisecond}).Run(t.Context()); !errors.Is(err, ErrTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestCancellingEndsTheWholeGroup(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var grandchild string
	err := Command{Program: "sh", Args: []string{"-c", "sleep 600 & echo $!; wait"}, Stdout: Lines(func(line []byte) {
		grandchild = string(line)
		cancel()
	})}.Run(ctx)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if stat, err := os.ReadFile("/proc/" + grandchild + "/stat"); err != nil || strings.Contains(string(stat), ") Z") {
			break
		} else if time.Since(start) > time.Minute {
			t.Fatalf("the grandchild lives: %s", stat)
		}
	}
}

func TestLinesAreWholeAtAnyChunking(t *testing.T) {
	var got []string
	w := Lines(func(line []byte) { got = append(got, string(line)) })
	for _, chunk := range []string{"a", "b\nc\n\n", "d", "\ne"} {
		w.Write([]byte(chunk))
	}
	if !slices.Equal(got, []string{"ab", "c", "", "d"}) {
		t.Errorf("got %q", got)
	}
}

func TestAChildInheritsNoStrayDescriptor(t *testing.T) {
	stray, err := syscall.Open("/dev/zero", syscall.O_RDONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(stray)
	if out, err := (Command{Program: "ls", Args: []string{"-l", "/proc/self/fd"}}).Output(t.Context()); err != nil || strings.Contains(string(out), "/dev/zero") {
		t.Errorf("got %s, %v", out, err)
	}
}
