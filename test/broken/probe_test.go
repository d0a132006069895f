package broken_test

// far is the world beyond the bed, in a namespace of its own: a router, a name server that knows every name, and a mirror.
const far = `
import socket, threading
def names():
    s = socket.socket(socket.AF_INET, socket.SOCK_DGRAM); s.bind(("198.51.100.53", 53))
    while True:
        q, peer = s.recvfrom(512); end = q.index(0, 12) + 5; a = q[end-3] == 1
        s.sendto(q[:2] + bytes([0x81, 0x80, 0, 1, 0, a, 0, 0, 0, 0]) + q[12:end] + bytes([192, 12, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4, 198, 51, 100, 80]) * a, peer)
threading.Thread(target=names).start()
mirror = socket.create_server(("198.51.100.80", 80)); open("/tmp/far", "w")
while True: mirror.accept()[0].close()
`

func (m machine) probe() {
	const list, inFar = "/etc/apt/sources.list.d/far.list", "nsenter -n -t $(systemctl show -P MainPID far) "
	m.Write("/srv/far.py", far)
	defer m.sh("systemctl stop far world; rm " + list)
	m.sh(`systemd-run --unit=far -p Type=exec -p PrivateNetwork=yes sleep 1d
		ip link add eth0 type veth peer name lan netns $(systemctl show -P MainPID far)
		echo 1 >/proc/sys/net/ipv6/conf/eth0/disable_ipv6 || :
		` + inFar + `sh -ec 'ip link set lan up; for a in 192.0.2.1/24 198.51.100.53 198.51.100.80; do ip address add $a dev lan; done'
		systemd-run --unit=world ` + inFar + `python3 /srv/far.py; until_ test -e /tmp/far
		ip link set eth0 up; ip address add 192.0.2.2/24 dev eth0; ip route add default via 192.0.2.1; until_ grep up /sys/class/net/eth0/operstate
		echo nameserver 198.51.100.53 >/etc/resolv.conf; echo 'deb http://mirror.test/debian stable main' >` + list)

	// To send anything at all, the kernel must first ask for the router.
	const question = "the router 192.0.2.1, the name server 198.51.100.53 and mirror.test?"
	m.Run("reeve", "diagnose", "network").Exits(0).Says("Nothing was sent", "--probe")
	m.Answer(nil, "reeve", "--yes", "diagnose", "network").Exits(0)
	m.Answer(words{question, "n"}, "reeve", "my internet is not working").Exits(0).Omits("silence")
	m.sh("touch /var/lib/reeve/airgap")
	m.Run("reeve", "diagnose", "network", "--probe").Exits(3).Says("the airgap is on")
	m.sh("rm /var/lib/reeve/airgap")
	m.Run("cat", "/proc/net/arp").Omits("192.0.2.1")
	m.Answer(words{question, "y"}, "runuser", "-u", "bob", "--", "reeve", "diagnose", "network").Exits(0).Says("silence from")
	m.Run("cat", "/proc/net/arp").Says("192.0.2.1")

	const ask, servers = "diagnose network --probe", "echo nameserver 198.51.100.53 >/etc/resolv.conf"
	for _, b := range []breakage{
		{"the router is gone", "ip route replace default via 192.0.2.9", ask, "network-gateway", words{"192.0.2.9"}, "ip route replace default via 192.0.2.1", ""},
		{"the name server is silent", "echo nameserver 198.51.100.54 >/etc/resolv.conf", ask, "network-dns-silent", words{"198.51.100.54", "no answer in 3s"}, servers, ""},
		{"the first name server refuses", "sed -i '1i nameserver 192.0.2.1' /etc/resolv.conf", ask, "network-dns-slow", words{"192.0.2.1", "answers"}, servers, ""},
		{"the way out is closed", "ip route add prohibit 198.51.100.80", ask, "network-beyond", words{"mirror.test"}, "ip route del 198.51.100.80", ""},
		{"one source is down", "echo 'deb http://other.test:81/debian stable main' >>" + list, ask, "network-host", words{"other.test:81", "refused"}, "sed -i 2d " + list, ""},
	} {
		m.prove(b)
	}
}
