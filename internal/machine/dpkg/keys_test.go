package dpkg

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestKeysAndSignersAreReadAsGnuPGWroteThem(t *testing.T) {
	if _, err := exec.LookPath("gpg"); err != nil {
		t.Skip("this test needs gpg")
	}
	home, err := os.MkdirTemp("", "gpg") // short, for its agent's socket
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(home)
	defer exec.Command("gpgconf", "--homedir", home, "--kill", "gpg-agent").Run()
	gpg := func(args string) []byte {
		cmd := exec.Command("gpg", append([]string{"--homedir", home, "--batch", "--passphrase=", "--faked-system-time=20200101T000000!"}, strings.Fields(args)...)...)
		cmd.Stdin = strings.NewReader("Suite: stable\n")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("gpg %s: %v", args, err)
		}
		return out
	}
	gpg("--quick-generate-key archive ed25519 sign 10d")
	signers, listed := Signers(gpg("--clearsign")), string(gpg("--list-keys --with-colons"))
	if len(signers) != 1 || !strings.Contains(listed, ":"+signers[0]+":") {
		t.Fatalf("the signers are %v, of\n%s", signers, listed)
	}
	for _, form := range []string{"--export", "--export --armor"} {
		ring := gpg(form)
		if !slices.EqualFunc(Keys(ring), signers, func(k Key, id string) bool {
			return k.ID == id && k.Expires.Equal(time.Date(2020, 1, 11, 0, 0, 0, 0, time.UTC))
		}) {
			t.Errorf("%s gives %v", form, Keys(ring))
		}
		for cut := range ring {
			if len(Keys(ring[:cut])) > 1 {
				t.Errorf("its first %d bytes have more keys than the whole", cut)
			}
		}
	}
}
