package nixos

import (
	"io/fs"
	"os"
	"strings"

	stem "reeve/internal/core/stem/nixos"
)

// unitsIn returns, by name, the units that a built system's modules define.
// Where a package ships the unit, the modules' part is a drop-in beside it.
func unitsIn(system stem.StorePath) map[string]stem.StorePath {
	units := map[string]stem.StorePath{}
	entries, _ := os.ReadDir(system.File("etc/systemd/system"))
	for _, entry := range entries {
		link := system.File("etc/systemd/system/" + entry.Name())
		name, dropIn := strings.CutSuffix(entry.Name(), ".d")
		if dropIn {
			link += "/overrides.conf"
		}
		if unit := stem.PointedAt(link); strings.HasPrefix(unit.Name(), "unit-") {
			units[name] = unit
		}
	}
	return units
}

// etcIn returns the source of each file in a built system's /etc.
func etcIn(system stem.StorePath) map[string]string {
	sources := map[string]string{}
	fs.WalkDir(os.DirFS(system.File("etc")), ".", func(name string, entry fs.DirEntry, err error) error {
		if name+"/" == strings.TrimPrefix(unitFolder, "etc/") && entry.IsDir() {
			return fs.SkipDir
		} else if source, err := os.Readlink(system.File("etc/" + name)); err == nil {
			// A folder of links, such as tmpfiles.d, is built again whole when one of them changes.
			if behind, err := os.Readlink(source); err == nil && stem.Holder(behind) != "" {
				source = behind
			}
			sources[name] = source
		}
		return nil
	})
	return sources
}

// bootParts lists the links of a system that only a reboot brings into use.
func bootParts() []struct{ link, change string } {
	return []struct{ link, change string }{
		{"kernel", "the kernel"}, {"kernel-modules", "the set of kernel modules"}, {"initrd", "the initrd"},
	}
}

// unbooted names the first of a system's boot parts that differs from the one in use, or "".
func unbooted(part func(link string) stem.StorePath) string {
	for _, p := range bootParts() {
		if booted, next := stem.PointedAt(stem.BootedLink+"/"+p.link), part(p.link); booted != "" && next != "" && booted != next {
			return p.change
		}
	}
	return ""
}
