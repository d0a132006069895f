package machine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Device is one on the PCI or USB bus.
type Device struct {
	Bus      string   `json:"bus"`
	Address  string   `json:"address"`
	ID       string   `json:"id"`   // VENDOR:PRODUCT, in hexadecimal
	Kind     string   `json:"kind"` // "graphics", "wifi", …; "system" for bridges, hubs and the like
	Name     string   `json:"name"`
	Drivers  []string `json:"drivers"`
	Modalias []string `json:"modalias"` // by which a driver is found
}

// Hardware is what a machine is made of.
type Hardware struct {
	Model      string   `json:"model,omitempty"`
	Processor  string   `json:"processor,omitempty"`
	Processors int      `json:"processors"`
	Kernel     string   `json:"kernel"`
	Devices    []Device `json:"devices"`
}

// ReadHardware reads the /sys, /proc and udev database below root, which is "/" but for a recorded machine.
func ReadHardware(root string) Hardware {
	at := func(path string) string { return text(filepath.Join(root, path)) }
	cpus := at("proc/cpuinfo")
	h := Hardware{
		Model:     cmp.Or(strings.TrimSpace(at("sys/class/dmi/id/sys_vendor")+" "+at("sys/class/dmi/id/product_name")), pairs(cpus, ":")["Model"]),
		Processor: pairs(cpus, ":")["model name"], Processors: strings.Count("\n"+cpus, "\nprocessor"), Kernel: at("proc/sys/kernel/osrelease"),
	}
	pci, _ := filepath.Glob(filepath.Join(root, "sys/bus/pci/devices/*"))
	for _, dir := range pci {
		hex := func(name string) string { return strings.TrimPrefix(text(dir+"/"+name), "0x") }
		d := Device{Bus: "pci", Address: filepath.Base(dir), ID: hex("vendor") + ":" + hex("device"), Kind: kindOf("pci:" + hex("class"))}
		known := pairs(at("run/udev/data/+pci:"+d.Address), "=")
		d.Name = strings.TrimSpace(known["E:ID_VENDOR_FROM_DATABASE"] + " " + known["E:ID_MODEL_FROM_DATABASE"])
		d.bind(dir)
		if inner, _ := filepath.Glob(dir + "/virtio*"); len(inner) > 0 {
			d.bind(inner[0])
		}
		h.Devices = append(h.Devices, d)
	}
	usb, _ := filepath.Glob(filepath.Join(root, "sys/bus/usb/devices/*/idVendor"))
	for _, file := range usb {
		dir := filepath.Dir(file)
		d := Device{Bus: "usb", Address: filepath.Base(dir), ID: text(file) + ":" + text(dir+"/idProduct")}
		known := pairs(at("run/udev/data/c"+text(dir+"/dev")), "=")
		d.Name = strings.TrimSpace(cmp.Or(known["E:ID_VENDOR_FROM_DATABASE"], text(dir+"/manufacturer")) + " " +
			cmp.Or(text(dir+"/product"), known["E:ID_MODEL_FROM_DATABASE"]))
		interfaces, _ := filepath.Glob(dir + "/*:*.*") // it is to these that a driver binds
		for _, part := range interfaces {
			class := "usb:" + text(part+"/bInterfaceClass") + text(part+"/bInterfaceSubClass") + text(part+"/bInterfaceProtocol")
			d.Kind = cmp.Or(d.Kind, kindOf(class))
			d.bind(part)
		}
		d.Kind = cmp.Or(d.Kind, "other")
		h.Devices = append(h.Devices, d)
	}
	return h
}

// bind adds the driver of a device or an interface, and takes its kind from the network interface that it has made.
func (d *Device) bind(dir string) {
	if link, err := os.Readlink(dir + "/driver"); err == nil && !slices.Contains(d.Drivers, filepath.Base(link)) {
		d.Drivers = append(d.Drivers, filepath.Base(link))
	}
	if alias := text(dir + "/modalias"); alias != "" {
		d.Modalias = append(d.Modalias, alias)
	}
	if radios, _ := filepath.Glob(dir + "/net/*/phy80211"); len(radios) > 0 {
		d.Kind = "wifi"
	} else if wires, _ := filepath.Glob(dir + "/net/*"); len(wires) > 0 {
		d.Kind = "network"
	}
}

// kindOf goes by the start of a PCI or USB class code. Nearly every PCI network controller of the class "other" is a radio.
func kindOf(class string) string {
	for _, row := range [][]string{
		{"wifi", "pci:0280"},
		{"bluetooth", "pci:0d11", "usb:e00101"},
		{"network", "pci:02", "pci:0d", "usb:02", "usb:e0"},
		{"graphics", "pci:03"},
		{"sound", "pci:0401", "pci:0403", "usb:01"},
		{"camera", "pci:0400", "usb:0e", "usb:06"},
		{"storage", "pci:01", "pci:0805", "usb:08"},
		{"input", "pci:09", "usb:03"},
		{"printer", "usb:07"},
		{"usb", "pci:0c03"},
		{"system", "pci:05", "pci:06", "pci:07", "pci:08", "pci:0c", "pci:10", "pci:11", "pci:13", "usb:09"},
	} {
		if slices.ContainsFunc(row[1:], func(start string) bool { return strings.HasPrefix(class, start) }) {
			return row[0]
		}
	}
	return "other"
}
