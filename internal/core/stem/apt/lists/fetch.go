package lists

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/operation"
)

//go:embed refresh.conf
var refreshConf string

const fetching = "Fetching package lists"

// A fetcher runs apt on one folder of lists.
type fetcher struct {
	dir        string
	options    []string
	step       string
	report     operation.Report
	complaints []string
}

// Fetch has apt fetch and verify the Packages, Translation-en, Contents (unless Declined) and
// DEP-11 files of the system's sources into dir, an absolute path that is
// reeve's own. It needs no root, leaves the system's lists and configuration
// alone, and runs none of apt's hooks. A list that fails costs no other, and its
// last good copy is kept.
//
// It returns apt's complaint about each thing that it had to do without, and
// fails only if dir ends up with no Packages at all.
func Fetch(ctx context.Context, dir string, report operation.Report, options ...string) ([]string, error) {
	f, unlock, err := begin(ctx, dir, report, options)
	if err != nil {
		return nil, err
	}
	defer unlock()
	began := time.Now()
	err = f.updateAll(ctx)
	// Without its Release, no part of a source can be had.
	if err == nil && slices.ContainsFunc(f.complaints, func(c string) bool { return !strings.Contains(c, "Release") }) {
		err = f.updateApart(ctx)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	sources := f.sources(ctx)
	tidy(dir, sources)
	if err = cmp.Or(err, record(dir, began, sources, err == nil && len(f.complaints) == 0)); err != nil {
		return nil, err
	}
	files, err := Find(dir)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(files, func(f File) bool { return f.Kind == Packages }) {
		cause := cmp.Or(append(f.complaints, "apt has no sources")...)
		return nil, fault.Failed("cannot fetch the package lists: %s", cause).
			Then("Check the network and the sources in /etc/apt, then run `reeve catalogue update`.")
	}
	return f.complaints, nil
}

// updateAll says first how large the Contents are, where they are large. That takes a Release.
func (f *fetcher) updateAll(ctx context.Context) error {
	if len(ReadReleases(System)) == 0 && len(ReadReleases(f.dir)) == 0 && !Declined() {
		if err := f.update(ctx, targets("")...); err != nil || len(f.complaints) > 0 && len(ReadReleases(f.dir)) == 0 {
			return err
		}
	}
	if size := ContentsSize(System, f.dir); size >= LargeContents && !Declined() {
		amount := humanize.Bytes(uint64(size))
		f.step = fetching + " and Contents"
		f.report(operation.Progress{Step: f.step, Percent: -1,
			Note: "The lists of every package's files (Contents) are " + amount + " to fetch. " + WithoutContents})
	}
	return f.update(ctx)
}

// FetchPackages is Fetch for the Packages alone. Having none in the end is no failure.
func FetchPackages(ctx context.Context, dir string, report operation.Report, options ...string) ([]string, error) {
	f, unlock, err := begin(ctx, dir, report, options)
	if err != nil {
		return nil, err
	}
	defer unlock()
	err = f.update(ctx, targets("")...)
	return f.complaints, cmp.Or(ctx.Err(), err)
}

func begin(ctx context.Context, dir string, report operation.Report, options []string) (_ *fetcher, unlock func(), err error) {
	conf := filepath.Clean(dir) + ".conf"
	if err := durable.Mkdir(filepath.Join(dir, "partial"), 0o755); err != nil {
		return nil, nil, fault.Failed("cannot fetch the package lists: %w", err)
	}
	report(operation.Progress{Step: fetching, Percent: -1})
	if unlock, err = takeTurn(ctx, dir); err != nil {
		return nil, nil, err
	}
	if err := durable.Write(conf, []byte(refreshConf), 0o644); err != nil {
		unlock()
		return nil, nil, err
	}
	return &fetcher{dir: dir, step: fetching, report: report, options: slices.Concat([]string{"-c", conf, "-o", "Dir::State::lists=" + dir}, options)}, unlock, nil
}

const target = "Acquire::IndexTargets::deb::"

// targets returns the settings under which apt fetches Packages, and of the other sorts of list only those named.
func targets(wanted string) (settings []string) {
	for _, name := range []string{"Contents-deb", "Contents-deb-legacy", "Translations", "DEP-11"} {
		settings = append(settings, target+name+"::DefaultEnabled="+strconv.FormatBool(slices.Contains(strings.Fields(wanted), name)))
	}
	return settings
}

// takeTurn waits for any other Fetch of dir. apt's own lock lasts for only one of its runs.
func takeTurn(ctx context.Context, dir string) (unlock func(), err error) {
	for {
		if unlock, err = durable.TryLock(filepath.Clean(dir) + ".lock"); !errors.Is(err, durable.ErrLocked) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// args returns apt's options, with those settings.
func (f *fetcher) args(declined bool, settings ...string) []string {
	if declined {
		settings = slices.Concat(settings, []string{target + "Contents-deb::DefaultEnabled=false", target + "Contents-deb-legacy::DefaultEnabled=false"})
	}
	args := slices.Clone(f.options)
	for _, setting := range settings {
		args = append(args, "-o", setting)
	}
	return args
}

// update runs apt, and begins again without Contents should they be declined meanwhile.
func (f *fetcher) update(ctx context.Context, settings ...string) error {
	if !Declined() {
		wanted, stop := untilDeclined(ctx)
		defer stop()
		if err := f.run(wanted, f.args(false, settings...)); context.Cause(wanted) != errDeclined {
			return err
		}
		f.dropPartial()
	}
	f.step = fetching
	return f.run(ctx, f.args(true, settings...))
}

// run runs apt once. What apt could not fetch is a complaint, and no error.
func (f *fetcher) run(ctx context.Context, args []string) error {
	err := process.Command{
		Program: "apt-get", Args: append(args, "-o", "APT::Status-Fd=1", "-q", "update"), Env: process.ProxyEnv(), Timeout: time.Hour,
		Stdout: process.Lines(func(line []byte) {
			// dlstatus:ITEM:PERCENT:MESSAGE
			if fields := strings.SplitN(string(line), ":", 4); len(fields) == 4 && fields[0] == "dlstatus" {
				percent, _ := strconv.ParseFloat(fields[2], 64)
				f.report(operation.Progress{Step: f.step, Percent: int(percent)})
			}
		}),
		Stderr: process.Lines(func(line []byte) {
			text, isError := strings.CutPrefix(string(line), "E: ")
			if isError && !strings.HasPrefix(text, "Some index files") || strings.HasPrefix(text, "W: Failed to fetch") {
				if text = plain.Clip(strings.TrimPrefix(text, "W: "), 300); !slices.Contains(f.complaints, text) {
					f.complaints = append(f.complaints, text)
				}
			}
		}),
	}.Run(ctx)
	if _, exited := errors.AsType[*process.ExitError](err); exited {
		f.dropPartial()
		return nil
	}
	return err
}

// dropPartial deletes what apt would resume, and date by today, after which the mirror's next lists would seem no newer.
func (f *fetcher) dropPartial() {
	left, _ := os.ReadDir(filepath.Join(f.dir, "partial"))
	for _, entry := range left {
		os.Remove(filepath.Join(f.dir, "partial", entry.Name()))
	}
}

// updateApart fetches one sort of list at a time, since apt drops the whole of a
// suite when any of its lists fails.
func (f *fetcher) updateApart(ctx context.Context) error {
	for _, pass := range []struct{ targets, contents string }{ // each has Packages too
		{},
		{"Contents-deb", "$(NATIVE_ARCHITECTURE)"},
		{"Contents-deb", "all"},
		{"Contents-deb Contents-deb-legacy", ""},
		{"Translations", ""},
		{"DEP-11", ""},
	} {
		settings := append(targets(pass.targets), "APT::Get::List-Cleanup=false")
		if pass.contents != "" {
			settings = append(settings, target+"Contents-deb::MetaKey=$(COMPONENT)/Contents-"+pass.contents,
				target+"Contents-deb::flatMetaKey=Contents-"+pass.contents)
		}
		before, _ := Find(f.dir)
		releases := ReadReleases(f.dir)
		err := f.update(ctx, settings...)
		if err = cmp.Or(err, setAside(f.dir, before, releases)); err != nil {
			return err
		}
	}
	return nil
}

// Kept is the folder of the last good copies of lists that dir now lacks.
func Kept(dir string) string { return filepath.Clean(dir) + "-kept" }

// setAside moves out of apt's sight the lists that a new Release has left
// behind. apt takes any list beside a current Release to be current too.
func setAside(dir string, before []File, releases map[string][]byte) error {
	now := ReadReleases(dir)
	files, err := Find(dir)
	for _, file := range files {
		suite := SuiteOf(file.Name())
		if file.Kind == Packages || !slices.Contains(before, file) || bytes.Equal(releases[suite], now[suite]) {
			continue
		}
		err = cmp.Or(err, durable.Mkdir(Kept(dir), 0o755), os.Rename(file.Path, filepath.Join(Kept(dir), filepath.Base(file.Path))))
	}
	return err
}

// tidy deletes the kept lists that have been fetched since, and the lists of
// sources that are gone, which apt leaves for as long as any source fails.
func tidy(dir string, sources []Source) {
	files, _ := Find(dir)
	older, _ := Find(Kept(dir))
	wanted := map[string]bool{}
	for _, s := range sources {
		for _, list := range s.Lists {
			wanted[s.Prefix+list], wanted[s.Prefix+SuiteWide(list)] = true, true
		}
	}
	for i, file := range slices.Concat(files, older) {
		fetched := i >= len(files) && slices.ContainsFunc(files, func(f File) bool { return f.Name() == file.Name() })
		if fetched || len(sources) > 0 && !wanted[file.Name()] {
			os.Remove(file.Path)
		}
	}
}
