package client

import (
	"context"

	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/secret"
)

// Status says what reeve manages or, given names, how those packages stand.
func (c *Client) Status(ctx context.Context, packages ...action.Package) (protocol.Status, error) {
	return call[protocol.Status](ctx, c, "Status", protocol.Packages{Packages: packages})
}

// Managed returns the genome, and the change that an undo would take back.
func (c *Client) Managed(ctx context.Context) (protocol.Managed, error) {
	return call[protocol.Managed](ctx, c, "Genome", nil)
}

// History returns every change, and the state of the journal.
func (c *Client) History(ctx context.Context, in protocol.Recall) (protocol.History, error) {
	return call[protocol.History](ctx, c, "History", in)
}

// Why returns the changes that still stand, and that concern those packages.
func (c *Client) Why(ctx context.Context, packages ...action.Package) (protocol.History, error) {
	return call[protocol.History](ctx, c, "Why", protocol.Packages{Packages: packages})
}

// Doctor has the keeper check its own side.
func (c *Client) Doctor(ctx context.Context) (protocol.Findings, error) {
	return call[protocol.Findings](ctx, c, "Doctor", nil)
}

// Cancel drops a proposal, or stops its change if that is not too late.
func (c *Client) Cancel(ctx context.Context, token string) (protocol.Cancelled, error) {
	return call[protocol.Cancelled](ctx, c, "Cancel", protocol.Cancel{Token: token})
}

// Taint ends this connection's unattended authority for good.
func (c *Client) Taint(ctx context.Context) error {
	_, err := call[struct{}](ctx, c, "Taint", nil)
	return err
}

// PlanRestore says what Restore would do.
func (c *Client) PlanRestore(ctx context.Context, change int) (protocol.Restored, error) {
	return call[protocol.Restored](ctx, c, "PlanRestore", protocol.Restore{Change: change})
}

// Restore puts back the files that were saved before a change.
func (c *Client) Restore(ctx context.Context, change int) (protocol.Restored, error) {
	return callAsOwner[protocol.Restored](ctx, c, "Restore", protocol.Restore{Change: change})
}

// Verify checks the journal and the genome's signatures.
func (c *Client) Verify(ctx context.Context) (protocol.Verified, error) {
	return call[protocol.Verified](ctx, c, "Verify", nil)
}

// Acknowledge puts on record that the owner knows why the seal is broken.
func (c *Client) Acknowledge(ctx context.Context) (protocol.Verified, error) {
	return callAsOwner[protocol.Verified](ctx, c, "Acknowledge", nil)
}

// Witness checks a line against the journal or, given none, returns a new one.
func (c *Client) Witness(ctx context.Context, in protocol.Witness) (protocol.Witness, error) {
	return call[protocol.Witness](ctx, c, "Witness", in)
}

// Owner returns the owner's public key, and what it has locked.
func (c *Client) Owner(ctx context.Context) (protocol.Owner, error) {
	return call[protocol.Owner](ctx, c, "Owner", nil)
}

// SetOwner records the owner's key.
func (c *Client) SetOwner(ctx context.Context, in protocol.SetOwner) (protocol.Owner, error) {
	return callAsOwner[protocol.Owner](ctx, c, "SetOwner", in)
}

// DraftOwnerCommit returns the commit that the owner must sign for OwnerCommit.
func (c *Client) DraftOwnerCommit(ctx context.Context, in protocol.OwnerCommit) (protocol.Draft, error) {
	return call[protocol.Draft](ctx, c, "DraftDecree", in)
}

// OwnerCommit commits a lock, a release or a new key that the owner has signed.
func (c *Client) OwnerCommit(ctx context.Context, in protocol.OwnerCommit) (protocol.Owner, error) {
	return callAsOwner[protocol.Owner](ctx, c, "Decree", in)
}

// Export returns the genome's files and history.
func (c *Client) Export(ctx context.Context) (protocol.Export, error) {
	return call[protocol.Export](ctx, c, "Export", nil)
}

// RaiseAirgap stops all cloud traffic.
func (c *Client) RaiseAirgap(ctx context.Context) error {
	_, err := call[struct{}](ctx, c, "RaiseAirgap", nil)
	return err
}

// LowerAirgap allows cloud traffic again.
func (c *Client) LowerAirgap(ctx context.Context) error {
	_, err := callAsOwner[struct{}](ctx, c, "LowerAirgap", nil)
	return err
}

// AddSecret registers a value that must never reach a model.
func (c *Client) AddSecret(ctx context.Context, in protocol.AddSecret) (secret.Entry, error) {
	return callAsOwner[secret.Entry](ctx, c, "AddSecret", in)
}

// ForgetSecret forgets the secret with that fingerprint or name.
func (c *Client) ForgetSecret(ctx context.Context, which string) (secret.Entry, error) {
	return callAsOwner[secret.Entry](ctx, c, "ForgetSecret", protocol.ForgetSecret{Which: which})
}

// ListSecrets lists the registered secrets, without their values.
func (c *Client) ListSecrets(ctx context.Context) (protocol.Secrets, error) {
	return call[protocol.Secrets](ctx, c, "ListSecrets", nil)
}

// LendSecret returns a secret's value, for the program that it is bound to.
func (c *Client) LendSecret(ctx context.Context, in protocol.LendSecret) (protocol.Lent, error) {
	return callAsOwner[protocol.Lent](ctx, c, "LendSecret", in)
}

// Scrub removes secrets from a text that fits in one call.
func (c *Client) Scrub(ctx context.Context, in protocol.Scrub) (protocol.Scrub, error) {
	return call[protocol.Scrub](ctx, c, "Scrub", in)
}
