// Package bed boots throw-away Debian machines under systemd-nspawn, with a
// real systemd, D-Bus, polkit and apt, and no network. The host need not run
// systemd. A bed boots in about two seconds, and ends with its test.
package bed

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reeve/test/product"
)

// Options describe a bed. The zero value is Debian 13 with reeve's programs
// in /opt/reeve and `reeve` on the PATH, but no service.
type Options struct {
	Release Release
	Bare    bool     // without reeve
	Flags   []string // for systemd-nspawn, such as --bind-ro=DIR:/mnt
}

// A Bed is a running machine. What is written in it goes to a temporary folder.
type Bed struct {
	t       testing.TB
	options Options
	lower   string // the release's root, which is never written
	disk    string
	cgroup  string
	boot    *exec.Cmd
	init    string // the host's process ID of the bed's PID 1
}

// Boot starts a bed, or skips the test where it cannot have one.
func Boot(t testing.TB, options Options) *Bed {
	t.Helper()
	product.NeedRoot(t)
	product.Need(t, "systemd-nspawn")
	lower, err := cmp.Or(options.Release, Debian13).Root()
	if err != nil {
		product.Skip(t, "this test needs `make beds`: %v", err)
	}
	mounts := product.Run(t, exec.Command("findmnt", "-n", "-t", "cgroup2", "-o", "TARGET")).Exits(0)
	b := &Bed{t: t, options: options, lower: lower, disk: t.TempDir(),
		cgroup: filepath.Join(strings.Fields(mounts.Stdout)[0], "bed-"+rand.Text()[:10])}
	if !options.Bare {
		b.options.Flags = append([]string{"--bind-ro=" + product.Dir(t) + ":/opt/reeve"}, options.Flags...)
	}
	t.Cleanup(b.down)
	b.up()
	if !options.Bare {
		b.Must("ln", "-s", "/opt/reeve/reeve", "/usr/local/bin/reeve")
	}
	return b
}

// boot gives the machine a /run, a cgroup tree and a writable layer of its own.
// The layer is volatile: a sync inside it would otherwise flush the host's disk.
const boot = `
disk=$1 lower=$2; shift 2
mount -t tmpfs tmpfs /run
mount -t cgroup2 cgroup2 /sys/fs/cgroup
rm -rf "$disk/work"
mkdir -p "$disk/upper" "$disk/work" /run/bed
mount -t overlay overlay -o "volatile,lowerdir=$lower,upperdir=$disk/upper,workdir=$disk/work" /run/bed
exec systemd-nspawn --boot --directory=/run/bed --machine=bed --register=no --keep-unit --private-network \
	--system-call-filter='bpf landlock_create_ruleset landlock_add_rule landlock_restrict_self' "$@"
`

func (b *Bed) up() {
	b.t.Helper()
	if err := os.Mkdir(b.cgroup, 0o755); err != nil {
		b.t.Fatal(err)
	}
	cgroup, err := os.Open(b.cgroup)
	if err != nil {
		b.t.Fatal(err)
	}
	defer cgroup.Close()
	var console bytes.Buffer
	b.boot = exec.Command("unshare", append([]string{"-mCpf", "--kill-child", "--mount-proc",
		"sh", "-ec", boot, "bed", b.disk, b.lower}, b.options.Flags...)...)
	b.boot.Stdout, b.boot.Stderr = &console, &console
	b.boot.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL, UseCgroupFD: true, CgroupFD: int(cgroup.Fd())}
	if err := b.boot.Start(); err != nil {
		b.t.Fatal(err)
	}
	for start := time.Now(); time.Since(start) < 2*time.Minute; time.Sleep(50 * time.Millisecond) {
		procs, _ := os.ReadFile(filepath.Join(b.cgroup, "payload/init.scope/cgroup.procs"))
		if b.init, _, _ = strings.Cut(string(procs), "\n"); b.init == "" {
			continue
		}
		if state := b.Run("systemctl", "is-system-running", "--wait").Stdout; state == "running\n" || state == "degraded\n" {
			return
		}
	}
	b.down()
	b.t.Fatalf("the bed did not boot:\n%s", &console)
}

func (b *Bed) down() {
	if b.boot == nil {
		return
	}
	if err := os.WriteFile(filepath.Join(b.cgroup, "cgroup.kill"), []byte("1"), 0); err != nil {
		b.t.Fatal(err)
	}
	b.boot.Wait()
	b.boot = nil
	b.Eventually("the bed's cgroup is gone", func() bool {
		return exec.Command("find", b.cgroup, "-depth", "-type", "d", "-exec", "rmdir", "{}", "+").Run() == nil
	})
}

// Crash kills every process of the bed at once, and boots it again from what
// they had written. /run and /tmp start empty.
func (b *Bed) Crash() {
	b.t.Helper()
	b.down()
	b.up()
}

// For returns the same bed, reporting to another test, such as a subtest.
// Only the original may Crash.
func (b *Bed) For(t testing.TB) *Bed {
	view := *b
	view.t = t
	return &view
}

// Command prepares a command to run inside, as root, with a clean environment.
func (b *Bed) Command(args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"-t", b.init, "-m", "-u", "-i", "-n", "-p", "-r", "-w",
		"/usr/bin/env", "-i", "HOME=/root", "LANG=C.UTF-8", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"}, args...)...)
}

// Run runs a command inside, as root.
func (b *Bed) Run(args ...string) product.Result {
	b.t.Helper()
	return product.Run(b.t, b.Command(args...))
}

// As runs a command inside, as one of the bed's accounts.
func (b *Bed) As(account string, args ...string) product.Result {
	b.t.Helper()
	return b.Run(append([]string{"runuser", "-u", account, "--"}, args...)...)
}

// Must runs a command that has to succeed, and returns its output, trimmed.
func (b *Bed) Must(args ...string) string {
	b.t.Helper()
	return strings.TrimSpace(b.Run(args...).Exits(0).Stdout)
}

// Sh is Must for a shell script.
func (b *Bed) Sh(script string) string {
	b.t.Helper()
	return b.Must("sh", "-ec", script)
}

// Write makes a file inside, and its folders.
func (b *Bed) Write(path, content string) {
	b.t.Helper()
	cmd := b.Command("sh", "-ec", `mkdir -p "${1%/*}"; cat >"$1"`, "-", path)
	cmd.Stdin = strings.NewReader(content)
	product.Run(b.t, cmd).Exits(0)
}

// Eventually waits, for up to two minutes, until something is so.
func (b *Bed) Eventually(what string, so func() bool) {
	b.t.Helper()
	for start := time.Now(); !so(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			b.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Answer runs a command inside on a terminal. The dialogue alternates the text
// to wait for and the line to type then. All output comes back as Stdout.
func (b *Bed) Answer(dialogue []string, args ...string) product.Result {
	b.t.Helper()
	const script = `
		set timeout 120
		# polkit's agent prints its prompt first, and then hides the typing, which discards what has been typed.
		proc hidden {} {
			foreach tty [glob /dev/pts/\[0-9\]*] {
				if {![catch {exec stty -aF $tty} modes] && [regexp {\sicanon\s.*\s-echo\s} $modes]} { return 1 }
			}
			return 0
		}
		set count [lindex $argv 0]
		# Messages wrap to the terminal, which must not be the size of the developer's.
		set stty_init "cols 1000 rows 1000"
		spawn -noecho {*}[lrange $argv $count+1 end]
		foreach {prompt line} [lrange $argv 1 $count] {
			expect -exact $prompt { sleep 0.1 } default { puts "\nnever asked: $prompt"; exit 99 }
			for {set tries 0} {$prompt eq "Password:" && ![hidden] && $tries < 2000} {incr tries} { sleep 0.05 }
			send -- "$line\r"
		}
		expect timeout { puts "\nit is still waiting"; exit 98 } eof
		exit [lindex [wait] 3]`
	b.Write("/run/answer.exp", script)
	return b.Run(slices.Concat([]string{"expect", "-f", "/run/answer.exp", "--", strconv.Itoa(len(dialogue))}, dialogue, args)...)
}
