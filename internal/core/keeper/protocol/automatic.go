package protocol

import "time"

// AutomaticOff is the code of the fault for a run that the owner has not turned on.
const AutomaticOff = "automatic-updates-off"

// Automatic is how automatic updates stand. It is the reply to UpdateAutomatically, and a part of Status.
type Automatic struct {
	Mode string `json:"mode"` // off, security or all
	// Well is the end of the last run that went well or, before any, when they were turned on.
	Well     time.Time `json:"well"`
	Failures int       `json:"failures"` // runs in a row since then that failed or rolled a change back

	Ran    time.Time `json:"ran,omitzero"` // the end of the last run
	Result Result    `json:"result,omitempty"`
	Reason string    `json:"reason,omitempty"` // why it waited or failed, as a clause
	Remedy string    `json:"remedy,omitempty"`
	Next   time.Time `json:"next,omitzero"` // before this, the timer's call does nothing

	Changes []Change `json:"changes,omitempty"` // of the last run that made any
	Aside   []Aside  `json:"set_aside,omitempty"`
	Seen    int      `json:"seen"` // the newest change that has been taken into account
}

// A Result is how a run of automatic updates ended.
type Result string

// The results.
const (
	RunIdle       Result = "nothing-to-do"
	RunUpdated    Result = "updated"
	RunRolledBack Result = "rolled-back" // some of it was; the rest may have been applied
	RunWaiting    Result = "waiting"
	RunFailed     Result = "failed"
)

// An Aside is an update that is left to the owner.
type Aside struct {
	Name     string    `json:"name"`
	Version  string    `json:"version"`
	Security bool      `json:"security,omitzero"`
	Why      string    `json:"why"`             // a clause
	Chosen   bool      `json:"chosen,omitzero"` // the owner took it back
	Since    time.Time `json:"since"`
}

// AutomaticRun is the input of UpdateAutomatically.
type AutomaticRun struct {
	IfDue bool `json:"if_due,omitzero"`
}

// When automatic updates count as failing.
const (
	MaxFailures = 3
	MaxNeglect  = 7 * 24 * time.Hour
)

// On reports whether the owner has turned automatic updates on.
func (a Automatic) On() bool { return a.Mode == "security" || a.Mode == "all" }
