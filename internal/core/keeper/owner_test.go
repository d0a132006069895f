package keeper

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/host"
)

func TestInvariant1WhatIsTheOwnersAloneIsNotEvenPlannedForAnother(t *testing.T) {
	r := newRig(t)
	r.setPolicy("autonomy = 4")
	file := `{"vim":"` + strings.Repeat("a", 64) + `"}`
	for asked, why := range map[string]string{
		`{"action":"source","source":"backports"}`:                           "where packages come from",
		`{"action":"port","port":22}`:                                        "the firewall",
		`{"action":"setup","capability":"ssh-server"}`:                       "who can log in",
		`{"action":"set","setting":"firewall","value":"off"}`:                "it sets the",
		`{"action":"install","packages":["vim"],"files":` + file + `}`:       "nobody vouches for",
		`{"action":"install","packages":["vim"],"suite":"trixie-backports"}`: "where a package comes from",
		`{"action":"install","packages":["vim"],"versions":{"vim":"1"}}`:     "a package's version",
		`{"action":"downgrade","packages":["vim"]}`:                          "a package's version",
		`{"action":"remove","packages":["vim"],"purge":true}`:                "may destroy data",
	} {
		request := jsontext.Value(`{"principal":"agent","action":` + asked + `}`)
		wantFault(t, r.call("Plan", request, nil), 3, why)
	}
	if slices.Contains(r.taken(), "plan") {
		t.Error("the host was asked for a plan")
	}
}

func TestInvariant1APlanThatReachesSSHOrASourceIsTheOwnersWhateverWasAsked(t *testing.T) {
	r := trusted(t)
	r.amendPlans(func(p *host.Plan) { p.Facts.Access = true })
	wantFault(t, r.call("Propose", install("vim"), nil), 3, "SSH or the firewall")
	r.amendPlans(func(p *host.Plan) { p.Facts.Sources = make([]host.SourceChange, 1) })
	wantFault(t, r.call("Propose", install("vim"), nil), 3, "moves a source")
}
