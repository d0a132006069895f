package chat

import (
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/core/tool/fence"
)

// blindSpots is what a command describes wrongly, since it sees its sandbox, and the tool that sees the real thing.
// Each is known by the programs that look there, and by its folders.
func blindSpots() []struct{ signs, note string } {
	return []struct{ signs, note string }{
		{"ps top htop pgrep pidof pstree lsof fuser /proc", "only its own processes: use show memory, or diagnose speed"},
		{"ss netstat lsof fuser", "none of the machine's sockets: use show ports"},
		{"ip ifconfig route ping curl wget dig host nslookup nmcli resolvectl", "no network: use system_facts network, diagnose network or fetch_url"},
		{"df mount findmnt lsblk blkid /var/cache /var/tmp /boot", "only its own mounts: use show disk, or diagnose disk"},
		{"systemctl service loginctl timedatectl hostnamectl localectl systemd-analyze /run", "no systemd: use show service, show setting or diagnose service"},
		{"journalctl dmesg coredumpctl last /var/log", "no logs: use show logs, or diagnose"},
		{"lspci lsusb lsmod lshw rfkill /sys", "no devices: use show hardware, or diagnose drivers"},
	}
}

// unseen returns a note for each blind spot that a command looks at.
func unseen(argv []string) (notes []string) {
	for _, spot := range blindSpots() {
		if slices.ContainsFunc(strings.Fields(spot.signs), func(sign string) bool {
			if sign[0] != '/' {
				return filepath.Base(argv[0]) == sign
			}
			return slices.ContainsFunc(argv[1:], func(arg string) bool { return filepath.IsAbs(arg) && fence.Within(filepath.Clean(arg), sign) })
		}) {
			notes = append(notes, "this describes the command's sandbox and not the machine; it has "+spot.note)
		}
	}
	return notes
}
