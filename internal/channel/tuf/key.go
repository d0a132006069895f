package tuf

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net"
	"path/filepath"

	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
)

// A Key signs for a role. It is an SSH key, Ed25519 or ECDSA P-256, so that
// ssh-agent and the hardware tokens behind it can hold one.
type Key struct {
	signer ssh.Signer
	public *metadata.Key
	id     string
}

// NewKey returns the key that signer holds.
func NewKey(signer ssh.Signer) (Key, error) {
	public, err := ssh.ParsePublicKey(signer.PublicKey().Marshal()) // an agent's is opaque
	if err != nil {
		return Key{}, err
	}
	if kind := public.Type(); kind != ssh.KeyAlgoED25519 && kind != ssh.KeyAlgoECDSA256 {
		return Key{}, fmt.Errorf("it is of type %s, and only Ed25519 and ECDSA P-256 keys can sign a channel", kind)
	}
	k := Key{signer: signer}
	if k.public, err = metadata.KeyFromPublicKey(public.(ssh.CryptoPublicKey).CryptoPublicKey()); err == nil {
		k.id, err = k.public.ID()
	}
	return k, err
}

// OpenKey reads a private key. Given a public key's file, it finds the key in
// the ssh-agent at agentSocket, and stays connected for the life of the process.
func OpenKey(path, agentSocket string) (k Key, err error) {
	signer, err := openSigner(path, agentSocket)
	if err == nil {
		k, err = NewKey(signer)
	}
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return k, fault.Failed("cannot use the key %s: it has a passphrase", path).Then("Load it with ssh-add, and name its .pub file.")
	} else if err != nil {
		return k, fault.Failed("cannot use the key %s: %w", path, err)
	}
	return k, nil
}

func openSigner(path, agentSocket string) (ssh.Signer, error) {
	data, err := durable.Read(path, 64<<10)
	if err != nil {
		return nil, err
	}
	public, _, _, _, err := ssh.ParseAuthorizedKey(data)
	if err != nil {
		return ssh.ParsePrivateKey(data)
	}
	conn, err := net.Dial("unix", agentSocket)
	if err != nil {
		return nil, fmt.Errorf("it is a public key, and ssh-agent does not answer: %w", err)
	}
	signers, err := agent.NewClient(conn).Signers()
	for _, signer := range signers {
		if bytes.Equal(signer.PublicKey().Marshal(), public.Marshal()) {
			return signer, nil
		}
	}
	conn.Close()
	return nil, errors.Join(errors.New("ssh-agent does not hold it"), err)
}

// makeKey makes an online key, and saves it in dir under its ID.
func makeKey(dir string) (Key, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return Key{}, err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return Key{}, err
	}
	signer, err := ssh.NewSignerFromSigner(private)
	if err != nil {
		return Key{}, err
	}
	k, err := NewKey(signer)
	if err == nil {
		err = durable.Write(filepath.Join(dir, k.id), pem.EncodeToMemory(block), 0o600)
	}
	return k, err
}

// A tufSigner is a Key as go-tuf wants it.
type tufSigner struct{ Key }

func (s tufSigner) PublicKey(...signature.PublicKeyOption) (crypto.PublicKey, error) {
	return s.public.ToPublicKey()
}

func (s tufSigner) SignMessage(message io.Reader, _ ...signature.SignOption) ([]byte, error) {
	data, err := io.ReadAll(message)
	if err != nil {
		return nil, err
	}
	signed, err := s.signer.Sign(rand.Reader, data)
	if err != nil {
		return nil, err
	} else if signed.Format == ssh.KeyAlgoED25519 {
		return signed.Blob, nil
	}
	var pair struct{ R, S *big.Int } // SSH has two mpints where TUF has DER
	if err := ssh.Unmarshal(signed.Blob, &pair); err != nil {
		return nil, err
	}
	return asn1.Marshal(pair)
}
