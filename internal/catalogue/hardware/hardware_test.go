package hardware

import (
	"fmt"
	"testing"
)

func TestAFileOrADeviceFindsItsPackageAndComponent(t *testing.T) {
	for _, c := range [][3]string{
		{"trixie", "iwlwifi-bz-b0-fm-c0-999.ucode", "{firmware-iwlwifi non-free-firmware}"},
		{"trixie", "i915/dg2_guc_70.bin", "{firmware-intel-graphics non-free-firmware}"},
		{"bookworm", "i915/dg2_guc_70.bin", "{firmware-misc-nonfree non-free-firmware}"},
		{"forky", "mediatek/WIFI_RAM_CODE_MT7961_1.bin", "{firmware-mediatek non-free-firmware}"},
		{"trixie", "intel/ibt-20-1-3.sfi", "{firmware-iwlwifi non-free-firmware}"},
		{"trixie", "intel/sof/sof-tgl.ri", "{firmware-sof-signed non-free-firmware}"},
		{"bookworm", "b43/ucode29_mimo.fw", "{firmware-b43-installer contrib}"},
		{"trixie", "nobody/has.bin", "{ }"},
	} {
		if p, known := ByFile(c[0], c[1]); fmt.Sprint(p) != c[2] || known != (p.Name != "") {
			t.Errorf("%s in %s: got %v, %v", c[1], c[0], p, known)
		}
	}
	for _, c := range [][3]string{
		{"trixie", "pci:v00008086d00002723sv00008086sd00000084bc02sc80i00", "[{firmware-iwlwifi non-free-firmware}]"},
		{"bookworm", "pci:v000014E4d000043A0sv0000106Bsd00000117bc02sc80i00", "[{broadcom-sta-dkms non-free}]"},
		{"trixie", "usb:v0BDAp8179d0000dc00dsc00dp00icFFiscFFipFFin00", "[{firmware-realtek non-free-firmware}]"},
		{"trixie", "pci:v00001AF4d00001041sv00001AF4sd00001100bc02sc00i00", "[]"},
		{"trixie", "acpi:PNP0A03:", "[]"},
	} {
		if got := fmt.Sprint(ByModalias(c[0], c[1])); got != c[2] {
			t.Errorf("%s in %s: got %s", c[1], c[0], got)
		}
	}
}

func FuzzIdentify(f *testing.F) {
	f.Add("pci:v000010DEd*sv*sd*bc03sc*i*")
	f.Add("usb:v0BDAp8179d*")
	f.Fuzz(func(t *testing.T, modalias string) {
		if key, device := Identify(modalias); key+device != "" && (len(key) != 8 || len(device) != 4) {
			t.Errorf("got %q and %q", key, device)
		}
	})
}
