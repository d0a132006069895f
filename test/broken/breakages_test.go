package broken_test

import "strings"

func daemons() []breakage {
	slip := func(unit, file, line string, says ...string) breakage {
		return breakage{
			name: unit + " has a slip in its configuration", ask: "diagnose service " + unit, code: "service-configuration", says: says,
			breaks: "touch " + file + "; cp " + file + " /tmp/good; echo '" + line + "' >>" + file + "; fails " + unit,
			mend:   "cp /tmp/good " + file + "; again " + unit,
		}
	}
	haproxy, named := slip("haproxy", "/etc/haproxy/haproxy.cfg", "fronted web", "haproxy.cfg:", "fronted"),
		slip("named", "/etc/bind/named.conf.local", "zoen x;", "named.conf.local:", "zoen")
	haproxy.tidy, named.tidy = "systemctl stop haproxy", "systemctl stop named"
	named.breaks = "echo 'options { directory \"/var/cache/bind\"; recursion no; dnssec-validation no; };' >/etc/bind/named.conf.options; " + named.breaks
	const nginx = "why is nginx down"
	return []breakage{
		{"nginx has a slip in its configuration", "echo 'lisen 80;' >/etc/nginx/conf.d/app.conf; fails nginx", nginx, "service-configuration",
			words{"/etc/nginx/conf.d/app.conf:1", `unknown directive "lisen"`, "app.conf was written"}, "rm /etc/nginx/conf.d/app.conf; again nginx", ""},
		{"nginx was corrected and not started", "echo 'lisen 80;' >/etc/nginx/conf.d/app.conf; fails nginx; : >/etc/nginx/conf.d/app.conf", nginx,
			"service-not-restarted", words{"passes now"}, "", ""},
		slip("apache2", "/etc/apache2/conf-enabled/app.conf", "Lisen 81", "/etc/apache2/conf-enabled/app.conf:1", "Invalid command 'Lisen'"),
		slip("ssh", "/etc/ssh/sshd_config.d/app.conf", "Prot 22", "/etc/ssh/sshd_config.d/app.conf:1", "Prot"),
		haproxy, named,
		{"a certificate is missing", "echo 'server { listen 443 ssl; ssl_certificate /etc/a.pem; ssl_certificate_key /etc/a.key; }' >/etc/nginx/conf.d/app.conf; fails nginx",
			nginx, "service-configuration", words{"/etc/a.pem", "does not exist", "correct the path"}, "rm /etc/nginx/conf.d/app.conf; again nginx", ""},
		{"apache has nginx's port", "systemctl stop nginx; sed -i 's/^Listen 8080/Listen 80/' /etc/apache2/ports.conf; again apache2; fails nginx",
			nginx, "service-port", words{"port 80 is in use by apache2"}, "", ""},
		{"nginx is masked", "systemctl mask --now nginx", nginx, "service-masked", words{"systemctl unmask"}, "systemctl unmask nginx; again nginx", ""},
		{"haproxy lacks a library", "rm /usr/lib/*/liblua5.4.so.0; fails haproxy", "diagnose service haproxy", "service-program-library",
			words{"liblua5.4.so.0", "reinstall liblua5.4-0"}, "apt-get -qq install --reinstall liblua5.4-0; again haproxy", "systemctl stop haproxy"},
		{"apache lacks a library behind its script", "sed -i 's/^Listen 80$/Listen 8080/' /etc/apache2/ports.conf; rm /usr/lib/*/libaprutil-1.so.0*; fails apache2",
			"diagnose service apache2", "service-lacks", words{"libaprutil-1.so.0", "reinstall libaprutil1"},
			"apt-get -qq install --reinstall libaprutil1t64; again apache2", "systemctl stop apache2"},
		{"nginx was killed", "systemctl kill -s KILL nginx; until_ systemctl is-failed nginx", nginx, "service-killed", words{"SIGKILL"}, "", ""},
	}
}

func units() []breakage {
	const ask, sleep = "diagnose service app", " 'ExecStart=/bin/sleep 1d'"
	python := func(code string) string {
		return ` 'ExecStart=/usr/bin/python3 -c "` + strings.ReplaceAll(code, `"`, `\x27`) + `"'`
	}
	return []breakage{
		{"its program is missing", "unit ExecStart=/opt/app", ask, "service-program-missing", words{"/opt/app", "203"},
			`printf '#!/bin/sh\nsleep 1d\n' >/opt/app; chmod +x /opt/app; again app`, ""},
		{"its program is not executable", "chmod -x /opt/app; fails app", ask, "service-program-mode", words{"chmod +x /opt/app"}, "chmod +x /opt/app; again app", ""},
		{"its script has Windows line endings", `sed -i 's/$/\r/' /opt/app; fails app`, ask, "service-program-interpreter", words{"line endings"},
			`sed -i 's/\r$//' /opt/app; again app`, ""},
		{"its account is missing", "unit User=app" + sleep, ask, "service-account", words{"useradd --system app"}, "useradd --system app; again app", ""},
		{"its folder is missing", "unit WorkingDirectory=/srv/app" + sleep, ask, "service-file-missing", words{"/srv/app"}, "mkdir /srv/app; again app", ""},
		{"its environment is missing", "unit EnvironmentFile=/etc/app.env" + sleep, ask, "service-file-missing", words{"/etc/app.env"}, "touch /etc/app.env; again app", ""},
		{"its sandbox names no folder", "unit ProtectSystem=strict ReadWritePaths=/srv/none" + sleep, ask, "service-setup", words{"226", "/srv/none"}, "well", ""},
		{"it may not write", "unit User=bob 'ExecStart=/usr/bin/touch /srv/app/data'", ask, "service-permission", words{"/srv/app/data", "belongs to root"}, "well", ""},
		{"it names a line of the file that it is given, in Redis's words", `{ seq 6; echo maxmemory lots; } >/etc/app.conf
			printf '%s\n' "echo 'Reading the configuration file, at line 7'; echo '>>> maxmemory lots'; echo 'argument must be a memory value'; sleep .2; exit 1" >/srv/keys
			unit 'ExecStart=/bin/sh /srv/keys /etc/app.conf --daemonize no'`, ask, "service-configuration",
			words{"/etc/app.conf:7", "maxmemory lots: argument must be"}, "rm /etc/app.conf; well", ""},
		{"the line that it names is of an included file", `seq 9 >/etc/app.conf; unit 'ExecStart=/bin/sh /srv/keys /etc/app.conf --daemonize no'`,
			ask, "service-configuration", words{"a file that it includes", "line 7"}, "rm /etc/app.conf; well", ""},
		{"it lacks a module", "unit" + python("import flask"), ask, "service-lacks", words{"Python module flask"}, "well", ""},
		{"its port is taken, and it does not say which", "unit 'ExecStart=/usr/bin/python3 -m http.server --bind 127.0.0.1 80'", ask, "service-port",
			words{"port 80 is in use by nginx"}, "well", ""},
		{"it crashes", "unit" + python("import os; os.abort()"), ask, "service-crashed", words{"SIGABRT"}, "well", ""},
		{"it keeps failing", `write app Restart=always RestartSec=1h 'ExecStart=/bin/sh -c "echo no licence; sleep .2; exit 4"'; again app
			until_ sh -c 'systemctl show -P SubState app | grep auto-restart'; journalctl --sync`, ask, "service-crash-loop", words{"status 4", "no licence"}, "well", ""},
		{"it never says that it is ready", "unit Type=notify TimeoutStartSec=200ms" + sleep, ask, "service-timeout", words{"Type=notify"}, "well", ""},
		{"its unit has an error", "systemctl stop app; write app ExecStart=bin/app", ask, "service-unit-file", words{"app.service"}, "well", ""},
		{"what it needs has failed", "systemctl stop app; write db Type=exec ExecStart=/opt/db; write app" + sleep + " [Unit] Requires=db.service After=db.service; ! systemctl start app",
			ask, "service-dependency", words{"needs db", "/opt/db is missing"}, "well", ""},
		{"its interpreter is not on the PATH", `echo '#!/usr/bin/env node' >/opt/app; chmod +x /opt/app; unit Environment=PATH=/usr/bin ExecStart=/opt/app`, ask,
			"service-program-interpreter", words{"needs node"}, "well", ""},
		{"it does not exist", "", "diagnose service later", "service-unknown", words{"no such unit"}, "write later" + sleep + "; again later", "systemctl stop later"},
		{"it held up the boot", "write slow Type=oneshot RemainAfterExit=yes 'ExecStart=/bin/sleep 15'; systemctl start slow; systemctl restart multi-user.target",
			"diagnose boot", "boot-slow", words{"slow.service took 1"}, "systemctl stop slow; rm /etc/systemd/system/slow.service; systemctl daemon-reload",
			"systemctl stop haproxy named"},
		{"it was stopped", "systemctl stop app", ask, "service-stopped", words{"reeve start app"}, "", ""},
		{"its edits were not read", "echo Nice=1 >>/etc/systemd/system/app.service", ask, "service-outdated", words{"daemon-reload"}, "well", ""},
		{"it is still starting", "systemctl stop app; write app Type=notify" + sleep + "; systemctl --no-block start app; until_ sh -c 'systemctl is-active app | grep activating'",
			ask, "service-busy", words{"still starting"}, "systemctl stop app; well", ""},
		{"it forks and leaves no PID file", "unit Type=forking PIDFile=/run/app.pid ExecStart=/bin/true", ask, "service-protocol", words{"/run/app.pid"}, "well", ""},
		{"it is silent to the watchdog", "unit WatchdogSec=300ms" + sleep, ask, "service-watchdog", nil, "well", ""},
		{"it makes a forbidden call", "unit SystemCallFilter=~sync ExecStart=/bin/sync", ask, "service-sandbox", words{"SIGSYS"}, "well", ""},
		{"it was started too often", "write app" + sleep + " [Unit] StartLimitBurst=1 StartLimitIntervalSec=1h; " +
			"for i in 1 2 3; do systemctl restart app || :; done", ask, "service-start-limit", words{"reset-failed app"}, "well", ""},
		{"its folder is read-only to it", "unit ProtectSystem=strict" + python("open(\"/var/lib/app\", \"w\")"), ask, "service-read-only", words{"/var/lib/app"}, "well", ""},
		{"it has no space", "unit" + python("open(\"/dev/full\", \"wb\", 0).write(bytes(1))"), ask, "service-disk-full", words{"No space"}, "well", ""},
		{"its address is not this machine's", "unit" + python("import socket; socket.socket().bind((\"192.0.2.9\", 81))"), ask, "service-address", nil, "well", ""},
		{"its database is down", "unit" + python("import socket; socket.socket().connect((\"127.0.0.1\", 5432))"), ask, "service-peer", words{"refused"}, "well", ""},
		{"it looks up a name in vain", "unit" + python("import socket; socket.gethostbyname(\"db.invalid\")"), ask, "service-name", nil, "well", ""},
		{"it runs out of files", "unit LimitNOFILE=32" + python("[open(\"/dev/null\") for _ in range(99)]"), ask, "service-limit", words{"LimitNOFILE"}, "well", ""},
		{"it runs out of memory", "unit LimitAS=200M" + python("bytearray(10**9)"), ask, "service-memory", words{"MemoryError"}, "well", ""},
		{"its condition is not met", "systemctl stop app; write app" + sleep + " [Unit] ConditionPathExists=/etc/app.on; systemctl start app; journalctl --sync",
			ask, "service-condition", words{"/etc/app.on"}, "well", ""},
	}
}

func programs() []breakage {
	local := func(name, script, code string, says ...string) breakage {
		const program = "p=/usr/local/bin/tool; rm -f $p; "
		return breakage{"a program " + name, program + script, "diagnose program tool", code, says, program + "cp /bin/true $p", ""}
	}
	return []breakage{
		{"a program is not installed", "", "diagnose program greeter", "program-absent", words{"reeve install greeter"}, "", ""},
		{"a program's file has changed", "echo : >>/usr/bin/greeter", "diagnose program greeter", "program-files",
			words{"/usr/bin/greeter", "reeve reinstall greeter"}, "", ""},
		local("is not executable", "cp /bin/true $p; chmod -x $p", "program-mode", "chmod +x"),
		local("is a link to nowhere", "ln -s /opt/gone $p", "program-missing", "/opt/gone"),
		local("was cut short", "head -c 100 /bin/true >$p; chmod +x $p", "program-damaged", "100 bytes"),
		local("is for another processor", `cp /bin/true $p; printf '\363' | dd of=$p bs=1 seek=18 conv=notrunc`, "program-architecture", "another kind"),
		local("lacks its interpreter", "echo '#!/usr/bin/env ruby' >$p; chmod +x $p", "program-interpreter", "ruby"),
		local("is too new", "sed 's/GLIBC_2.34/GLIBC_9.99/' /bin/true >$p; chmod +x $p", "program-too-new", "GLIBC_9.99"),
		{"a program is off the PATH", "cp /bin/true /usr/games/rogue", "diagnose program rogue", "program-path", words{"/usr/games/rogue"},
			"mv /usr/games/rogue /usr/local/bin", ""},
		{"a program hides the packaged one", "cp /bin/true /usr/local/bin/greeter", "diagnose program greeter", "program-shadowed", words{"/usr/bin/greeter"},
			"rm /usr/local/bin/greeter", ""},
		{"a program has another name", "", "diagnose program openssh-server", "program-name", words{"sshd"}, "ln -s /bin/true /usr/local/bin/openssh-server", ""},
		{"a program's library was removed", "dpkg --force-depends --remove libmnl0", "diagnose program ip", "program-library",
			words{"libmnl.so.0", "reeve install libmnl0", "by:dpkg"}, "apt-get -qq install libmnl0", ""},
	}
}

func packages() []breakage {
	const ask, list = "diagnose packages", "/etc/apt/sources.list.d/more.list"
	source := func(name, line, code string, says ...string) breakage {
		return breakage{name, "echo '" + line + "' >" + list, ask, code, append(says, list+":1"), "rm " + list, ""}
	}
	return []breakage{
		{"dpkg was interrupted", "cd /tmp; apt-get -qq download lower; dpkg --unpack lower_*.deb", ask, "dpkg-interrupted", words{"lower", "unpacked"}, "", ""},
		{"a package's script fails", "! apt-get -qq install fussy", ask, "dpkg-interrupted", words{"setting up fussy fails", "wants /etc/fussy"},
			"touch /etc/fussy; dpkg --configure -a", ""},
		{"a dependency is unmet", "dpkg --force-depends --remove lower", "apt update fails", "unmet-dependencies", words{"Depends: lower"}, "", ""},
		{"the lock is held", `systemd-run --unit=locker python3 -c "import fcntl, time; f = open('/var/lib/dpkg/lock-frontend', 'w'); fcntl.lockf(f, fcntl.LOCK_EX)
open('/tmp/locked', 'w'); time.sleep(999)"; until_ test -e /tmp/locked`, ask, "apt-busy", words{"python3"}, "systemctl stop locker", ""},
		{"dpkg's record is damaged", "cd /var/lib/dpkg; cp status /tmp/status; printf '\\nslip\\n' >>status", ask, "dpkg-database", words{"status-old"},
			"cp /tmp/status /var/lib/dpkg/status", ""},
		{"a setting of apt's is malformed", `echo 'APT::Get::Assume-Yes "true' >/etc/apt/apt.conf.d/slip`, ask, "apt-setting-malformed", words{"apt.conf.d/slip"},
			"rm /etc/apt/apt.conf.d/slip", ""},
		source("a source is malformed", "deb copy:/srv/aptrepo", "source-malformed"),
		source("a source is repeated", "deb [trusted=yes] copy:/srv/aptrepo stable main", "source-duplicate"),
		source("a source is the disc", "deb cdrom:[Debian GNU/Linux 13]/ trixie main", "source-cdrom"),
		source("a source is for another release", "deb copy:/srv/old bookworm main", "source-release", "bookworm"),
		source("a source's key is missing", "deb [signed-by=/etc/apt/keyrings/a.gpg] copy:/srv/signed stable main", "source-key", "a.gpg"),
		{"a source is dead", "echo 'deb http://127.0.0.1/gone stable main' >" + list + "; apt-get -qq -o Acquire::Retries=0 update || :", ask, "source-dead", words{"127.0.0.1/gone"}, "rm " + list, ""},
		{"a source is from the future", "mkdir /srv/later; echo 'Date: Thu, 01 Jan 2099 00:00:00 UTC' >/srv/later/Release; echo 'deb [trusted=yes] file:/srv/later ./' >" + list,
			ask, "clock-wrong", words{"2099"}, "rm " + list, ""},
	}
}

func disks() []breakage {
	const small, ask, unmount = "mkdir -p /srv/small; mount -t tmpfs -o size=4m,nr_inodes=100 tmpfs /srv/small; cd /srv/small; ", "diagnose disk /srv/small", "umount /srv/small"
	return []breakage{
		{"a disk is full", small + "mkdir logs; ! cat /dev/zero >logs/big", ask, "disk-space", words{"/srv/small/logs/big"}, "rm /srv/small/logs/big", unmount},
		{"a disk has no inodes", small + "mkdir many; cd many; ! touch $(seq 200) 2>/dev/null", ask, "disk-inodes", words{"/srv/small/many"}, "rm -r /srv/small/many", unmount},
		{"a deleted file is held open", small + "head -c 3M /dev/zero >log; write app StandardOutput=append:/srv/small/log Type=exec 'ExecStart=/bin/sleep 1d'; again app; rm log",
			ask, "disk-held", words{"sleep holds open"}, "", "well; " + unmount},
		{"/boot is full", "mount -t tmpfs -o size=1m tmpfs /boot; ! cat /dev/zero >/boot/old", "diagnose disk", "disk-boot-full", words{"/boot/old"}, "rm /boot/old", "umount /boot"},
		{"fstab names a disk that is gone", "echo 'UUID=0badd15c /data ext4 defaults 0 2' >/etc/fstab", "diagnose boot", "fstab-entry",
			words{"/etc/fstab:1", "0badd15c"}, ": >/etc/fstab", ""},
	}
}

// networks are made of a pair of interfaces that lead only to each other.
func networks() []breakage {
	const ask, route = "diagnose network", "ip route replace default via 192.0.2.1"
	return []breakage{
		{"there is no interface", "", ask, "network-device", nil,
			"ip link add eth0 type veth peer name veth0; ip link set eth0 up; ip link set veth0 up; ip address add 192.0.2.2/24 dev eth0; " + route +
				"; echo nameserver 192.0.2.1 >/etc/resolv.conf; until_ grep up /sys/class/net/eth0/operstate", "ip link del eth0"},
		{"the link is down", "ip link add eth0 type veth peer name veth0; ip link set eth0 up; echo nameserver 192.0.2.1 >/etc/resolv.conf", ask, "network-link", words{"no carrier"},
			"ip link set veth0 up; ip address add 192.0.2.2/24 dev eth0; " + route + "; until_ grep up /sys/class/net/eth0/operstate", ""},
		{"there is no address", "ip address flush eth0", ask, "network-address", words{"eth0"}, "ip address add 192.0.2.2/24 dev eth0; " + route, ""},
		{"there is no route", "ip route del default", ask, "network-route", nil, route, ""},
		{"the name server is gone", "echo nameserver 127.0.0.53 >/etc/resolv.conf", ask, "network-dns", words{"127.0.0.53"},
			"echo nameserver 192.0.2.1 >/etc/resolv.conf", "ip link del eth0"},
	}
}
