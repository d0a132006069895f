package apt

import "strings"

// A place says what kind of thing is kept at a path.
type place int

const (
	dataPlace          place = iota // anything that no row names
	ConfigurationPlace              // measured whole around each change
	accountsPlace                   // never taken back: files that stay would pass to the next account with that number
	registerPlace                   // the packaging tools' own books, which follow the packages
	derivedPlace                    // programs, and what is made from them
	logPlace
)

// PlaceOf goes by the first row that names the path or a folder above it. A star stands for any ending.
func PlaceOf(name string) place {
	rows := []struct {
		place
		patterns []string
	}{
		{accountsPlace, []string{
			"/etc/passwd", "/etc/group", "/etc/shadow", "/etc/gshadow", "/etc/subuid", "/etc/subgid",
			"/etc/passwd-", "/etc/group-", "/etc/shadow-", "/etc/gshadow-", "/etc/subuid-", "/etc/subgid-", "/etc/.pwd.lock",
		}},
		{registerPlace, []string{
			DpkgDir, "/var/lib/ucf", "/var/cache/debconf", "/var/lib/systemd/deb-systemd-*", "/var/lib/pam", "/var/lib/update-rc.d",
			"/var/lib/apache2/conf", "/var/lib/apache2/module", "/var/lib/apache2/site", "/var/lib/php/modules",
			"/var/lib/sgml-base", "/var/lib/xml-core", "/var/log/dpkg.log", "/var/log/alternatives.log",
			"/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs/ca-certificates.crt", "/etc/.etckeeper", "/etc/.updated",
		}},
		// Hooks rewrite these at every change, and yet they hold what a person has added.
		{dataPlace, []string{"/etc/.git", "/etc/.hg", "/etc/.bzr", "/etc/_darcs", "/etc/ssl/certs/java", "/etc/mailcap"}},
		{ConfigurationPlace, []string{"/etc"}},
		{dataPlace, []string{"/usr/local"}},
		{derivedPlace, []string{"/usr", "/lib", "/bin", "/sbin", "/boot", "/vmlinuz*", "/initrd.img*", "/var/cache", "/var/lib/dkms", "/var/lib/initramfs-tools"}},
		{logPlace, []string{"/var/log"}},
	}
	for _, row := range rows {
		for _, pattern := range row.patterns {
			start, open := strings.CutSuffix(pattern, "*")
			if rest, under := strings.CutPrefix(name, start); under && (open || rest == "" || rest[0] == '/') {
				return row.place
			}
		}
	}
	return dataPlace
}
