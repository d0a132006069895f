package installed

import (
	"slices"
	"strings"
	"testing"

	"reeve/test/aptrepo"
)

// Ubuntu's apt differs from Debian's in how it is set up and what its archive says, more than in its code.
func TestTheServiceAgreesWithAptSetUpAsOnUbuntu(t *testing.T) {
	t.Parallel()
	r := boot(t, append(named("eager", "phased", "libwatched"), aptrepo.Package{Name: "watched", Depends: "libwatched"},
		aptrepo.Package{Name: "greeter", Summary: "grüßt"},
		aptrepo.Package{Name: "eager", Version: "2.0"},
		aptrepo.Package{Name: "phased", Version: "2.0", Fields: []string{"Phased-Update-Percentage: 0"}})...)
	r.Sh(`apt-get -qq install eager=1.0 phased=1.0; rm /etc/apt/sources.list`)
	r.Write("/etc/apt/sources.list.d/ubuntu.sources", "Types: deb\nURIs: copy:"+aptrepo.Mount+"\nSuites: stable stable-security\nComponents: main non-free\nTrusted: yes\n")
	// The keeper cannot write there.
	r.Write("/etc/apt/apt.conf.d/hooks", `APT::Install::Pre-Invoke { "echo ran >>/var/log/hook"; };`)

	r.part("a hook runs for the change, and not for its review", func(r rig) {
		r.reeve("plan", "install", "greeter").Exits(0).Says("grüßt")
		r.reeve("--yes", "install", "greeter").Exits(0)
		if ran := r.Must("cat", "/var/log/hook"); ran != "ran" {
			r.t.Errorf("the hook's log is %q", ran)
		}
	})
	r.part("apt's percentages reach the caller", func(r rig) {
		steps := decode[map[string][]int](r, r.script("root", "watch", "watched").Exits(0).Stdout)
		if got := steps["Downloading"]; len(got) == 0 || slices.Max(got) != 100 {
			r.t.Errorf("the download goes %v", got)
		}
		if got := steps["Installing"]; !slices.IsSorted(got) || len(slices.Compact(slices.Clone(got))) < 5 || slices.Max(got) > 100 {
			r.t.Errorf("the installation goes %v", got)
		}
	})
	r.part("a phased update waits for this machine's turn", func(r rig) {
		r.Sh("rm /etc/apt/apt.conf.d/hooks")
		// One machine in 101 has its turn at 0%. This one has not.
		r.Write("/etc/apt/apt.conf.d/id", `APT::Machine-ID "`+strings.Repeat("1", 32)+`";`)
		r.Run("apt-get", "-s", "upgrade").Says("Inst eager").Omits("Inst phased")
		r.reeve("plan", "upgrade").Exits(0).Says("~ eager", "= phased  kept back from 2.0").Omits("~ phased")
	})
}
