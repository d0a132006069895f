package apt

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/apt/lists"
	"reeve/internal/core/stem/operation"
)

// A package in a file is copied once, and known by its hash from then on. Until its install is approved,
// only a dpkg-deb that runs as nobody decompresses it, and apt is told of it through an entry written here.

// Limits on a package in a file.
const (
	MaxFile    = 8 << 30 // bytes
	maxScript  = 4 << 20 // bytes of its entry, or of one script
	maxMembers = 500_000
	maxNames   = 64 << 20 // bytes of its members' names
)

// FilesDir holds the copies, which nobody else can read or change.
func FilesDir(cacheDir string) string { return cacheDir + "/files" }

func copyOf(cacheDir, hash string) string { return FilesDir(cacheDir) + "/" + hash + ".deb" }

// TakeFile copies an open file, unless it does not have the hash.
func TakeFile(cacheDir string, f *os.File, hash ident.Hash) error {
	info, err := f.Stat()
	if err = cmp.Or(hash.Check(), err); err != nil {
		return err
	} else if !info.Mode().IsRegular() || info.Size() > MaxFile {
		return fault.Usage("it is not a plain file of at most %d GiB", MaxFile>>30)
	}
	if DropFiles(cacheDir); os.Chtimes(copyOf(cacheDir, string(hash)), time.Time{}, time.Now()) == nil {
		return nil // it was checked when it was copied
	}
	if err := cmp.Or(durable.Mkdir(cacheDir, 0o755), durable.Mkdir(FilesDir(cacheDir), 0o700)); err != nil {
		return err
	} else if err := Room(FilesDir(cacheDir), 2*info.Size()); err != nil { // it has yet to be unpacked
		return err
	}
	return durable.Stream(copyOf(cacheDir, string(hash)), 0o644, func(w io.Writer) error {
		sum := sha256.New()
		_, err := io.Copy(io.MultiWriter(sum, w), io.NewSectionReader(f, 0, info.Size()))
		if err == nil && fmt.Sprintf("%x", sum.Sum(nil)) != string(hash) {
			return fault.Failed("it changed while it was being read").Then("If it is still being downloaded, wait for that.")
		}
		return err
	})
}

// DropFiles deletes the copies that no review waits for. One that was installed is among the kept archives.
func DropFiles(cacheDir string) {
	entries, _ := os.ReadDir(FilesDir(cacheDir))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()).Abs() > time.Hour {
			os.Remove(FilesDir(cacheDir) + "/" + entry.Name())
		}
	}
}

// Contents are what a file holds.
type Contents struct {
	Entry   string            `json:"entry"` // as a source would list it
	Scripts map[string]string `json:"scripts,omitempty"`
	Members []Member          `json:"members,omitempty"` // without the folders
	Sources string            `json:"sources,omitempty"` // the text of its lists of sources
	Covers  bool              `json:"covers,omitzero"`   // as in a Move
}

// A Member is one file in a package.
type Member struct {
	Name string      `json:"name"`
	Mode os.FileMode `json:"mode"`
}

// Peruse is the operation that reads a file which has been taken or kept. Its result is a Contents.
type Peruse struct {
	Package string     `json:"package"`
	Hash    ident.Hash `json:"hash"`
}

func (*Peruse) Name() string      { return "apt.peruse" }
func (p *Peruse) Validate() error { return cmp.Or(CheckID(p.Package), p.Hash.Check()) }

func (p *Peruse) Perform(ctx context.Context, report operation.Report) (any, error) {
	report(operation.Progress{Step: "Reading the file", Percent: -1})
	return p.Read(ctx, layout.Cache)
}

// Find returns the path of the file, or nothing.
func (p *Peruse) Find(cacheDir string) string {
	if taken := copyOf(cacheDir, string(p.Hash)); durable.Exists(taken) {
		return taken
	}
	name, _, _ := strings.Cut(p.Package, ":")
	kept, _ := filepath.Glob(KeptDir + "/" + name + "_*.deb")
	for _, archive := range kept {
		if (Deb{SHA256: string(p.Hash)}).copyFrom(archive, io.Discard) == nil {
			return archive
		}
	}
	return ""
}

// Read is the operation, for one who is not root and so needs no stem.
func (p *Peruse) Read(ctx context.Context, cacheDir string) (c Contents, err error) {
	f, info, err := openPlain(p.Find(cacheDir))
	if err != nil {
		return c, errors.New("the copy of the file is gone")
	}
	defer f.Close()
	db, err := ReadDatabase()
	if err != nil {
		return c, err
	}
	if c, err = ReadControl(ctx, f); err != nil {
		return c, err
	}
	c.Entry += fmt.Sprintf("Filename: %s.deb\nSize: %d\nSHA256: %[1]s\n", p.Hash, info.Size())
	covers, left := Covering(db.Installed[p.Package]), maxNames
	links, folders, resolve := set{}, set{}, realFolders(&left)
	err = unpacked(ctx, f, "--fsys-tarfile", func(h *tar.Header, content io.Reader) error {
		name, mode := path.Join("/", h.Name), h.FileInfo().Mode()
		if left -= len(name); left < 0 || len(name) > 4096 || len(c.Members) >= maxMembers {
			return fmt.Errorf("it holds more than the limit of %d files, or %d MiB of names", maxMembers, maxNames>>20)
		} else if slices.Contains(strings.Split(h.Name, "/"), "..") || mode&os.ModeDevice != 0 {
			return fmt.Errorf("%.60q is a device, or has .. in its name", h.Name)
		}
		// A file counts where the machine's own links would put it, too.
		folder := resolve(path.Dir(name))
		if folder == "" {
			return fmt.Errorf("%.60q lies behind a link that is not the system's own", h.Name)
		}
		landing := path.Join(folder, path.Base(name))
		if folders[path.Dir(landing)] = true; h.Typeflag == tar.TypeSymlink || h.Typeflag == tar.TypeLink {
			links[landing] = true
		}
		if c.Covers = c.Covers || covers(name, mode); !mode.IsDir() {
			c.Members = append(c.Members, Member{strings.ToValidUTF8(name, "?"), mode})
		}
		if !mode.IsDir() && landing != name && landing != "/usr"+name {
			c.Members = append(c.Members, Member{strings.ToValidUTF8(landing, "?"), mode})
		}
		if strings.HasPrefix(landing, "/etc/apt/sources.list") && len(c.Sources) < maxScript {
			text, _ := io.ReadAll(io.LimitReader(content, 64<<10))
			c.Sources += strings.ToValidUTF8(string(text), "?") + "\n"
		}
		return nil
	})
	for folder := range folders {
		for ; err == nil && folder != "/"; folder = path.Dir(folder) {
			if links[folder] {
				err = fault.Failed("the package is malformed: it puts files beneath its own link %.60q, so their place is not known", folder).Unchanged()
			}
		}
	}
	return c, err
}

// ReadControl returns the entry and the scripts of the package in a file.
func ReadControl(ctx context.Context, f *os.File) (c Contents, err error) {
	var control []byte
	c.Scripts = map[string]string{}
	err = unpacked(ctx, f, "--ctrl-tarfile", func(h *tar.Header, content io.Reader) error {
		name := path.Join("/", h.Name)[1:]
		switch {
		case name == "" && h.Typeflag == tar.TypeDir:
			return nil
		case h.Typeflag != tar.TypeReg || strings.Contains(strings.TrimPrefix(h.Name, "./"), "/"):
			// dpkg unpacks these with tar, and through a link one member could become another.
			return fmt.Errorf("among its scripts, %.60q is not a plain file in the top folder", h.Name)
		case name == "control" && h.Size > maxScript:
			return errors.New("its description is too large")
		case !slices.Contains([]string{"control", "config", "preinst", "postinst", "prerm", "postrm"}, name):
			return nil
		}
		text, err := io.ReadAll(io.LimitReader(content, maxScript))
		if name == "control" {
			control = text
		} else {
			c.Scripts[name] = strings.ToValidUTF8(string(text), "?")
		}
		return err
	})
	if err == nil {
		c.Entry, err = CleanEntry(control)
	}
	return c, err
}

// CleanEntry rewrites a control file with only the fields that decide a plan, spelt as a source would.
// dpkg ignores the case of a field's name, and of a package's.
func CleanEntry(control []byte) (string, error) {
	known := strings.Fields("Package Version Architecture Multi-Arch Essential Protected Important Installed-Size " +
		"Pre-Depends Depends Recommends Conflicts Breaks Replaces Provides Description")
	var entry strings.Builder
	var twice error
	seen := set{}
	err := lists.Stanzas(bytes.NewReader(control), func(stanza lists.Stanza) {
		for said, text := range stanza.Fields() {
			at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, strings.TrimSpace(string(said))) })
			if at < 0 {
				continue
			}
			name, value := known[at], strings.ToValidUTF8(string(text), "?")
			switch name {
			case "Package", "Multi-Arch", "Essential", "Protected", "Important":
				value = strings.ToLower(value)
			case "Version":
				value = strings.TrimPrefix(value, "0:")
			case "Description":
				value, _, _ = strings.Cut(value, "\n")
			}
			if seen[name] {
				twice = fmt.Errorf("it has the field %s twice", name)
			} else if seen[name], value = true, plain.Line(value); value != "" {
				fmt.Fprintf(&entry, "%s: %s\n", name, value)
			}
		}
	})
	if err = cmp.Or(err, twice); err == nil {
		_, err = EntryOf(entry.String())
	}
	if err != nil {
		return "", fault.Failed("the package's description is malformed: %w", err).Unchanged()
	}
	return entry.String(), nil
}

// EntryOf reads an entry that CleanEntry wrote.
func EntryOf(entry string) (*Package, error) {
	all, err := ParsePackages([]byte(entry))
	if err != nil || len(all) != 1 {
		return nil, errors.New("it names no package")
	}
	return all[0], all[0].check()
}

// unpacked calls each with the members of one part of a package, which is decompressed without root.
func unpacked(ctx context.Context, f *os.File, part string, each func(*tar.Header, io.Reader) error) error {
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	command := process.Command{Program: "dpkg-deb", Args: []string{part, "-"}, Stdin: f, Stdout: w, Timeout: 20 * time.Minute}
	if os.Geteuid() == 0 {
		const nobody = 65534
		command.As = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	child, err := command.Start(ctx)
	w.Close()
	if err != nil {
		return err
	}
	stream := bufio.NewReaderSize(r, 64<<10)
	members := tar.NewReader(stream)
	header, err := members.Next()
	for ; err == nil; header, err = members.Next() {
		if err = each(header, members); err != nil {
			break
		}
	}
	if err == io.EOF {
		_, err = io.Copy(io.Discard, stream)
	}
	r.Close()
	if err = cmp.Or(err, child.Wait()); err != nil && ctx.Err() == nil {
		return fault.Failed("the package is damaged or malformed: %w", err).Then("Download it again.").Unchanged()
	}
	return err
}

// KeptVersions returns the archives of a package that reeve has kept.
func (d Deb) KeptVersions() (debs []Deb) {
	paths, _ := filepath.Glob(KeptDir + "/" + d.Name + "_*_" + d.Arch + ".deb")
	for _, archive := range paths {
		version := strings.ReplaceAll(strings.Split(filepath.Base(archive), "_")[1], "%3a", ":")
		if deb := (Deb{Name: d.Name, Arch: d.Arch, Version: version}); deb.check() == nil {
			debs = append(debs, deb)
		}
	}
	return debs
}
