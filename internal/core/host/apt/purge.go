package apt

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/core/host"
	"reeve/internal/core/plain"
)

// purge is the operation that deletes what removed packages left behind,
// sparing each that would take something of the person's along.
type purge struct {
	Packages []string `json:"packages"`
}

func (*purge) Name() string { return "apt.purge" }

func (p *purge) Validate() error {
	if len(p.Packages) > maxWork {
		return errors.New("it names too many packages")
	}
	return checkAll(p.Packages, checkID)
}

func (p *purge) Perform(ctx context.Context, _ host.Report) (any, error) {
	locked, err := lock(ctx, 10*time.Minute)
	if err != nil {
		return nil, err
	}
	defer locked.Close()
	db, err := readDatabase()
	if err != nil {
		return nil, err
	}
	return nil, purgeUnused(context.WithoutCancel(ctx), db, p.Packages)
}

func purgeUnused(ctx context.Context, db *database, ids []string) error {
	var names []string
	for _, id := range ids {
		if p := db.residue[id]; p != nil && atStake(p) == "" {
			names = append(names, p.Name+":"+p.Arch)
		}
	}
	return dpkg(ctx, names, "--purge")
}

// atStake says what purging a package could destroy, or nothing. What cannot be read counts.
func atStake(p *pkg) string {
	configuration := p.configuration()
	for _, path := range sorted(configuration) {
		data, _, err := readConfiguration(path)
		if !os.IsNotExist(err) && (err != nil || fmt.Sprintf("%x", md5.Sum(data)) != configuration[path]) {
			return plain.Line(path) + " was edited"
		}
	}
	script, _ := os.ReadFile(p.info("postrm"))
	for _, place := range swept(string(script)) {
		own := p.files()
		var found bool
		filepath.WalkDir(place, func(path string, entry fs.DirEntry, err error) error {
			_, known := configuration[path]
			// A single file in /etc that the script names is one that the package generated.
			generated := path == place && strings.HasPrefix(path, "/etc/")
			if found = err != nil && !os.IsNotExist(err) ||
				err == nil && entry.Type().IsRegular() && !known && !generated && !slices.Contains(own, path); found {
				return fs.SkipAll
			}
			return nil
		})
		if found {
			return "purging it could delete what is in " + place
		}
	}
	return ""
}

// configuration returns the package's configuration files, dpkg's and ucf's,
// each with the MD5 of the content that it shipped.
func (p *pkg) configuration() map[string]string {
	files := map[string]string{}
	for line := range strings.Lines(p.conffiles) { // PATH HASH [obsolete] [remove-on-upgrade]
		line = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(line), " remove-on-upgrade"), " obsolete")
		if space := strings.LastIndex(line, " "); space > 0 {
			files[line[:space]] = line[space+1:]
		}
	}
	registry, _ := os.ReadFile("/var/lib/ucf/registry")
	for line := range strings.Lines(string(registry)) {
		if words := strings.Fields(line); len(words) == 2 && words[0] == p.Name {
			hashes, _ := os.ReadFile("/var/lib/ucf/hashfile")
			before, _, found := strings.Cut(string(hashes), "  "+words[1]+"\n")
			files[words[1]] = either(found, before[strings.LastIndex(before, "\n")+1:], "")
		}
	}
	return files
}

// swept returns the places that may hold a person's data, among those that a
// postrm script names. A path ends where a variable or a pattern begins. In
// /etc, only a script that deletes whole trees counts.
func swept(script string) (places []string) {
	trees := slices.ContainsFunc([]string{"rm -r", "rm -R", "rm -fr", "rm -fR", "rm -f -r", "--recursive", "-delete"},
		func(sign string) bool { return strings.Contains(script, sign) })
	shared := []string{"dpkg", "ucf", "systemd", "apt", "misc", "init.d", "default", "apparmor.d", "alternatives"}
	for line := range strings.Lines(script) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || strings.Contains(line, "rmdir") {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !strings.ContainsRune(lower+upper+digits+"/._+-", r) }) {
			word = filepath.Clean(strings.TrimPrefix(word, "-")) // as in ${DIR:-/var/lib/x}
			for _, root := range []string{"/var/lib/", "/var/spool/", "/var/www/", "/var/mail/", "/var/backups/", "/var/games/", "/var/opt/", "/srv/", "/opt/", "/home/", "/etc/"} {
				rest, under := strings.CutPrefix(word, root)
				first, _, _ := strings.Cut(rest, "/")
				if under && (trees || root != "/etc/") && !slices.Contains(shared, first) && !slices.Contains(places, word) {
					places = append(places, word)
				}
			}
		}
	}
	return places
}

// describePurge says what becomes of the configuration of the packages that go.
func (d *draft) describePurge(context.Context) error {
	var purged []string
	for i, m := range d.detail.Work.Moves {
		if !m.removes() || !m.Purge {
			continue
		}
		if why := atStake(d.db.installed[m.ID]); why != "" {
			d.detail.Work.Moves[i].Purge = false
			d.warn("The configuration of %s stays, because %s. `sudo dpkg --purge %[1]s` deletes it.", m.ID, why)
		} else if d.db.installed[m.ID].conffiles != "" {
			purged = append(purged, m.ID)
		}
	}
	if len(purged) > 0 {
		d.warn("The unedited configuration files of %s are deleted too.", some(purged))
	}
	return nil
}
