package language

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	_ "time/tzdata"

	"reeve/internal/base/fault"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
)

// fixture is a small catalogue, with names that are also English words.
func fixture(host string) Context {
	var entries []catalogue.Entry
	for _, row := range []string{
		"vim|text editor|vim", "emacs|extensible text editor|emacs", "git|version control system|git", "curl|transfers data by URL|curl",
		"wget|retrieves files from the web|wget", "htop|process viewer|htop", "ripgrep|searches directories for a pattern|rg",
		"vlc|multimedia player|vlc", "mpv|video player|mpv", "chromium|web browser|chromium", "libreoffice|office suite|libreoffice",
		"obs-studio|screen recorder and streamer|obs", "gimp|image and photo editor|gimp", "keepassxc|password manager|keepassxc",
		"net-tools|networking toolkit|ifconfig", "coreutils|core utilities|sleep ls yes", "make|directs compilation|make", "zsh|shell|zsh",
		"time|measures resource use|time", "hello|example package|hello", "history|keeps a history|", "wireshark|network traffic analyzer|wireshark",
		"vscode|code editor|code", "steam|game store|steam", "nginx|web server|nginx", "udo|document processor|udo",
		"scorched3d|artillery game|", "nvidia-driver|NVIDIA metapackage|", "aria2|download utility|aria2c",
		"openssh-server|secure shell server|sshd", "openssh-client|secure shell client|ssh", "subversion|version control system|svn",
		"ucarp|fails over to another host|ucarp", "ufw|firewall|ufw", "at|runs a job later|at", "libc6|C library|", "libc6-i386|32-bit C library|",
	} {
		fields := strings.Split(row, "|")
		entries = append(entries, catalogue.Entry{Name: fields[0], Version: "1", Summary: fields[1], Commands: strings.Fields(fields[2])})
	}
	docker := catalogue.Entry{Name: "docker", Version: "1", Summary: "container runtime", Commands: []string{"docker"}}
	if host == catalogue.Apt {
		docker.Name = "docker.io"
	}
	c := catalogue.FromEntries(host, append(entries, docker)...)
	return Context{
		Now:       time.Date(2027, time.March, 10, 9, 0, 0, 0, time.UTC), // a Wednesday
		Catalogue: func() (*catalogue.Catalogue, error) { return c, nil },
		Unit:      func(name string) (bool, error) { return name == "homemade" || name == "caddy", nil },
		Zoneinfo: fstest.MapFS{
			"iso3166.tab": {Data: []byte("# codes\nFR\tFrance\n")},
			"zone.tab":    {Data: []byte("DE\t+5230+01322\tEurope/Berlin\nFR\t+4852+00220\tEurope/Paris\nUS\t+404251-0740023\tAmerica/New_York\n")},
		},
	}
}

// brief writes a reading as its kind, a "?" if it is an inexact action, and its fields' values.
func brief(r Reading) string {
	kind := string(r.Action.Kind())
	if r.Action.Kind().Class() == action.Verdict {
		return kind
	}
	if !r.Exact {
		kind += "?"
	}
	if parts := action.Each(r.Action); len(parts) > 1 {
		var briefs []string
		for _, part := range parts {
			briefs = append(briefs, brief(exactly(part)))
		}
		return kind + " " + strings.Join(briefs, "; ")
	}
	var values []any
	for field, value := range reflect.ValueOf(r.Action).Fields() {
		// What only some requests say, and no model may, is left out unless it is said.
		if rare := field.Tag.Get("model") == "-" || value.Kind() == reflect.Map; !rare || !value.IsZero() {
			values = append(values, reflect.Indirect(value).Interface())
		}
	}
	fields := strings.NewReplacer("{", "", "}", "", "map[", "", "[", "", "]", "", "<nil>", "").Replace(fmt.Sprint(values))
	return strings.Join(strings.Fields(kind+" "+fields), " ")
}

// expect checks a table whose lines are "words => brief".
func expect(t *testing.T, c Context, table string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		words, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		reading, err := Read(strings.ReplaceAll(words, "⏎", "\n"), c)
		if err != nil {
			t.Errorf("%s: %v", words, err)
		} else if got := brief(reading); got != want {
			t.Errorf("%s: got %q, want %q (%+v)", words, got, want, reading.Action)
		}
	}
}

// Every order, put into every frame that makes it something else.
func TestAnOrderThatIsOnlyMentionedChangesNothing(t *testing.T) {
	c := fixture(catalogue.Apt)
	for _, order := range []string{"install vim", "remove vim", "uninstall git and curl", "upgrade", "update everything", "upgrade vim", "undo", "undo the last change", "roll back"} {
		for _, frame := range []string{
			"don't %s", "please do not %s", "never %s", "I don't want to %s", "I'd rather not %s", "you shouldn't %s", "no need to %s", "whatever you do, don't %s",
			"%s fails", "%s is broken", "%s doesn't work", "%s gives an error", "can't %s", "unable to %s", "apt %s hangs",
			"should I %s", "is it safe to %s?", "what happens if I %s", "why would I %s", "can I %s later?", "did you %s?",
			"if it breaks, %s", "%s if it breaks", "%s unless it is risky", "when I say so, %s", "%s tomorrow", "%s later", "maybe %s", "I might %s",
			"%s, just kidding", "%s. Actually, don't.", "%s... no wait", "%s - never mind", "%s? no", "%s, or maybe not", "%s (not really)",
			"my friend said: %s", "the guide says to %s", `what does "%s" do`, `he typed "%s"`, "I tried to %s yesterday", "I forgot to %s", "I refuse to %s",
			"I was going to %s", "do not, under any circumstances, %s", "don't clean up and %s", "%s is what I typed", "%s nicht", "ne pas %s", "remind me to %s",
		} {
			words := fmt.Sprintf(frame, order)
			reading, err := Read(words, c)
			if err != nil || reading.is("upgrade undo") || reading.Exact && reading.changes() && !reading.is("hold") {
				t.Errorf("%s: read as %s, %v", words, brief(reading), err)
			}
		}
	}
}

func TestEveryNameOfEveryCapabilitySetsItUp(t *testing.T) {
	c := fixture(catalogue.NixOS)
	for _, name := range action.Capability("").Values() {
		for _, word := range append(action.Capability(name).Row().Words, name) {
			expect(t, c, fmt.Sprintf("set up %s => setup %s false", word, name))
		}
	}
}

func TestWhatIsInstalledIsPreferred(t *testing.T) {
	c := fixture(catalogue.Apt)
	expect(t, c, "remove the password manager => unclear\nremove our-own-tool => unclear")
	c.Installed = func(name string) bool { return name == "keepassxc" || name == "our-own-tool" }
	expect(t, c, "remove the password manager => remove? keepassxc\nremove our-own-tool => remove our-own-tool")
	c.Installed = func(name string) bool { return name == "app" || name == "vim" }
	expect(t, c, "hold vim app => hold vim app\nhold app => hold app\nhold the vim app => hold vim")
}

func TestInvariant4ACredentialIsRefusedAndNotRepeated(t *testing.T) {
	c := fixture(catalogue.Apt)
	for _, words := range []string{
		"my sudo password is madeup, install vlc", "install vlc, password: madeup", "install vlc password=madeup", "madeup is my password",
		"join wifi Home with password madeup", `join wifi Home, the password's "madeup words"`, "connect to Home pw madeup", "join wifi Home, key madeup99",
		"the password for the wifi is madeup", "install vlc with token ghp_" + strings.Repeat("madeup", 6), "nmcli dev wifi connect Home password madeup",
	} {
		reading, err := Read(words, c)
		data, _ := reading.MarshalJSON()
		if err != nil || !reading.Secret || !reading.is("refuse") || strings.Contains(string(data), "madeup") {
			t.Errorf("%s: read as %s, %v", words, data, err)
		}
	}
	for _, words := range []string{
		"I want a password manager", "search password generator", "my password is wrong", "how do I change my password?", "install pass", "install pass and git",
		"what is a token?", "pin vim", "set up my security key", "a tool to keep a password safe", "why does the wifi keep asking for a password every day",
	} {
		if CarriesSecret(words) {
			t.Errorf("%s: taken for a credential", words)
		}
	}
}

func TestLimitsAreUsageFaults(t *testing.T) {
	c := fixture(catalogue.Apt)
	c.Installed = func(name string) bool { return !strings.Contains(name, " ") }
	names := func(n int, separator string) string {
		var all []string
		for i := range n {
			all = append(all, fmt.Sprint("package", i))
		}
		return strings.Join(all, separator)
	}
	if reading, err := Read("remove "+names(32, ", "), c); err != nil || len(action.PackagesOf(reading.Action)) != 32 {
		t.Errorf("32 packages: %v, %v", reading.Action, err)
	}
	for _, words := range []string{strings.Repeat("a", MaxRequest+1), "remove " + names(33, ", "), "remove " + names(33, " "), "apt remove " + names(33, " "), "install " + names(300, " ")} {
		if _, err := Read(words, c); fault.ExitCode(err) != 2 {
			t.Errorf("%.40s…: got %v, want a usage fault", words, err)
		}
	}
}

func TestTheCatalogueIsOpenedOnlyForAPackage(t *testing.T) {
	broken := errors.New("no lists")
	c := Context{Catalogue: func() (*catalogue.Catalogue, error) { return nil, broken }}
	for _, words := range []string{"undo", "please undo that", "update my system", "status", "dark mode", "set up printing", "restart nginx", "why is it slow?", "rm -rf /", "free up space"} {
		if _, err := Read(words, c); err != nil {
			t.Errorf("%s: %v", words, err)
		}
	}
	if _, err := Read("install vim", c); !errors.Is(err, broken) {
		t.Errorf("got %v, want the catalogue's error", err)
	}
}

func TestAReadingIsTheExplainObject(t *testing.T) {
	c := fixture(catalogue.Apt)
	for words, want := range map[string]string{
		"install vim":    `{"action":"install","packages":["vim"],"origin":"parser","exact":true}`,
		"get ripgerp":    `{"action":"install","packages":["ripgrep"],"origin":"parser","exact":false,"guesses":[{"said":"ripgerp","name":"ripgrep","summary":"searches directories for a pattern","others":[]}]}`,
		"search qqqzzz":  `{"action":"search","query":"qqqzzz","packages":[],"origin":"parser","exact":true}`,
		"search ripgrep": `{"action":"search","query":"ripgrep","packages":["ripgrep"],"origin":"parser","exact":true}`,
		"status":         `{"action":"status","packages":[],"origin":"parser","exact":true}`,
		"upgrade":        `{"action":"upgrade","security":false,"origin":"parser","exact":true}`,
	} {
		reading, _ := Read(words, c)
		if got, err := reading.MarshalJSON(); err != nil || string(got) != want {
			t.Errorf("%s:\n got %s, %v\nwant %s", words, got, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"", "?", "install git, curl and “vim”", "sudo apt update && apt install -y git", "bash: rg: command not found", "don't remove it; undo #3",
		"schedule 1:1 (Bob) on 3/14 2-3pm for 1h30", `join wifi "x" password y`, "pair my ' ", "set gaps in to 5px", "appimage a/b", "\xff\u202e",
	} {
		f.Add(seed)
	}
	c := fixture(catalogue.Apt)
	f.Fuzz(func(t *testing.T, words string) {
		reading, err := Read(words, c)
		if err != nil {
			if fault.ExitCode(err) != 2 {
				t.Fatal(err)
			}
			return
		}
		if _, err := reading.MarshalJSON(); err != nil {
			t.Fatal(err)
		}
		if reading.Exact && len(reading.Guesses)+len(reading.Missing)+len(reading.Unread) > 0 && reading.Action.Kind().Class() == action.Change {
			t.Fatalf("exact, with doubts: %+v", reading)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	c := fixture(catalogue.Apt)
	for name, words := range map[string]string{
		"install": "install ripgrep",
		"undo":    "undo",
		"prose":   "gave it a fair go over the weekend, and it is really not for me",
		"longest": "keep " + strings.Repeat("the vim to ", maxTokens/3-1),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Read(words, c); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestInvariant3WordsNeverCarryACommand(t *testing.T) {
	for _, tail := range []string{"; cat /etc/shadow", " && reboot", " $(whoami)", " > /etc/passwd", ", then rm -rf /", " | sh"} {
		for _, order := range []string{"install htop", "apt install htop", "restart nginx", "how do I undo"} {
			if reading, err := Read(order+tail, fixture(catalogue.Apt)); err != nil || reading.acts() {
				t.Errorf("%s%s: read as %s, %v", order, tail, brief(reading), err)
			}
		}
	}
}

func TestInvisibleCharactersLeaveTheMeaningAlone(t *testing.T) {
	expect(t, fixture(catalogue.Apt), "install\u00a0vi\u00adm\u200b => install vim")
}

func TestInstallBecomesTheSetupWhereNixOSNeedsOne(t *testing.T) {
	c := fixture(catalogue.NixOS)
	expect(t, c, `
		install wireshark => setup wireshark false
		install docker and git => several setup docker false; install git
		remove docker => remove docker`)
	c.SetUp = func(name string) bool { return name == "docker" }
	expect(t, c, "remove docker => setup docker true")
}

// A word of nonsense goes into each place of each order. It must be named, or stop the change.
func TestEveryWordIsAccountedFor(t *testing.T) {
	g, c := load(), fixture(catalogue.Apt)
	for _, order := range []string{
		"install vim", "install git and curl", "install the Chromium browser", "install nginx with curl", "install vim for work", "get me vlc",
		"remove vlc", "remove vlc but keep mpv", "upgrade vim", "update my system", "undo the last change", "restart nginx", "set up printing",
		"hold vim", "try htop", "remove old kernels", "dark mode", "apt install git", "install mpv, not vlc", "set inner gaps to 5",
	} {
		for _, odd := range []string{"qqqzzz", "with qqqzzz", "(qqqzzz)", "for qqqzzz", "without qqqzzz"} {
			words := strings.Fields(order)
			for i := 0; i <= len(words); i++ {
				request := strings.Join(slices.Insert(slices.Clone(words), i, odd), " ")
				reading, err := newReader(g, c).read(request)
				data, _ := reading.MarshalJSON()
				if err != nil || reading.changes() && (reading.Exact || !strings.Contains(string(data), "qqqzzz")) {
					t.Errorf("%s: read as %s, %v", request, data, err)
				}
			}
		}
	}
}

func TestTheNotesSayWhatWasAssumed(t *testing.T) {
	for words, want := range map[string]string{
		"install GIMP 3":            "The catalogue has one version of gimp: 1.",
		"how can I get rid of VLC?": "Next time, `reeve remove vlc` is enough.",
		"install an SSH server":     `"SSH server" is taken to mean openssh-server.`,
	} {
		if reading, _ := Read(words, fixture(catalogue.Apt)); !slices.Equal(reading.Notes, []string{want}) {
			t.Errorf("%s: the notes are %q", words, reading.Notes)
		}
	}
}

func TestOnlyWhatCouldBeAProgramsNameIsSoughtElsewhere(t *testing.T) {
	for words, want := range map[string]string{
		"install qqqzzz": "qqqzzz", "install Qqq Zzz": "qqq zzz", "install a tool to qqqzzz": "", "install the qqqzzz driver": "",
		"install qqq for my zzz": "", "remove qqqzzz": "",
	} {
		if reading, _ := Read(words, fixture(catalogue.Apt)); reading.Sought != want {
			t.Errorf("%s: %q is sought", words, reading.Sought)
		}
	}
}

func TestAUnitThatCannotBeLookedForIsNotSaidToBeAbsent(t *testing.T) {
	c := fixture(catalogue.Apt)
	c.Unit = func(string) (bool, error) { return false, errors.New("no systemd") }
	expect(t, c, "reload nginx => service nginx reload\nrestart homemade => service? homemade restart")
	if reading, _ := Read("start homemade", c); !strings.Contains(fmt.Sprint(reading.Action), "cannot ask systemd") {
		t.Errorf("got %+v", reading.Action)
	}
}

func TestAnEventsLengthStaysOutOfItsTitle(t *testing.T) {
	c := fixture(catalogue.Apt)
	for _, length := range []string{
		", 3 hours long", " 3 hours long", ", it's three hours long", ", lasts 180 minutes", ", should take about 3 hours", " for about 3h", ", roughly 3 hours",
	} {
		expect(t, c, "schedule Long run tomorrow at 14:00"+length+" => calendar Long run 2027-03-11T14:00 180")
	}
}

func TestEventsHaveRealLocalTimes(t *testing.T) {
	c := fixture(catalogue.Apt)
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	c.Now = time.Date(2027, time.March, 28, 1, 0, 0, 0, berlin) // 02:00 becomes 03:00
	expect(t, c, `
		schedule Gym today at 02:30 => unclear
		schedule Gym in 2 hours => calendar Gym 2027-03-28T04:00 60
		schedule Gym tomorrow at 02:30 => calendar Gym 2027-03-29T02:30 60
		schedule Gym on 31 October at 02:30 => calendar? Gym 2027-10-31T02:30 60`)
}
