package capability

type list = []string

// All returns the table. Adding a capability is adding a row.
func All() []Row {
	return []Row{{
		Name: "printing", Root: "services", Summary: "print to local and network printers",
		Words:  list{"printer", "printers", "print", "cups", "a printer"},
		NixOS:  NixOS{Options: list{"services.printing.enable"}, Units: list{"cups.socket"}},
		Debian: Debian{Packages: list{"cups"}, Units: list{"cups.service"}},
	}, {
		Name: "scanning", Root: "hardware", Summary: "use a scanner",
		Words: list{"scanner", "scanners", "scan", "sane", "scan documents"},
		NixOS: NixOS{
			Options:  list{"hardware.sane.enable"},
			Packages: list{"simple-scan"},
			Groups:   list{"scanner", "lp"},
		},
		Debian: Debian{Packages: list{"sane-utils", "sane-airscan", "simple-scan"}, Groups: list{"scanner", "lp"}},
	}, {
		Name: "bluetooth", Root: "hardware", Summary: "use Bluetooth devices",
		Words:  list{"bluez"},
		NixOS:  NixOS{Options: list{"hardware.bluetooth.enable"}},
		Debian: Debian{Packages: list{"bluez"}, Units: list{"bluetooth.service"}},
	}, {
		Name: "docker", Root: "dev", Summary: "run containers with Docker",
		Words: list{"docker engine", "docker daemon"},
		NixOS: NixOS{
			Options: list{"virtualisation.docker.enable"},
			Groups:  list{"docker"},
			Units:   list{"docker.service"},
			Instead: list{"docker"},
		},
		Debian: Debian{
			Packages: list{"docker.io", "docker-cli|docker.io"},
			Units:    list{"docker.service"},
			Groups:   list{"docker"},
			Instead:  list{"docker", "docker.io"},
		},
	}, {
		Name: "podman", Root: "dev", Summary: "run containers without a daemon",
		Words:  list{"rootless containers"},
		NixOS:  NixOS{Options: list{"virtualisation.podman.enable"}, Instead: list{"podman"}},
		Debian: Debian{Packages: list{"podman", "uidmap", "slirp4netns"}},
	}, {
		Name: "virtual-machines", Root: "services", Summary: "run virtual machines with libvirt and KVM",
		Words: list{"virtual machines", "virtual machine", "vms", "vm", "virtualization", "virtualisation", "libvirt", "libvirtd", "kvm"},
		NixOS: NixOS{
			Options: list{"virtualisation.libvirtd.enable", "programs.virt-manager.enable", "programs.dconf.enable"},
			Groups:  list{"libvirtd", "kvm"},
			Units:   list{"libvirtd.socket"},
			Instead: list{"virt-manager"},
		},
		Debian: Debian{
			Packages: list{"libvirt-daemon-system", "qemu-system-x86|qemu-system-arm", "virt-manager"},
			Units:    list{"libvirtd.service"},
			Groups:   list{"libvirt", "kvm"},
		},
	}, {
		Name: "flatpak", Root: "desktop", Summary: "install and run Flatpak applications",
		Words:  list{"flatpaks"},
		NixOS:  NixOS{Options: list{"services.flatpak.enable"}, Instead: list{"flatpak"}},
		Debian: Debian{Packages: list{"flatpak"}},
	}, {
		Name: "ssh-agent", Root: "user", Summary: "keep SSH keys unlocked for a session",
		Words: list{"ssh agent"},
		NixOS: NixOS{Options: list{"programs.ssh.startAgent"}},
		Debian: Debian{
			Packages: list{"openssh-client"},
			Note:     "Graphical sessions start ssh-agent at login. On a console, run `eval $(ssh-agent)`.",
		},
	}, {
		Name: "ssh-server", Summary: "let people log in to this machine over SSH", // in no option root, so the owner's alone
		Words:  list{"ssh server", "openssh server", "remote login"},
		NixOS:  NixOS{Options: list{"services.openssh.enable"}, Units: list{"sshd.service"}},
		Debian: Debian{Packages: list{"openssh-server"}, Units: list{"ssh.service"}},
	}, {
		Name: "steam", Root: "desktop", Summary: "play games from Steam",
		Words: list{"steam games"},
		NixOS: NixOS{
			Options: list{"programs.steam.enable", "hardware.steam-hardware.enable", "hardware.graphics.enable"},
			Unfree:  list{"steam", "steam-unwrapped"},
			Instead: list{"steam"},
		},
		Debian: Debian{Packages: list{"steam-installer", "steam-devices"}, Instead: list{"steam", "steam-installer"}},
	}, {
		Name: "wireshark", Root: "dev", Summary: "capture network traffic without being root",
		Words: list{"packet capture", "packet capturing", "capture packets"},
		NixOS: NixOS{
			Options:  list{"programs.wireshark.enable"},
			Packages: list{"wireshark"},
			Groups:   list{"wireshark"},
			Instead:  list{"wireshark"},
		},
		Debian: Debian{Packages: list{"wireshark"}, Groups: list{"wireshark"}},
	}, {
		Name: "zsh", Root: "user", Summary: "offer the Z shell as a login shell",
		Words:  list{"z shell"},
		NixOS:  NixOS{Options: list{"programs.zsh.enable"}},
		Debian: Debian{Packages: list{"zsh"}, Note: "To make it your shell, run `chsh -s /usr/bin/zsh`."},
	}, {
		Name: "fish", Root: "user", Summary: "offer fish as a login shell",
		Words:  list{"fish shell"},
		NixOS:  NixOS{Options: list{"programs.fish.enable"}},
		Debian: Debian{Packages: list{"fish"}, Note: "To make it your shell, run `chsh -s /usr/bin/fish`."},
	}, {
		Name: "direnv", Root: "dev", Summary: "load a folder's environment on entering it",
		NixOS:  NixOS{Options: list{"programs.direnv.enable"}},
		Debian: Debian{Packages: list{"direnv"}, Note: "Add direnv's hook to your shell: see `man direnv`."},
	}, {
		Name: "appimage", Root: "desktop", Summary: "run AppImage files",
		Words:  list{"appimages", "app images", "appimage support"},
		NixOS:  NixOS{Options: list{"programs.appimage.enable", "programs.appimage.binfmt"}},
		Debian: Debian{Packages: list{"libfuse2t64|libfuse2", "fuse3"}},
	}, {
		Name: "gamemode", Root: "desktop", Summary: "let games ask for full performance",
		Words:  list{"game mode"},
		NixOS:  NixOS{Options: list{"programs.gamemode.enable"}, Groups: list{"gamemode"}, Instead: list{"gamemode"}},
		Debian: Debian{Packages: list{"gamemode"}, Groups: list{"gamemode"}},
	}, {
		Name: "smartcard", Root: "hardware", Summary: "use smart cards and security keys",
		Words: list{"smart card", "smart cards", "smartcards", "smart card reader", "yubikey", "pcscd"},
		NixOS: NixOS{
			Options:  list{"services.pcscd.enable"},
			Packages: list{"pcsc-tools"},
			Units:    list{"pcscd.socket"},
		},
		Debian: Debian{Packages: list{"pcscd", "pcsc-tools"}, Units: list{"pcscd.socket"}},
	}, {
		Name: "serial", Root: "hardware", Summary: "use serial ports and development boards",
		Words:  list{"serial port", "serial ports", "serial devices", "dialout", "usb serial"},
		NixOS:  NixOS{Groups: list{"dialout"}},
		Debian: Debian{Groups: list{"dialout"}},
	}, {
		Name: "nix-ld", Root: "dev", Summary: "run programs that were built for other distributions",
		Words: list{"nix ld", "prebuilt binaries", "unpatched binaries"},
		NixOS: NixOS{Options: list{"programs.nix-ld.enable"}, Instead: list{"nix-ld"}},
	}, {
		Name: "mtr", Root: "dev", Summary: "trace network routes without being root",
		NixOS:  NixOS{Options: list{"programs.mtr.enable"}},
		Debian: Debian{Packages: list{"mtr-tiny"}},
	}, {
		Name: "dconf", Root: "desktop", Summary: "keep the settings of GNOME applications",
		Words:  list{"gsettings"},
		NixOS:  NixOS{Options: list{"programs.dconf.enable"}},
		Debian: Debian{Packages: list{"dconf-service", "dconf-gsettings-backend", "dconf-cli"}},
	}, {
		Name: "keyring", Root: "desktop", Summary: "keep applications' passwords in GNOME Keyring",
		Words:  list{"gnome keyring", "gnome-keyring", "secret service"},
		NixOS:  NixOS{Options: list{"services.gnome.gnome-keyring.enable"}},
		Debian: Debian{Packages: list{"gnome-keyring", "libpam-gnome-keyring"}},
	}, {
		Name: "removable-media", Root: "desktop", Summary: "mount USB drives, phones and shares from the file manager",
		Words:  list{"removable media", "usb drives", "automount", "automounting", "gvfs", "udisks", "udisks2"},
		NixOS:  NixOS{Options: list{"services.gvfs.enable", "services.udisks2.enable"}},
		Debian: Debian{Packages: list{"udisks2", "gvfs", "gvfs-backends"}},
	}, {
		Name: "battery", Root: "hardware", Summary: "report the state of batteries",
		Words:  list{"upower", "battery status", "battery reporting"},
		NixOS:  NixOS{Options: list{"services.upower.enable"}},
		Debian: Debian{Packages: list{"upower"}},
	}, {
		Name: "gaming-mouse", Root: "hardware", Summary: "configure gaming mice",
		Words:  list{"gaming mouse", "gaming mice", "ratbagd"},
		NixOS:  NixOS{Options: list{"services.ratbagd.enable"}, Packages: list{"piper"}},
		Debian: Debian{Packages: list{"ratbagd", "piper"}},
	}, {
		Name: "i2c", Root: "hardware", Summary: "control monitors and sensors over I2C",
		Words:  list{"ddc", "ddc/ci", "monitor control"},
		NixOS:  NixOS{Options: list{"hardware.i2c.enable"}, Packages: list{"i2c-tools"}, Groups: list{"i2c"}},
		Debian: Debian{Packages: list{"i2c-tools"}, Groups: list{"i2c"}},
	}, {
		Name: "openrazer", Root: "hardware", Summary: "configure Razer devices",
		Words: list{"razer", "razer devices"},
		NixOS: NixOS{Options: list{"hardware.openrazer.enable"}, Groups: list{"openrazer"}},
		Debian: Debian{
			Packages: list{"openrazer-meta"},
			Note:     "Debian's driver admits the plugdev group: see `groups`.",
		},
	}, {
		Name: "controllers", Root: "hardware", Summary: "use game controllers and VR headsets",
		Words:  list{"game controllers", "game controller", "gamepad", "gamepads", "steam hardware", "steam controller"},
		NixOS:  NixOS{Options: list{"hardware.steam-hardware.enable"}},
		Debian: Debian{Packages: list{"steam-devices"}},
	}, {
		Name: "graphics", Root: "hardware", Summary: "use the GPU for drawing and computing",
		Words:  list{"gpu", "gpu acceleration", "hardware acceleration", "graphics acceleration", "opengl", "vulkan"},
		NixOS:  NixOS{Options: list{"hardware.graphics.enable"}, Groups: list{"video", "render"}},
		Debian: Debian{Packages: list{"libgl1-mesa-dri", "mesa-vulkan-drivers"}, Groups: list{"video", "render"}},
	}}
}
