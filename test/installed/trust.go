package installed

import "reeve/test/bed"

// SparePasswords has polkit approve every administrator's change unasked.
func SparePasswords(b *bed.Bed) {
	b.Write("/etc/polkit-1/rules.d/00-test.rules",
		`polkit.addRule(function(action) { if (action.id == "org.reeve.change") return polkit.Result.YES; });`)
	b.Must("systemctl", "restart", "polkit")
}
