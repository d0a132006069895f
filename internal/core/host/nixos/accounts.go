package nixos

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/sets"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

// A roster is a built system's list of accounts and groups.
type roster struct {
	Mutable bool             `json:"mutableUsers"`
	Users   []map[string]any `json:"users"`
	Groups  []struct {
		Name    string   `json:"name"`
		Members []string `json:"members"`
	} `json:"groups"`
}

// rosterIn returns nil for a system that does not say.
// The list is a file that its activation script reads or, under userborn, a unit.
func rosterIn(ctx context.Context, system stem.StorePath) (r *roster) {
	script, _ := os.ReadFile(system.File("activate"))
	list := stem.StorePath(regexp.MustCompile(stem.Store + `\w+-users-groups\.json`).Find(script))
	if unit := unitsIn(system)["userborn.service"]; list == "" && unit != "" {
		needs, _ := stem.Related(ctx, "--requisites", unit)
		if i := slices.IndexFunc(needs, func(p stem.StorePath) bool { return p.Name() == "userborn.json" }); i >= 0 {
			list = needs[i]
		}
	}
	if text, _ := os.ReadFile(string(list)); json.Unmarshal(text, &r) != nil {
		return nil
	}
	return r
}

// accountsIn returns the names of the accounts that a built system declares.
func accountsIn(ctx context.Context, system stem.StorePath) []string {
	if r := rosterIn(ctx, system); r != nil {
		return sets.Keys(r.accounts())
	}
	return nil
}

func (r *roster) accounts() map[string]map[string]any {
	byName := map[string]map[string]any{}
	for _, user := range r.Users {
		byName[fmt.Sprint(user["name"])] = user
	}
	return byName
}

// members has a phrase for each member of each group: "alice to the group wheel".
func (r *roster) members(preposition string) (phrases []string) {
	for _, group := range r.Groups {
		for _, name := range group.Members {
			phrases = append(phrases, stem.Sentence(name)+" "+preposition+" the group "+stem.Sentence(group.Name))
		}
	}
	return sets.Sorted(phrases)
}

// describeAccounts says how the records of two systems differ.
func describeAccounts(facts *host.Facts, from, to *roster) {
	if from == nil || to == nil {
		facts.Warnings = append(facts.Warnings, "reeve cannot read the accounts of both systems, so no change to those is listed.")
		return
	}
	had, has := from.accounts(), to.accounts()
	for _, name := range sets.Sorted(slices.Concat(sets.Keys(had), sets.Keys(has))) {
		account := "the account " + stem.Sentence(name)
		switch fields := differing(had[name], has[name]); {
		case has[name] == nil:
			facts.Drops, facts.Marks = append(facts.Drops, account), append(facts.Marks, "remove "+account)
		case had[name] == nil:
			facts.Marks = append(facts.Marks, strings.TrimSuffix("add "+account+": "+fields, ": "))
		case fields != "":
			facts.Marks = append(facts.Marks, "change "+account+": "+fields)
		}
	}
	for _, member := range sets.Without(to.members("to"), from.members("to")) {
		facts.Marks = append(facts.Marks, "add "+member)
	}
	for _, member := range sets.Without(from.members("from"), to.members("from")) {
		facts.Marks = append(facts.Marks, "remove "+member)
	}
	if from.Mutable != to.Mutable {
		facts.Marks = append(facts.Marks, fmt.Sprintf("set users.mutableUsers to %t", to.Mutable))
	}
}

// differing names the fields in which two records differ; of a new account, only those that give it rights or a password.
// It shows the values of a few, as any other may be a secret.
func differing(was, is map[string]any) string {
	var fields []string
	for _, key := range sets.Sorted(slices.Concat(sets.Keys(was), sets.Keys(is))) {
		switch {
		case reflect.DeepEqual(was[key], is[key]):
		case is[key] != nil && slices.Contains([]string{"uid", "group", "shell"}, key):
			value, _ := json.Marshal(is[key])
			fields = append(fields, key+" "+stem.Sentence(strings.Trim(string(value), `"`)))
		case was != nil || strings.Contains(strings.ToLower(key), "password"):
			fields = append(fields, stem.Sentence(key))
		}
	}
	return strings.Join(fields, ", ")
}
