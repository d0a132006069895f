// Command reeve-tpmkey makes an owner key inside a TPM, and signs with it. It is
// to such a key what ssh-keygen is to a file, and reeve runs it the same way.
//
//	reeve-tpmkey make TPM FILE                 writes FILE and FILE.pub
//	reeve-tpmkey sign TPM FILE NAMESPACE       prints an SSH signature
//
// Standard input has the passphrase on its first line, and then any message.
package main

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"io"
	"log"
	"os"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"reeve/internal/base/durable"
	"reeve/internal/core/tpm"
)

const format = 1

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if !(len(args) == 3 && args[0] == "make" || len(args) == 4 && args[0] == "sign") {
		return errors.New("usage: reeve-tpmkey make TPM FILE | sign TPM FILE NAMESPACE")
	}
	in := bufio.NewReader(os.Stdin)
	passphrase, err := in.ReadSlice('\n')
	if err != nil {
		return errors.New("cannot read the passphrase: it is missing, or too long")
	}
	auth := sha256.Sum256(passphrase) // a TPM takes no more than a digest's length
	chip, err := tpm.Open(args[1])
	if err != nil {
		return err
	}
	defer chip.Close()
	k := &key{chip: chip, auth: string(auth[:])}
	if args[0] == "make" {
		return makeKey(k, args[2])
	}
	return sign(k, args[2], args[3], in)
}

func makeKey(k *key, file string) error {
	if err := k.create(); err != nil {
		return err
	}
	public, err := ssh.NewPublicKey(k.Public())
	if err != nil {
		return err
	}
	return errors.Join(durable.Save(file, format, k.wrapped, 0o644), durable.Write(file+".pub", ssh.MarshalAuthorizedKey(public), 0o644))
}

func sign(k *key, file, namespace string, message io.Reader) error {
	if err := durable.Load(file, format, &k.wrapped); err != nil {
		return err
	}
	signer, err := ssh.NewSignerFromSigner(k)
	if err != nil {
		return err
	}
	signature, err := sshsig.Sign(message, signer, sshsig.HashSHA512, namespace)
	if err == nil {
		_, err = os.Stdout.Write(sshsig.Armor(signature))
	}
	return err
}
