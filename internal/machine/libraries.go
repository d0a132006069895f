package machine

import (
	"bytes"
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"reeve/internal/base/process"
)

// A Lack is something that a program needs before it can start, and that is not there.
type Lack struct {
	Kind    string // "interpreter", "library", "version" or "architecture"
	Name    string
	Version string // of the library, for the kind "version"
	By      string // the file that asks for it
}

// Lacks reads a program and its libraries as the kernel and ld.so(8) would. Unlike ldd, it runs nothing.
// more are folders to search first, as from LD_LIBRARY_PATH.
func Lacks(program string, more []string) (lacks []Lack, err error) {
	file, err := os.Open(program)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head := make([]byte, 256)
	n, _ := file.Read(head)
	if line, script := bytes.CutPrefix(head[:n], []byte("#!")); script {
		first, _, _ := strings.Cut(string(line), "\n")
		// The kernel takes a carriage return for part of the name.
		if name, missing := interpreter(strings.FieldsFunc(first, func(r rune) bool { return r == ' ' || r == '\t' })); missing {
			lacks = append(lacks, Lack{Kind: "interpreter", Name: name, By: program})
		}
		return lacks, nil
	} else if !bytes.HasPrefix(head, []byte(elf.ELFMAG)) {
		return nil, nil
	}
	top, err := elf.NewFile(file)
	if err != nil {
		return nil, err
	}
	runs := map[string][]elf.Machine{"amd64": {elf.EM_X86_64, elf.EM_386}, "arm64": {elf.EM_AARCH64, elf.EM_ARM}}[runtime.GOARCH]
	if runs != nil && !slices.Contains(runs, top.Machine) {
		return []Lack{{Kind: "architecture", Name: strings.TrimPrefix(top.Machine.String(), "EM_"), By: program}}, nil
	}
	w := linker{top: top, first: more, last: libraryFolders(), found: map[string]*elf.File{}}
	for _, segment := range top.Progs {
		if segment.Type != elf.PT_INTERP {
			continue
		}
		raw, _ := io.ReadAll(io.LimitReader(segment.Open(), 4096))
		loader := strings.TrimRight(string(raw), "\x00")
		if _, err := os.Stat(loader); err != nil {
			return []Lack{{Kind: "interpreter", Name: loader, By: program}}, nil
		}
		w.last = append(w.last, filepath.Dir(loader))
	}
	if real, err := filepath.EvalSymlinks(program); err == nil {
		program = real
	}
	w.walk(program, top, nil)
	for _, library := range w.found {
		if library != nil {
			library.Close()
		}
	}
	return w.lacks, nil
}

type linker struct {
	top         *elf.File
	first, last []string
	found       map[string]*elf.File // nil for one that is lacking
	lacks       []Lack
}

// walk loads all that a file names before it goes deeper, as the loader does. DT_RPATH is inherited, and DT_RUNPATH is not.
func (w *linker) walk(path string, file *elf.File, inherited []string) {
	origin := strings.NewReplacer("$ORIGIN", filepath.Dir(path), "${ORIGIN}", filepath.Dir(path))
	folders := func(tag elf.DynTag) []string {
		values, _ := file.DynString(tag)
		return filepath.SplitList(origin.Replace(strings.Join(values, ":")))
	}
	inherited = slices.Concat(folders(elf.DT_RPATH), inherited)
	search := slices.Concat(inherited, w.first, folders(elf.DT_RUNPATH), w.last)
	names, _ := file.ImportedLibraries()
	var next [][2]string
	for _, name := range names {
		if _, seen := w.found[name]; seen {
			continue
		} else if at := w.open(name, search); at != "" {
			next = append(next, [2]string{name, at})
		} else {
			w.lacks = append(w.lacks, Lack{Kind: "library", Name: name, By: path})
		}
	}
	needs, _ := file.DynamicVersionNeeds()
	for _, need := range needs {
		if w.found[need.Name] == nil {
			continue
		}
		has, _ := w.found[need.Name].DynamicVersions()
		for _, version := range need.Needs {
			defined := slices.ContainsFunc(has, func(v elf.DynamicVersion) bool { return v.Name == version.Dep })
			if len(has) > 0 && !defined && version.Flags&elf.VER_FLG_WEAK == 0 {
				w.lacks = append(w.lacks, Lack{"version", need.Name, version.Dep, path})
			}
		}
	}
	for _, library := range next {
		w.walk(library[1], w.found[library[0]], inherited)
	}
}

func (w *linker) open(name string, folders []string) string {
	if w.found[name] = nil; filepath.IsAbs(name) {
		folders = []string{"/"}
	}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if file, err := elf.Open(path); err == nil && file.Class == w.top.Class && file.Machine == w.top.Machine {
			w.found[name] = file
			return path
		} else if err == nil {
			file.Close()
		}
	}
	return ""
}

func libraryFolders() (folders []string) {
	files, _ := filepath.Glob("/etc/ld.so.conf.d/*.conf")
	for _, file := range append(files, "/etc/ld.so.conf") {
		for line := range strings.Lines(text(file)) {
			if line, _, _ = strings.Cut(line, "#"); strings.HasPrefix(line, "/") {
				folders = append(folders, strings.TrimSpace(line))
			}
		}
	}
	builtIn, _ := filepath.Glob("/usr/lib/*-linux-gnu*")
	return slices.Concat(folders, builtIn, []string{"/lib", "/usr/lib", "/lib64", "/usr/lib64"})
}

// interpreter takes the words of a script's first line. What they leave to env is looked for on this account's PATH and the system's.
func interpreter(words []string) (name string, missing bool) {
	absent := func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	}
	if len(words) == 0 {
		return "", false
	} else if absent(words[0]) || filepath.Base(words[0]) != "env" {
		return words[0], absent(words[0])
	}
	if words = words[1:]; len(words) > 0 && words[0] == "-S" {
		words = words[1:]
	}
	if len(words) == 0 || strings.ContainsAny(words[0], "=/$") || words[0][0] == '-' {
		return "", false
	}
	_, err := process.Find(words[0])
	return words[0], err != nil && !slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !absent(dir + "/" + words[0]) })
}
