package apt

import "testing"

func TestInvariant13WhatTheMachineRestsOnIsVital(t *testing.T) {
	vital := func(name string, essential, brought bool) bool {
		var p Package
		p.Name, p.Essential = name, essential
		return Vital(&p, brought) != ""
	}
	for _, name := range []string{"linux-image-" + RunningKernel(), "reeve", "login", "grub-efi-amd64", "lvm2"} {
		if !vital(name, false, false) {
			t.Errorf("%s may be removed", name)
		}
	}
	if !vital("sed", true, true) {
		t.Error("an essential package may be removed")
	}
	if vital("vim", false, false) || vital("linux-image-0.1", false, false) || vital("lvm2", false, true) {
		t.Error("what the machine can do without is kept")
	}
}
