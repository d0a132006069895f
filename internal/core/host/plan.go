package host

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
)

// A Plan is one driver's part of a change.
type Plan struct {
	Facts Facts `json:"facts"`
	// Genome is the request's After, with what only the host could know: the
	// provider of a virtual package, unfree consents, held versions, adopted
	// packages, a moved source, the genome of a generation to follow.
	Genome genome.Genome `json:"genome"`
	// Record is what the host wants to remember once this plan is applied, such
	// as which packages reeve brought. It comes back in the next Request.
	Record jsontext.Value `json:"record,omitzero"`
	// Detail is the host's own account of how to apply the plan, and to undo it.
	Detail jsontext.Value `json:"detail,omitzero"`
	// Early has this part activated with those of the early rows.
	Early bool `json:"-"`
}

// Facts are all that a review shows of a plan, and all that policy judges.
type Facts struct {
	Add      []Package       `json:"add"`
	Remove   []Package       `json:"remove"`
	Upgrade  []Package       `json:"upgrade"`             // any change of version, down as well as up
	KeptBack []Package       `json:"kept_back,omitempty"` // upgrades that a hold, a pin or the like prevents
	Marks    []string        `json:"marks,omitempty"`     // bookkeeping, each a phrase: "mark curl as chosen by hand"
	Options  []Option        `json:"options,omitempty"`
	Groups   []Membership    `json:"groups,omitempty"`
	Units    []UnitChange    `json:"units,omitempty"`
	Settings []SettingChange `json:"settings,omitempty"`
	Ports    []PortChange    `json:"ports,omitempty"`
	Sources  []SourceChange  `json:"sources,omitempty"`
	Build    []string        `json:"build,omitempty"` // what would be built from source
	Delete   []Deletion      `json:"delete,omitempty"`

	DownloadBytes int64 `json:"download_bytes"`
	DiskBytes     int64 `json:"disk_bytes"` // negative where space is freed

	// MovesSource says that the channel or the lock file moves, whatever the genome had on record.
	MovesSource bool `json:"moves_source,omitzero"`
	// Access says that SSH or the firewall changes, and Remote by which route a remote login asked for that.
	Access bool  `json:"access,omitzero"`
	Remote Route `json:"remote,omitempty"`
	// Unfree names each package whose licence needs a consent not given before.
	Unfree []string `json:"unfree,omitempty"`
	// Pending lists the owner's own edits that would be activated too.
	Pending []string `json:"pending,omitempty"`
	// Drops names the accounts, packages and units that go by those edits. In a rebuild, only the accounts.
	Drops []string `json:"drops,omitempty"`
	// Reboot says why one will be needed: "the kernel changes".
	Reboot string `json:"reboot,omitempty"`
	// NoReboot says that the host knows that none will be needed. With neither, it cannot tell.
	NoReboot bool `json:"no_reboot,omitzero"`
	// Displaced names the packages that someone chose, and that go though the request did not name them.
	Displaced []string `json:"displaced,omitempty"`
	// Absent names the packages that a removal asked for, and that are not installed.
	Absent []string `json:"absent,omitempty"`
	// LeftOut names the entries of a sync's genome that cannot be had, and Later those that a second sync has to bring.
	LeftOut []string `json:"left_out,omitempty"`
	Later   []string `json:"later,omitempty"`
	// Released names each package whose hold is lifted, whoever made the hold.
	Released []string `json:"released,omitempty"`
	// Irreversible says why the change cannot be undone: "curl 7.88 can no longer be had".
	Irreversible string `json:"irreversible,omitempty"`
	// Lasting says that an undo takes back only some of the change, as where it also restarts a service.
	Lasting bool `json:"lasting,omitzero"`
	// Warnings are whole sentences. The keeper adds those that follow from the fields above.
	Warnings []string `json:"warnings"`
}

// Empty reports whether the machine would stay exactly as it is.
func (f Facts) Empty() bool {
	return len(f.Add)+len(f.Remove)+len(f.Upgrade)+len(f.Marks)+len(f.Options)+
		len(f.Groups)+len(f.Units)+len(f.Build)+len(f.Delete)+len(f.Pending)+len(f.Settings)+len(f.Ports)+len(f.Sources) == 0
}

// And returns the facts of two parts together.
func (f Facts) And(g Facts) Facts {
	known := func(f Facts) bool { return f.NoReboot || len(f.Add)+len(f.Remove)+len(f.Upgrade)+len(f.Options) == 0 }
	return Facts{
		Add: slices.Concat(f.Add, g.Add), Remove: slices.Concat(f.Remove, g.Remove), Upgrade: slices.Concat(f.Upgrade, g.Upgrade),
		KeptBack: slices.Concat(f.KeptBack, g.KeptBack), Marks: slices.Concat(f.Marks, g.Marks),
		Options: slices.Concat(f.Options, g.Options), Groups: slices.Concat(f.Groups, g.Groups), Units: slices.Concat(f.Units, g.Units),
		Settings: slices.Concat(f.Settings, g.Settings), Build: slices.Concat(f.Build, g.Build), Delete: slices.Concat(f.Delete, g.Delete),
		DownloadBytes: f.DownloadBytes + g.DownloadBytes, DiskBytes: f.DiskBytes + g.DiskBytes,
		MovesSource: f.MovesSource || g.MovesSource, Unfree: slices.Concat(f.Unfree, g.Unfree), Pending: slices.Concat(f.Pending, g.Pending),
		Reboot: cmp.Or(f.Reboot, g.Reboot), NoReboot: (f.NoReboot || g.NoReboot) && known(f) && known(g),
		Displaced: slices.Concat(f.Displaced, g.Displaced), Absent: slices.Concat(f.Absent, g.Absent),
		Sources: slices.Concat(f.Sources, g.Sources), Drops: slices.Concat(f.Drops, g.Drops),
		LeftOut: slices.Concat(f.LeftOut, g.LeftOut), Later: slices.Concat(f.Later, g.Later),
		Ports: slices.Concat(f.Ports, g.Ports), Access: f.Access || g.Access, Remote: cmp.Or(f.Remote, g.Remote),
		Released:     slices.Concat(f.Released, g.Released),
		Irreversible: cmp.Or(f.Irreversible, g.Irreversible), Lasting: f.Lasting || g.Lasting, Warnings: slices.Concat(f.Warnings, g.Warnings),
	}
}

// A Package is one line of a plan.
type Package struct {
	Name     string `json:"name"`
	Version  string `json:"version"`        // the new one; in a removal, the one that goes
	From     string `json:"from,omitempty"` // the old one, in an upgrade
	Summary  string `json:"summary,omitempty"`
	Security bool   `json:"security,omitzero"` // the new version is a security fix
	Service  bool   `json:"service,omitzero"`  // it brings a service of its own
	SetID    bool   `json:"setid,omitzero"`    // it brings a set-user-ID or set-group-ID program
	Foreign  bool   `json:"foreign,omitzero"`  // it is removed, and reeve did not install it
	Unkept   bool   `json:"unkept,omitzero"`   // in an automatic update: its present version can no longer be had
	// Bytes is by how much it grows, where two built systems are compared. Chosen then says that it is no mere dependency,
	// and in a removal by apt that it does not go merely because nothing needs it.
	Bytes  int64 `json:"bytes,omitzero"`
	Chosen bool  `json:"chosen,omitzero"`
	// Grants are the kinds of file in it that widen what the machine trusts or runs.
	Grants []Grant `json:"grants,omitempty"`
	// Format is "flatpak" for one of Flatpak's, which has a Remote, and Permissions: those that it did not have before.
	Format      string   `json:"format,omitempty"`
	Remote      string   `json:"remote,omitempty"`
	Permissions []string `json:"permissions,omitempty"`
	// Why, of a package that is kept back, says by what: "a pin in /etc/apt/preferences.d/curl".
	Why string `json:"why,omitempty"`
}

// Names returns the packages' names.
func Names(packages []Package) (names []string) {
	for _, p := range packages {
		names = append(names, p.Name)
	}
	return names
}

// A Grant is a kind of file by which a package gains, or gives others, a lasting power.
type Grant string

// The grants.
const (
	GrantSource  Grant = "source"  // a source of packages, or a pin
	GrantKey     Grant = "key"     // a key that vouches for packages
	GrantSudoers Grant = "sudoers" // a rule of sudo's
	GrantPolkit  Grant = "polkit"  // a rule of polkit's
	GrantPAM     Grant = "pam"     // a module or configuration for logging in
	GrantCron    Grant = "cron"    // a scheduled job
)

// Noun says what the grant is, in a newcomer's words.
func (g Grant) Noun() string {
	return cmp.Or(map[Grant]string{
		GrantSource: "a source of packages", GrantKey: "a key that vouches for packages", GrantSudoers: "a rule for sudo",
		GrantPolkit: "a rule for polkit", GrantPAM: "a part of the login checks (PAM)", GrantCron: "a scheduled job (cron)",
	}[g], string(g))
}

// An Option is a NixOS option that reeve starts or stops setting.
type Option struct {
	Name string `json:"name"`
	On   bool   `json:"on"`
}

// A Membership is an account that joins or leaves a group.
type Membership struct {
	Group   string `json:"group"`
	Account string `json:"account"`
	Join    bool   `json:"join"`
}

// A UnitChange is something that happens to a unit, by reeve's hand or as part
// of a package's coming or going. The health gate expects it.
type UnitChange struct {
	Unit       string      `json:"unit"`
	Verb       action.Verb `json:"verb"`
	Dependents []string    `json:"dependents,omitempty"` // running units that it takes along
	Sensitive  bool        `json:"sensitive,omitzero"`   // it starts a listener, or stops a firewall, auditing or the way in
	// Expected says that a package's scripts decide, so that it may not happen.
	Expected bool   `json:"expected,omitzero"`
	Check    string `json:"check,omitempty"` // the daemon's own test of its configuration, which comes first
}

// A SettingChange is a setting that gets another value. From is empty where the present one has no name.
type SettingChange struct {
	Name action.SystemSetting `json:"name"`
	From string               `json:"from"`
	To   string               `json:"to"`
}

// HoldMark is the entry of Facts.Marks for setting or lifting a hold.
func HoldMark(name string, on bool) string {
	if on {
		return "hold " + name + " at its present version"
	}
	return "let " + name + " be upgraded again"
}
