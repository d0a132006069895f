package query

import (
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/secret"
	"reeve/internal/machine"
)

func TestEveryTopicHasItsRow(t *testing.T) {
	if names := each(topics(), func(t topic) string { return string(t.name) }); !slices.Equal(names, action.Topic("").Values()) {
		t.Error(names)
	}
}

func TestWhatStrangersCanWriteIsUntrusted(t *testing.T) {
	for _, name := range []action.Topic{"logs", "service", "ports", "memory", "hardware", "disk", "installed"} {
		if label := (Show{Topic: name}).Label(); label.Trusted() {
			t.Errorf("%s is %v", name, label)
		}
	}
}

func TestOnlyThePersonIsToldTheirWordsAndAChangesOutput(t *testing.T) {
	c := protocol.Change{Request: "private", Output: []string{"private"}}
	for _, audience := range []Audience{Agent, Client, Person} {
		if told := (Asker{Audience: audience}).told(c); (told.Request != "") != (audience == Person) || (told.Output != nil) != (audience == Person) {
			t.Errorf("audience %d is told %+v", audience, told)
		}
	}
}

func TestATimeIsReadAsPeopleSayIt(t *testing.T) {
	now := time.Date(2027, 3, 10, 9, 0, 0, 0, time.Local) // a Wednesday
	for text, want := range map[string]string{
		"today": "2027-03-10 00:00", "Yesterday": "2027-03-09 00:00", "since Monday": "2027-03-08 00:00", "thu": "2027-03-04 00:00",
		"last wednesday": "2027-03-03 00:00", "this week": "2027-03-08 00:00", "last week": "2027-03-01 00:00",
		"3 days ago": "2027-03-07 09:00", "in the past two hours": "2027-03-10 07:00", "an hour ago": "2027-03-10 08:00",
		"the last hour": "2027-03-10 08:00", "30m": "2027-03-10 08:30", "2w": "2027-02-24 09:00", "2 months ago": "2027-01-10 09:00",
		"2027-01-05": "2027-01-05 00:00", "2027-01-05T14:30": "2027-01-05 14:30", "14:30": "2027-03-09 14:30", "8am": "2027-03-10 08:00",
		"the 3rd of March": "2027-03-03 00:00", "dec 24": "2026-12-24 00:00",
		"": "", "nginx": "", "day": "", "2027-02-30": "", "many days": "", "0 days": "",
	} {
		if got, err := Since(text, now); plain.Either(err == nil, plain.Minute(got), "") != want {
			t.Errorf("%q is %v, %v", text, got, err)
		}
	}
}

func TestAKeyThatRunsOverManyEntriesOfALogIsScrubbedWhole(t *testing.T) {
	body := strings.Repeat("MIIEvQIBADANBgkq", 4)
	entries := each([]string{"before", "-----BEGIN PRIVATE" + " KEY-----", body, body, "-----END PRIVATE KEY-----", "after\x1b[2J\nand more"},
		func(text string) machine.Entry { return machine.Entry{Source: "app", Text: text} })
	got := strings.Join(each(unnumbered(secret.Scrub(numbered(entries)), entries), func(e machine.Entry) string { return e.Text }), "|")
	if strings.Contains(got, "MIIE") || !strings.HasPrefix(got, "before|") || !strings.HasSuffix(got, "|after\uFFFD[2J|and more") {
		t.Error(got)
	}
}
