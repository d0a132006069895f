package secret

import (
	"bytes"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// made returns n made-up characters of an alphabet, so that this file holds nothing like a real token.
func made(alphabet string, n int) string {
	random := rand.New(rand.NewPCG(uint64(n), uint64(len(alphabet))))
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(out)
}

const (
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	hexits   = "0123456789abcdef"
	mixed    = capitals + "abcdefghijklmnopqrstuvwxyz0189"
)

func pem(label, lineEnd string) string {
	return "-----BEGIN " + label + "-----" + lineEnd + made(mixed+"+/", 64) + lineEnd + made(mixed+"+/", 63) + "A" + lineEnd + "Zm9v==" + lineEnd + "-----END " + label + "-----"
}

// credentials mark what must go with « and ». All else must stay.
func credentials() []string {
	var all []string
	for _, s := range []struct {
		prefix, alphabet string
		n                int
	}{
		{"ghp_", mixed, 36}, {"github_pat_", mixed + "_", 82}, {"glpat-", mixed + "-", 20}, {"ATATT3", mixed + "-", 186},
		{"npm_", mixed, 36}, {"pypi-AgE", mixed, 150}, {"rubygems_", hexits, 48}, {"dckr_pat_", mixed, 27},
		{"AKIA", capitals, 16}, {"AIza", mixed + "-_", 35}, {"ya29.", mixed, 3000}, {"dop_v1_", hexits, 64},
		{"hvs.", mixed, 90}, {"tskey-auth-", mixed, 45}, {"glsa_", mixed, 41}, {"xoxb-1234567890-", mixed, 24},
		{"hooks.slack.com/services/T0/B0/", mixed, 24}, {"syt_", mixed, 40}, {"SG.a.", mixed, 64}, {"sk_live_", mixed, 24},
		{"sq0atp-", mixed, 22}, {"shpat_", hexits, 32}, {"sk-ant-api03-", mixed + "-_", 95}, {"sk-proj-", mixed + "-_", 150},
		{"sk-", mixed, 48}, {"hf_", mixed, 34}, {"gsk_", mixed, 52}, {"AGE-SECRET-KEY-1", capitals, 58},
		{"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", mixed + "-_", 43}, {"$6$salt$", mixed + "./", 86},
	} {
		token := "«" + s.prefix + made(s.alphabet, s.n) + "»"
		all = append(all, token, "use "+token+" here\r\n", `{"text":"a\n`+token+`"}`, "\x1b[1;31m"+token+"\x1b[0m", "q%3D"+token)
	}
	return append(all,
		"It is «ghp_"+made(mixed, 36)+"». Next",
		"123456789:«AA"+made(mixed, 33)+"»",
		"a\n«"+pem("RSA PRIVATE KEY", "\n")+"»\nb\n",
		"«"+pem("OPENSSH PRIVATE KEY", "\r\n")+"»\r\n",
		"«"+pem("PGP PRIVATE KEY BLOCK", "\nMar 1 host app[3]: ")+"»",
		`{"key": "«`+pem("PRIVATE KEY", `\n`)+`»\n", "id": 1}`,
		`key = "«`+pem("EC PRIVATE KEY", "\\n\" +\n\t\"")+`»"`,
		"«-----BEGIN PRIVATE KEY-----\n"+made(mixed, 64)+"\n"+made(mixed, 65)+"»\nand then the file was cut\n",
		"«-----BEGIN PRIVATE KEY-----\n"+made(mixed, 64)+"\nMIIE»",
		"«-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n"+strings.Repeat(made(mixed, 64)+"\n", 900)+"»-----END PGP PRIVATE KEY BLOCK-----\nafter",
		"postgres://app:«hunter2»@db.example:5432/app", "redis://:«p@ss»@cache/0",
		"Authorization: Bearer «abcdef»\r\n", "proxy-authorization: Basic «dXNlcjpwYXNz»",
		`curl -H 'Authorization: token «0123abcd»' x`, `{"Authorization": "Bearer «a.b.c»"}`,
		`Authorization: Digest «username="u", response="1f"»`+"\nHost: x", "sent Bearer «"+made(mixed, 30)+"» twice",
		"x-api-key: «"+made(hexits, 32)+"»", "Set-Cookie: «id="+made(hexits, 32)+";» Secure",
		"PASSWORD=«hunter»", "export DB_PASS='«two words»'", "API_TOKEN=«plainword» make", "MYSQL_PWD=«p(a)ss»",
		"  password: «correcthorse»\n", "- password: «s3cr3t!» # old", "psk=«my-wifi-key»", `wifi.psk = "«open sesame»";`,
		`{"client_secret":"«a\"bcd»","n":1}`, `"{\"password\": \"«hunter2»\"}"`, `$c['apiKey'] => '«abcd»',`,
		"aws_secret_access_key = «"+made(mixed+"/+", 40)+"»", "token: «"+made(hexits, 40)+"»",
		"PrivateKey = «"+made(mixed, 43)+"=»", "//registry/:_authToken=«"+made(hexits, 36)+"»",
		"GET /x?access_token=«"+made(mixed, 20)+"»&page=2", "mysql --password=«hunter» db", "tool --api-key «abc123» run",
		"x-«eyJhbGciOiJIUzI1NiJ9"+made(mixed, 300)+".e30."+made(mixed, 43)+"»", "eyJ-«eyJhbGciOiJIUzI1NiJ9.e30."+made(mixed, 43)+"»",
		"token=«"+made("abc+/", 300)+"» next", "https://aws:«"+made(mixed, 900)+"»@host/",
		"the password: «hunter22»", "secret=«"+made(mixed, 5000)+"» next", `secret="«`+made(mixed+" ", 5000)+`»" next`,
	)
}

var unmark = strings.NewReplacer("«", "", "»", "")

func TestScrubRemovesTheCredentialAndNothingElse(t *testing.T) {
	for _, marked := range credentials() {
		before, rest, _ := strings.Cut(marked, "«")
		gone, after, _ := strings.Cut(rest, "»")
		text, want := unmark.Replace(marked), before+Redacted+strings.Repeat("\n", strings.Count(gone, "\n"))+after
		if got := Scrub(text); got != want || !Looks(text) {
			t.Errorf("%.200q\n got %.200q\nwant %.200q", text, got, want)
		} else if Looks(got) {
			t.Errorf("%.200q is scrubbed again", got)
		}
	}
}

func TestEveryShapeHasAnExample(t *testing.T) {
	if len(shapes()) > 64 || len(secretNames) > 64 {
		t.Fatal("an index has one bit for each row, and 64 bits")
	}
	examples := unmark.Replace(strings.Join(credentials(), "\n"))
	for _, s := range shapes() {
		if !slices.ContainsFunc(strings.Fields(s.prefixes), func(p string) bool { return strings.Contains(examples, p) }) {
			t.Errorf("no example of %s", s.name)
		}
	}
}

func ordinaryTexts() []string {
	return []string{
		"", "no line feed", "\ufeffcaf\xe9\x00\xff\r\n",
		"/nix/store/" + made("0123456789abcdfghijklmnpqrsvwxyz", 32) + "-sk-libfido2-1.14.0/bin/token",
		"password = /nix/store/" + made(hexits, 32) + "-password", "commit " + made(hexits, 40),
		"id: 3f2c9a1e-7b4d-4c8a-9e51-0d6f2b7a8c34", "sha256-" + made(mixed, 43) + "=",
		"sk-ecdsa-sha2-nistp256-cert-v01@openssh.com", "task-" + made(mixed, 48), "PWD=/srv/app", "OLDPWD=/opt/a1b2c3",
		"PasswordAuthentication no", "passwordFile = ./x;", "password: ${DB_PASSWORD}", "TOKEN=$CI_TOKEN", "password: ********",
		"Authorization: Bearer secret://github", "use secret://name1234", "https://example.org:8443/a@b", "ssh://git@host:22/x",
		"token := lexer.Next()", "Password: password,", "if password == other1 {", "bypass=enabled1", `print("password: " + x + "!")`,
		"passwd: password updated successfully", "max_tokens: 12345678", "--password PASSWORD", "install 1password and libsecret",
		"--- PASS: TestParse/utf8 (0.01s)", "\tSO_COOKIE = 0x39", "\tconfig.PrivateKey = testRSA2048Key",
		"-----BEGIN PUBLIC KEY-----\n" + made(mixed, 64) + "\n-----END PUBLIC KEY-----\n",
		"A key starts with -----BEGIN PRIVATE KEY----- and is long.\nMore text.\n",
	}
}

func TestOrdinaryTextPassesByteForByte(t *testing.T) {
	for _, text := range ordinaryTexts() {
		if got := Scrub(text); got != text || Looks(text) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func inPieces(text string, size func() int) string {
	var out strings.Builder
	s := NewScrubber(&out)
	for len(text) > 0 {
		n := min(size(), len(text))
		io.WriteString(s, text[:n])
		text = text[n:]
	}
	s.Close()
	return out.String()
}

func TestChunkingMakesNoDifference(t *testing.T) {
	parts := append(credentials(), ordinaryTexts()...)
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		var joined strings.Builder
		for range 30 {
			part := unmark.Replace(parts[random.IntN(len(parts))])
			joined.WriteString(part[:len(part)-random.IntN(2)*random.IntN(len(part)+1)])
			joined.WriteString([]string{"", " ", "\n"}[random.IntN(2+round%2)])
		}
		text, most := joined.String(), []int{3, 40, 3000}[round%3]
		if inPieces(text, func() int { return 1 + random.IntN(most) }) != Scrub(text) {
			t.Fatalf("round %d differs", round)
		}
	}
}

func FuzzScrub(f *testing.F) {
	for _, text := range append(credentials(), ordinaryTexts()...) {
		if len(text) < 400 {
			f.Add(unmark.Replace(text), uint8(0))
		}
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole := Scrub(text)
		if got := inPieces(text, func() int { return int(size) + 1 }); got != whole {
			t.Errorf("in pieces %q, whole %q", got, whole)
		} else if !Looks(text) && whole != text {
			t.Errorf("changed to %q without a credential", whole)
		}
	})
}

func TestALineIsPassedOnAsSoonAsItIsWhole(t *testing.T) {
	var out strings.Builder
	io.WriteString(NewScrubber(&out), "PASSWORD=hunter2\nTOKEN=abc")
	if want := "PASSWORD=" + Redacted + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestMemoryIsBoundedOnAnEndlessLine(t *testing.T) {
	for _, start := range []string{"", "ghp_", `password="`, "-----BEGIN PRIVATE KEY-----"} {
		s := NewScrubber(io.Discard)
		io.WriteString(s, start)
		for range 4 {
			s.Write(bytes.Repeat([]byte("aB3"), 1<<18))
		}
		if held := cap(s.text) + cap(s.out); held > 512<<10 {
			t.Errorf("after %q it holds %d bytes", start, held)
		}
	}
}

func TestGoSourceIsLeftAlmostUntouched(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	lines, changed := 0, 0
	err = filepath.WalkDir(strings.TrimSpace(string(root))+"/src/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		text := string(data)
		lines += strings.Count(text, "\n")
		if scrubbed := Scrub(text); scrubbed != text {
			after := strings.Split(scrubbed, "\n")
			for i, line := range strings.Split(text, "\n") {
				if line != after[i] {
					changed++
				}
			}
		}
		return err
	})
	t.Logf("%d of %d lines changed", changed, lines)
	if err != nil || lines < 1e6 || changed*10_000 >= lines {
		t.Errorf("want fewer than 1 in 10,000 of at least a million lines (%v)", err)
	}
}
