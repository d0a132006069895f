package request

import (
	"context"
	"io/fs"
	"os"
	"sync"
	"time"

	"reeve/internal/agent/planner"
	"reeve/internal/agent/provider"
	"reeve/internal/base/fault"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/host/systemd"
	"reeve/internal/core/ident"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/language"
	"reeve/internal/recent"
)

// Understand reads words: with the parser and, where that cannot and the
// person has a model, with the model. Words that the parser refuses go no further.
func (s *Session) Understand(ctx context.Context, words string) (language.Reading, error) {
	managed := sync.OnceValue(func() (m protocol.Managed) {
		m, _ = s.Keeper.Managed(ctx) // where the keeper cannot say, nothing is known to be managed
		return m
	})
	known := language.Context{
		Now:       s.Options.Now,
		Catalogue: func() (*catalogue.Catalogue, error) { return s.Catalogue(ctx) },
	}
	if known.Now.IsZero() {
		known.Now = time.Now()
	}
	if s.Options.Catalogue == "" {
		installed := s.orInHome(s.installed(ctx))
		known.Installed = func(name string) bool { // an application that is wanted and missing can be given up
			return installed(name) || ident.CheckFlatpakID(name) == nil && managed().Genome.FlatpakID(name) != ""
		}
		known.Unit = func(name string) (bool, error) { return systemd.Exists(ctx, name) }
		known.Zoneinfo, known.IsSource = zoneinfo(), isSource
		known.Flatpaks = s.flatpaks()
		known.Files = s.debFiles(ctx)
		known.Root = os.DirFS("/")
		known.SetUp = func(name string) bool {
			_, on := managed().Genome.Capabilities[action.Capability(name)]
			return on
		}
	}
	reading, err := s.parse(ctx, words, known)
	_, unclear := reading.Action.(action.Unclear)
	if _, symptom := reading.Action.(action.Diagnose); symptom && !reading.Exact {
		unclear = true // no word told of trouble, so a model may read more in it
	}
	forced := s.Options.Model || s.Options.ShowSent != nil
	if err != nil || reading.Secret || s.Options.NoModel || !forced && !unclear {
		return reading, err
	}
	if _, err := provider.Load(s.Person); fault.Has(err, provider.Unset) && !forced {
		return reading, nil
	}
	parsed := reading
	reading, err = planner.Read(ctx, words, planner.Input{
		Now: known.Now, Catalogue: known.Catalogue, Installed: known.Installed,
		Genome: managed().Genome, Recent: recent.Package(s.Person), Profile: planner.MachineProfile(),
		Person: s.Person, Badge: s.front.Badge, Notice: s.front.Tell, ShowOnly: s.Options.ShowSent,
	})
	if _, unclear := reading.Action.(action.Unclear); unclear {
		reading.Sought, reading.Results = parsed.Sought, parsed.Results
	}
	return reading, err
}

// NeedsRoot reports whether words look like a change of packages that this
// process could not make. It reads them against an empty catalogue, so that the
// real one is not built twice around a sudo.
func (s *Session) NeedsRoot(words string) bool {
	if os.Geteuid() == 0 || !s.Keeper.Standalone() {
		return false
	}
	reading, err := language.Read(words, language.Context{
		Now:       time.Now(),
		Catalogue: func() (*catalogue.Catalogue, error) { return catalogue.FromEntries(catalogue.Apt), nil },
		Installed: func(string) bool { return true }, // so that a question about a package reads as one
	})
	switch reading.Action.(type) {
	case action.Install, action.Remove, action.Reinstall, action.Downgrade, action.Source, action.Several:
		return err == nil
	case action.Unclear:
		return err == nil && len(reading.Missing) > 0
	}
	return false
}

// zoneinfo returns the machine's time zone database, which NixOS keeps in /etc.
func zoneinfo() fs.FS {
	if _, err := os.Stat("/etc/zoneinfo/zone.tab"); err == nil {
		return os.DirFS("/etc/zoneinfo")
	}
	return os.DirFS("/usr/share/zoneinfo")
}

// installed asks the keeper about each name once.
func (s *Session) installed(ctx context.Context) func(string) bool {
	answers := map[string]bool{}
	return func(name string) bool {
		if _, asked := answers[name]; !asked {
			answers[name] = false
			if packages, err := action.ParsePackages(name); err == nil {
				status, _ := s.Keeper.Status(ctx, packages...)
				answers[name] = len(status.Packages) == 1 && status.Packages[0].Installed
			}
		}
		return answers[name]
	}
}
