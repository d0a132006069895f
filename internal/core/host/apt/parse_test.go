package apt

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reeve/internal/base/process"
	stem "reeve/internal/core/stem/apt"
)

const samplePolicy = `libtls:
  Installed: 1.0
  Candidate: 1.2
  Version table:
     2.0~bpo 100
        100 http://mirror.invalid/debian stable-backports/main amd64 Packages
     1.2 500 (phased 10%)
        500 http://mirror.invalid/debian stable-updates/main amd64 Packages
     1.1 500
        500 http://mirror.invalid/debian-security stable-security/main amd64 Packages
 *** 1.0 100
        100 /var/lib/dpkg/status
flat:i386:
  Installed: (none)
  Candidate: 1:3
  Version table:
     1:3 1001
       1001 file:/srv/old-security/ ./ Packages
     1:2 500
        500 https://mirror.invalid/flat/deb  Packages
awk:
  Installed: (none)
  Candidate: (none)
  Version table:
`

func TestOffersTellWhatCanBeHadAndWhatIsAFix(t *testing.T) {
	offers := parseOffers(samplePolicy)
	want := map[string]offer{
		"libtls": {
			candidate: "1.2", versions: []string{"2.0~bpo", "1.2", "1.1"}, security: []string{"1.1"},
			suites: map[string][]string{"stable-backports": {"2.0~bpo"}, "stable-updates": {"1.2"}, "stable-security": {"1.1"}},
		},
		"flat:i386": {candidate: "1:3", versions: []string{"1:3", "1:2"}},
		"awk":       {},
	}
	if diff := cmp.Diff(want, offers, cmp.AllowUnexported(offer{})); diff != "" {
		t.Error(diff)
	}
	if got := offers["libtls"].fix("1.0", "1.2"); got != "1.1" {
		t.Errorf("an update past a fix carries %q, want 1.1", got)
	}
	if got := offers["libtls"].fix("1.1", "1.2"); got != "" {
		t.Errorf("an update from the fix carries %q, want none", got)
	}
}

func TestOneOddRelationDoesNotHideTheOthers(t *testing.T) {
	var got []string
	for _, relation := range stem.Relations("a (< 2), b (>1) | c (<< 3),\n d (~ 1), e:any,") {
		got = append(got, relation.String())
	}
	if diff := cmp.Diff([]string{"a (<= 2)", "b (>= 1) | c (<< 3)", "e:any"}, got); diff != "" {
		t.Error(diff)
	}
	d := draft{advisor: advisor{db: &stem.Database{}}, arriving: map[string]*stem.Package{"a": {Provides: "|, b"}}}
	if users := d.doneWithout(); len(users["a"]) > 0 {
		t.Errorf("got %v", users)
	}
}

func TestListsFromTheFutureAreStale(t *testing.T) {
	for offset, want := range map[time.Duration]bool{-48 * time.Hour: true, 0: false, 48 * time.Hour: true} {
		if stale(time.Now().Add(offset), 24*time.Hour) != want {
			t.Errorf("%v from now: want %v", offset, want)
		}
	}
}

const sampleSolution = `The following additional packages will be installed:
   libnew (1.0)
Suggested packages:
   manual (1.0)
The following packages will be REMOVED:
   rival
   old:i386 (2)
The following NEW packages will be installed:
   libnew (1.0)
The following packages have been kept back:
   pinned (1 => 2)
The following packages will be upgraded:
   g++ (4:12 => 4:13)
1 upgraded, 1 newly installed, 2 to remove and 7 not upgraded.
`

func TestASolutionIsReadWholeOrNotAtAll(t *testing.T) {
	got, err := parseSolution(sampleSolution)
	if diff := cmp.Diff(map[string]string{"rival": "", "old:i386": "", "libnew": "1.0", "g++": "4:13"}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, out := range []string{"", strings.Replace(sampleSolution, "will be REMOVED", "will be dropped", 1)} {
		if _, err := parseSolution(out); err == nil {
			t.Errorf("no error for %q", out)
		}
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{samplePolicy, sampleSolution, sampleStatus, "pmstatus:a:1:b", " not upgraded.\n", "x not upgraded."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parseOffers(text)
		parseSolution(text)
		stem.Explain(&process.ExitError{Stderr: text}, text)
		(&stem.Package{Conffiles: text}).Configuration()
		if _, _, percent, _ := stem.ParseStatus(text); percent < 0 || percent > 100 {
			t.Errorf("percent %d", percent)
		}
		stem.LocalMounts(text)
		if db, err := stem.ParseDatabase([]byte(text), []byte(text)); err == nil {
			for id := range broken(stem.NewGraph(db.Native, db.Installed), set{"libc": true}) {
				if id != "libc" && db.Installed[id] == nil {
					t.Errorf("%q breaks, and is not installed", id)
				}
			}
		}
	})
}
