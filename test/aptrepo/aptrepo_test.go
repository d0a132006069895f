package aptrepo

import (
	"testing"

	"reeve/test/bed"
)

func TestAptInstallsAndUpgradesFromTheRepository(t *testing.T) {
	repo := New(t, Package{Name: "hello", Depends: "ticker"}, Service("ticker", "1.0", "/bin/sleep infinity"))
	b := bed.Boot(t, bed.Options{Bare: true, Flags: []string{repo.Flag()}})
	repo.Use(b)
	b.Must("apt-get", "-y", "install", "hello")
	b.Must("systemctl", "is-active", "ticker")
	repo.Publish(Package{Name: "hello", Version: "1:2.0", Suite: Security})
	b.Sh("apt-get update; apt-get -y upgrade")
	b.Run("hello").Says("hello 1:2.0")
}
