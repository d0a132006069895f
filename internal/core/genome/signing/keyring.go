// Package signing holds the keys that vouch for the genome: the machine's agent
// key, and the public half of the owner's.
package signing

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/genome"
)

// A Keyring is the folder that holds these files:
//
//	agent-key         the private key with which the keeper signs
//	owner.json        an Owner
//	allowed_signers   the public keys, for git
//
// Its caller keeps other writers out.
type Keyring string

// The names under which keys are allowed to sign.
const (
	ByAgent       = "agent"
	ByOwner       = "owner"
	ByFormerOwner = "former-owner"
)

const format = 1

func (k Keyring) path(name string) string { return filepath.Join(string(k), name) }

// Signers is the path of the allowed-signers file.
func (k Keyring) Signers() string { return k.path("allowed_signers") }

// Sign signs a commit with the agent key, which it makes on first use.
func (k Keyring) Sign(payload []byte) (string, error) {
	signer, err := k.agent()
	if err != nil {
		return "", fmt.Errorf("cannot use the agent key %s: %w", k.path("agent-key"), err)
	}
	if err := k.publish(ByAgent, text(signer.PublicKey())); err != nil {
		return "", err
	}
	signature, err := sshsig.Sign(bytes.NewReader(payload), signer, sshsig.HashSHA512, genome.CommitNamespace)
	if err != nil {
		return "", err
	}
	return string(sshsig.Armor(signature)), nil
}

func (k Keyring) agent() (ssh.Signer, error) {
	data, err := durable.Read(k.path("agent-key"), 16<<10)
	if errors.Is(err, fs.ErrNotExist) {
		_, key, _ := ed25519.GenerateKey(nil) // the system's randomness does not fail
		var block *pem.Block
		if block, err = ssh.MarshalPrivateKey(key, "reeve agent"); err == nil {
			data = pem.EncodeToMemory(block)
			err = durable.Write(k.path("agent-key"), data, 0o600)
		}
	}
	if err != nil {
		return nil, err
	}
	return ssh.ParsePrivateKey(data)
}

// Allowed returns the name of each key that has signed for this machine.
func (k Keyring) Allowed() (map[string]string, error) {
	data, err := durable.Read(k.Signers(), 1<<20)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if name, key, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			names[key] = name
		}
	}
	return names, nil
}

// publish allows a key under a name. There is one owner at a time.
func (k Keyring) publish(name, key string) error {
	names, err := k.Allowed()
	if err != nil || names[key] == name {
		return err
	}
	lines := name + " " + key + "\n"
	for _, other := range slices.Sorted(maps.Keys(names)) {
		was := names[other]
		if was == ByOwner && name == ByOwner {
			was = ByFormerOwner
		}
		if other != key {
			lines += was + " " + other + "\n"
		}
	}
	return durable.Write(k.Signers(), []byte(lines), 0o644)
}

func text(key ssh.PublicKey) string { return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))) }

// ParseKey returns the one public key in a .pub file's text, without its comment.
func ParseKey(line string) (string, error) {
	key, _, options, rest, err := ssh.ParseAuthorizedKey([]byte(strings.TrimPrefix(line, "\ufeff")))
	_, certificate := key.(*ssh.Certificate)
	switch {
	case err != nil:
		return "", fault.Usage("cannot use the owner key: it is not an SSH public key").Then("Give the .pub file that ssh-keygen wrote.")
	case len(bytes.TrimSpace(rest)) > 0:
		return "", fault.Usage("cannot use the owner key: the file holds more than one key")
	case certificate || len(options) > 0 || key.Type() == "ssh-dss":
		return "", fault.Usage("cannot use the owner key: it is a certificate, a DSA key, or has options")
	}
	return text(key), nil
}

// Fingerprint names a key as ssh-keygen does. It is empty for no key.
func Fingerprint(key string) string {
	parsed, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key))
	if err != nil {
		return ""
	}
	return ssh.FingerprintSHA256(parsed)
}

// Signer returns the key that a signature names, and whether it truly signs the message.
func Signer(message, signature, namespace string) (key string, valid bool) {
	parsed, err := sshsig.Unarmor([]byte(signature))
	if err != nil {
		return "", false
	}
	return text(parsed.PublicKey), sshsig.Verify(strings.NewReader(message), parsed, parsed.PublicKey, parsed.HashAlgorithm, namespace) == nil
}
