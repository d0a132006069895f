package apt

import (
	"testing"

	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/product"
)

func TestAptsFormsOnRealPackages(t *testing.T) {
	product.Long(t)
	t.Parallel()
	m := machine{Bed: bed.Boot(t, bed.Options{Flags: lines{archive.Flag(t)}}), t: t}
	archive.Use(m.Bed)

	m.step("nginx is reinstalled, purged, and comes back with its site", func(m machine) {
		m.do("install nginx")
		m.Sh(`echo 'server { listen 8080; return 200 mine; }' >/etc/nginx/sites-available/mine; ln -s ../sites-available/mine /etc/nginx/sites-enabled/
			rm /etc/nginx/koi-win`)
		m.do("reinstall nginx nginx-common").Says("/etc/nginx/koi-win")
		m.Sh("test -e /etc/nginx/koi-win")
		m.do("purge nginx").Says("/etc/nginx", "The purge is of nginx and nginx-common.")
		m.Sh("test ! -e /etc/nginx")
		m.do("undo")
		m.Sh(`exec bash -c 'exec 3<>/dev/tcp/127.0.0.1/8080; printf "GET / HTTP/1.0\r\n\r\n" >&3; grep -q mine <&3'`)
	})
	m.step("a purge of PostgreSQL names its databases", func(m machine) {
		m.do("install postgresql without recommends")
		before := m.state()
		m.try("purge postgresql").Exits(4).Says("/var/lib/postgresql", "for good")
		m.is(before)
		m.Sh("runuser -u postgres -- psql -c 'select 1'")
		m.Answer(lines{"Apply?", "y"}, "reeve", "purge", "postgresql").Exits(0).Says("Deleted for good")
		m.Sh("test ! -e /var/lib/postgresql/17/main")
	})
	m.step("a real package in a file", func(m machine) {
		m.Sh("cp $(find " + archive.Mount + " -name 'cron_*.deb') /root/cron.deb")
		m.do("install /root/cron.deb without recommends").Says("Nobody vouches", "cron.service", "postinst (", "cron-daemon-common")
		m.do("undo")
		m.has("-cron", "-cron-daemon-common")
	})
}
