package lists

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestTraitsAreFoundAnywhereInContents(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "lists")
	write(t, dir+"/a_Contents-all.gz", `etc/cron.daily/.placeholder admin/plain
etc/sudoers.d/x admin/a,admin/b
etc/sudoers.dist admin/plain
lib/x86_64-linux-gnu/security/pam_x.so admin/a
usr/lib/jvm/security/java.policy java/plain
usr/share/doc/a/etc/sudoers doc/plain
usr/share/doc/b/copyright doc/plain
usr/share/polkit-1/policyconfig-1.dtd admin/plain
usr/share/polkit-1/rules.d/a b.rules admin/b
usr/src/c-1.0/dkms.conf kernel/c
`)
	files, _ := Find(dir)
	if err := saveServices(dir, files); err != nil {
		t.Fatal(err)
	}
	traits, err := Traits(dir)
	if got := fmt.Sprint(traits); err != nil || got != "map[a:[sudoers pam] b:[sudoers polkit] c:[boot]]" {
		t.Errorf("got %s, %v", got, err)
	}
}
