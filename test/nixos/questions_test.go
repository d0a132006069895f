package nixos_test

import "testing"

func TestQuestionsAboutTheRunningSystem(t *testing.T) {
	m := withChannel(t)
	m.reeve("--yes install hello").Exits(0)
	for words, want := range map[string][]string{
		"package hello": {"1.0 (installed)", "Commands"},
		"files hello":   {"-hello-1.0/bin/hello"},
		"owner hello":   {"belongs to hello"},
		"why hello":     {"Change 1"},
		"installed":     {"hello"},
		"sources":       {"channel:nixos", "first"},
		"updates":       {"takes a build"},
		"reboot":        {"No reboot is due"},
		"generations":   {"booted", "running, boots next"},
		"history":       {"Install hello", "not listed on NixOS"},
	} {
		m.reeve("show " + words).Exits(0).Says(want...)
	}
	m.reeve("show option time.timeZone").Exits(1).Says("not built")
}
