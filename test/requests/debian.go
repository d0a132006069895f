package requests

import (
	"context"
	"errors"
	"slices"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/catalogue"
	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	"reeve/test/product"
)

// fresh is how long fetched lists serve.
const fresh = 7 * 24 * time.Hour

// Debian opens the catalogue of this machine's apt sources, which is kept between runs outside the machine's own
// cache. Only with fetch does it use the network.
func Debian(ctx context.Context, fetch bool) (c *catalogue.Catalogue, err error) {
	_, err = product.Shared("requests-catalogue", func(cache string) error {
		dir := lists.Dir(cache)
		files, err := lists.Find(dir)
		whole := slices.ContainsFunc(files, func(f lists.File) bool { return f.Kind == lists.Contents })
		switch {
		case err != nil, whole && time.Since(durable.Modified(dir)) < fresh:
		case fetch:
			_, err = lists.Refresh(ctx, dir, func(host.Progress) {})
		default:
			err = errors.New("there are no recent lists of Debian's packages: run `make beds`")
		}
		if err == nil {
			c, err = catalogue.Open(ctx, catalogue.Options{CacheDir: cache, Offline: true})
		}
		return err
	})
	return c, err
}
