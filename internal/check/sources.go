package check

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	"reeve/internal/machine/dpkg"
)

// sources goes by the files that apt's last update left, and asks no server.
func (l *look) sources() {
	if !l.onApt() {
		return
	}
	all, err := l.apt.Definitions(l.ctx)
	if !l.failed(err) && len(all) == 0 {
		l.hint(problem("source-none", "apt has no source of packages.").seen("/etc/apt/sources.list", "and sources.list.d have no entry in use").
			on(files("/etc/apt/sources.list")).then("Add the distribution's own, as `man sources.list` shows, then run `sudo apt-get update`."))
	}
	l.limit("No server was asked, so a source that has died or changed its key since it was last fetched is not seen. `sudo apt-get update` asks them.")
	for _, d := range all {
		l.secondEntry(d, all)
		source := source{l, d, d.Address + " " + d.Suite, l.release(d)}
		for _, cause := range []func() (Finding, bool){source.disc, source.otherRelease, source.clock, source.key, source.unfetched} {
			if f, wrong := cause(); wrong {
				f.Evidence = append([]Evidence{{fmt.Sprintf("%s:%d", d.File, d.Line), source.name}}, f.Evidence...)
				l.found(source.offerOff(f).on(files(d.File)))
				break
			}
		}
	}
}

type source struct {
	*look
	dpkg.Definition
	name    string
	release string // its Release file and signature, if they can be had
}

// secondEntry finds a vendor's source that a package has written again, after an upgrade that was not reeve's.
func (l *look) secondEntry(own dpkg.Definition, all []dpkg.Definition) {
	name := action.SourceName(own.Name)
	for _, other := range all {
		if own.Reeves && name != "" && !name.Official() && !other.Reeves && other.ListPrefix() == own.ListPrefix() {
			l.found(problem("source-twice", "The source %s has a second entry beside reeve's, which apt may take for a conflict.", name).
				seen(fmt.Sprintf("%s:%d", other.File, other.Line), other.Address+" "+other.Suite).on(files(other.File)).
				then("Run `reeve enable source %s`, which switches that one off.", name).fix(action.Source{Source: name}))
		}
	}
}

// offerOff offers to switch off a source that apt cannot use, where that takes nothing else with it. The distribution's own
// archive is more likely out of reach than dead.
func (s source) offerOff(f Finding) Finding {
	own := capture(s.Address, `(debian\.org|ubuntu\.com)`) != "" && slices.Contains(s.Parts, "main") && !strings.Contains(s.Suite, "-")
	if !slices.Contains([]string{"source-dead", "source-cdrom", "source-key", "source-key-expired", "source-release"}, f.Code) ||
		f.Code == "source-key-expired" && f.Level != host.Problem || !s.Alone || s.Name == "" || own && f.Code != "source-release" {
		return f
	}
	return f.then("%s To do without it, run `reeve disable source %s`.", f.Remedy, s.Name).fix(action.Source{Source: action.SourceName(s.Name), Off: true})
}

// local returns the folder of a source that is on this machine.
func local(d dpkg.Definition) string { return capture(d.Folder(), `^(?:file|copy):(/.*)`) }

func (l *look) release(d dpkg.Definition) string {
	start := cmp.Or(local(d), lists.System+"/"+d.ListPrefix())
	return cmp.Or(l.text(start+"InRelease"), l.text(start+"Release")+l.text(start+"Release.gpg"))
}

func (s source) disc() (Finding, bool) {
	return problem("source-cdrom", "apt still looks for packages on the installation disc.").
		then("It is of no use once the machine has a mirror."), strings.HasPrefix(s.Address, "cdrom:")
}

func (s source) otherRelease() (Finding, bool) {
	known := strings.Fields("jessie stretch buster bullseye bookworm trixie forky duke sid xenial bionic focal jammy noble oracular plucky questing resolute")
	system := s.text("/etc/os-release")
	own := cmp.Or(capture(system, `(?m)^(?:DEBIAN|UBUNTU)_CODENAME="?(\w+)`), capture(system, `(?m)^VERSION_CODENAME="?(\w+)`))
	theirs := capture(s.Suite, `^([a-z]+)`)
	if !slices.Contains(known, own) || !slices.Contains(known, theirs) || theirs == own || strings.Contains(system, "/sid") {
		return Finding{}, false
	}
	// Some vendors publish for every release under one old name.
	official := capture(s.Address, `(debian\.org|ubuntu\.com|launchpad)`) != ""
	return warning("source-release", "A source is for %s, but this system is %s.", theirs, own).seen("/etc/os-release", "names "+own).
		then("Its packages may not fit. Change it to %s, then run `sudo apt-get update`.", own), official || s.asked != ""
}

func (s source) clock() (Finding, bool) {
	date := func(field string) time.Time {
		t, _ := time.Parse("2 Jan 2006 15:04:05", capture(s.release, `(?m)^`+field+`: \w+, +(\d+ \w+ \d+ [\d:]+)`))
		return t
	}
	if made := date("Date"); made.After(s.Now.Add(15 * time.Hour)) { // more than any time zone explains
		return problem("clock-wrong", "This machine's clock is behind, so apt takes its sources for not valid yet.").
			seen("the clock", plain.Minute(s.Now)).seen("its Release file", "is dated "+plain.Minute(made)).
			then("Set the clock: `sudo timedatectl set-ntp true` keeps it right."), true
	}
	until := date("Valid-Until")
	return warning("source-expired", "The lists of %s have expired: they are old, or this machine's clock is ahead.", s.name).
		seen("its Release file", "was valid until "+plain.Minute(until)).seen("the clock", plain.Minute(s.Now)).
		then("If the clock is right, run `sudo apt-get update`. If that does not help, the source is no longer kept up."), !until.IsZero() && until.Before(s.Now) && s.asked != ""
}

func (s source) key() (Finding, bool) {
	const renew = "Fetch the key again from the source's maker, then run `sudo apt-get update`."
	if s.Trusted {
		return Finding{}, false
	}
	keys, rings := dpkg.Keys([]byte(s.SignedBy)), grep(strings.Fields(strings.ReplaceAll(s.SignedBy, ",", " ")), `^/`)
	if len(keys) > 0 {
		rings = nil
	}
	for _, ring := range rings {
		info, err := os.Stat(s.at(ring))
		data, _ := os.ReadFile(s.at(ring))
		f := problem("source-key", "apt cannot use the key of %s.", s.name).on(files(ring)).then(renew)
		switch {
		case os.IsNotExist(err):
			return problem(f.Code, "The key of %s is missing.", s.name).seen(ring, "does not exist").on(files(ring)).then(renew), true
		case err == nil && info.Mode()&0o044 == 0:
			return s.modes(f, ring).then("apt reads keys without root. Run `sudo chmod 644 %s`.", ring), true
		case err == nil && len(dpkg.Keys(data)) == 0 && (len(data) == 0 || data[0] < 0x80):
			return f.seen(ring, "holds no key"), true
		}
	}
	if len(rings)+len(keys) == 0 {
		rings = s.glob("/etc/apt/trusted.gpg", "/etc/apt/trusted.gpg.d/*.gpg", "/etc/apt/trusted.gpg.d/*.asc")
	}
	for _, ring := range rings {
		data, _ := os.ReadFile(s.at(ring))
		keys = append(keys, dpkg.Keys(data)...)
	}
	signers := dpkg.Signers([]byte(s.release))
	if len(signers) > 0 {
		if keys = slices.DeleteFunc(keys, func(k dpkg.Key) bool { return !slices.Contains(signers, k.ID) }); len(keys) == 0 {
			return problem("source-key", "The key of %s is missing.", s.name).seen("its Release file", "is signed by "+signers[0]+", which apt does not have").then(renew), true
		}
	}
	if len(keys) == 0 || slices.ContainsFunc(keys, func(k dpkg.Key) bool { return k.Expires.IsZero() || k.Expires.After(s.Now) }) {
		return Finding{}, false
	}
	// gpgv goes by the clock, and sqv by the time of the signature.
	sqv := len(s.glob("/usr/lib/apt/methods/sqv", "/usr/bin/sqv")) == 2
	for _, k := range keys {
		if signed := dpkg.SignedAt([]byte(s.release), k.ID); sqv && !signed.IsZero() && signed.Before(k.Expires) {
			return warning("source-key-expired", "The key of %s has expired. apt accepts the lists that were signed before then, and will refuse newer ones.", s.name).
				seen("key "+k.ID, "expired on "+plain.Minute(k.Expires)).seen("its Release file", "was signed on "+plain.Minute(signed)).then(renew), true
		}
	}
	return problem("source-key-expired", "The key of %s has expired.", s.name).seen("key "+keys[0].ID, "expired on "+plain.Minute(keys[0].Expires)).then(renew), true
}

func (s source) unfetched() (Finding, bool) {
	const mend = "`sudo apt-get update` gives the reason. Correct the source if you need it."
	if folder := local(s.Definition); folder != "" {
		return problem("source-dead", "The source %s is not there.", s.name).seen(folder, "does not exist").then(mend), s.gone(folder)
	}
	fetched := s.glob(lists.System + "/*Release")
	if len(fetched) == 0 && s.asked == "" || len(s.glob(lists.System+"/"+s.ListPrefix()+"*")) > 0 || strings.Contains(s.name, "$(") {
		return Finding{}, false
	}
	// Each update makes and removes files in partial, whether it succeeds or not.
	if tried := durable.Modified(s.at(lists.System + "/partial")); len(fetched) > 0 && tried.After(durable.Modified(s.at(s.File))) {
		return problem("source-dead", "apt could not fetch %s: it is gone or out of reach, or its key is unknown.", s.name).
			seen(lists.System, "has nothing from it, though apt was at work there at "+plain.Minute(tried)).then(mend), true
	}
	return warning("source-unfetched", "apt has not fetched the lists of %s, so it does not know its packages.", s.name).
		seen(lists.System, "has nothing from it").then("Run `sudo apt-get update`."), s.asked != ""
}
