package query

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/policy"
)

func TestAValueUnderASecretsNameIsWithheld(t *testing.T) {
	for _, c := range [][3]string{
		{"users.users.a.initialPassword", `"hunter2"`, `"[redacted]"`},
		{"networking.wireless.networks", `{"home":{"psk":"open sesame","hidden":true}}`, `{ home = { hidden = true; psk = "[redacted]"; }; }`},
		{"networking.wireguard.interfaces.wg0", `{"privateKey":"/abc=","publicKey":"def"}`, `{ privateKey = "[redacted]"; publicKey = "def"; }`},
		{"services.x.secrets.list", `["a",1234]`, `[ "[redacted]" "[redacted]" ]`},
		{"services.x.settings", `{"dbPass":"a","DB_PASS":"b","bypass":"c"}`, `{ DB_PASS = "[redacted]"; bypass = "c"; dbPass = "[redacted]"; }`},
		{"users.users.a.hashedPasswordFile", `"/run/a"`, `"/run/a"`},
		{"services.openssh.settings.PasswordAuthentication", `false`, `false`},
		{"console.keyMap", `"de"`, `"de"`},
	} {
		var value any
		if err := json.Unmarshal([]byte(c[1]), &value); err != nil {
			t.Fatal(err)
		}
		if got := nixText(withhold(optionPath(c[0]), value)); got != c[2] {
			t.Errorf("%s is told as %s, want %s", c[0], got, c[2])
		}
	}
}

func TestAnOptionsValueIsLabelledAsTheOwnersFile(t *testing.T) {
	for subject, class := range map[string]policy.Class{
		"time.timeZone": policy.Personal, "swapDevices": policy.Personal, ` fileSystems."/my disk" = {`: policy.Personal, "web server": policy.Machine,
	} {
		if label := (Show{Topic: "option", Subject: subject}).Label(); label.Class != class || label.Trusted() {
			t.Errorf("%q has the label %+v", subject, label)
		}
	}
}

func TestOnlyThePersonIsToldNixsError(t *testing.T) {
	quoting := errors.New(`Definition values: "sesame"`)
	for audience, told := range map[Audience]bool{Person: true, Agent: false, Client: false} {
		if err := (Asker{Audience: audience}).evaluationFault(quoting); strings.Contains(err.Error(), "sesame") != told {
			t.Errorf("audience %d is told %q", audience, err)
		}
	}
}

func FuzzOptionPath(f *testing.F) {
	for _, seed := range []string{"a.b", `config.fileSystems."/a.b".device`, "a.enable = true;", "a..b", `"`, "two words", "a.<name>.b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, subject string) {
		path := optionPath(subject)
		if slices.ContainsFunc(path, func(part string) bool { return !strings.Contains(subject, part) || strings.Contains(part, `"`) }) {
			t.Errorf("%q is read as %q", subject, path)
		}
	})
}
