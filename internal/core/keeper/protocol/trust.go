package protocol

import (
	"fmt"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/policy"
)

// Owner is the reply to Owner, SetOwner and OwnerCommit. Key is empty until one is recorded.
type Owner struct {
	Account     string        `json:"account,omitempty"`
	Key         string        `json:"key,omitempty"`
	Fingerprint string        `json:"fingerprint,omitempty"`
	KeyFile     string        `json:"key_file,omitempty"`
	Locked      []policy.Root `json:"locked"`
}

// OwnerKey is a public key, and where its private half is, if that is a file.
type OwnerKey struct {
	Key     string `json:"key,omitempty"`
	KeyFile string `json:"key_file,omitempty"`
}

// SetOwner is the input of SetOwner.
type SetOwner struct {
	OwnerKey
	// Recover replaces a key without its signature.
	Recover bool `json:"recover,omitzero"`
}

// A OwnerCommit is the input of DraftOwnerCommit and OwnerCommit. It locks a root, releases one, or names a new key.
type OwnerCommit struct {
	Lock   policy.Root `json:"lock,omitempty"`
	Unlock policy.Root `json:"unlock,omitempty"`
	OwnerKey
	Time      time.Time `json:"time"`
	Signature string    `json:"signature,omitempty"` // of the Draft
}

// A Draft is the reply to DraftOwnerCommit: a git commit to sign.
type Draft struct {
	Payload string `json:"payload"`
}

// An Export is a genome on its way between machines.
type Export struct {
	Files     map[string]string `json:"files"`
	Made      time.Time         `json:"made,omitzero"`       // by the clock of the machine that it came from
	Signature string            `json:"signature,omitempty"` // of the genome.Manifest of both
	Bundle    []byte            `json:"bundle,omitempty"`    // the history, from Export alone
}

// Signatures counts the genome's commits by who signed them.
type Signatures struct {
	Agent  int    `json:"agent"`
	Owner  int    `json:"owner"`
	Others int    `json:"others"` // unsigned, or by another key: they confer nothing
	Broken string `json:"broken,omitempty"`
}

// String says how the journal and the genome stand, in a line or two.
func (v Verified) String() string {
	text := fmt.Sprintf("Journal: %d records, each following from the last%s.", v.Records, plain.Either(v.Seal == "", "", "; "+v.Seal))
	if v.Break != nil {
		text = fmt.Sprintf("Journal: broken, %s.", v.Seal)
	} else if v.Torn {
		text += "\nIts last line was torn by a crash. That is not tampering: the next record takes note of it."
	}
	if g := v.Genome; g != nil && g.Broken == "" {
		text += fmt.Sprintf("\nGenome commits: %d signed by the agent key, %d by the owner, %d by neither.", g.Agent, g.Owner, g.Others)
	}
	return text
}

// Err is nil where the chain, the seal and the signatures all hold.
func (v Verified) Err() error {
	switch {
	case v.Break != nil:
		return v.Report.Err()
	case v.SealBroken != "":
		return fault.Failed("the journal's seal is broken: %s", v.SealBroken).WithCode("seal-broken").
			Then("Compare the journal with a witness line. Once you know why, `reeve verify --acknowledge` puts that on record.")
	case v.Genome != nil && v.Genome.Broken != "":
		return fault.Failed("the genome's signatures are broken: %s", v.Genome.Broken).WithCode("signature-broken").
			Then("Compare the genome with an export or a backup.")
	}
	return nil
}

// Restore is the input of PlanRestore and Restore.
type Restore struct {
	Change int `json:"change"`
}

// Restored is their reply.
type Restored struct {
	Title    string   `json:"title"`
	Packages []string `json:"packages"`
	Paths    []string `json:"paths"` // those that Restore changed
}
