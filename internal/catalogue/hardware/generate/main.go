// Command generate prints the table of package hardware, from a folder of apt's lists that has DEP-11 for
// contrib, non-free and non-free-firmware, and Contents for the last. Name the releases oldest first:
//
//	go run ./internal/catalogue/hardware/generate FOLDER bookworm trixie >internal/catalogue/hardware/debian.txt
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"reeve/internal/catalogue/files"
	"reeve/internal/catalogue/hardware"
	"reeve/internal/core/host/apt/lists"
)

// A fact is a row's "COMPONENT PACKAGE KEY", and one of its values.
type fact struct{ head, value string }

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: generate FOLDER RELEASE…")
	}
	all, err := lists.Find(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	releases := map[fact][]string{}
	for _, release := range os.Args[2:] {
		for f := range factsOf(all, release) {
			releases[f] = append(releases[f], release)
		}
	}
	rows := map[string][]string{}
	for f, in := range releases {
		head := strings.Join(in, ",") + " " + f.head
		rows[head] = append(rows[head], f.value)
	}
	fmt.Println("# Made by ./generate from Debian's Contents and DEP-11. Do not edit.\nreleases", strings.Join(os.Args[2:], " "))
	for _, head := range slices.Sorted(maps.Keys(rows)) {
		for values := range slices.Chunk(slices.Sorted(slices.Values(rows[head])), 24) {
			fmt.Println(head, strings.Join(values, " "))
		}
	}
}

func factsOf(all []lists.File, release string) map[fact]bool {
	// These fetch their files when they are installed, so no list has them.
	facts := map[fact]bool{{"contrib firmware-b43-installer file", "b43/"}: true, {"contrib firmware-b43legacy-installer file", "b43legacy/"}: true}
	owners := map[string]string{}
	for _, list := range all {
		_, rest, ours := strings.Cut(list.Name(), "_dists_"+release+"_")
		component, _, _ := strings.Cut(rest, "_")
		var err error
		if ours && list.Kind == lists.Components {
			err = list.Read(func(r io.Reader) error { return readDevices(r, component, facts) })
		} else if ours && list.Kind == lists.Contents {
			err = list.Read(func(r io.Reader) error {
				return lists.Shipped(r, func(file, pkg []byte) {
					name, firmware := strings.CutPrefix(files.Merged(string(file)), "usr/lib/firmware/")
					// Of two that have a file, the one for all machines counts, not a board's own.
					if firmware && !strings.Contains(name, " ") && (owners[name] == "" || strings.HasPrefix(string(pkg), "firmware-")) {
						owners[name] = component + " " + string(pkg) + " file"
					}
				})
			})
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	if len(owners) == 0 {
		log.Fatalf("no list has the firmware of %s", release)
	}
	names := slices.Sorted(maps.Keys(owners))
	for _, name := range names {
		facts[fact{owners[name], ownStart(name, names, owners)}] = true
	}
	return facts
}

// ownStart cuts a name after its first whole word from which on all names are its package's.
func ownStart(name string, sorted []string, owners map[string]string) string {
	for i, r := range name {
		if i < 2 || !strings.ContainsRune("/-_.", r) {
			continue
		}
		at, _ := slices.BinarySearch(sorted, name[:i+1])
		for at < len(sorted) && strings.HasPrefix(sorted[at], name[:i+1]) && owners[sorted[at]] == owners[name] {
			at++
		}
		if at == len(sorted) || !strings.HasPrefix(sorted[at], name[:i+1]) {
			return name[:i+1]
		}
	}
	return name
}

// readDevices leaves out the tools that only talk to a device.
func readDevices(r io.Reader, component string, facts map[fact]bool) error {
	scanner, pkg := bufio.NewScanner(r), ""
	scanner.Buffer(nil, 4<<20)
	for scanner.Scan() {
		if name, found := strings.CutPrefix(scanner.Text(), "Package: "); found {
			pkg = name
		}
		key, device := hardware.Identify(strings.TrimPrefix(scanner.Text(), "  - "))
		if key != "" && (strings.Contains(pkg, "firmware") || hardware.Package{Name: pkg}.Driver()) {
			facts[fact{component + " " + pkg + " " + key, device}] = true
		}
	}
	return scanner.Err()
}
