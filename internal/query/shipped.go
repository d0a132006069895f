package query

import (
	"context"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/host"
)

// shipped returns the files that a package which is not installed would bring, as far as the sources list them.
func (a Asker) shipped(ctx context.Context, v *View, name string) (files []string, err error) {
	if !a.Host.KnowsUpdates { // there are no lists
		v.miss("nixpkgs does not say which files a package has.")
		return nil, nil
	}
	var c *catalogue.Catalogue
	if a.Audience == Person {
		c, err = a.Index.Catalogue(ctx)
	} else if c, err = catalogue.Open(ctx, catalogue.Options{Offline: true, Report: a.Report}); err == nil {
		defer c.Close()
	}
	name, _, _ = strings.Cut(name, ":")
	if err == nil {
		if _, known := c.Lookup(strings.ToLower(name)); !known {
			v.miss("No source has a package %s. `reeve search %[1]s` looks for others.", name)
			return nil, nil
		}
		a.Report(host.Progress{Step: "Reading the sources' lists of files", Percent: -1})
		files, err = c.Shipped(ctx, strings.ToLower(name))
	}
	if err != nil {
		v.miss("%s", plain.Sentence(err.Error()))
	} else if len(files) == 0 {
		v.miss("Its source lists no files for it, or that list could not be fetched.")
	}
	return files, ctx.Err()
}
