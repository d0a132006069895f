package nixos_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"reeve/internal/base/layout"
	"reeve/internal/core/action"
	"reeve/internal/core/policy"
	"reeve/test/product"
)

func packaged(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(product.Root(t), "packaging", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// tomlKeys lists a type's keys, depth first.
func tomlKeys(of reflect.Type) (keys []string) {
	switch of.Kind() {
	case reflect.Slice, reflect.Map:
		return tomlKeys(of.Elem())
	case reflect.Struct:
		for field := range of.Fields() {
			keys = append(append(keys, field.Tag.Get("toml")), tomlKeys(field.Type)...)
		}
	}
	return keys
}

func TestTheModuleHasAnOptionForEachKeyOfThePolicy(t *testing.T) {
	text := packaged(t, "nix/policy.nix")
	_, options, _ := strings.Cut(text, "\nin\n")
	if diff := cmp.Diff(tomlKeys(reflect.TypeFor[policy.Policy]()), captures(`(?m)^ +(\w+) = `, options)); diff != "" {
		t.Errorf("packaging/nix/policy.nix must have policy.Policy's keys, in its order:\n%s", diff)
	}
	if roots := fmt.Sprintf("%q", policy.Roots()); !strings.Contains(text, "[ "+strings.Trim(roots, "[]")+" ]") {
		t.Errorf("the option roots are %s", roots)
	}
}

func TestTheModuleSaysWhatNixOSDoesNotReadFromThePackagesFiles(t *testing.T) {
	module := regexp.MustCompile(`lib\.mkIf \(.*?\) `).ReplaceAllString(packaged(t, "nix/module.nix"), "")
	var want []string
	units, _ := filepath.Glob(filepath.Join(product.Root(t), "packaging/systemd/reeve-*"))
	for _, path := range units {
		name, kind, _ := strings.Cut(filepath.Base(path), ".")
		for _, target := range captures(`(?m)^WantedBy=(.*)`, packaged(t, "systemd/"+filepath.Base(path))) {
			want = append(want, fmt.Sprintf(`%ss.%s.wantedBy = [ %q ]`, kind, name, target))
		}
	}
	for _, name := range captures(`(?m)^u (\S+)`, packaged(t, "systemd/reeve.sysusers")) {
		want = append(want, "users.users."+name+" = ")
	}
	for _, name := range captures(`(?m)^[ug] (\S+)`, packaged(t, "systemd/reeve.sysusers")) {
		want = append(want, "users.groups."+name+" = ")
	}
	if len(want) < 6 {
		t.Fatalf("too little was found: %q", want)
	}
	for _, line := range want {
		if !strings.Contains(module, line) {
			t.Errorf("packaging/nix/module.nix lacks %s", line)
		}
	}
}

// narHashAgrees compares the program behind `make vendor-hash` with Nix.
func narHashAgrees(m machine, t *testing.T) {
	command := exec.Command("go", "run", "./packaging/nix/narhash", "test/nixos/testdata")
	command.Dir = product.Root(t)
	if ours, theirs := product.Run(t, command).Exits(0).Stdout, m.Must("nix", "hash", "path", "/mnt"); ours != theirs+"\n" {
		t.Errorf("narhash says %s, and Nix %s", ours, theirs)
	}
}

const service = `imports = [ ((import /srv/reeve/flake.nix).outputs { nixpkgs = null; }).nixosModules.default ];
services.reeve = {
  enable = true;
  automaticUpdates = "all";
  configuration = "/home/alice/nixos";
  readOnlyPaths = [ "/home/alice/modules" ];
  policy = {
    autonomy = 2; filesystem_write = [ ]; budgets.egress_mib_per_day = 8;
    commands = [ { operation = "wipefs"; target = "/dev/sdz"; } ];
    mcp.servers.notes = { command = [ "/bin/notes" ]; };
  };
};
programs.sway.enable = true;
environment.systemPackages = [ pkgs.ripgrep ];`

func TestRealNixpkgsEvaluatesTheServiceAndItsPackage(t *testing.T) {
	m := withRealNixpkgs(t, "--bind-ro="+product.Root(t)+":/srv/reeve")
	m.Write("/etc/nixos/hardware-configuration.nix", "{ pkgs, ... }: {\n"+service+"\n}")
	var got struct {
		System, Package, Bare, Build string
		Warnings                     []string
		Policy                       jsontext.Value
		Units                        map[string]string
		Profile                      struct {
			Format                     int
			Release, Platform, Desktop string
			Packages                   []action.Package
		}
	}
	out := m.Must("nix-instantiate", "--eval", "--strict", "--json", "--read-write-mode", "-I", "nixpkgs=/srv/nixpkgs", "-E", `
		with import <nixpkgs/nixos> { configuration = /etc/nixos/configuration.nix; };
		let flake = (import /srv/reeve/flake.nix).outputs { nixpkgs = { inherit (pkgs) lib; legacyPackages.${pkgs.stdenv.hostPlatform.system} = pkgs; }; };
		in {
			inherit (config) warnings;
			system = system.drvPath;
			package = flake.packages.${pkgs.stdenv.hostPlatform.system}.default.drvPath;
			bare = (config.services.reeve.package.override { withWindow = false; }).drvPath;
			build = config.services.reeve.package.buildPhase;
			policy = let inherit (config.environment.etc."reeve/policy.toml".source) value; in if builtins.isString value then builtins.fromJSON value else value;
			profile = builtins.fromJSON config.environment.etc."reeve/profile.json".text;
			units = pkgs.lib.genAttrs [ "reeve-stem.service" "reeve-keeper.service" "reeve-updates.service" "reeve-updates.timer" ] (name: config.systemd.units.${name}.text);
		}`)
	if err := json.Unmarshal([]byte(out), &got, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	if !strings.HasSuffix(got.Package, "-reeve-"+layout.Version+".drv") || got.Bare == got.Package || len(got.Warnings) > 0 {
		t.Errorf("the package is %s, or %s without a window; warnings %q", got.Package, got.Bare, got.Warnings)
	}
	for _, tool := range []string{"-bubblewrap-", "-getent-", "-git-", "-nix-", "-openssh-", "-polkit-", "-systemd-"} {
		if !strings.Contains(got.Build, tool) {
			t.Errorf("%s is not in %s", tool, got.Build)
		}
	}

	rules, want := policy.Default(), policy.Default()
	want.Autonomy, want.FilesystemWrite, want.Budgets.EgressMiBPerDay, want.NixOS.Configuration = 2, []string{}, 8, "/home/alice/nixos"
	want.Commands = []policy.CommandRule{{Operation: "wipefs", Target: "/dev/sdz"}}
	want.MCP.Servers = map[string]policy.MCPServer{"notes": {Command: []string{"/bin/notes"}}}
	if err := json.Unmarshal(got.Policy, &rules, json.RejectUnknownMembers(true)); err != nil || !cmp.Equal(want, rules) {
		t.Errorf("%v\n%s", err, cmp.Diff(want, rules))
	}

	p, names := got.Profile, action.Names(got.Profile.Packages)
	if p.Format != 1 || !strings.HasPrefix(p.Release, "nixos ") || p.Desktop != "sway" || !slices.Contains(names, "ripgrep") || len(names) > 256 {
		t.Errorf("%+v", p)
	}
	for unit, lines := range map[string][]string{
		"reeve-keeper.service":  {"X-StopIfChanged=false"},
		"reeve-updates.service": {"X-RestartIfChanged=false"},
		"reeve-updates.timer":   {"WantedBy=timers.target"},
		"reeve-stem.service": {"X-RestartIfChanged=false", "TemporaryFileSystem=/home/alice:ro,mode=755",
			"BindReadOnlyPaths=/home/alice/modules", "BindPaths=/home/alice/nixos"},
	} {
		for _, line := range lines {
			if !strings.Contains(got.Units[unit], line) || strings.Contains(got.Units[unit], "ExecStart") {
				t.Errorf("want %s, and no ExecStart, in the drop-in\n%s", line, got.Units[unit])
			}
		}
	}
}
