package stem

import (
	"slices"
	"strings"
	"testing"
)

// A new operation widens what root can be made to do, so it has to be added here too.
func TestTheStemHasTheseOperationsAndNoOthers(t *testing.T) {
	want := strings.Fields(`access.firewall access.login access.rule access.survey
		appimage.fetch appimage.show
		apt.apply apt.erase apt.expose apt.fetch apt.foresee apt.peruse apt.purge apt.refresh apt.restore apt.restore-files apt.trim
		flatpak.apply flatpak.fetch flatpak.survey flatpak.tidy
		grant.set
		nixos.activate nixos.build nixos.collect nixos.digest nixos.evaluate nixos.examine nixos.personal nixos.refresh nixos.release nixos.survey nixos.write
		observe.check observe.deleted observe.logs observe.sockets
		setting.write source.architecture source.census source.list source.preview source.set source.sweep source.tidy
		systemd.census systemd.control systemd.vacuum`)
	var got []string
	for _, op := range Operations() {
		got = append(got, op.Name())
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
