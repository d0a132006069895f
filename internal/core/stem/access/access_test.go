package access

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"reeve/internal/base/account"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/observe"
)

const someRules = `### tuple ### allow tcp 22 0.0.0.0/0 any 0.0.0.0/0 OpenSSH - in
### tuple ### limit tcp 8080 0.0.0.0/0 any 0.0.0.0/0 in comment=6d7920617070
### tuple ### allow udp 53 0.0.0.0/0 any 0.0.0.0/0 in comment=7265657665
### tuple ### deny tcp 22,22 0.0.0.0/0 any 0.0.0.0/0 in comment=7265657665
### tuple ### deny any 53 0.0.0.0/0 any 0.0.0.0/0 in
### tuple ### deny any 8080 0.0.0.0/0 any 0.0.0.0/0 in
### tuple ### allow udp 6000:6010,53 0.0.0.0/0 any 0.0.0.0/0 in
### tuple ### allow_log tcp 22 0.0.0.0/0 any 0.0.0.0/0 in
### tuple ### allow tcp 5432 0.0.0.0/0 any 10.0.0.5 in
### tuple ### allow tcp 81 0.0.0.0/0 any 0.0.0.0/0 in_eth1
### tuple ### allow tcp 82 0.0.0.0/0 any 0.0.0.0/0 out
### tuple ### route:allow tcp 83 0.0.0.0/0 any 0.0.0.0/0 in
`

func port(t *testing.T, text string) ident.Port {
	p, err := ident.ParsePort(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestTheFirstRuleForEveryoneDecidesAPort(t *testing.T) {
	table := Table{Families: [][]Rule{parseRules(someRules)}}
	for text, open := range map[string]bool{
		"22/tcp": true, "22/udp": false, "8080/tcp": true, "8080/udp": false, "6005/udp": true, "53/udp": true, "6011/udp": false,
		"5432/tcp": false, "81/tcp": false, "82/tcp": false, "83/tcp": false,
	} {
		if !table.Is(port(t, text), open) {
			t.Errorf("%s should be open: %v", text, open)
		}
	}
	if some := table.Exceptions(port(t, "5432/tcp")); len(some) != 1 || some[0].From.String() != "10.0.0.5/32" {
		t.Errorf("got %v", some)
	}
}

func TestStepsReachTheirEndAndTheWayBackIsExact(t *testing.T) {
	random, lines := rand.New(rand.NewPCG(1, 2)), strings.SplitAfter(someRules, "\n")
	for range 2000 {
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		family := func() []Rule { return parseRules(strings.Join(lines[:random.IntN(len(lines))], "")) }
		first := Table{Families: [][]Rule{family(), family()}, Lax: random.IntN(4) == 0}
		for _, slot := range []Slot{{Port: port(t, "53/udp")}, {port(t, "22/tcp"), true}} {
			if _, even := first.In(slot); !even { // reeve's own rules are in every family
				first = first.With(SetRule{Slot: slot})
			}
		}
		table, back := first, []SetRule{}
		for range 3 {
			p, open := port(t, []string{"22/tcp", "8080/tcp", "8080/udp", "53/udp"}[random.IntN(4)]), random.IntN(2) == 0
			for _, step := range table.Steps(p, open) {
				table, back = table.With(step), append([]SetRule{table.Back(step)}, back...)
			}
			if !table.Is(p, open) {
				t.Fatalf("%s should be open: %v in %+v", p, open, table)
			}
		}
		for _, step := range back {
			table = table.With(step)
		}
		for i, rules := range table.Families {
			if len(rules)+len(first.Families[i]) > 0 && !reflect.DeepEqual(rules, first.Families[i]) {
				t.Fatalf("got %+v from %+v", rules, first.Families[i])
			}
		}
	}
}

func TestOnlyAKeyThatGivesAShellIsAWayIn(t *testing.T) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 ada@laptop\r\n"
	who := account.Account{Name: "ada", UID: uint32(os.Geteuid()), Home: t.TempDir()}
	for _, c := range []struct{ file, keyword, value, want string }{
		{file: key},
		{file: "from=\"10.0.0.1\" " + key},
		{file: "", want: "no authorized key"},
		{file: "# " + key, want: "no authorized key"},
		{file: `command="echo Please login as debian" ` + key, want: "no authorized key"},
		{"", "authorizedkeyscommand", "/usr/bin/sss_ssh_authorizedkeys", ""},
		{key, "pubkeyauthentication", "no", "takes no keys"},
		{key, "authenticationmethods", "publickey,password", "AuthenticationMethods"},
		{key, "authenticationmethods", "password publickey", ""},
	} {
		os.WriteFile(filepath.Join(who.Home, "ada.keys"), []byte(c.file), 0o600)
		got := keyless(map[string][]string{"authorizedkeysfile": {".ssh/none %h/%u.keys"}, c.keyword: {c.value}}, who)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestTheFirstValueOutsideMatchCounts(t *testing.T) {
	text := "Include more\r\n#PasswordAuthentication yes\npasswordauthentication=no\nPasswordAuthentication yes\nUsePAM yes\nMatch User bob\nPermitRootLogin yes\n"
	for more, want := range map[string]string{"": "on", "ChallengeResponseAuthentication \"no\"\nMatch User eve": "off"} {
		values := effective(parseDirectives("main", text, false, func(_ string, within bool) []directive {
			return parseDirectives("more", more, within, nil)
		}))
		if password, root := valueIn(values, ident.PasswordLogin), valueIn(values, ident.RootLogin); password != want || root != KeysOnly {
			t.Errorf("with %q: got %s and %s", more, password, root)
		}
	}
}

func TestTheStemTakesNoOtherVerdictOrSetting(t *testing.T) {
	slot := Slot{Port: port(t, "22/tcp")}
	for _, op := range []interface{ Validate() error }{
		&SetRule{Verdict: "allow"}, &SetRule{Slot: slot, Verdict: "reset"}, &SetRule{Slot: slot, Verdict: "allow_from"},
		&SetRule{Slot: slot, Place: make(Place, 3)}, &SetLogin{Setting: ident.Firewall, Value: "on"},
		&SetLogin{Setting: "../x"}, &SetLogin{Setting: ident.RootLogin, Value: "yes\nPort 1"}, &Survey{Caller: -1},
	} {
		if op.Validate() == nil {
			t.Errorf("%+v passes", op)
		}
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{
		someRules, "Match all\nInclude x\n", "7 (a) b) S 1" + strings.Repeat(" 0", 20), ") (", "0: 0100007F:0016 0:0 0A 0 0 0 0 0 77\n",
		`{"nftables":[{"chain":{"hook":"input","policy":"drop"}}]}`, "-P INPUT DROP\n", "22/tcp",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		observe.ParseSockets("tcp", text)
		parseStat(text)
		filteringTable([]byte(text))
		filtersInput(text, false)
		effective(parseDirectives("", text, false, func(string, bool) []directive { return nil }))
		if p, err := ident.ParsePort(text); err == nil && p.String() != text {
			t.Errorf("%q reads as %s", text, p)
		}
		table, ssh := Table{Families: [][]Rule{parseRules(text)}}, port(t, "22/tcp")
		for _, step := range table.Steps(ssh, true) {
			table = table.With(step)
		}
		if !table.Is(ssh, true) {
			t.Errorf("port 22 cannot be opened after %q", text)
		}
	})
}
