package signing

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/policy"
)

// An Owner is what the machine knows of its owner. The zero value is a machine that has not been set up.
type Owner struct {
	Account string   `json:"account"`
	Key     string   `json:"key"`
	KeyFile string   `json:"key_file,omitempty"` // where a client may look for the private half
	Former  []string `json:"former,omitempty"`
	// OwnerCommit is the owner's latest commit, which names every locked root. It is
	// kept here so that nothing done to the history can lift a lock.
	OwnerCommit genome.Object `json:"decree,omitzero"`
}

// Owner returns the owner's record.
func (k Keyring) Owner() (o Owner, err error) {
	if err = durable.Load(k.path("owner.json"), format, &o); errors.Is(err, fs.ErrNotExist) {
		return Owner{}, nil
	}
	return o, err
}

// SetOwner replaces the owner's record.
func (k Keyring) SetOwner(o Owner) error {
	if err := k.publish(ByOwner, o.Key); err != nil {
		return err
	}
	return durable.Save(k.path("owner.json"), format, o, 0o644)
}

// PassTo makes key the owner's. What the old key locked stays locked.
func (o *Owner) PassTo(key, file string) {
	if o.Key != "" && o.Key != key {
		o.Former = append(o.Former, o.Key)
	}
	o.Key, o.KeyFile = key, file
}

// Check returns nil only if the owner's present key signs the message.
func (o Owner) Check(message, signature, namespace string) error {
	switch key, valid := Signer(message, signature, namespace); {
	case signature == "":
		return errors.New("it is not signed")
	case key == "":
		return errors.New("its signature cannot be read")
	case key != o.Key:
		return fmt.Errorf("it is signed by %s, and the owner's key is %s", Fingerprint(key), Fingerprint(o.Key))
	case !valid:
		return errors.New("it is not what the owner signed")
	}
	return nil
}

const lockedTrailer = "\nLocked:"

// OwnerCommitMessage is the message of a commit that locks just those roots.
func OwnerCommitMessage(subject, key string, locked []policy.Root) string {
	message := subject + "\n\nOwner-Key: " + key + lockedTrailer
	for _, root := range locked {
		message += " " + string(root)
	}
	return message + "\n"
}

// Locked checks the signature of the owner's commit, and returns the roots that it locks.
func (o Owner) Locked() (roots []policy.Root, err error) {
	if o.OwnerCommit == (genome.Object{}) {
		return nil, nil
	}
	key, valid := Signer(o.OwnerCommit.Payload, o.OwnerCommit.Signature, genome.CommitNamespace)
	if !valid || key != o.Key && !slices.Contains(o.Former, key) {
		return policy.Roots(), fault.Failed("cannot tell what is locked: the owner's signature in owner.json is not valid").WithCode("lock-invalid").
			Then("Every root counts as locked. `reeve lock` or `reeve unlock` signs the list anew.")
	}
	_, list, _ := strings.Cut(o.OwnerCommit.Payload, lockedTrailer)
	for root := range strings.FieldsSeq(list) {
		roots = append(roots, policy.Root(root))
	}
	return roots, nil
}
