package nixos

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"reeve/internal/base/fault"
	"reeve/internal/core/change"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

func TestGoingBackStopsAtARebuildThatStands(t *testing.T) {
	step := func(from, to stem.StorePath, whole bool) detail {
		return detail{Build: &stem.Build{Previous: from, System: to}, Whole: whole}
	}
	install, rebuild, undo := step("a", "b", false), step("b", "c", true), step("c", "b", true)
	machine := change.Machine{Rows: []change.Row{{Name: change.Packages, Driver: &backend{}}}}
	for _, c := range []struct {
		details []detail
		remedy  string
	}{
		{[]detail{install, rebuild}, "reeve undo 12"},
		{[]detail{rebuild, step("c", "d", false)}, "reeve undo 11"},
		{[]detail{rebuild, step("c", "d", true)}, "reeve undo 12"},
		{[]detail{rebuild, undo, rebuild}, "reeve undo 13"},
		{[]detail{install, rebuild, undo}, ""},
	} {
		var pasts []change.Past
		for i, d := range c.details {
			plan, _ := d.into(&host.Plan{})
			pasts = append(pasts, change.Past{ID: 11 + i, Plan: &change.Plan{Parts: []change.Part{{Driver: change.Packages, Detail: plan.Detail}}}})
		}
		if _, err := machine.Fold(pasts); (err == nil) != (c.remedy == "") || err != nil && !strings.Contains(fault.From(err).Remedy, c.remedy) {
			t.Errorf("want %q, got %v", c.remedy, err)
		}
	}
}

func TestAReviewComparesAccountsByTheirRecordsAndShowsNoPassword(t *testing.T) {
	read := func(text string) (r *roster) {
		if err := json.Unmarshal([]byte(text), &r); err != nil {
			t.Fatal(err)
		}
		return r
	}
	var facts host.Facts
	describeAccounts(&facts, read(`{"mutableUsers":true,"groups":[{"name":"wheel","members":["bob"]}],
		"users":[{"name":"alice","hashedPassword":null},{"name":"bob","subUidRanges":[]},{"name":"old"}]}`),
		read(`{"mutableUsers":false,"groups":[{"name":"wheel","members":["alice"]}],
		"users":[{"name":"alice","hashedPassword":"secret"},{"name":"bob","subUidRanges":[]},{"name":"eve","uid":0,"password":"secret","home":"/"}]}`))
	if diff := cmp.Diff([]string{
		"change the account alice: hashedPassword", "add the account eve: password, uid 0", "remove the account old",
		"add alice to the group wheel", "remove bob from the group wheel", "set users.mutableUsers to false",
	}, facts.Marks); diff != "" || !slices.Equal(facts.Drops, []string{"the account old"}) {
		t.Error(diff, facts.Drops)
	}
}

func TestALongListOfEditsHidesNoneThatGivesRights(t *testing.T) {
	rights, next := []string{"sudoers", "ssh/authorized_keys.d/root", "reeve/policy.toml", "polkit-1/rules.d/10-nixos.rules"}, map[string]string{}
	for i := range maxEdits + 3 {
		next[fmt.Sprint("a", i)] = "new"
	}
	for _, name := range rights {
		next[name] = "new"
	}
	var e edits
	e.files(map[string]string{"sudoers": "old"}, next)
	list := strings.Join(e.list(), "\n")
	for _, want := range append(rights, "change /etc/sudoers", "and 3 more") {
		if !strings.Contains(list, want) {
			t.Errorf("no %s in\n%s", want, list)
		}
	}
}
