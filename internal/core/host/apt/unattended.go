package apt

import (
	"cmp"
	"context"

	stem "reeve/internal/core/stem/apt"
)

// LockHolder names the program that is changing packages or refreshing the lists, or returns "".
func LockHolder() string {
	return cmp.Or(stem.HolderOf(stem.OuterLock), stem.HolderOf(stem.InnerLock), stem.HolderOf("/var/lib/apt/lists/lock"))
}

// noteUnkept marks the upgrades that have no way back, so that an unattended run can make them apart.
func (d *draft) noteUnkept(context.Context) error {
	for i := 0; i < len(d.facts.Upgrade) && d.Unattended != nil; i++ {
		p := &d.facts.Upgrade[i]
		p.Unkept = d.known[release{p.Name, p.From}] == nil && d.db.Installed[p.Name].OnDisk() == ""
	}
	return nil
}
