package seal

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/google/go-tpm/legacy/tpm2"
	"github.com/google/go-tpm/tpmutil"

	"reeve/internal/core/tpm"
)

// Index is the NV index of reeve's counter, in the range that belongs to the TPM's owner.
const Index tpmutil.Handle = 0x01b7ee5e

const (
	typeCounter tpm2.NVAttr = 1 << 4 // TPM_NT_COUNTER
	attributes              = typeCounter | tpm2.AttrAuthWrite | tpm2.AttrAuthRead | tpm2.AttrNoDA
)

// errForeign is for a chip that answers, with something at Index that reeve did not put there.
var errForeign = fmt.Errorf("its NV index %#x is not reeve's counter", uint32(Index))

type chip struct{ io.ReadWriteCloser }

func open(path string) (chip, error) {
	c, err := tpm.Open(path)
	return chip{c}, err
}

// A reading is the counter as the chip has it. The zero value is no counter.
type reading struct {
	id    string // tells one definition of the index from the next
	value uint64 // zero until the first increment
}

func (c chip) read() (r reading, err error) {
	public, err := tpm2.NVReadPublic(c, Index)
	if e, ok := errors.AsType[tpm2.HandleError](err); ok && e.Code == tpm2.RCHandle {
		return r, nil
	} else if err != nil {
		return r, err
	}
	if public.Attributes&^tpm2.AttrWritten != attributes {
		return r, errForeign
	}
	if r.id = short(public.AuthPolicy); public.Attributes&tpm2.AttrWritten == 0 {
		return r, nil
	}
	data, err := tpm2.NVReadEx(c, Index, Index, "", 8)
	if _, password := errors.AsType[tpm2.SessionError](err); password {
		return r, errForeign
	} else if err == nil && len(data) == 8 {
		r.value = binary.BigEndian.Uint64(data)
	}
	return r, err
}

// define makes the counter. Its policy digest is random and authorizes nothing: it is the counter's ID.
func (c chip) define() error {
	id := make([]byte, sha256.Size)
	rand.Read(id)
	return tpm2.NVDefineSpaceEx(c, tpm2.HandleOwner, "", tpm2.NVPublic{
		NVIndex: Index, NameAlg: tpm2.AlgSHA256, AuthPolicy: id, DataSize: 8, Attributes: attributes,
	}, tpm2.AuthCommand{Session: tpm2.HandlePasswordSession, Attributes: tpm2.AttrContinueSession})
}

func (c chip) increment() (reading, error) {
	if err := tpm2.NVIncrement(c, Index, ""); err != nil {
		return reading{}, err
	}
	return c.read()
}

// seeds names the endorsement seed, which a chip keeps for life, and the
// owner's, which clearing replaces. One that a password guards is "".
func (c chip) seeds() (endorsement, owner string) {
	name := func(hierarchy tpmutil.Handle) string {
		handle, public, _, _, _, _, err := tpm2.CreatePrimaryEx(c, hierarchy, tpm2.PCRSelection{}, "", "", tpm2.Public{
			Type: tpm2.AlgECC, NameAlg: tpm2.AlgSHA256, Attributes: tpm2.FlagSignerDefault,
			ECCParameters: &tpm2.ECCParams{Sign: &tpm2.SigScheme{Alg: tpm2.AlgECDSA, Hash: tpm2.AlgSHA256}, CurveID: tpm2.CurveNISTP256},
		})
		if err != nil {
			return ""
		}
		tpm2.FlushContext(c, handle)
		return short(public)
	}
	return name(tpm2.HandleEndorsement), name(tpm2.HandleOwner)
}

func short(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
