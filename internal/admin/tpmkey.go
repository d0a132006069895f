package admin

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/process"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy/policyfile"
)

// tpmSuffix marks the file of an owner key that was made in the TPM.
const tpmSuffix = ".tpm"

// tpmPath is the TPM that the policy names, or "" if it is not there.
func tpmPath() string {
	rules, _ := policyfile.Load(layout.Policy)
	if _, err := os.Stat(rules.TPM); err != nil {
		return ""
	}
	return rules.TPM
}

func (a Admin) makeTPMKey(ctx context.Context) (key protocol.OwnerKey, err error) {
	passphrase, err := a.front.Password("A passphrase for the key:")
	defer clear(passphrase)
	if err != nil {
		return key, err
	}
	again, err := a.front.Password("The same again:")
	defer clear(again)
	if err != nil {
		return key, err
	} else if len(again) == 0 || !bytes.Equal(passphrase, again) {
		return key, fault.Usage("cannot make the owner key: the passphrases are empty, or differ").Unchanged()
	}
	file := filepath.Join(layout.Config, "owner-"+strings.ToLower(rand.Text()[:8])+tpmSuffix)
	if err = durable.Mkdir(layout.Config, 0o755); err == nil {
		_, err = tpmKey(ctx, passphrase, "", "make", tpmPath(), file)
	}
	if err != nil {
		return key, fault.Failed("cannot make the owner key: %w", err).Unchanged()
	}
	return ReadOwnerKey(file)
}

func (a Admin) signInTPM(ctx context.Context, file, namespace, message string) (string, error) {
	chip := tpmPath()
	if chip == "" {
		return "", fault.Failed("cannot sign with the owner key: its TPM has gone missing").Then("`sudo reeve setup --recover` replaces the key.")
	}
	passphrase, err := a.front.Password("The owner key's passphrase:")
	defer clear(passphrase)
	if err != nil {
		return "", err
	}
	signature, err := tpmKey(ctx, passphrase, message, "sign", chip, file, namespace)
	if err != nil {
		return "", fault.Failed("cannot sign with the owner key: %w", err).WithCode("cannot-sign").
			Then("The TPM is open only to root and the group tss.").Unchanged()
	}
	return string(signature), nil
}

func tpmKey(ctx context.Context, passphrase []byte, message string, args ...string) ([]byte, error) {
	program, err := process.Sibling("reeve-tpmkey")
	if err != nil {
		return nil, err
	}
	return process.Command{Program: program, Args: args, Stdin: io.MultiReader(bytes.NewReader(passphrase), strings.NewReader("\n"+message))}.Output(ctx)
}
