package apt

import (
	"strings"
	"testing"
	"time"

	"reeve/test/bed"
	"reeve/test/product"
)

func TestStatusAsksAptOnlyWhenSomethingHasChanged(t *testing.T) {
	product.Long(t) // a file's times have to settle before each step
	m := boot(t, bed.Debian12, pkg{Name: "hello"})
	m.apt("install hello")
	m.repo.Publish(pkg{Name: "hello"}, pkg{Name: "hello", Version: "2.0"})
	m.Sh("mv /usr/bin/apt-cache /usr/bin/apt-cache.real; mkdir /srv/pins; : >/srv/pins/linked; ln -s /srv/pins/linked /etc/apt/preferences.d")
	m.Write("/usr/bin/apt-cache", "#!/bin/sh\ntouch /tmp/asked\nexec apt-cache.real \"$@\"\n")
	m.Sh("chmod +x /usr/bin/apt-cache")
	const none, due, pin = "None in the package lists", "1 other: hello", `printf 'Package: hello\nPin: version 1.0\nPin-Priority: 1001\n'`
	for _, c := range []struct {
		change, want string
		afresh       bool // reeve cannot tell what apt reads
	}{
		{change: "true", want: none},
		{change: "apt-get -qq update", want: due},
		{change: "apt-mark hold hello", want: "kept back by a hold"},
		{change: "apt-mark unhold hello", want: due},
		{change: pin + " >/srv/pins/linked", want: "kept back by a pin"},
		{change: "cp -p /srv/pins/linked /tmp; sed s/1001/0100/ /tmp/linked >/srv/pins/linked; touch -r /tmp/linked /srv/pins/linked", want: due},
		{change: "mv /etc/apt/sources.list /tmp", want: none},
		{change: "mv /tmp/sources.list /etc/apt", want: due},
		{change: `echo 'Dir::Etc::sourcelist "/srv/sources";' >/etc/apt/apt.conf.d/moved; : >/srv/sources`, want: none, afresh: true},
		{change: "cat /etc/apt/sources.list >/srv/sources", want: due, afresh: true},
		{change: "rm /etc/apt/apt.conf.d/moved; apt-get -qq install hello", want: none},
	} {
		m.Sh(c.change)
		time.Sleep(2100 * time.Millisecond)
		first := m.do("status").Says(c.want)
		m.Sh("rm /tmp/asked")
		if again := m.do("status"); again.Stdout != first.Stdout || strings.Contains(m.Sh("ls /tmp"), "asked") != c.afresh {
			t.Fatalf("after %s, want the same again, with apt asked: %v, from %s", c.change, c.afresh, again)
		}
	}
}
