package aptrepo

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// A Package describes a .deb. Only Name is needed.
type Package struct {
	Name      string
	Version   string // "1.0" when empty
	Arch      string // "all" when empty
	Summary   string
	Depends   string
	Fields    []string // more control lines, such as "Provides: editor"
	Suite     string   // Stable when empty
	Component string   // "main" when empty

	// Files maps absolute paths to content. One under /etc is a conffile, and
	// one that starts with "#!" is executable. When nil, the package has the
	// command /usr/bin/NAME, which prints its name and version.
	Files map[string]string
	Modes map[string]int64 // by path, such as 0o4755
	// Scripts maps "preinst", "postinst", "prerm" and "postrm" to lines for sh -e.
	Scripts   map[string]string
	Templates string // debconf's
}

// Service returns a package whose unit NAME.service runs the command. As with
// Debian's own, it starts on installation, restarts on upgrade and stops on removal.
func Service(name, version, command string) Package {
	unit := name + ".service"
	return Package{
		Name: name, Version: version,
		Files: map[string]string{"/usr/lib/systemd/system/" + unit: "[Service]\nExecStart=" + command + "\n[Install]\nWantedBy=multi-user.target\n"},
		Scripts: map[string]string{
			"postinst": fmt.Sprintf("systemctl daemon-reload; systemctl -q enable %[1]s; systemctl restart %[1]s || true", unit),
			"prerm":    fmt.Sprintf(`[ "$1" != remove ] || systemctl -q disable --now %s`, unit),
			"postrm":   "systemctl daemon-reload",
		},
	}
}

func (p Package) filled() Package {
	p.Version, p.Arch = cmp.Or(p.Version, "1.0"), cmp.Or(p.Arch, "all")
	p.Suite, p.Component = cmp.Or(p.Suite, Stable), cmp.Or(p.Component, "main")
	p.Summary = cmp.Or(p.Summary, "the "+p.Name+" test package")
	if p.Files == nil {
		p.Files = map[string]string{"/usr/bin/" + p.Name: fmt.Sprintf("#!/bin/sh\necho %s %s\n", p.Name, p.Version)}
	}
	return p
}

func (p Package) section() string { return strings.TrimPrefix(p.Component+"/misc", "main/") }

func (p Package) control() string {
	kib := 1
	for _, content := range p.Files {
		kib += (len(content) + 1023) / 1024
	}
	lines := append([]string{
		"Package: " + p.Name, "Version: " + p.Version, "Architecture: " + p.Arch, "Maintainer: Tests <tests@example.invalid>",
		"Section: " + p.section(), "Priority: optional", fmt.Sprint("Installed-Size: ", kib), "Description: " + p.Summary,
	}, p.Fields...)
	if p.Depends != "" {
		lines = append(lines, "Depends: "+p.Depends)
	}
	return strings.Join(lines, "\n") + "\n"
}

// Deb returns the package's archive, which is the same every time.
func (p Package) Deb() []byte {
	p = p.filled()
	control := map[string]string{"/control": p.control()}
	if p.Templates != "" {
		control["/templates"] = p.Templates
	}
	for name, lines := range p.Scripts {
		control["/"+name] = "#!/bin/sh\nset -e\n" + lines + "\n"
	}
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		if strings.HasPrefix(name, "/etc/") {
			control["/conffiles"] += name + "\n"
		}
	}
	deb := []byte("!<arch>\n")
	for _, member := range [][2]string{{"debian-binary", "2.0\n"}, {"control.tar", pack(control, nil)}, {"data.tar", pack(p.Files, p.Modes)}} {
		// Every member has an even length, so none needs padding.
		deb = fmt.Appendf(deb, "%-16s%-12d%-6d%-6d%-8s%-10d`\n%s", member[0], 0, 0, 0, "100644", len(member[1]), member[1])
	}
	return deb
}

func pack(files map[string]string, modes map[string]int64) string {
	entries := maps.Clone(files)
	for name := range files {
		for name != "/" {
			name = path.Dir(name)
			entries[strings.TrimSuffix(name, "/")+"/"] = ""
		}
	}
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		mode := int64(0o644)
		if strings.HasSuffix(name, "/") || strings.HasPrefix(entries[name], "#!") {
			mode = 0o755
		}
		header := tar.Header{Name: "." + name, Mode: cmp.Or(modes[name], mode), Size: int64(len(entries[name])), ModTime: time.Unix(1e9, 0), Format: tar.FormatGNU}
		if err := w.WriteHeader(&header); err != nil {
			panic(err)
		}
		w.Write([]byte(entries[name]))
	}
	w.Close()
	return out.String()
}
