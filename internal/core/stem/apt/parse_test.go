package apt

import (
	"strings"
	"testing"

	"reeve/internal/base/fault"
	"reeve/internal/base/process"
)

func TestASummaryMayBeInAnyLanguage(t *testing.T) {
	all, err := ParsePackages([]byte("Package: a\nDescription-de: grüßt\n höflich\nDescription-md5: 0f\nSize: -1\n"))
	if err != nil || all[0].Summary != "grüßt" || all[0].Size != 0 {
		t.Errorf("got %+v, %v", all[0], err)
	}
}

func TestStatusLinesMayHoldColons(t *testing.T) {
	kind, item, percent, message := ParseStatus("pmerror:/tmp/x/libc6_2%3a1_i386.deb:42.5:cannot write: No space left on device")
	if kind != "pmerror" || item != "libc6" || percent != 42 || message != "cannot write: No space left on device" {
		t.Error(kind, item, percent, message)
	}
	if _, item, percent, _ := ParseStatus("pmstatus:libc6:i386:20.0000:Unpacking"); item != "libc6:i386" || percent != 20 {
		t.Error(item, percent)
	}
}

func TestAptsComplaintsGetACauseAndACode(t *testing.T) {
	for stderr, code := range map[string]string{
		"E: Failed to fetch http://m/x.deb  404  Not Found [IP: 192.0.2.1 80]":       CodeStale,
		"E: Failed to fetch http://m/x.deb  Temporary failure resolving 'm'":         codeOffline,
		"E: You don't have enough free space in /var/cache/apt/archives/.":           CodeFull,
		"E: Unmet dependencies. Try 'apt --fix-broken install' with no packages.":    CodeUnmet,
		"W: something else\nE: Malformed entry 1 in list file /etc/apt/sources.list": "",
	} {
		f := fault.From(Explain(&process.ExitError{Program: "apt-get", Code: 100, Stderr: stderr}, ""))
		if _, cause, _ := strings.Cut(stderr, "E: "); f.Code != code || !strings.Contains(f.Message, cause[:15]) {
			t.Errorf("%q gives %q (%s), want code %q", stderr, f.Message, f.Code, code)
		}
	}
}
