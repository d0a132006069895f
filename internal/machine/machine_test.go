package machine

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// tree makes files from pairs of a path and its content, or "-> TARGET" for a link.
func tree(t *testing.T, files ...string) string {
	root := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(root, pair[0])
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, link := strings.CutPrefix(pair[1], "-> "); err == nil && link {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(pair[1]), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestAScanAgreesWithDu(t *testing.T) {
	files := []string{"a/b/c/big", strings.Repeat("x", 3<<20), "a/small", "x", "out", "-> /usr", "sparse", ""}
	for i := range 200 {
		files = append(files, fmt.Sprintf("many/%d/%d", i%30, i), strings.Repeat("x", 20*i))
	}
	root := tree(t, files...)
	os.Link(root+"/a/b/c/big", root+"/a/b/c/again")
	os.Truncate(root+"/sparse", 1<<30)
	survey, err := Scan(t.Context(), root, func(int64) {})
	out, _ := exec.Command("du", "-sxB1", root).Output()
	if want := number(string(out)); err != nil || survey.Bytes != want {
		t.Fatalf("it measures %d, and du %d: %v", survey.Bytes, want, err)
	}
	if core := survey.Parts[0].Core().Path; core != root+"/a/b/c" || filepath.Dir(survey.Files[0].Path) != core || survey.Files[1].Bytes > 1<<20 {
		t.Errorf("most is in %s, and the largest files are %v", core, survey.Files)
	}
}

func TestAListenerIsFoundWithItsProcessAndAConnectionIsNot(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	client, err := net.Dial("tcp", server.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	all, err := Listeners()
	var ours []string
	for _, l := range all {
		if l.PID == os.Getpid() {
			ours = append(ours, fmt.Sprintf("%s %s:%d", l.Protocol, l.Address, l.Port))
		}
	}
	if err != nil || !slices.Equal(ours, []string{"tcp " + server.Addr().String()}) {
		t.Errorf("this process listens on %v: %v", ours, err)
	}
}

// The tree is made by hand, in the form of the kernel's sysfs-bus-pci and sysfs-bus-usb.
func TestDevicesHaveTheirKindsNamesAndDrivers(t *testing.T) {
	const card, radio, stick = "sys/bus/pci/devices/0000:00:02.0/", "sys/bus/pci/devices/0000:03:00.0/", "sys/bus/usb/devices/1-2/"
	root := tree(t,
		card+"vendor", "0x8086\n", card+"device", "0x5917\n", card+"class", "0x030000\n", card+"driver", "-> ../../drivers/i915",
		"run/udev/data/+pci:0000:00:02.0", "E:ID_VENDOR_FROM_DATABASE=Intel\nE:ID_MODEL_FROM_DATABASE=UHD 620\n",
		radio+"vendor", "0x14e4\n", radio+"device", "0x43a0\n", radio+"class", "0x028000\n", radio+"modalias", "pci:v000014E4\n",
		stick+"idVendor", "0bda\n", stick+"idProduct", "8179\n", stick+"product", "802.11n NIC\n", stick+"driver", "-> ../usb",
		stick+"1-2:1.0/bInterfaceClass", "ff\n", stick+"1-2:1.0/driver", "-> ../rtl8xxxu", stick+"1-2:1.0/net/wlan0/phy80211", "")
	want := []Device{
		{"pci", "0000:00:02.0", "8086:5917", "graphics", "Intel UHD 620", []string{"i915"}, nil},
		{"pci", "0000:03:00.0", "14e4:43a0", "wifi", "", nil, []string{"pci:v000014E4"}},
		{"usb", "1-2", "0bda:8179", "wifi", "802.11n NIC", []string{"rtl8xxxu"}, nil},
	}
	if diff := cmp.Diff(want, ReadHardware(root).Devices); diff != "" {
		t.Error(diff)
	}
}

func TestFlatpakApplicationsAndSnapsAreFoundWithoutTheirRuntimes(t *testing.T) {
	commit := strings.Repeat("a", 64)
	apps := []string{"var/lib/flatpak/app/org.gimp.GIMP/x86_64/stable/", "home/.local/share/flatpak/app/org.own.App/x86_64/stable/"}
	root := tree(t, apps[0]+commit+"/deploy", "flathub\x00", apps[1]+commit+"/deploy", "flathub\x00", "var/lib/flatpak/app/org.gone.App/x", "",
		"snap/vlc/current/meta/snap.yaml", "name: vlc\nversion: '3.0'\n", "snap/core22/current/meta/snap.yaml", "name: core22\ntype: base\n")
	for _, app := range apps {
		os.Symlink(commit, root+"/"+app+"active")
	}
	var got []string
	for _, p := range Applications(root, root+"/home") {
		got = append(got, p.Format+" "+p.Name+p.Version)
	}
	if !slices.Equal(got, []string{"flatpak org.gimp.GIMP", "flatpak org.own.App", "snap vlc3.0"}) {
		t.Error(got)
	}
}
