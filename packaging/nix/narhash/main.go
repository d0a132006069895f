// Command narhash prints the hash by which Nix knows a folder: the SHA-256 of
// its Nix archive, in SRI form. It spares `make vendor-hash` the need for Nix.
package main

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: narhash FOLDER")
	}
	sum := sha256.New()
	put(sum, "nix-archive-1")
	if err := archive(sum, os.Args[1]); err != nil {
		log.Fatal(err)
	}
	fmt.Println("sha256-" + base64.StdEncoding.EncodeToString(sum.Sum(nil)))
}

// put writes each string after its length, padded to eight bytes.
func put(w io.Writer, texts ...string) {
	for _, text := range texts {
		binary.Write(w, binary.LittleEndian, uint64(len(text)))
		io.WriteString(w, text)
		w.Write(make([]byte, -len(text)&7))
	}
}

func archive(w io.Writer, path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	put(w, "(", "type")
	defer put(w, ")")
	if info.Mode().IsRegular() {
		if put(w, "regular"); info.Mode()&0o100 != 0 {
			put(w, "executable", "")
		}
		data, err := os.ReadFile(path)
		put(w, "contents", string(data))
		return err
	} else if !info.IsDir() {
		return fmt.Errorf("%s is neither a file nor a folder", path)
	}
	entries, err := os.ReadDir(path) // sorted by name, as the archive must be
	put(w, "directory")
	for _, entry := range entries {
		put(w, "entry", "(", "name", entry.Name(), "node")
		if err := archive(w, filepath.Join(path, entry.Name())); err != nil {
			return err
		}
		put(w, ")")
	}
	return err
}
