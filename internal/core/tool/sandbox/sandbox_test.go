package sandbox_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/process"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/sandbox"
	"reeve/internal/core/tool/scribe"
	"reeve/test/home"
	"reeve/test/product"
)

type cell struct {
	home.Home
	*sandbox.Sandbox
	fence *fence.Fence
	t     *testing.T
}

func newCell(t *testing.T, files ...string) cell {
	product.Need(t, "bwrap")
	h := home.New(t, files...)
	p := policy.Default()
	p.ProtectedPaths = []string{"~/private", "/usr/share/common-licenses"}
	f := fence.New(h.Person, p)
	return cell{h, sandbox.New(f), f, t}
}

// sh runs a script, which the command rules would refuse: the sandbox has to hold without them.
func (c cell) sh(script string, adjust ...func(*sandbox.Command)) string {
	c.t.Helper()
	var out strings.Builder
	command := sandbox.Command{Argv: []string{"sh", "-c", "exec 2>&1; " + script + "; echo ended"}, Dir: c.Dir, Show: []string{c.Dir}, Stdout: &out}
	for _, change := range adjust {
		change(&command)
	}
	c.Must(c.Run(c.t.Context(), command))
	text, ended := strings.CutSuffix(out.String(), "ended\n")
	if !ended {
		c.t.Fatalf("the script did not run to its end: %s", text)
	}
	return text
}

func TestInvariant4ACommandSeesNothingProtected(t *testing.T) {
	c := newCell(t, ".ssh/key", "canary", "private/a", "canary", "p/deep/.env", "canary", "../outside", "canary", "../twin", "canary",
		"p/soft", "-> ../.ssh/key", "p/hard", "== .ssh/key", "p/far", "== ../twin", "p/notes", "ordinary", "p/again", "== p/notes")
	const look = `grep -Rs . . ..; cat .ssh/key p/hard p/far p/deep/.env; chmod 700 .ssh; umount .ssh; ls .ssh/ /usr/share/common-licenses/`
	out := c.sh(look)
	if strings.Contains(out, "canary") || strings.Contains(out, "GPL") || !strings.Contains(out, "p/notes:ordinary") {
		t.Errorf("it saw:\n%s", out)
	}
	c.Write("p/deep/.env.local", "canary", "p/new/.netrc", "canary")
	if out := c.sh(look); strings.Contains(out, "canary") {
		t.Errorf("it saw a file made since the last command:\n%s", out)
	}
	if out := c.sh("cat .ssh/key p/notes; ls /usr/bin/sh", func(cmd *sandbox.Command) { cmd.Show = []string{"/usr", "/bin", c.Path(".ssh"), c.Dir} }); strings.Contains(out, "canary") {
		t.Errorf("a protected folder was shown on request:\n%s", out)
	}
}

func TestASurveyThatHasSettledStillSeesANewFile(t *testing.T) {
	c := newCell(t, "p/a", "")
	time.Sleep(2100 * time.Millisecond)
	c.sh("true")
	c.Write("p/.env", "canary")
	if out := c.sh("cat p/.env"); !strings.Contains(out, "Permission denied") {
		t.Errorf("it saw %s", out)
	}
}

func TestAFolderThatHasBecomeAFileIsShownAsOne(t *testing.T) {
	c := newCell(t, "p/.env", "canary")
	show := func(cmd *sandbox.Command) { cmd.Show = []string{c.Path("p")} }
	c.sh("true", show)
	c.Must(os.RemoveAll(c.Path("p")))
	c.Write("p", "ordinary")
	if out := c.sh("cat p", show); out != "ordinary" {
		t.Errorf("it saw %s", out)
	}
}

func TestACrowdedFolderIsMaskedWhole(t *testing.T) {
	c := newCell(t, "notes", "ordinary")
	for i := range 300 {
		c.Write(fmt.Sprintf("many/.env.%d", i), "canary")
	}
	if out := c.sh("cat notes many/.env.7"); strings.Contains(out, "canary") || !strings.Contains(out, "ordinary") {
		t.Errorf("it saw %s", out)
	}
}

func TestInvariant5ACommandWritesNothing(t *testing.T) {
	c := newCell(t, "projects/a", "old")
	c.Must(errors.Join(os.Chmod(c.Path("projects"), 0o777), os.Chmod(c.Path("projects/a"), 0o666), unix.Mkfifo(c.Path("fifo"), 0), os.Chmod(c.Path("fifo"), 0o666)))
	fifo, err := unix.Open(c.Path("fifo"), unix.O_RDONLY|unix.O_NONBLOCK, 0)
	c.Must(err)
	defer unix.Close(fifo)
	c.sh(`mount -o remount,rw .; echo x | tee projects/a projects/b fifo`)
	c.Holds("projects/a", "old", "projects/b", home.Absent)
	if n, _ := unix.Read(fifo, make([]byte, 8)); n > 0 {
		t.Error("it wrote to a FIFO")
	}
}

func TestInvariant3ACommandHasNoRootTerminalOrEnvironment(t *testing.T) {
	t.Setenv("CANARY", "canary")
	out := newCell(t).sh(`id -u; grep -E 'NoNewPrivs|CapEff' /proc/self/status; env; cat /proc/[0-9]*/environ /proc/1/cmdline; (: </dev/tty); unshare -U true || echo no namespace`)
	for _, want := range []string{"NoNewPrivs:\t1", "CapEff:\t0000000000000000", "/dev/tty: No such device", "no namespace\n"} {
		if !strings.Contains(out, want) || strings.HasPrefix(out, "0\n") || strings.Contains(out, "canary") {
			t.Errorf("want %q, no root and no canary in:\n%s", want, out)
		}
	}
}

func TestInvariant4ACommandReachesNoSocket(t *testing.T) {
	product.Need(t, "perl")
	c := newCell(t)
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	c.Must(err)
	defer tcp.Close()
	t.Chdir(c.Dir) // a socket's path is short
	local, err := net.Listen("unix", "socket")
	c.Must(err)
	defer local.Close()
	c.Must(os.Chmod("socket", 0o777))
	c.Write("try.pl", fmt.Sprintf(`use Socket;
		print "tcp " if socket(A, AF_INET, SOCK_STREAM, 0) && connect(A, pack_sockaddr_in(%d, INADDR_LOOPBACK));
		print "unix " if socket(B, AF_UNIX, SOCK_STREAM, 0) && connect(B, pack_sockaddr_un("socket"));
		print "datagrams " if socketpair(C, D, AF_UNIX, SOCK_DGRAM, 0);
		print "io_uring " if syscall(%d, 1, my $p = "\0" x 120) >= 0;
		print "pair" if socketpair(E, F, AF_UNIX, SOCK_STREAM, 0);`, tcp.Addr().(*net.TCPAddr).Port, unix.SYS_IO_URING_SETUP))
	if outside, _ := (process.Command{Program: "perl", Args: []string{"try.pl"}, Dir: c.Dir}).Output(t.Context()); !strings.HasPrefix(string(outside), "tcp unix datagrams") {
		t.Fatalf("outside the sandbox the script has only %q", outside)
	}
	if out := c.sh("perl try.pl"); out != "pair" {
		t.Errorf("it has %q", out)
	}
}

func TestACommandIsStoppedAtItsLimitsWithAllItStarted(t *testing.T) {
	c := newCell(t)
	r, w, err := os.Pipe()
	c.Must(err)
	defer r.Close()
	err = c.Run(t.Context(), sandbox.Command{Argv: []string{"sh", "-c", "trap '' TERM; setsid sleep 1000 & sleep 1000"}, Stdout: w, Timeout: 500 * time.Millisecond})
	w.Close()
	r.SetDeadline(time.Now().Add(time.Minute))
	if _, held := io.ReadAll(r); !errors.Is(err, process.ErrTimeout) || held != nil {
		t.Errorf("got %v, and from its pipe %v", err, held)
	}
	if err := c.Run(t.Context(), sandbox.Command{Argv: []string{"yes"}, Stdout: io.Discard, MaxOutput: 1000}); !errors.Is(err, process.ErrOutput) {
		t.Errorf("got %v", err)
	}
	if err := c.Run(t.Context(), sandbox.Command{Argv: []string{"no-such-program"}}); err == nil || !strings.HasPrefix(err.Error(), "cannot run no-such-program: No such file") {
		t.Errorf("got %v", err)
	}
}

func TestAServerAnswersUntilItsInputEnds(t *testing.T) {
	c := newCell(t)
	input, send, err := os.Pipe()
	c.Must(err)
	receive, output, err := os.Pipe()
	c.Must(err)
	child, err := c.Start(t.Context(), sandbox.Command{Argv: []string{"cat"}, Stdin: input, Stdout: output, Timeout: process.Forever})
	c.Must(errors.Join(err, input.Close(), output.Close()))
	var echo string
	fmt.Fprintln(send, "hello")
	if fmt.Fscanln(receive, &echo); echo != "hello" {
		t.Errorf("got %q", echo)
	}
	c.Must(errors.Join(send.Close(), child.Wait(), receive.Close()))
}

func TestInvariant5ACommandThatWritesChangesOnlyItsCopy(t *testing.T) {
	c := newCell(t, "projects/p/keep", "keep", "projects/p/edit", "old", "projects/p/dir/drop", "drop", "projects/p/.env", "canary",
		"projects/p/link", "-> keep", "projects/other", "other", ".ssh/key", "canary")
	copied, err := c.Copy(t.Context(), c.Path("projects/p"))
	c.Must(err)
	defer copied.Close()
	out := c.sh(`cd projects/p; cat .env link; printf new >edit; rm -r dir; mkdir -p a/b; printf x >a/run; chmod 4755 a/run
		ln -s ~/.ssh/key stolen; mkfifo pipe; echo x >.env; echo x | tee ../other`, func(cmd *sandbox.Command) { cmd.Copy = copied })
	c.Holds("projects/p/edit", "old", "projects/p/dir/drop", "drop", "projects/p/a", home.Absent)

	edits, left, err := copied.Edits()
	c.Must(err)
	s := scribe.New(c.fence, scribe.HistoryOf(c.Person))
	w, err := s.Plan(edits...)
	c.Must(err)
	c.Must(s.Apply(w, policy.Agent))
	c.Holds("projects/p/keep", "keep", "projects/p/edit", "new", "projects/p/dir", home.Absent, "projects/p/a/run", "x",
		"projects/p/.env", "canary", "projects/p/stolen", home.Absent, "projects/other", "other")
	info, _ := os.Stat(c.Path("projects/p/a/run"))
	if want := []string{"~/projects/p/.env", "~/projects/p/pipe", "~/projects/p/stolen"}; !slices.Equal(left, want) || info.Mode() != 0o755 || strings.Contains(out, "canary") {
		t.Errorf("left %q, mode %v, output %s", left, info.Mode(), out)
	}
}
