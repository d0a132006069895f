package nixos_test

import (
	"testing"

	"reeve/test/archive"
	"reeve/test/flatpakrepo"
	"reeve/test/product"
)

func TestASyncGoesOnWithoutWhatNixpkgsRefusesAndBringsFlatpaks(t *testing.T) {
	product.Long(t)
	m := unconnected(t, archive.Flag(t))
	m.connect()
	m.reeve("--yes install cowsay").Exits(0)
	const file = "/var/lib/reeve/genome/packages.toml"
	m.Write(file, "[packages]\ncowsay = {}\nhello = {}\nnowhere = {}\nwreck = {}\noldname = {}\n")
	m.reeve("--yes sync").Exits(0).Says("+ hello", "nowhere is left out: the nixpkgs of this system has no such package",
		"wreck is left out: nixpkgs marks", "oldname is left out: nixpkgs has renamed it")
	m.command("hello").Exits(0)

	archive.Use(m.Bed) // the bed's package set has no flatpak, so it is Debian's
	flatpakrepo.Serve(m.Bed)
	flatpakrepo.Publish(m.Bed, flatpakrepo.Runtime("1"), flatpakrepo.App("org.example.Notes", "Notes", "1.0"))
	was := m.standing()
	m.reeve("--yes install notes from flathub").Exits(0)
	m.Must("flatpak", "info", "org.example.Notes")
	m.reeve("--yes hold notes").Exits(0)
	m.reeve("--yes remove notes").Exits(0)
	m.Run("flatpak", "info", "org.example.Notes").Exits(1)
	m.isAsIt(was)
}
