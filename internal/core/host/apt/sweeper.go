package apt

import "reeve/internal/core/host"

// LedgerID is what the stem's ledger calls a part, once that has been staged.
func LedgerID(part *host.Plan) string {
	d, _ := decode[detail](part.Detail)
	return d.Work.ID
}
