package action

// Install adds packages to the machine.
type Install struct {
	Packages []Package `json:"packages"`
}

func (Install) Kind() Kind     { return "install" }
func (a Install) check() error { return checkPackages(a.Packages, 1) }

// Remove takes packages off the machine.
type Remove struct {
	Packages []Package `json:"packages"`
}

func (Remove) Kind() Kind     { return "remove" }
func (a Remove) check() error { return checkPackages(a.Packages, 1) }

// Upgrade moves packages to their newest versions: those named, or all.
type Upgrade struct {
	Security bool      `json:"security"` // security fixes only
	Packages []Package `json:"packages,omitempty"`
}

func (Upgrade) Kind() Kind     { return "upgrade" }
func (a Upgrade) check() error { return checkPackages(a.Packages, 0) }

// Hold keeps packages at their present versions.
type Hold struct {
	Packages []Package `json:"packages"`
}

func (Hold) Kind() Kind     { return "hold" }
func (a Hold) check() error { return checkPackages(a.Packages, 1) }

// Release lets held packages be upgraded again.
type Release struct {
	Packages []Package `json:"packages"`
}

func (Release) Kind() Kind     { return "release" }
func (a Release) check() error { return checkPackages(a.Packages, 1) }

// Adopt takes installed packages into the genome and leaves the machine as it
// is: those named, or all that were chosen by hand.
type Adopt struct {
	Packages []Package `json:"packages"`
}

func (Adopt) Kind() Kind     { return "adopt" }
func (a Adopt) check() error { return checkPackages(a.Packages, 0) }

// Try installs packages until the end of the day.
type Try struct {
	Packages []Package `json:"packages"`
}

func (Try) Kind() Kind     { return "try" }
func (a Try) check() error { return checkPackages(a.Packages, 1) }

// PackagesOf returns the packages that a change names, and nil for any other action.
func PackagesOf(a Action) []Package {
	switch a := a.(type) {
	case Install:
		return a.Packages
	case Remove:
		return a.Packages
	case Upgrade:
		return a.Packages
	case Hold:
		return a.Packages
	case Release:
		return a.Packages
	case Try:
		return a.Packages
	case Adopt:
		return a.Packages
	}
	return nil
}
