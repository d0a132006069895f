package installed

import (
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
)

func TestAnAdministratorInstallsWithOnePassword(t *testing.T) {
	repo := aptrepo.New(t, aptrepo.Package{Name: "hello"})
	b := Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(b)
	AsAlice(b, "--yes", "install", "hello").Exits(0).Says("approval: Install hello")
	b.Run("hello").Exits(0)
}
