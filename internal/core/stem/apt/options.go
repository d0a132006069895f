package apt

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/core/stem/apt/lists"
)

// Options turns NAME=VALUE settings into apt's arguments.
func Options(settings ...string) (args []string) {
	for _, setting := range settings {
		args = append(args, "-o", setting)
	}
	return args
}

// literal makes apt take names as names, and do no more than it is told,
// whatever the system's configuration prefers.
func literal() []string {
	return Options("APT::Cmd::Pattern-Only=true", "APT::Get::AutomaticRemove=false", "APT::Get::AutomaticRemove::Kernels=false",
		"APT::Get::Purge=false", "APT::Get::Fix-Missing=false", "APT::Get::Fix-Broken=false", "APT::Get::Force-Yes=false",
		"APT::Get::Assume-Yes=false", "APT::Get::HideAutoRemove=true", "APT::Color=false", "APT::Output-Version=0", "quiet=1")
}

func Uncached() []string { return Options("Dir::Cache::pkgcache=", "Dir::Cache::srcpkgcache=") }

// Sourceless leaves apt knowing only what is installed. It then starts in a
// small part of the time, and has nothing to bring.
func Sourceless() []string {
	return slices.Concat(literal(), Uncached(), Options("Dir::Etc::sourcelist=/dev/null", "Dir::Etc::sourceparts=/dev/null", "APT::Default-Release="))
}

// Sourced has apt read the lists through a binary cache: the system's, where
// that is current or can be made so, and otherwise one in cacheDir.
func Sourced(cacheDir string) []string {
	const system = "/var/cache/apt"
	dir := lists.Visible(cmp.Or(ListsDir(cacheDir), lists.System), cacheDir)
	args := append(literal(), Options("Dir::State::lists="+dir)...)
	// apt keeps one cache of the lists, which is slow to make, and one with dpkg's status added.
	listed := dir == lists.System && !durable.Modified(system+"/srcpkgcache.bin").Before(durable.Modified(dir))
	if listed && (unix.Access(system, unix.W_OK) == nil || !durable.Modified(system+"/pkgcache.bin").Before(durable.Modified(DpkgDir+"/status"))) {
		return args
	}
	own := filepath.Join(cacheDir, "apt")
	if durable.Mkdir(own, 0o755) != nil {
		return append(args, Uncached()...)
	}
	if link := own + "/srcpkgcache.bin"; listed && durable.Modified(link).Before(durable.Modified(dir)) {
		// If it proves to be of no use, apt renames a new one over the link.
		os.Remove(link)
		os.Symlink(system+"/srcpkgcache.bin", link)
	}
	return append(args, Options("Dir::Cache::pkgcache="+own+"/pkgcache.bin", "Dir::Cache::srcpkgcache="+own+"/srcpkgcache.bin")...)
}
