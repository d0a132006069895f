package main

import (
	"crypto"
	"encoding/asn1"
	"errors"
	"fmt"
	"io"
	"math/big"

	"github.com/google/go-tpm/legacy/tpm2"
	"github.com/google/go-tpm/tpmutil"
)

// A key is a crypto.Signer on P-256 whose private half only one chip can
// unwrap. The chip counts wrong passphrases, and locks out after too many.
type key struct {
	chip    io.ReadWriter
	auth    string
	wrapped struct {
		Public  []byte `json:"public"`
		Private []byte `json:"private"`
	}
}

// parent derives the same storage key each time, until the chip is cleared.
func (k *key) parent() (tpmutil.Handle, error) {
	handle, _, err := tpm2.CreatePrimary(k.chip, tpm2.HandleOwner, tpm2.PCRSelection{}, "", "", tpm2.Public{
		Type: tpm2.AlgECC, NameAlg: tpm2.AlgSHA256, Attributes: tpm2.FlagStorageDefault | tpm2.FlagNoDA,
		ECCParameters: &tpm2.ECCParams{Symmetric: &tpm2.SymScheme{Alg: tpm2.AlgAES, KeyBits: 128, Mode: tpm2.AlgCFB}, CurveID: tpm2.CurveNISTP256},
	})
	return handle, err
}

func (k *key) create() error {
	parent, err := k.parent()
	if err != nil {
		return err
	}
	defer tpm2.FlushContext(k.chip, parent)
	k.wrapped.Private, k.wrapped.Public, _, _, _, err = tpm2.CreateKey(k.chip, parent, tpm2.PCRSelection{}, "", k.auth, tpm2.Public{
		Type: tpm2.AlgECC, NameAlg: tpm2.AlgSHA256, Attributes: tpm2.FlagSignerDefault &^ tpm2.FlagRestricted,
		ECCParameters: &tpm2.ECCParams{Sign: &tpm2.SigScheme{Alg: tpm2.AlgECDSA, Hash: tpm2.AlgSHA256}, CurveID: tpm2.CurveNISTP256},
	})
	return err
}

// Public is nil for a damaged file.
func (k *key) Public() crypto.PublicKey {
	area, err := tpm2.DecodePublic(k.wrapped.Public)
	if err != nil {
		return nil
	}
	public, _ := area.Key()
	return public
}

func (k *key) Sign(_ io.Reader, digest []byte, _ crypto.SignerOpts) ([]byte, error) {
	parent, err := k.parent()
	if err != nil {
		return nil, err
	}
	defer tpm2.FlushContext(k.chip, parent)
	handle, _, err := tpm2.Load(k.chip, parent, "", k.wrapped.Public, k.wrapped.Private)
	if _, refused := errors.AsType[tpm2.ParameterError](err); refused {
		return nil, fmt.Errorf("the key is another TPM's, or this one has been cleared: %w", err)
	} else if err != nil {
		return nil, err
	}
	defer tpm2.FlushContext(k.chip, handle)
	signature, err := tpm2.Sign(k.chip, handle, k.auth, digest, nil, nil)
	if e, ok := errors.AsType[tpm2.SessionError](err); ok && e.Code == tpm2.RCAuthFail {
		return nil, errors.New("the passphrase is wrong")
	} else if err != nil {
		return nil, err
	}
	return asn1.Marshal(struct{ R, S *big.Int }{signature.ECC.R, signature.ECC.S})
}
