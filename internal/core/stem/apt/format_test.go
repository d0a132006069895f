package apt

import "testing"

// A later release must find that the machine is the one on which an unfinished change was planned.
func TestTheSumOfADatabaseIsThatOfFormat1(t *testing.T) {
	db := Database{Installed: map[string]*Package{"b:i386": {Deb: Deb{Version: "1:2"}}, "a": {Deb: Deb{Version: "1"}}}}
	if got := db.Sum(); got != "42b70d7b9f3574491a4fd0b96618ba860775a726fad3ddc6017af7443755f8ab" {
		t.Errorf("got %s", got)
	}
}
