package query

import (
	"context"
	"os"
	"strings"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/stem/source"
	"reeve/internal/machine"
)

func (a Asker) sources(ctx context.Context, subject string) (v View, err error) {
	if subject != "" && a.Host.FollowsSources {
		return v, fault.Usage("NixOS has no vendors' sources: it takes its packages from nixpkgs")
	} else if subject == "vendors" {
		return a.vendors(ctx)
	} else if subject != "" {
		return v, fault.Usage("the topic sources takes no subject but `vendors`")
	}
	all, err := a.Host.Packages.Sources(ctx)
	if err != nil {
		v.miss("Some sources are left out: %s.", plain.Line(err.Error()))
	}
	all = append(all, machine.Remotes()...)
	for i, s := range all {
		if i == 0 || s.File != all[i-1].File {
			v.Sections = append(v.Sections, Section{Title: s.File})
		}
		rest := strings.Join(s.Parts, " ") + plain.Either(s.Enabled, "", " (turned off)") + plain.Either(s.Name == "", "", " ["+s.Name+"]")
		section := &v.Sections[len(v.Sections)-1]
		section.Rows = append(section.Rows, row(s.Address, s.Suite, strings.TrimSpace(rest)).in(plain.Either(s.Enabled, 0, Aside)))
	}
	value := fields{"sources": all}
	if v.Value = value; len(all) == 0 {
		v.add("", row("No source of packages was found."))
	} else if !a.Host.FollowsSources {
		foreign := source.Foreign()
		if value["architectures"] = append([]string{source.Native()}, foreign...); len(foreign) > 0 {
			v.add("", say("Packages for %s are taken too.", plain.List(foreign)))
		}
		v.Notes = append(v.Notes, "`reeve disable source NAME` switches one off by its name in brackets, and `reeve undo` brings it back.")
	}
	return v, nil
}

// A Vendor is a source that can be turned on by its name.
type Vendor struct {
	Name        action.SourceName `json:"name"`
	Description string            `json:"description"`
	Address     string            `json:"address"`
	Free        bool              `json:"free"`
}

// vendors lists those of Debian's list that fit the machine. It fetches the list only for the person.
func (a Asker) vendors(ctx context.Context) (v View, err error) {
	m, _ := source.Read(layout.Cache)
	if len(m.Vendors()) == 0 && a.Audience == Person {
		if person, err := account.Person(); err == nil && os.Geteuid() != 0 {
			m.Cache = person.CacheDir()
		}
		if m.ListDue() {
			if err := source.FetchList(ctx, m.Cache, a.Report); err != nil {
				return v, err
			}
		}
	}
	all := []Vendor{}
	for _, name := range sets.Keys(m.Vendors()) {
		if vendor, err := m.Vendor(name); err == nil && name.Check() == nil {
			all = append(all, Vendor{name, vendor.Description, vendor.Addresses[0], !vendor.Unfree})
		}
	}
	if v.Value = (fields{"vendors": all}); len(all) == 0 {
		v.miss("Debian's list of vendors, %s, is not at hand for this release.", source.ListPackage)
		return v, nil
	}
	v.Sections = []Section{{Brief: true, Rows: each(all, func(vendor Vendor) Row {
		return row(string(vendor.Name), plain.Either(vendor.Free, "free", "not free"), vendor.Description)
	})}}
	v.Notes = []string{"`reeve enable source NAME` adds one, and `reeve install PACKAGE from NAME` does both."}
	return v, nil
}
