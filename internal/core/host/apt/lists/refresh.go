package lists

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/plain"
	"reeve/internal/core/process"
)

//go:embed refresh.conf
var refreshConf string

// Refresh has apt fetch and verify the Packages, Translation-en, Contents and
// DEP-11 files of the system's sources into dir, an absolute path that is
// reeve's own. It needs no root, leaves the system's lists and configuration
// alone, and runs none of apt's hooks.
//
// It returns apt's complaint about each source that it had to do without, and
// fails only if dir ends up with no Packages at all.
func Refresh(ctx context.Context, dir string, report host.Report) (complaints []string, err error) {
	return refresh(ctx, dir, report)
}

func refresh(ctx context.Context, dir string, report host.Report, options ...string) ([]string, error) {
	conf := filepath.Clean(dir) + ".conf"
	if err := durable.Mkdir(filepath.Join(dir, "partial"), 0o755); err != nil {
		return nil, fault.Failed("cannot fetch the package lists: %w", err)
	}
	if err := durable.Write(conf, []byte(refreshConf), 0o644); err != nil {
		return nil, err
	}
	const step = "Fetching package lists"
	report(host.Progress{Step: step, Percent: -1})
	var complaints []string
	aptErr := process.Command{
		Program: "apt-get",
		Args:    slices.Concat([]string{"-c", conf, "-o", "Dir::State::lists=" + dir, "-o", "APT::Status-Fd=1"}, options, []string{"-q", "update"}),
		Env:     process.ProxyEnv(),
		Timeout: time.Hour,
		Stdout: process.Lines(func(line []byte) {
			// dlstatus:ITEM:PERCENT:MESSAGE
			if fields := strings.SplitN(string(line), ":", 4); len(fields) == 4 && fields[0] == "dlstatus" {
				percent, _ := strconv.ParseFloat(fields[2], 64)
				report(host.Progress{Step: step, Percent: int(percent)})
			}
		}),
		Stderr: process.Lines(func(line []byte) {
			text, isError := strings.CutPrefix(string(line), "E: ")
			if isError && !strings.HasPrefix(text, "Some index files") || strings.HasPrefix(text, "W: Failed to fetch") {
				complaints = append(complaints, plain.Clip(strings.TrimPrefix(text, "W: "), 300))
			}
		}),
	}.Run(ctx)
	if _, exited := errors.AsType[*process.ExitError](aptErr); aptErr != nil && !exited {
		return nil, aptErr
	}
	files, err := Find(dir)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(files, func(f File) bool { return f.Kind == Packages }) {
		cause := cmp.Or(append(complaints, "apt has no sources")...)
		return nil, fault.Failed("cannot fetch the package lists: %s", cause).
			Then("Check the network and the sources in /etc/apt, then run `reeve catalogue update`.")
	}
	return complaints, saveServices(dir, files)
}
