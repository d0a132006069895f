package lists

import (
	"bufio"
	"bytes"
	"io"

	stem "reeve/internal/core/stem/apt/lists"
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
	scanner.Buffer(make([]byte, 256<<10), stem.MaxStanza)
	var previous []byte
	for lines, sorted := 0, true; scanner.Scan(); lines++ {
		path, owners := splitEntry(scanner.Bytes())
		if owners == nil {
			continue
		}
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
		eachOwner(owners, func(pkg []byte) { each(path, pkg) })
	}
	return stem.Scanned(scanner)
}

// splitEntry cuts a line of Contents in two. A path may hold spaces; the list of owners cannot.
func splitEntry(line []byte) (path, owners []byte) {
	line = bytes.TrimSpace(line)
	cut := len(line) - 1
	for cut >= 0 && line[cut] != ' ' && line[cut] != '\t' {
		cut--
	}
	if cut < 0 {
		return nil, nil
	}
	return bytes.TrimPrefix(bytes.TrimSpace(line[:cut]), []byte("./")), line[cut+1:]
}

func eachOwner(owners []byte, each func(pkg []byte)) {
	for owner := range bytes.SplitSeq(owners, []byte(",")) {
		each(owner[bytes.LastIndexByte(owner, '/')+1:])
	}
}
