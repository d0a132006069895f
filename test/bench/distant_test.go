package bench

import (
	"errors"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"reeve/test/bed"
)

// What a bed sends to the far address comes back to the near one, late. So what listens at the near one seems far away.
const near, far = "192.0.2.1", "192.0.2.2"

// distance gives a bed that link. It delays packets, so TCP has its real handshake, slow start and windows. It loses
// nothing, and its rate has no limit but the processor.
func distance(b *testing.B, machine *bed.Bed, roundTrip time.Duration) {
	var link *os.File
	machine.InNetwork(func() error {
		device, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		socket, socketErr := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
		defer unix.Close(socket)
		set := func(fd int, request uint, fill func(*unix.Ifreq)) {
			value, _ := unix.NewIfreq("far")
			fill(value)
			err = errors.Join(err, unix.IoctlIfreq(fd, request, value))
		}
		set(device, unix.TUNSETIFF, func(v *unix.Ifreq) { v.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI) })
		set(socket, unix.SIOCSIFADDR, func(v *unix.Ifreq) { v.SetInet4Addr([]byte{192, 0, 2, 1}) })
		set(socket, unix.SIOCSIFDSTADDR, func(v *unix.Ifreq) { v.SetInet4Addr([]byte{192, 0, 2, 2}) })
		set(socket, unix.SIOCSIFTXQLEN, func(v *unix.Ifreq) { v.SetUint32(queued) })
		set(socket, unix.SIOCSIFFLAGS, func(v *unix.Ifreq) { v.SetUint16(unix.IFF_UP) })
		link = os.NewFile(uintptr(device), "far")
		// No connection gains from what an earlier one has learnt of the path.
		return errors.Join(err, socketErr, os.WriteFile("/proc/sys/net/ipv4/tcp_no_metrics_save", []byte("1"), 0))
	})
	b.Cleanup(func() { link.Close() })
	type packet struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan packet, queued)
	go func() {
		defer close(underWay)
		for {
			data := make([]byte, 1500)
			n, err := link.Read(data)
			if err != nil {
				return
			} else if data[0]>>4 == 4 {
				data[15], data[19] = data[19], data[15] // the addresses change places, and the checksums stay
				underWay <- packet{data[:n], time.Now().Add(roundTrip / 2)}
			}
		}
	}()
	go func() {
		for p := range underWay {
			time.Sleep(time.Until(p.due))
			link.Write(p.data)
		}
	}()
}

// queued is more packets than are ever under way.
const queued = 30000
