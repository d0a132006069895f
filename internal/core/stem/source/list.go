package source

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/apt"
	"reeve/internal/core/stem/apt/lists"
	"reeve/internal/core/stem/operation"
	"slices"
	"time"
)

// What is here gets Debian's list of vendors onto the machine.

func unpacked(cache string) string { return filepath.Join(cache, "apt", "vendors") }

// ListUnchecked reports whether the list in use is the installed package's. dpkg does not record where a package came from,
// so that one serves only for want of a copy from the archive.
func (m *Machine) ListUnchecked() bool {
	return !durable.Exists(unpacked(m.Cache)) && durable.Exists(filepath.Join(m.Root, listData))
}

// listDir is the machine's release in the list.
func (m *Machine) listDir() string {
	if m.ListUnchecked() {
		return filepath.Join(m.Root, listData, m.debian())
	}
	return filepath.Join(unpacked(m.Cache), listData, m.debian())
}

// ListDue reports whether the list of vendors should be fetched before it is used. Keys in it are renewed.
func (m *Machine) ListDue() bool {
	return time.Since(durable.Modified(unpacked(m.Cache))).Abs() > 24*time.Hour
}

// listSources returns the entries that the list may come from: those of one mirror. Any source can put "Debian" in its
// Release file, so the mirror is first of all the one that the owner's own entry ties to the distribution.
func (m *Machine) listSources() []Entry {
	bases := slices.DeleteFunc(m.Official(), func(e Entry) bool { return !m.isBase(e) })
	for _, fits := range []func(Entry) bool{tiedToArchive, m.saysOfficial, func(e Entry) bool { return e.Suites[0] == m.codename() }} {
		if i := slices.IndexFunc(bases, fits); i >= 0 {
			mirror := ListPrefix(bases[i].Addresses[0], "")
			return m.where(func(e Entry) bool { return e.Enabled && e.Binary && ListPrefix(e.Addresses[0], "") == mirror })
		}
	}
	return nil
}

// FetchList has apt download the list of vendors from the distribution's archive alone, and unpacks it in a cache.
// It installs nothing.
func FetchList(ctx context.Context, cache string, report operation.Report) error {
	if apt.ListsDir(cache) == "" {
		if _, err := lists.Fetch(ctx, lists.Dir(cache), report); err != nil {
			return err
		}
	}
	report(operation.Progress{Step: "Fetching Debian's list of vendors", Percent: -1})
	work := unpacked(cache) + ".new"
	if err := cmp.Or(os.RemoveAll(work), durable.Mkdir(work, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	m, _ := Read(cache) // what it cannot read, apt would pass over too
	sources, text := work+".sources", ""
	for _, e := range m.listSources() {
		text += e.stanza()
	}
	if text == "" {
		return m.noMirror("Debian's list of vendors")
	} else if err := put(sources, text, 0o600); err != nil { // an address may hold a password
		return err
	}
	defer os.Remove(sources)
	letAptWrite(work)
	args := slices.Concat(apt.Sourced(cache), only(sources), []string{"download", ListPackage})
	err := process.Command{Program: "apt-get", Args: args, Dir: work, Env: process.ProxyEnv(), Timeout: time.Hour}.Run(ctx)
	os.Chown(work, os.Geteuid(), -1)
	archives, _ := filepath.Glob(work + "/*.deb")
	if err != nil || len(archives) != 1 {
		return fault.Failed("Debian's list of vendors, %s, cannot be had: %w", ListPackage, cmp.Or(apt.Explain(err, ""), os.ErrNotExist)).
			Then("Check the network and run `sudo apt-get update`. On Ubuntu it is in universe: `reeve enable universe`.")
	}
	if err := (process.Command{Program: "dpkg-deb", Args: []string{"--extract", archives[0], work + "/files"}}).Run(ctx); err != nil {
		return err
	}
	return cmp.Or(os.RemoveAll(unpacked(cache)), os.Rename(work+"/files", unpacked(cache)), os.Chtimes(unpacked(cache), time.Now(), time.Now()))
}

// letAptWrite gives a folder to the account as which root's apt downloads.
func letAptWrite(dir string) {
	if downloader, err := account.Named("_apt"); err == nil {
		os.Chown(dir, int(downloader.UID), -1)
	}
}
