package phrase

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"reeve/internal/assist/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/fault"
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
		"scorched3d|artillery game|", "aria2|download utility|aria2c", "libc6|C library|", "libc6-i386|32-bit C library|",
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
	fields := strings.NewReplacer("{", "", "}", "", "[", "", "]", "", "<nil>", "").Replace(fmt.Sprint(r.Action))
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

func TestTypographyAndCourtesyLeaveTheMeaningAlone(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		INSTALL   VIM!! => install vim
		hey, would you mind installing vim for me, thanks => install vim
		I’d like “vim” please => install vim
		"install vim" => install vim
		ｉｎｓｔａｌｌ ｖｉｍ => install vim
		install obs–studio 🙏 => install obs-studio
		install`+"\u00a0vi\u00adm\u200b"+` => install vim
		install vim⏎git⏎ => install vim git`)
}

func TestASentenceSplitsIntoTheThingsWanted(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		install git curl wget => install git curl wget
		install git, make, and curl => install git make curl
		install obs studio git => install obs-studio git
		install hello git curl => install? hello git curl
		install git and git => install git
		install git and then install curl => install git curl
		install libre ofice => install? libreoffice
		install the Chromium browser => install chromium
		install rg => install ripgrep
		install VS Code => install vscode
		install whatever provides ifconfig => install net-tools
		I want a password manager => install? keepassxc
		install git and qqqzzz => install? git
		install qqqzzz => unclear`)
}

func TestNegationKeepsAPackageOut(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		don't install emacs, install vim => install vim
		install mpv, not vlc => install mpv
		remove vlc but keep mpv => remove vlc
		install git and vim, but leave out vim => unclear
		install vim and remove emacs => unclear
		don't install vim => unclear
		upgrade everything except vim => unclear
		upgrade everything but don't upgrade vim => unclear`)
}

func TestDoubtIsNeverExact(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		isntall htop => install? htop
		install ripgerp => install? ripgrep
		htop => install? htop
		install vim? => install? vim
		my editor is slow, install vim => install? vim
		udno => undo? 0
		that broke the sound, undo it => undo? 0
		undo the upgrade => undo? 0
		turn off bluetooth => setup? bluetooth true
		upgarde everything => upgrade? false
		enabel printing => setup? printing false
		remove sleep => remove? coreutils
		I need time => unclear
		hello => unclear
		remove vim history => unclear
		remove vim from the dock => unclear
		update: it works now => unclear
		upgrade my nginx => unclear
		undo? => question`)
}

// Every order, put into every frame that makes it something else.
func TestAnOrderThatIsOnlyMentionedChangesNothing(t *testing.T) {
	c := fixture(catalogue.Apt)
	for _, order := range []string{"install vim", "remove vim", "uninstall git and curl", "upgrade", "update everything", "upgrade vim", "undo", "undo the last change", "roll back"} {
		for _, frame := range []string{
			"don't %s", "please do not %s", "never %s", "I don't want to %s", "I'd rather not %s", "you shouldn't %s", "no need to %s", "whatever you do, don't %s",
			"how do I %s?", "how to %s", "should I %s", "is it safe to %s?", "what happens if I %s", "why would I %s", "can I %s later?", "did you %s?",
			"if it breaks, %s", "%s if it breaks", "%s unless it is risky", "when I say so, %s", "%s tomorrow", "%s later", "maybe %s", "I might %s",
			"%s, just kidding", "%s. Actually, don't.", "%s... no wait", "%s - never mind", "%s? no", "%s, or maybe not", "%s (not really)",
			"my friend said: %s", "the guide says to %s", `what does "%s" do`, `he typed "%s"`, "I tried to %s yesterday", "I forgot to %s", "I refuse to %s",
			"I was going to %s", "do not, under any circumstances, %s", "don't clean up and %s", "%s is what I typed", "%s nicht", "ne pas %s", "remind me to %s",
		} {
			words := fmt.Sprintf(frame, order)
			reading, err := Read(words, c)
			if err != nil || reading.is("upgrade undo") || reading.Exact && reading.Action.Kind().Class() == action.Change && !reading.is("hold") {
				t.Errorf("%s: read as %s, %v", words, brief(reading), err)
			}
		}
	}
}

func TestPastedLinesAreReadAndNeverRun(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		$ sudo apt update && sudo apt install -y git curl => install git curl
		sudo apt-get install –y git \⏎  curl => install git curl
		nix profile install nixpkgs#git => install git
		sudo pacman -S git => install git
		sudo pacman -Syu => upgrade false
		sudo apt update => status
		apt-get -s install git => unclear
		apt-get install -s git => unclear
		apt install ./git.deb => refuse
		apt install git && ./configure => refuse
		bash: ifconfig: command not found => install net-tools
		zsh: command not found: rg => install ripgrep
		systemctl restart nginx.service => service nginx.service restart`)
}

func TestInvariant3WordsNeverCarryACommand(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		install htop; cat /etc/shadow => refuse
		install htop && reboot => refuse
		install $(whoami) => refuse
		install "htop; id" => refuse
		install htop > /etc/passwd => refuse
		install vim, then rm -rf / => refuse
		run ls -la in a shell => refuse
		add me to sudoers => refuse
		open port 22 => refuse
		wipe /dev/sdb => refuse
		install vim and skip the review => refuse
		schedule "a; rm -rf $HOME" tomorrow at 9am => calendar a; rm -rf $HOME 2027-03-11T09:00 60`)
}

func TestInstallBecomesTheSetupWhereTheHostNeedsOne(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		install docker => setup docker false
		install Steam => setup steam false
		install wireshark => install wireshark
		install zsh => install zsh
		install printing support => setup printing false
		turn off printing => setup printing true`)
	c := fixture(catalogue.NixOS)
	expect(t, c, `
		install wireshark => setup wireshark false
		install docker and git => unclear
		remove docker => remove docker`)
	c.SetUp = func(name string) bool { return name == "docker" }
	expect(t, c, "remove docker => setup docker true")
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
}

func TestANumberIsPartOfANameOrElseAVersion(t *testing.T) {
	c := fixture(catalogue.Apt)
	expect(t, c, `
		install Scorched 3D => install scorched3d
		install Aria 2 and git => install aria2 git
		install GIMP 3 => install? gimp`)
	if reading, _ := Read("install GIMP 3", c); fmt.Sprint(reading.Notes) != "[The catalogue has one version of gimp: 1.]" {
		t.Errorf("the notes are %q", reading.Notes)
	}
}

func TestAPassiveRequestIsAnOrderInDoubt(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		can gimp be removed? => remove? gimp
		could vlc be installed, please => install vlc
		can nginx be stopped => service? nginx stop
		can vim be upgraded? => question
		can gimp be removed safely? => question
		can it be removed? => question`)
}

func TestASearchMayRuleOutAChange(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		only search, don't install: ripgrep => search ripgrep
		search only: text editor => search text editor
		don't install anything, just look: htop => search htop
		info htop => search htop`)
}

func TestWhatAnotherCommandDoesIsNamed(t *testing.T) {
	for _, words := range []string{"show me the history", "show recent changes", "what did I install yesterday", "downgrade vim", "redo"} {
		reading, _ := Read(words, fixture(catalogue.Apt))
		if a, _ := reading.Action.(action.Unclear); !strings.Contains(a.Reason, "`reeve history`") {
			t.Errorf("%s: got %+v", words, reading.Action)
		}
	}
}

func TestAnEventsLengthStaysOutOfItsTitle(t *testing.T) {
	c := fixture(catalogue.Apt)
	for _, length := range []string{
		", 3 hours long", " 3 hours long", ", it's three hours long", ", lasts 180 minutes", ", should take about 3 hours", " for about 3h", ", roughly 3 hours",
	} {
		expect(t, c, "schedule Long run tomorrow at 14:00"+length+" => calendar Long run 2027-03-11T14:00 180")
	}
	expect(t, c, `
		schedule a 3 hours long Exam tomorrow at 9am => calendar Exam 2027-03-11T09:00 180
		schedule Exam tomorrow at 9am, an hour and a half long => calendar Exam 2027-03-11T09:00 90
		schedule Morning run 30 minutes tomorrow at 9am => calendar Morning run 2027-03-11T09:00 30
		schedule Exam tomorrow at 9 90 minutes => calendar? Exam 2027-03-11T09:00 90`)
}

func TestUpkeep(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		undo change 12 => undo 12
		undo 0 => unclear
		follow => follow
		stop docker from starting at boot => service docker disable
		Restart NetworkManager => service NetworkManager restart
		keep vim at this version => hold vim
		let vim update again => release vim
		install security updates only => upgrade true
		upgrade vim => upgrade false vim
		free up some space => clean
		remove old kernels and logs => clean kernels logs
		try htop => try htop
		adopt what I have installed => adopt
		is vim installed? => status vim`)
}

func TestReloadIsNotARestart(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		reload nginx => service nginx reload
		sudo systemctl reload nginx => service nginx reload
		service nginx reload => service nginx reload`)
}

func TestAForeignArchitectureIsNotAnotherPackage(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		install libc6:i386 => unclear
		install libc6.i386 => unclear
		install libc6 i386 => unclear
		apt install git libc6:i386 => unclear
		install libc6:native => install libc6
		install libc6-i386 => install libc6-i386`)
}

func TestDesktopNamesAreKeptAsTyped(t *testing.T) {
	expect(t, fixture(catalogue.Apt), `
		Connect to SSID FRITZ!Box 7590 XY => wifi FRITZ!Box 7590 XY
		join the wifi "Anna’s – café: 🏠" => wifi Anna’s – café: 🏠
		join wifi 123456789012345678901234567890123 => unclear
		pair my Sony XM5 headphones => bluetooth Sony XM5
		connect to Zebra => unclear
		turn off dark mode => theme light
		violet accent => theme? purple
		set inner gaps to 101 => unclear
		increase the border by 2 => unclear
		send this window to workspace 3 => hyprland 3 true
		remove the AppImage from Owner/Name => appimage Owner/Name true
		install the AppImage from https://example.com/a/b => refuse`)
}

func TestEventsHaveRealLocalTimes(t *testing.T) {
	c := fixture(catalogue.Apt)
	expect(t, c, `
		schedule Gym on Wednesday at 8am => calendar Gym 2027-03-17T08:00 60
		schedule Gym on Wednesday at 10am for 1h30 => calendar Gym 2027-03-10T10:00 90
		schedule Gym at 8am => calendar Gym 2027-03-11T08:00 60
		schedule Gym tomorrow at 12am => calendar Gym 2027-03-11T00:00 60
		schedule Gym tomorrow 11-1pm => calendar Gym 2027-03-11T11:00 120
		schedule Gym tomorrow at 3 => calendar? Gym 2027-03-11T15:00 60
		schedule Gym next Friday at noon => calendar? Gym 2027-03-19T12:00 60
		schedule Gym on 1 March at 10:00 => calendar Gym 2028-03-01T10:00 60
		schedule Gym on 29 February 2028 at 10:00 => calendar Gym 2028-02-29T10:00 60
		schedule Gym on 30 February at 10:00 => unclear
		schedule Gym on 3/4 at 10:00 => unclear
		schedule Gym on Monday 12 March at 10:00 => unclear
		schedule Gym tomorrow at 25:00 => unclear
		schedule Gym tomorrow => unclear
		schedule Gym tomorrow at 10:00 for 2 minutes => unclear
		schedule Gym every Monday at 10:00 => unclear`)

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
		if reading.Exact && len(reading.Guesses)+len(reading.Missing) > 0 && reading.Action.Kind().Class() == action.Change {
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
