package dpkg

import (
	"encoding/base64"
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

func FuzzAKeyringIsReadTheSameInItsArmour(f *testing.F) {
	// A key, and a signature that names an issuer and a time. Neither has any key material.
	f.Add([]byte("\x98\x06\x04\x5e\x0b\xe1\x00\x16" + "\xc2\x18\x04\x13\x16\x08\x00\x06\x05\x02\x5e\x0b\xe1\x00\x00\x0a\x09\x10issuerID"))
	f.Add([]byte("\xc6\xff\xff\xff\xff\xff\x04\x00"))
	f.Fuzz(func(t *testing.T, ring []byte) {
		if len(ring) == 0 || ring[0] < 0x80 || strings.HasPrefix(string(ring), "\ufeff") {
			ring = append([]byte("\xb4\x00"), ring...) // an empty packet, by which it is not taken for text
		}
		armoured := []byte("-----BEGIN PGP PUBLIC KEY BLOCK-----\r\n\r\n" + base64.StdEncoding.EncodeToString(ring) + "\r\n=sum0\r\n-----END")
		if !slices.Equal(Keys(ring), Keys(armoured)) || !slices.Equal(Signers(ring), Signers(armoured)) {
			t.Errorf("%v signed by %v, and in armour %v signed by %v", Keys(ring), Signers(ring), Keys(armoured), Signers(armoured))
		}
	})
}
