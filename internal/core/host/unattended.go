package host

// Unattended marks an upgrade that nobody reviews. Only the package manager's driver has a part in it.
type Unattended struct {
	// Only, if set, narrows it to these packages and what they need, by the lists as they stand.
	Only []string
}

// Narrowed reports whether there is an upgrade, and it is of some packages only.
func (u *Unattended) Narrowed() bool { return u != nil && len(u.Only) > 0 }
