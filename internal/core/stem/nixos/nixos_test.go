package nixos

import (
	"slices"
	"strings"
	"testing"

	"reeve/internal/base/fault"
	"reeve/internal/base/process"
)

func stored(name string) StorePath {
	return StorePath(Store + strings.Repeat("0", HashLength) + "-" + name)
}

func TestAStateOutOfBoundsIsRefused(t *testing.T) {
	sum := `"sha256-` + strings.Repeat("A", 43) + `="`
	for _, text := range []string{
		`{"format":2}`, `{"format":1,"packages":{"a..b":[]}}`, `{"format":1,"capabilities":{"sshd":{}}}`,
		`{"format":1,"appimages":{"a/b":{"url":"file:///etc/shadow","hash":` + sum + `}}}`,
		`{"format":1,"appimages":{"a/b":{"url":"https://a file:///b","hash":` + sum + `}}}`,
		`{"format":1,"appimages":{"a/b":{"url":"https://a","hash":""}}}`,
	} {
		if _, err := parseState([]byte(text)); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}

func TestANameSplitsAsNixSplitsIt(t *testing.T) {
	for name, want := range map[string][2]string{
		"ripgrep-14.1.1": {"ripgrep", "14.1.1"}, "git-lfs-3.6-man": {"git-lfs", "3.6"}, "python3.13-requests-2.32.drv": {"python3.13-requests", "2.32"},
		"system-path": {"system-path", ""}, "nixos-info": {"nixos-info", ""}, "vim-0-unstable-2025-01-01": {"vim", "0-unstable-2025-01-01"},
		"firefox-bin-140.0": {"firefox-bin", "140.0"}, "a-": {"a-", ""},
	} {
		if n, v := stored(name).Release(); [2]string{n, v} != want {
			t.Errorf("%s splits into %q and %q", name, n, v)
		}
	}
}

func FuzzStorePath(f *testing.F) {
	f.Add(string(stored("a-1")) + "/bin/a")
	f.Add(string(stored("a")) + "/../..")
	f.Fuzz(func(t *testing.T, text string) {
		StorePath(text).Release()
		if p := Holder(text); p != "" && (!strings.HasPrefix(text, string(p)) || strings.Count(string(p), "/") != 3) {
			t.Errorf("%q is held by %q", text, p)
		}
	})
}

func TestAnEstimateReadsSizesInAnyUnit(t *testing.T) {
	var e estimate
	for _, line := range []string{
		"this derivation will be built:", "  " + string(stored("a.drv")),
		"these 2 paths will be fetched (1.50 KiB download, 2.0 GiB unpacked):", "  " + string(stored("b")), "  " + string(stored("c")),
		"don't know how to build these paths:", "  " + string(stored("d")),
	} {
		e.read(line)
	}
	if len(e.Build) != 1 || len(e.Fetch) != 2 || e.Download != 1536 || e.Unpacked != 2<<30 {
		t.Errorf("%+v", e)
	}
}

func TestACleanSparesWhatRunsWhatBootedAndWhatCameBefore(t *testing.T) {
	all := []Generation{{7, "g"}, {6, "g"}, {5, "e"}, {4, "d"}, {3, "c"}, {2, "b"}, {1, "a"}}
	for _, c := range []struct {
		byDefault       int
		running, booted StorePath
		goes            []int
	}{
		{7, "g", "g", []int{6, 4, 3, 2, 1}}, // 6 is the same system, and so no way back
		{7, "g", "a", []int{6, 4, 3, 2}},
		{7, "c", "c", []int{6, 4, 1}}, // chosen in the boot menu
		{4, "d", "d", []int{7, 6, 5, 2, 1}},
		{7, "on trial", "g", []int{6, 4, 3, 2, 1}},
		{0, "g", "g", nil},
	} {
		var goes []int
		for _, g := range expendable(all, c.byDefault, c.running, c.booted) {
			goes = append(goes, g.Number)
		}
		if !slices.Equal(goes, c.goes) {
			t.Errorf("%+v: %v", c, goes)
		}
	}
}

func TestOnlyTheLastErrorOfAnEvaluationIsItsCause(t *testing.T) {
	stderr := "error:\n   … while calling 'throw'\n   12| if x then throw \"reeve-missing\"\n     |           ^\n\n   \x1b[31;1merror:\x1b[0m undefined variable 'pkgz'\n   at /etc/nixos/a.nix:3:5:\n   3| pkgz\n"
	got := fault.From(Configuration{}.diagnose("", &process.ExitError{Stderr: stderr}))
	if want := "cannot evaluate the configuration: undefined variable 'pkgz' at /etc/nixos/a.nix:3:5"; got.Message != want {
		t.Errorf("got %q", got.Message)
	}
}

func FuzzDiagnose(f *testing.F) {
	f.Add("error: builder for '" + string(stored("a.drv")) + "' failed\x1b]0;title\x07")
	f.Add("error:\n Failed assertions:\n - $1 \u202e")
	f.Fuzz(func(t *testing.T, stderr string) {
		got := fault.From(diagnose("build", &process.ExitError{Stderr: stderr}))
		if strings.ContainsAny(got.Message+got.Remedy, "\n\x1b\u202e") {
			t.Errorf("%q, %q", got.Message, got.Remedy)
		}
	})
}

func lockOf(locked string) string {
	return `{"root":"root","version":7,"nodes":{"root":{"inputs":{"nixpkgs":"nixpkgs_2","same":["nixpkgs"]}},"nixpkgs_2":{"locked":{` + locked + `}}}}`
}

func TestAnotherRevisionComesFromTheSameRepository(t *testing.T) {
	const old = `"rev":"old","narHash":"sha256-A","lastModified":1,`
	for locked, want := range map[string]string{
		old + `"type":"github","owner":"NixOS","repo":"nixpkgs","ref":"main"`: `{"type":"github","rev":"new","owner":"NixOS","repo":"nixpkgs"}`,
		old + `"type":"git","url":"https://a/b","ref":"main","revCount":9`:    `{"type":"git","rev":"new","ref":"main","url":"https://a/b"}`,
		old + `"type":"tarball","url":"https://a/b.tar.xz"`:                   "",
	} {
		inputs, err := inputsIn(lockOf(locked))
		if err != nil || len(inputs) != 1 {
			t.Fatal(inputs, err)
		}
		if got, err := inputs["nixpkgs"].at("new"); got != want || fault.Has(err, OtherRevision) != (want == "") {
			t.Errorf("%s: got %s, %v", locked, got, err)
		}
	}
}

func FuzzParseState(f *testing.F) {
	f.Add(`{"format":1,"packages":{"gtk+":["a"]},"capabilities":{"docker":{"accounts":["alice"]}}}`)
	f.Add(`{"format":1,"appimages":{"a/b":{"url":"file:///etc/shadow"}}}`)
	f.Add(`{"format":1,"packages":{"a..b":[]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseState([]byte(text)); err == nil {
			if again, err := parseState([]byte(s.text())); err != nil || again.Module() != s.Module() {
				t.Errorf("%s does not come back: %v", text, err)
			}
		}
	})
}
