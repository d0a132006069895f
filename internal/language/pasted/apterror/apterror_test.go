package apterror

import (
	"reflect"
	"strings"
	"testing"

	"reeve/internal/core/action"
)

var errors = []struct {
	text    string
	code    Code
	subject string
}{
	{"E: dpkg was interrupted, you must manually run 'sudo dpkg --configure -a' to correct the problem.", Interrupted, ""},
	{"E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 812 (unattended-upgr)\n" +
		"E: Unable to acquire the dpkg frontend lock (/var/lib/dpkg/lock-frontend), is another process using it?", Locked, ""},
	{"E: Could not open lock file /var/lib/dpkg/lock-frontend - open (13: Permission denied)", NeedsRoot, ""},
	{"Err:4 https://example.org/apt stable InRelease\n  The following signatures couldn't be verified because the public key " +
		"is not available: NO_PUBKEY 6494C6D6997C215E", Key, "https://example.org/apt"},
	{"W: GPG error: https://example.org/apt stable InRelease: The following signatures were invalid: EXPKEYSIG 23E7166788B63E1E",
		KeyExpired, "https://example.org/apt"},
	{"E: The repository 'http://example.org/ppa noble Release' does not have a Release file.", Dead, "http://example.org/ppa"},
	{"E: Failed to fetch http://example.org/pool/c/curl_8.1_amd64.deb  404  Not Found", Stale, "http://example.org/pool/c/curl_8.1_amd64.deb"},
	{"Err:1 http://example.org/debian trixie InRelease\n  Temporary failure resolving 'example.org'", Unreachable, "http://example.org/debian"},
	{"E: Release file for http://example.org/InRelease is not valid yet (invalid for another 2h 3min 1s).", Early, "http://example.org/InRelease"},
	{"E: Package 'python' has no installation candidate", Unknown, "python"},
	{"Error: Unable to locate package libfoo-dev", Unknown, "libfoo-dev"},
	{"dpkg: error processing package grub-pc (--configure):\n installed grub-pc package post-installation script " +
		"subprocess returned error exit status 1\nE: Sub-process /usr/bin/dpkg returned an error code (1)", Script, "grub-pc"},
}

func TestAnErrorReadsTheSameHoweverItIsPasted(t *testing.T) {
	for _, e := range errors {
		for how, text := range map[string]string{
			"clean": e.text, "after a prompt": "bob@box:~$ sudo apt upgrade\n[sudo] password for bob: \n" + e.text + "\nbob@box:~$ ",
			"quoted in a mail": "> " + strings.ReplaceAll(e.text, "\n", "\r\n> "), "fenced": "what is this?\n```\n" + e.text + "\n```",
			"in colour": "\x1b[1;31m" + strings.Replace(e.text, ": ", ": \x1b[0m", 1), "in quotes": "“" + e.text + "”",
			"joined by a shell": strings.Join(strings.Fields(e.text), " "),
		} {
			if got := Read(Lines(text)); len(got) == 0 || got[0].Code != e.code || got[0].Subject != e.subject {
				t.Errorf("%s, %q: got %+v", how, text, got)
			}
		}
	}
}

func TestWhatAptDidNotSayIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"fix unmet dependencies", "sudo apt install git", "curl: (6) Could not resolve host: example.org", "vim: no space left on device",
		"E: is a drive on Windows", "fatal error: zlib.h: No such file or directory", "upgrade what is kept back", "",
	} {
		if got := Read(text); !reflect.DeepEqual(got, []Complaint(nil)) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func FuzzLines(f *testing.F) {
	for _, e := range errors {
		f.Add(e.text)
	}
	f.Add("E: dpkg was interrupted \u202e\x00\xff" + strings.Repeat("\nE: é "+strings.Repeat("é", 900), 40))
	f.Fuzz(func(t *testing.T, text string) {
		if err := action.Validate(action.Diagnose{Area: "packages", Printed: Lines(text)}); err != nil {
			t.Error(err)
		}
	})
}
