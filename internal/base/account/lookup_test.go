package account

import (
	"errors"
	"strings"
	"testing"
)

const samplePasswd = `# a comment:x:7:7:::
+@staff:x:8:8:::
broken:x:many:9:::
short:x:10
jo.doe@corp.example:*:1234500001:1234500513:Jo Doë:/home/corp example/jo:/bin/bash
`

func TestOnlyAWholeEntryIsAnAccount(t *testing.T) {
	want := Account{"jo.doe@corp.example", 1234500001, 1234500513, "/home/corp example/jo"}
	if got, _ := among(samplePasswd, func(Account) bool { return true }); got != want || !got.Normal() {
		t.Errorf("got %+v", got)
	}
}

func TestANameIsNeitherANumberNorAnOption(t *testing.T) {
	root, err := Named("root")
	if groups, groupsErr := root.Groups(); err != nil || groupsErr != nil || root.UID != 0 || groups[0] != root.GID {
		t.Errorf("got %+v and %v: %v, %v", root, groups, err, groupsErr)
	}
	for _, name := range []string{"0", "--help", "", "no such account"} {
		if a, err := Named(name); !errors.Is(err, ErrUnknown) {
			t.Errorf("%q is %+v: %v", name, a, err)
		}
	}
}

func FuzzPasswd(f *testing.F) {
	f.Add(samplePasswd)
	f.Fuzz(func(t *testing.T, text string) {
		if a, found := among(text, func(Account) bool { return true }); found && (a.Name == "" || strings.ContainsAny(a.Name+a.Home, ":\n")) {
			t.Errorf("got %+v", a)
		}
	})
}
