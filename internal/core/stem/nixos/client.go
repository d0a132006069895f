package nixos

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/base/process"
)

// evaluator is the UID that runs Nix for a configuration that belongs to root.
// It is in a range that systemd leaves unused, and services.reeve declares it as reeve-nix.
// Nobody's UID would not do: any other process that has it could steer the evaluation.
const evaluator = 65529

// A client runs Nix without root, through the daemon, in a home of its own.
// Nix expressions can read files and start fetchers, so root never evaluates one.
type client struct {
	home string
	as   *syscall.Credential // nil where this process is not root
}

// newClient returns a client that can read the configuration: the folder's
// owner, who decides what the system is anyway, or else the evaluator.
func newClient(c Configuration) (n *client, err error) {
	n = &client{}
	if os.Geteuid() == 0 {
		n.as = &syscall.Credential{Uid: evaluator, Gid: account.Nobody}
		if c.uid != 0 {
			n.as = &syscall.Credential{Uid: c.uid, Gid: c.gid}
		}
	}
	if n.home, err = os.MkdirTemp("/tmp", "reeve-nix-"); err != nil {
		return nil, err
	}
	// Git reads a repository of root's for another account only where it is told to.
	err = n.put(".gitconfig", "[safe]\n\tdirectory = *\n")
	if err != nil {
		n.close()
		return nil, err
	}
	return n, nil
}

// put writes a file in the client's home. All of them must be put before the first command.
func (n *client) put(name, content string) error {
	path := filepath.Join(n.home, name)
	return errors.Join(os.WriteFile(path, []byte(content), 0o644), os.Chmod(path, 0o644))
}

func (n *client) close() { os.RemoveAll(n.home) }

func (n *client) command(program string, args ...string) process.Command {
	if n.as != nil {
		os.Lchown(n.home, int(n.as.Uid), int(n.as.Gid)) // if this fails, Nix says that it has no home
	}
	if program == "nix" {
		args = append([]string{"--extra-experimental-features", "nix-command flakes"}, args...)
	}
	return process.Command{
		Program: program, Args: args, As: n.as, Timeout: 30 * time.Minute, MaxOutput: 256 << 20,
		Env: append(process.ProxyEnv(), "HOME="+n.home, "TMPDIR="+n.home, "USER=reeve", "NIX_REMOTE=daemon", "NO_COLOR=1"),
	}
}

// Query runs nix-store on paths, and returns the lines of its answer. It
// evaluates nothing, and runs as this process does.
func Query(ctx context.Context, paths []StorePath, args ...string) ([]string, error) {
	var in strings.Builder
	for _, path := range paths {
		in.WriteString(string(path) + "\n")
	}
	if len(paths) > 0 {
		args = append(args, "--stdin")
	}
	out, err := process.Command{
		Program: "nix-store", Args: args, Stdin: strings.NewReader(in.String()),
		Env: []string{"NIX_REMOTE=daemon"}, Timeout: time.Hour, MaxOutput: 256 << 20,
	}.Output(ctx)
	if err != nil {
		return nil, diagnose("ask the Nix store", err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), nil
}

// Related returns the paths that stand in a relation, such as --requisites, to those given.
func Related(ctx context.Context, relation string, paths ...StorePath) ([]StorePath, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	lines, err := Query(ctx, paths, "--query", relation)
	return asPaths(lines), err
}

func asPaths(lines []string) []StorePath {
	paths := make([]StorePath, len(lines))
	for i, line := range lines {
		paths[i] = StorePath(line)
	}
	return paths
}

// size adds up what the store has on record for paths.
func size(ctx context.Context, paths []StorePath) (total int64, err error) {
	if len(paths) == 0 {
		return 0, nil
	}
	lines, err := Query(ctx, paths, "--query", "--size")
	for _, line := range lines {
		bytes, _ := strconv.ParseInt(line, 10, 64)
		total += bytes
	}
	return total, err
}
