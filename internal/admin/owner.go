package admin

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/genome"
	"reeve/internal/core/keeper/protocol"
)

// OwnerCommit has the owner sign a lock, a release or a new key, and the keeper
// commit it. keyFile, if set, is where the owner's present key is.
func (a Admin) OwnerCommit(ctx context.Context, d protocol.OwnerCommit, keyFile string) (protocol.Owner, error) {
	d.Time = time.Now()
	var draft protocol.Draft
	owner, err := a.keeper.Owner(ctx)
	if err == nil {
		draft, err = a.keeper.DraftOwnerCommit(ctx, d)
	}
	if err == nil {
		d.Signature, err = a.sign(ctx, owner, keyFile, genome.CommitNamespace, draft.Payload)
	}
	if err != nil {
		return owner, err
	}
	return a.keeper.OwnerCommit(ctx, d)
}

// ReadOwnerKey reads a public key from a .pub file, or from beside a private key, which it does not open.
func ReadOwnerKey(path string) (key protocol.OwnerKey, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return key, err
	}
	private := strings.TrimSuffix(path, ".pub")
	data, err := durable.Read(private+".pub", 64<<10)
	if err != nil {
		return key, fault.Usage("cannot read the owner's public key: %w", err).Then("`ssh-keygen -y -f KEY >KEY.pub` writes it.")
	}
	if key.Key = strings.ToValidUTF8(string(data), ""); isFile(private) {
		key.KeyFile = private
	}
	return key, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// sign leaves the private key to ssh-keygen, which knows ssh-agent, hardware
// tokens and passphrases. No program of reeve's reads it.
func (a Admin) sign(ctx context.Context, owner protocol.Owner, keyFile, namespace, message string) (string, error) {
	if keyFile == "" && isFile(owner.KeyFile) {
		keyFile = owner.KeyFile
	}
	if keyFile == "" && owner.Key != "" {
		for _, key := range a.homeKeys() {
			if strings.Contains(key.Key, owner.Key) {
				keyFile = key.KeyFile
				break
			}
		}
	}
	fromAgent := keyFile == ""
	if fromAgent { // given only a public key, ssh-keygen asks ssh-agent
		dir, err := os.MkdirTemp("", "reeve-key")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)
		keyFile = filepath.Join(dir, "owner.pub")
		if err := os.WriteFile(keyFile, []byte(owner.Key+"\n"), 0o600); err != nil {
			return "", err
		}
	}
	keyFile, err := filepath.Abs(keyFile)
	if err != nil {
		return "", err
	}
	if strings.HasSuffix(keyFile, tpmSuffix) {
		return a.signInTPM(ctx, keyFile, namespace, message)
	}
	command := openSSH("ssh-keygen", "-q", "-Y", "sign", "-n", namespace, "-f", keyFile)
	command.Stdin = strings.NewReader(message)
	signature, err := command.Output(ctx)
	if exit, ok := errors.AsType[*process.ExitError](err); ok && fromAgent && strings.Contains(exit.Stderr, keyFile) {
		err = errors.New("its private half is in neither ~/.ssh nor ssh-agent")
	}
	if err != nil {
		return "", fault.Failed("cannot sign with the owner key %s: %w", owner.Fingerprint, err).WithCode("cannot-sign").
			Then("Give the key's file with --key, or add it to ssh-agent (under sudo, with --preserve-env=SSH_AUTH_SOCK).").Unchanged()
	}
	return string(signature), nil
}

// openSSH is one of OpenSSH's programs, with the person's ssh-agent and terminal.
func openSSH(program string, args ...string) process.Command {
	command := process.Command{Program: program, Args: args, Terminal: true, Timeout: 5 * time.Minute}
	for _, name := range []string{"SSH_AUTH_SOCK", "SSH_ASKPASS", "SSH_SK_PROVIDER", "DISPLAY", "WAYLAND_DISPLAY"} {
		if value, set := os.LookupEnv(name); set {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	return command
}

// homeKeys lists the keys of which the person's ~/.ssh has both halves.
func (a Admin) homeKeys() (keys []protocol.OwnerKey) {
	dir := filepath.Join(a.session.Person.HomeDir(), ".ssh")
	names, _ := fs.Glob(os.DirFS(dir), "*.pub")
	for _, name := range names {
		if path := filepath.Join(dir, name); isFile(path) {
			if key, err := ReadOwnerKey(path); err == nil && key.KeyFile != "" {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// chooseKey offers the person's SSH keys, and a new one. The result is empty if they want none.
func (a Admin) chooseKey(ctx context.Context) (protocol.OwnerKey, error) {
	keys := a.homeKeys()
	var options []string
	fresh := filepath.Join(a.session.Person.HomeDir(), ".ssh", "reeve-owner")
	for _, key := range keys {
		options = append(options, key.KeyFile)
	}
	held, err := openSSH("ssh-add", "-L").Output(ctx)
	for line := range strings.Lines(string(held)) {
		if fields := strings.Fields(line); err == nil && len(fields) > 1 {
			keys = append(keys, protocol.OwnerKey{Key: line})
			options = append(options, "in ssh-agent: "+fields[0]+" "+strings.Join(fields[2:], " "))
		}
	}
	options = append(options, "a new key, in a file under a passphrase")
	if tpmPath() != "" {
		options = append(options, "a new key, in this machine's TPM under a passphrase")
	}
	n, err := a.front.Choose("The owner key locks parts of the genome and signs exports.", append(options, "none for now"))
	switch {
	case err != nil || n == len(options):
		return protocol.OwnerKey{}, err
	case n > len(keys):
		return a.makeTPMKey(ctx)
	case n < len(keys):
		return keys[n], nil
	}
	for isFile(fresh) {
		fresh += "-new"
	}
	var as *syscall.Credential
	if !a.session.IsPerson() {
		if as, err = a.session.Person.Credential(); err != nil {
			return protocol.OwnerKey{}, err
		}
	}
	generate := openSSH("ssh-keygen", "-q", "-t", "ed25519", "-C", "reeve owner", "-f", fresh) // it makes ~/.ssh
	generate.As, generate.Stdin, generate.Stdout = as, os.Stdin, os.Stderr
	if err := generate.Run(ctx); err != nil {
		return protocol.OwnerKey{}, fault.Failed("cannot make the owner key: %w", err)
	}
	return ReadOwnerKey(fresh)
}
