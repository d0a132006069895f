// Package snapper puts a pair of snapper's snapshots around a change.
package snapper

import (
	"context"
	"fmt"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/process"
)

// Begin takes a pre snapshot of the root file system, where snapper is set up
// for it. The function that it returns takes the post snapshot, and says what was taken.
func Begin(ctx context.Context) (after func() []string) {
	if _, err := process.Find("snapper"); err != nil || !durable.Exists("/etc/snapper/configs/root") {
		return func() []string { return nil }
	}
	create := func(args ...string) (string, error) {
		args = append([]string{"--config", "root", "create", "--print-number", "--cleanup-algorithm", "number", "--description", "reeve"}, args...)
		out, err := process.Command{Program: "snapper", Args: args, Timeout: 10 * time.Minute}.Output(ctx)
		return strings.TrimSpace(string(out)), err
	}
	pre, err := create("--type", "pre")
	return func() []string {
		var post string
		if err == nil {
			post, err = create("--type", "post", "--pre-number", pre)
		}
		if err != nil {
			return []string{fmt.Sprintf("There is no pair of snapper snapshots for this change (%v).", err)}
		}
		return []string{fmt.Sprintf("snapper has snapshots from before and after: see `snapper status %s..%s`.", pre, post)}
	}
}
