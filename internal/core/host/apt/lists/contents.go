package lists

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/core/durable"
)

const (
	// pastPrograms sorts after every program, unit and desktop entry, and
	// before the documents and data that make up most of a Contents file.
	pastPrograms = "usr/share/b"
	// provenSorted is how many lines in order show that a file is sorted. The
	// archives' files are, but the format does not promise it.
	provenSorted = 10_000
)

// Shipped calls each with the paths in a Contents file that sort no later than
// usr/share/applications, once for every package that ships one. Paths have no
// leading slash. The slices are valid only during the call.
func Shipped(r io.Reader, each func(path, pkg []byte)) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 256<<10), maxStanza)
	var previous []byte
	for lines, sorted := 0, true; scanner.Scan(); lines++ {
		// A path may hold spaces; the list of owners cannot.
		line := bytes.TrimSpace(scanner.Bytes())
		cut := len(line) - 1
		for cut >= 0 && line[cut] != ' ' && line[cut] != '\t' {
			cut--
		}
		if cut < 0 {
			continue
		}
		path := bytes.TrimPrefix(bytes.TrimSpace(line[:cut]), []byte("./"))
		// Archives differ in how they collate names, but agree on the top folders.
		top := path[:min(len(path), len(pastPrograms))]
		if bytes.HasPrefix(top, []byte("usr/")) {
			sorted = sorted && bytes.Compare(previous, top[:min(len(top), 6)]) <= 0
			previous = append(previous[:0], top[:min(len(top), 6)]...)
		}
		if string(top) >= pastPrograms {
			if sorted && lines >= provenSorted {
				return nil
			}
			continue
		}
		for owner := range bytes.SplitSeq(line[cut+1:], []byte(",")) {
			each(path, owner[bytes.LastIndexByte(owner, '/')+1:])
		}
	}
	return scanned(scanner)
}

const servicesFormat = 1

// servicesFile is beside dir, since apt deletes what it does not know inside.
func servicesFile(dir string) string { return filepath.Clean(dir) + "-services.json" }

// Services returns the packages that ship a systemd system unit or an init
// script, as of the last Refresh of dir. It is empty before the first, and
// knows nothing of a repository that publishes no Contents.
func Services(dir string) (map[string]bool, error) {
	var names []string
	if err := durable.Load(servicesFile(dir), servicesFormat, &names); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	services := make(map[string]bool, len(names))
	for _, name := range names {
		services[name] = true
	}
	return services, nil
}

func saveServices(dir string, files []File) error {
	services := map[string]bool{}
	for _, file := range files {
		if file.Kind != Contents {
			continue
		}
		err := file.Read(func(r io.Reader) error {
			return Shipped(r, func(path, pkg []byte) {
				if UnitAt(string(path)) != "" {
					services[string(pkg)] = true
				}
			})
		})
		if err != nil {
			return err
		}
	}
	return durable.Save(servicesFile(dir), servicesFormat, slices.Sorted(maps.Keys(services)), 0o644)
}

// UnitAt returns the system unit that a package's file defines, or nothing. The leading slash may be left out.
func UnitAt(file string) string {
	switch dir, name := filepath.Split(strings.TrimPrefix(file, "/")); dir {
	case "lib/systemd/system/", "usr/lib/systemd/system/", "etc/systemd/system/":
		if slices.Contains([]string{".service", ".socket", ".timer", ".path", ".mount"}, filepath.Ext(name)) {
			return name
		}
	case "etc/init.d/":
		return strings.TrimSuffix(name, ".sh") + ".service"
	}
	return ""
}
