package export

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reeve/internal/base/account"
)

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestACopyIsPrivateAndNamesWhatLooksSecret(t *testing.T) {
	from, to := t.TempDir(), filepath.Join(t.TempDir(), "out")
	sh(t, from, `mkdir .git hosts; echo x >.git/config; echo '{ }' >hosts/a.nix; ln -s "$PWD/hosts/a.nix" configuration.nix
		ln -s /nix/store/abc-system result; printf -- '-----BEGIN %s KEY-----\n' 'OPENSSH PRIVATE' >id
		echo "token = ghp_$(echo 9fK2mQ7xLp4R9fK2mQ7xLp4R)8sT1vW6yZb3N" >wifi.nix`)
	var tree Tree
	if err := tree.Copy("nixos", from); err != nil {
		t.Fatal(err)
	}
	if err := tree.Write(to, account.Account{UID: account.Nobody}); err != nil {
		t.Fatal(err)
	}
	const want = ". 700\n./nixos 700\n./nixos/configuration.nix 777hosts/a.nix\n./nixos/hosts 700\n./nixos/hosts/a.nix 600\n./nixos/wifi.nix 600\n"
	if got := sh(t, to, `find . -printf '%p %m%l\n' | LC_ALL=C sort`); got != want {
		t.Errorf("got\n%s", got)
	}
	if !slices.Equal(tree.Suspects(), []string{"nixos/wifi.nix"}) || len(tree.LeftOut) != 2 {
		t.Errorf("suspects %v, left out %v", tree.Suspects(), tree.LeftOut)
	}
	err := tree.Write(to, account.Account{})
	if beside, _ := os.ReadDir(filepath.Dir(to)); err == nil || len(beside) != 1 {
		t.Errorf("a second export gave %v, and left %v", err, beside)
	}
}

func TestWhatCannotBeCarriedIsRefused(t *testing.T) {
	for script, want := range map[string]string{
		"ln -s .. up":             "leads outside",
		"ln -s gone link":         "leads nowhere",
		"mkfifo pipe":             "special file",
		"truncate -s 65M big":     "larger than 64 MiB",
		"seq 10001 | xargs touch": "more than 10000 entries",
	} {
		dir := t.TempDir()
		sh(t, dir, script)
		if err := new(Tree).Copy("nixos", dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", script, err)
		}
	}
}
