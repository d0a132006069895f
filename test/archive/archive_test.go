package archive

import (
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
)

func TestAptInstallsARealPackageBesideAMadeUpOne(t *testing.T) {
	repo := aptrepo.New(t, aptrepo.Package{Name: "greeter", Depends: "cron"})
	b := bed.Boot(t, bed.Options{Bare: true, Flags: []string{Flag(t), repo.Flag()}})
	Use(b)
	repo.Use(b)
	b.Must("apt-get", "-y", "--no-install-recommends", "install", "greeter")
	b.Must("systemctl", "is-active", "cron")
	b.Sh(`grep -x 'usr/bin/crontab  *admin/cron' ` + Mount + "/dists/trixie/main/Contents-*")
}
