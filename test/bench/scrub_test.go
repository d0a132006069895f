package bench

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reeve/test/product"
)

const gitleaksModule = "github.com/zricethezav/gitleaks/v8@v8.30.1"

// goSource returns size bytes of Go's own source.
func goSource(b *testing.B, size int) []byte {
	root := product.Run(b, exec.Command("go", "env", "GOROOT")).Exits(0).Stdout
	var text []byte
	filepath.WalkDir(strings.TrimSpace(root)+"/src/", func(path string, _ fs.DirEntry, _ error) error {
		if len(text) >= size {
			return fs.SkipAll
		} else if strings.HasSuffix(path, ".go") {
			data, _ := os.ReadFile(path)
			text = append(text, data...)
		}
		return nil
	})
	if len(text) < size {
		b.Fatalf("found only %d bytes of Go's source", len(text))
	}
	return text[:size]
}

// filter returns work that runs a program with text on its standard input.
func filter(b *testing.B, text []byte, program string, args ...string) func() {
	dir := b.TempDir()
	path := filepath.Join(dir, "text")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		b.Fatal(err)
	}
	return func() {
		in, err := os.Open(path)
		if err != nil {
			b.Fatal(err)
		}
		defer in.Close()
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Stdin = dir, in
		if err := cmd.Run(); err != nil {
			b.Fatalf("%s: %v", cmd, err)
		}
	}
}

// BenchmarkScrub runs both as whole programs. The text is long enough that
// neither's start-up counts for much.
func BenchmarkScrub(b *testing.B) {
	peers, err := product.Shared("gitleaks", func(dir string) error {
		install := exec.Command("go", "install", gitleaksModule)
		install.Env, install.Stderr = append(os.Environ(), "GOBIN="+dir), os.Stderr
		return install.Run()
	})
	if err != nil {
		b.Fatalf("cannot build gitleaks: %v", err)
	}
	text := goSource(b, 20<<20)
	times := alternate(3, nil,
		filter(b, text, filepath.Join(product.Dir(b), "reeve"), "scrub"),
		filter(b, text, filepath.Join(peers, "gitleaks"), "stdin", "--no-banner", "--exit-code", "0"))
	compare(b, "gitleaks, on 20 MiB of Go", times[0], times[1])
}

// BenchmarkScrubGrowth includes the slowest texts that are known: those with a false start at every few bytes.
func BenchmarkScrubGrowth(b *testing.B) {
	reeve, measure := filepath.Join(product.Dir(b), "reeve"), product.Need(b, "time")
	for _, c := range []struct {
		name string
		text []byte
	}{
		{"Go", goSource(b, 8<<20)},
		{"one line of false starts", bytes.Repeat([]byte("eyJ-a://b:token=${.-"), 100_000)},
		{"short lines of names with no value", bytes.Repeat([]byte(strings.Repeat("pwd:", 30)+"\n"), 10_000)},
		{"keys that never end", bytes.Repeat([]byte("-----BEGIN PRIVATE KEY-----\n"), 100_000)},
	} {
		var work []func()
		var mb [2]float64
		for i, text := range [][]byte{c.text, bytes.Repeat(c.text, 10)} {
			peak := filepath.Join(b.TempDir(), "peak")
			filter(b, text, measure, "-f", "%M", "-o", peak, reeve, "scrub")()
			kilobytes, _ := os.ReadFile(peak)
			if _, err := fmt.Sscan(string(kilobytes), &mb[i]); err != nil {
				b.Fatal(err)
			}
			mb[i] /= 1000
			work = append(work, filter(b, text, reeve, "scrub"))
		}
		times := alternate(3, nil, work...)
		growth(b, fmt.Sprintf("%s (%.0f MB/s)", c.name, float64(10*len(c.text))/1e6/times[1].Seconds()), times, mb)
	}
}
