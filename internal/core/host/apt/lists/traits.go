package lists

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt/lists"
)

// A Trait is what a file does by lying where it does: a host.Grant, or Boot.
type Trait string

// Boot is the trait of a file that is read when the machine starts, or when the kernel loads a driver.
const Boot Trait = "boot"

// A traitTable gives the places of each trait. A place is a file, or a folder with all that is below it.
type traitTable []struct {
	trait  host.Grant
	places []string
}

func newTraitTable() traitTable {
	return traitTable{
		{host.GrantSource, []string{"etc/apt/sources.list", "etc/apt/sources.list.d", "etc/apt/preferences", "etc/apt/preferences.d"}},
		{host.GrantKey, []string{"etc/apt/trusted.gpg", "etc/apt/trusted.gpg.d", "etc/apt/keyrings", "share/keyrings"}},
		{host.GrantSudoers, []string{"etc/sudoers", "etc/sudoers.d", "etc/sudoers-rs", "etc/sudo.conf"}},
		// An action says who may take it where no rule does, and that may be anyone.
		{host.GrantPolkit, []string{"etc/polkit-1", "var/lib/polkit-1", "share/polkit-1/rules.d", "share/polkit-1/actions"}},
		{host.GrantPAM, []string{"etc/pam.conf", "etc/pam.d", "etc/security", "lib/pam.d", "lib/security", "share/pam-configs"}},
		{host.GrantCron, []string{
			"etc/crontab", "etc/anacrontab", "var/spool/cron",
			"etc/cron.d", "etc/cron.hourly", "etc/cron.daily", "etc/cron.weekly", "etc/cron.monthly", "etc/cron.yearly",
		}},
		{host.Grant(Boot), []string{
			"boot", "etc/default/grub.d", "etc/grub.d", "etc/kernel", "lib/kernel", "lib/modules", "lib/firmware",
			"etc/modprobe.d", "lib/modprobe.d", "etc/modules-load.d", "lib/modules-load.d", "etc/sysctl.d", "lib/sysctl.d",
			"etc/initramfs-tools", "share/initramfs-tools", "lib/dracut", "lib/systemd/system-generators",
		}},
	}
}

// TraitAt returns the trait of a package's file, or nothing. The leading slash may be left out.
func TraitAt(file string) Trait { return newTraitTable().at(file) }

func (t traitTable) at(file string) Trait {
	// /lib is /usr/lib, and the programs that read /usr/share or /usr/lib mostly read /usr/local too.
	file = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(file, "/"), "usr/"), "local/")
	if strings.HasSuffix(file, "/.placeholder") {
		return ""
	}
	for _, row := range t {
		for _, place := range row.places {
			if rest, below := strings.CutPrefix(file, place); below && (rest == "" || rest[0] == '/') {
				return Trait(row.trait)
			}
		}
	}
	// These have a folder for each architecture, and for each version.
	top, rest, _ := strings.Cut(file, "/")
	switch folder, rest, _ := strings.Cut(rest, "/"); {
	case top == "lib" && strings.Contains(folder, "-linux-") && strings.HasPrefix(rest, "security/"):
		return Trait(host.GrantPAM)
	case top == "src" && rest == "dkms.conf":
		return Boot
	}
	return ""
}

// UnitAt returns the system unit that a package's file defines, or nothing. The leading slash may be left out.
func UnitAt(file string) string {
	switch dir, name := filepath.Split(strings.TrimPrefix(file, "/")); dir {
	case "lib/systemd/system/", "usr/lib/systemd/system/", "etc/systemd/system/":
		if slices.Contains([]string{".service", ".socket", ".timer", ".path", ".mount"}, filepath.Ext(name)) {
			return name
		}
	case "etc/init.d/":
		return strings.TrimSuffix(name, ".sh") + ".service"
	}
	return ""
}

const servicesFormat, traitsFormat = 1, 1

// servicesFile and traitsFile are beside dir, since apt deletes what it does not know inside.
func servicesFile(dir string) string { return filepath.Clean(dir) + "-services.json" }
func traitsFile(dir string) string   { return filepath.Clean(dir) + "-traits.json" }

// Services returns the packages that ship a systemd system unit or an init
// script, as of the last Refresh of dir. It is empty before the first, and
// knows nothing of a repository that publishes no Contents.
func Services(dir string) (map[string]bool, error) {
	var names []string
	if err := durable.Load(servicesFile(dir), servicesFormat, &names); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	services := make(map[string]bool, len(names))
	for _, name := range names {
		services[name] = true
	}
	return services, nil
}

// Traits returns those of each package's files, within the same bounds as Services.
func Traits(dir string) (traits map[string][]Trait, err error) {
	if err := durable.Load(traitsFile(dir), traitsFormat, &traits); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return traits, nil
}

// saveServices writes down, from the Contents among the files, what Services and Traits return.
func saveServices(dir string, files []File) error {
	table, services, traits := newTraitTable(), map[string]bool{}, map[string][]Trait{}
	note := func(line []byte) {
		path, owners := splitEntry(line)
		file := string(path)
		if UnitAt(file) != "" {
			eachOwner(owners, func(pkg []byte) { services[string(pkg)] = true })
		} else if trait := table.at(file); trait != "" {
			eachOwner(owners, func(pkg []byte) {
				if had := traits[string(pkg)]; !slices.Contains(had, trait) {
					traits[string(pkg)] = append(had, trait)
				}
			})
		}
	}
	for _, file := range files {
		if file.Kind != Contents {
			continue
		}
		err := file.Read(func(r io.Reader) error {
			scanner := bufio.NewScanner(r)
			scanner.Buffer(make([]byte, 256<<10), stem.MaxStanza)
			var dull []byte // a folder in /usr/share that is known to hold nothing of interest, as most do
			for scanner.Scan() {
				if line := scanner.Bytes(); len(dull) == 0 || !bytes.HasPrefix(line, dull) {
					dull = append(dull[:0], table.dullFolder(line)...)
					note(line)
				}
			}
			return stem.Scanned(scanner)
		})
		if err != nil {
			return err
		}
	}
	return errors.Join(
		durable.Save(traitsFile(dir), traitsFormat, traits, 0o644),
		durable.Save(servicesFile(dir), servicesFormat, slices.Sorted(maps.Keys(services)), 0o644))
}

// dullFolder returns the start of a line of Contents, if no path with that start has a trait.
func (t traitTable) dullFolder(line []byte) []byte {
	rest, shared := bytes.CutPrefix(line, []byte("usr/share/"))
	end := bytes.IndexByte(rest, '/')
	if !shared || end < 0 {
		return nil
	}
	folder := "share/" + string(rest[:end])
	for _, row := range t {
		if slices.ContainsFunc(row.places, func(place string) bool { return strings.HasPrefix(place, folder) }) {
			return nil
		}
	}
	return line[:len(line)-len(rest)+end+1]
}
