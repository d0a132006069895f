package genome

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/core/durable"
	"reeve/internal/core/process"
)

// A Repository is the genome's folder, and its history in git.
type Repository struct{ Dir string }

// A Commit describes one change for the history.
type Commit struct {
	Change    int
	Subject   string
	Request   string
	Principal string
	Account   string
}

func (c Commit) message() string {
	var request string
	if c.Request != "" {
		request = "Request: " + c.Request + "\n"
	}
	return fmt.Sprintf("%s\n\n%sPrincipal: %s\nAccount: %s\n%s\n", c.Subject, request, c.Principal, c.Account, c.trailer())
}

func (c Commit) trailer() string { return fmt.Sprint("Change: ", c.Change) }

// Commit writes g and records it as one commit, whose ID it returns. It is
// safe to repeat after a crash. The caller keeps other writers out.
func (r Repository) Commit(ctx context.Context, g Genome, c Commit) (string, error) {
	id, err := r.commit(ctx, g, c)
	if err != nil {
		return "", fmt.Errorf("cannot commit the genome: %w", err)
	}
	return id, nil
}

func (r Repository) commit(ctx context.Context, g Genome, c Commit) (string, error) {
	if err := durable.Mkdir(r.Dir, 0o755); err != nil {
		return "", err
	}
	r.clearLocks()
	if last, err := r.git(ctx, "", "log", "-1", "--format=%H %B"); err != nil {
		// There is no commit yet, or a crash cut the making of the repository short.
		if _, err := r.git(ctx, "", "init", "--quiet", "--template=", "--initial-branch=main"); err != nil {
			return "", err
		}
	} else if id, message, _ := strings.Cut(last, " "); strings.HasSuffix(message, "\n"+c.trailer()) {
		return id, g.Write(r.Dir)
	}
	if err := g.Write(r.Dir); err != nil {
		return "", err
	}
	if _, err := r.git(ctx, "", append([]string{"add", "--force", "--"}, FileNames()...)...); err != nil {
		return "", err
	}
	if _, err := r.git(ctx, c.message(), "commit", "--quiet", "--allow-empty", "--cleanup=verbatim", "--file=-"); err != nil {
		return "", err
	}
	return r.git(ctx, "", "rev-parse", "HEAD")
}

// clearLocks removes what a killed git leaves behind.
func (r Repository) clearLocks() {
	for _, lock := range []string{"index.lock", "HEAD.lock", "config.lock", "refs/heads/main.lock"} {
		os.Remove(filepath.Join(r.Dir, ".git", lock))
	}
}

// git runs with no configuration but the repository's, and none of its hooks.
func (r Repository) git(ctx context.Context, input string, args ...string) (string, error) {
	out, err := process.Command{
		Program: "git",
		Args: append([]string{
			"--git-dir=" + filepath.Join(r.Dir, ".git"), "--work-tree=" + r.Dir,
			"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.fsync=committed",
			"-c", "commit.gpgSign=false", "-c", "log.showSignature=false", "-c", "maintenance.auto=false",
			"-c", "user.name=reeve", "-c", "user.email=reeve@localhost",
		}, args...),
		Env:   []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null"},
		Dir:   r.Dir,
		Stdin: strings.NewReader(input),
	}.Output(ctx)
	return strings.TrimSpace(string(out)), err
}
