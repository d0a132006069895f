// Package soak installs real, awkward packages with reeve, takes them back, and compares what reeve said with what
// it measures itself. Nothing may be lost, no sound change rolled back, and nothing untrue said.
//
// `make soak` runs every row, each in a bed of its own. Plain `go test` runs the quick ones.
package soak

import "slices"

// A way is how an install is taken back.
type way string

const (
	undo    way = "undo"
	revert  way = "revert"  // an undo during a trial
	expiry  way = "expiry"  // a trial that runs out
	try     way = "try"     // a try that comes to its end
	script  way = "script"  // a rollback, because another package's postinst fails
	gate    way = "gate"    // a rollback, because another package kills a service
	removal way = "removal" // a removal and the undo of that, and then the undo of the install
)

// A row is a package and what its owner does around it. The scripts have `mark FILE…`, which appends a comment with
// the word soakmark and makes the folders. All that they write in /etc, and elsewhere any file with that word, must last.
type row struct {
	install string
	has     string // installed with plain apt first
	plant   string // run before the first install
	edit    string // run after each install that stands
	fails   string // a unit of its own that cannot start until it is configured
	harms   harm
	ways    []way // in turn, in the one bed; undo alone where there are none
	quick   bool
}

// A harm is what a package does to the machine unless its owner has prepared for it, and reeve must roll back.
type harm struct {
	said  string // by reeve
	proof string // a script that succeeds once the harm is done, as it must be by plain apt too
	avert string // what the owner then does
}

func table() []row {
	// Some daemons want an interface. Both ends of this one are in the bed.
	const wire = "ip link add wire type veth peer far; ip address add 192.0.2.1/24 broadcast + dev wire; ip link set wire up; ip link set far up; "
	return []row{
		// Scripts that delete files which are not conffiles.
		{install: "ufw", edit: "ufw allow 2222/tcp", ways: []way{undo, expiry}},
		{install: "iptables-persistent", edit: "mark /etc/iptables/rules.v4", ways: []way{undo, revert}},
		{install: "krb5-config", plant: "mark /etc/krb5.conf", ways: []way{expiry, script, try, undo}},
		{install: "nftables", plant: "mark /etc/nftables.conf"},
		{install: "locales", plant: "mark /etc/locale.gen", ways: []way{gate, undo}},
		{install: "ca-certificates", plant: "mark /etc/ssl/certs/own.pem /usr/local/share/ca-certificates/README"},
		{install: "fail2ban", plant: "mark /etc/fail2ban/jail.local", edit: "mark /etc/fail2ban/jail.d/own.conf"},
		{install: "wireguard-tools", edit: "mark /etc/wireguard/wg0.conf", ways: []way{expiry}},
		{install: "etckeeper", edit: "mark /etc/own.conf; etckeeper commit own"},
		{install: "logrotate", plant: "mark /etc/logrotate.d/own", ways: []way{script, undo}},

		// Daemons.
		{install: "nginx", edit: "mark /etc/nginx/sites-available/own /var/www/html/own.html", ways: []way{removal, expiry}},
		{install: "apache2", plant: "mark /var/www/html/index.html", edit: "a2enmod -q rewrite; mark /etc/apache2/ports.conf"},
		{install: "lighttpd", ways: []way{gate, undo}},
		{install: "haproxy", edit: "mark /etc/haproxy/haproxy.cfg", ways: []way{revert}},
		{install: "bind9", edit: "mark /etc/bind/named.conf.local /var/lib/bind/own.zone"},
		{install: "unbound", plant: "mark /etc/unbound/unbound.conf.d/own.conf", ways: []way{expiry}},
		{install: "dnsmasq", plant: "mark /etc/dnsmasq.d/own.conf", ways: []way{script, undo}},
		{install: "postfix", edit: "postconf -e myhostname=soakmark.example; mark /etc/aliases", ways: []way{undo, expiry, gate}},
		{install: "exim4-daemon-light", plant: "mark /etc/aliases /var/mail/alice"},
		{install: "memcached", edit: "mark /etc/memcached.conf", ways: []way{undo, expiry}, quick: true},
		{install: "mosquitto", edit: "mark /etc/mosquitto/conf.d/own.conf", ways: []way{try}},
		{install: "vsftpd", edit: "mark /srv/ftp/own"},
		{install: "squid", edit: "mark /etc/squid/conf.d/own.conf"},
		{install: "tinyproxy", ways: []way{removal}},
		{install: "snmpd", edit: "mark /etc/snmp/snmpd.conf", ways: []way{expiry}},
		{install: "rsyslog", plant: "mark /etc/rsyslog.d/own.conf"},
		{install: "avahi-daemon", ways: []way{undo, script}},
		{install: "rpcbind", ways: []way{gate, undo}},
		{install: "monit", edit: "mark /etc/monit/conf.d/own"},
		{install: "supervisor", edit: "mark /etc/supervisor/conf.d/own.conf", ways: []way{revert}},
		{install: "xinetd", edit: "mark /etc/xinetd.d/own"},
		{install: "openbsd-inetd", plant: "mark /etc/inetd.conf"},
		{install: "dropbear", plant: "mark /etc/dropbear/own"},
		{install: "systemd-resolved", plant: "rm /etc/resolv.conf; echo nameserver 127.0.0.9 >/etc/resolv.conf", ways: []way{undo, expiry}},
		// It makes an empty resolv.conf before it takes over the old one's lines, and nothing makes it again.
		{install: "resolvconf", plant: "rm /etc/resolv.conf; echo nameserver 127.0.0.9 >/etc/resolv.conf", harms: harm{
			said: "no name server", proof: "! grep ^nameserver /etc/resolv.conf",
			avert: "mkdir -p /etc/resolvconf/resolv.conf.d; cp /etc/resolv.conf /etc/resolvconf/resolv.conf.d/base",
		}},

		// Services that have only an init script, or cannot start as they come.
		{install: "isc-dhcp-server", fails: "isc-dhcp-server.service", edit: "mark /etc/dhcp/dhcpd.conf"},
		{install: "shellinabox", ways: []way{gate, undo}, quick: true},
		{install: "pure-ftpd", edit: "echo yes >/etc/pure-ftpd/conf/ChrootEveryone"},
		{install: "tftpd-hpa", plant: "mark /srv/tftp/own", edit: "mark /etc/default/tftpd-hpa"},
		{install: "darkstat", ways: []way{script, undo}},

		// Packages that own data.
		// It recommends e2fsprogs, which is Protected, so that no undo would take it away.
		{install: "postgresql", has: "e2fsprogs", ways: []way{undo, revert},
			edit: `runuser -u postgres -- psql -qc "create table own as select 'soakmark'" -c checkpoint`},
		{install: "mariadb-server", edit: `mariadb -e "create database own; create table own.t engine=MyISAM as select 'soakmark'"`},
		{install: "redis-server", edit: "redis-cli set own soakmark; redis-cli save", ways: []way{undo, expiry}},
		{install: "slapd", plant: "mark /var/backups/own.ldif", edit: "mark /var/lib/ldap/own"},
		{install: "vnstat", has: "iproute2", plant: wire + "mark /var/lib/vnstat/.own", ways: []way{script, undo}},
		{install: "cron", edit: "echo '# soakmark' | crontab -u alice -", ways: []way{undo, try}},
		{install: "at", edit: "echo ': soakmark' | at now + 1 year"},
		{install: "sysstat", edit: "mark /etc/default/sysstat"},
		{install: "uptimed", plant: "mark /var/spool/uptimed/own", ways: []way{expiry, undo}},

		// Users of ucf.
		{install: "samba", has: "iproute2", plant: wire + "mkdir /etc/samba; echo '[global]' >/etc/samba/smb.conf",
			edit: "mark /var/lib/samba/usershares/own"},
		{install: "dovecot-imapd", edit: "mark /etc/dovecot/conf.d/10-mail.conf"},
		{install: "php-cli", edit: "echo '; soakmark' | tee -a /etc/php/*/cli/php.ini"},
		{install: "unattended-upgrades", edit: "echo '// soakmark' >>/etc/apt/apt.conf.d/50unattended-upgrades"},
		{install: "privoxy", edit: "mark /etc/privoxy/config", ways: []way{removal}},

		// Conflicts.
		{install: "chrony", has: "systemd-timesyncd", plant: "mark /etc/systemd/timesyncd.conf", edit: "mark /etc/chrony/chrony.conf"},
		{install: "msmtp-mta", has: "exim4-daemon-light", plant: "mark /etc/exim4/update-exim4.conf.conf", ways: []way{expiry, undo}},
		{install: "opensmtpd", has: "postfix", plant: "mark /etc/postfix/main.cf"},
		{install: "syslog-ng-core", has: "rsyslog", plant: "mark /etc/rsyslog.conf", ways: []way{script, undo}},

		// Alternatives, diversions, and lines in other packages' files.
		{install: "nano", edit: "mark /etc/nanorc", ways: []way{script, undo}, quick: true},
		{install: "vim", has: "nano", plant: "update-alternatives --set editor /bin/nano", edit: "echo '\" soakmark' >/etc/vim/vimrc.local"},
		{install: "gawk", ways: []way{gate, undo}},
		{install: "zsh", plant: "mark /etc/shells", ways: []way{try}},
		{install: "molly-guard", ways: []way{undo, expiry}},
		{install: "libpam-pwquality", edit: "mark /etc/security/pwquality.conf", ways: []way{undo, script}},
		{install: "libnss-myhostname", plant: "mark /etc/nsswitch.conf"},

		// dkms, with a compiler, a kernel and its headers.
		{install: "acpi-call-dkms", plant: "mark /etc/modprobe.d/own.conf", edit: "mark /etc/dkms/framework.conf"},
	}
}

func rows(all bool) []row {
	return slices.DeleteFunc(table(), func(r row) bool { return !all && !r.quick })
}

func (r row) lines() []string {
	if r.has == "" {
		return []string{r.install}
	}
	return []string{r.has, r.install}
}

// Lines is what package archive must have fetched for the quick rows, or for all.
func Lines(all bool) (lines []string) {
	for _, r := range rows(all) {
		lines = append(lines, r.lines()...)
	}
	return lines
}
