package genome

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/process"
)

// A Repository is the genome's folder, and its history in git.
type Repository struct {
	Dir string
	// Sign returns an armoured signature of a commit. If it is nil, commits have none.
	Sign func(payload []byte) (string, error)
	// Signers is the allowed-signers file at which `git verify-commit` is pointed.
	Signers string
}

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
	last, err := r.git(ctx, "", "log", "-1", "--format=%H %B")
	parent, message, _ := strings.Cut(last, " ")
	if err != nil {
		// There is no commit yet, or a crash cut the making of the repository short.
		if err := r.create(ctx); err != nil {
			return "", err
		}
	} else if strings.HasSuffix(message, "\n"+c.trailer()) {
		return parent, g.Write(r.Dir)
	}
	if err := g.Write(r.Dir); err != nil {
		return "", err
	}
	if _, err := r.git(ctx, "", append([]string{"add", "--force", "--"}, FileNames()...)...); err != nil {
		return "", err
	}
	tree, err := r.git(ctx, "", "write-tree")
	if err != nil {
		return "", err
	}
	return r.signAndAppend(ctx, newObject(tree, parent, "reeve", time.Now(), c.message()))
}

func (r Repository) create(ctx context.Context) error {
	_, err := r.git(ctx, "", "init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1")
	if err == nil && r.Signers != "" {
		_, err = r.git(ctx, "", "config", "gpg.ssh.allowedSignersFile", r.Signers)
	}
	return err
}

func (r Repository) signAndAppend(ctx context.Context, o Object) (_ string, err error) {
	if r.Sign != nil {
		if o.Signature, err = r.Sign([]byte(o.Payload)); err != nil {
			return "", err
		}
	}
	return r.Append(ctx, o)
}

// Draft returns a commit by author, to be signed and appended, that changes no
// file. Where there is no history yet, it starts one.
func (r Repository) Draft(ctx context.Context, author string, at time.Time, message string) (Object, error) {
	last, err := r.git(ctx, "", "log", "-1", "--format=%T %H")
	if err != nil {
		var g Genome
		if g, err = Read(r.Dir); err == nil {
			_, err = r.Commit(ctx, g, Commit{Subject: "Start the genome", Principal: "owner", Account: author})
		}
		if err == nil {
			last, err = r.git(ctx, "", "log", "-1", "--format=%T %H")
		}
	}
	tree, parent, _ := strings.Cut(last, " ")
	return newObject(tree, parent, author, at, message), err
}

// Append makes a commit the newest, if its parent still is, and returns its ID.
func (r Repository) Append(ctx context.Context, o Object) (string, error) {
	id, err := r.git(ctx, o.encode(), "hash-object", "-t", "commit", "-w", "--stdin")
	if err == nil {
		_, err = r.git(ctx, "", "update-ref", "HEAD", id, o.parent())
	}
	return id, err
}

// Exists reports whether the genome has a history.
func (r Repository) Exists() bool { return durable.Exists(filepath.Join(r.Dir, ".git")) }

// Objects returns every commit of the history, by its ID.
func (r Repository) Objects(ctx context.Context) (map[string]Object, error) {
	ids, err := r.git(ctx, "", "rev-list", "--ignore-missing", "HEAD")
	if err != nil || ids == "" {
		return nil, err
	}
	out, err := r.command(ids+"\n", "cat-file", "--batch").Output(ctx)
	objects := map[string]Object{}
	for rest := string(out); rest != "" && err == nil; {
		header, body, _ := strings.Cut(rest, "\n")
		var id string
		var size int
		if _, err = fmt.Sscanf(header, "%s commit %d", &id, &size); err != nil || size >= len(body) {
			return nil, fmt.Errorf("git cannot read a commit: %.80s", header)
		}
		objects[id], rest = parseObject(body[:size]), body[size+1:]
	}
	return objects, err
}

// Bundle returns the history as a file that `git clone` reads.
func (r Repository) Bundle(ctx context.Context) ([]byte, error) {
	return r.command("", "bundle", "create", "--quiet", "-", "HEAD", "--branches").Output(ctx)
}

// clearLocks removes what a killed git leaves behind.
func (r Repository) clearLocks() {
	for _, lock := range []string{"index.lock", "HEAD.lock", "config.lock", "refs/heads/main.lock"} {
		os.Remove(filepath.Join(r.Dir, ".git", lock))
	}
}

func (r Repository) git(ctx context.Context, input string, args ...string) (string, error) {
	out, err := r.command(input, args...).Output(ctx)
	return strings.TrimSpace(string(out)), err
}

// command runs git with no configuration but the repository's, and none of its hooks.
func (r Repository) command(input string, args ...string) process.Command {
	return process.Command{
		Program: "git",
		Args: append([]string{
			"--git-dir=" + filepath.Join(r.Dir, ".git"), "--work-tree=" + r.Dir,
			"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.fsync=committed",
			"--no-replace-objects", "-c", "log.showSignature=false", "-c", "maintenance.auto=false",
			"-c", "user.name=reeve", "-c", "user.email=reeve@localhost",
		}, args...),
		Env:   []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null"},
		Dir:   r.Dir,
		Stdin: strings.NewReader(input),
	}
}
