package apt

import "testing"

func TestSettingsThatMoveAptsFilesAreSeen(t *testing.T) {
	for text, want := range map[string]bool{
		`Dir::Cache::pkgcache ""; Dir::Media::MountPath "/media/cdrom";`: false,
		`Dir::Etc::apt-file-main "apt-file.conf"; // in this directory`:  false,
		`Dir::Etc::preferences "/srv/pins";`:                             true,
		"dir\n{ Etc { SourceParts \"/srv\"; }; };":                       true,
		`Binary::apt-cache::Dir::State::lists "/srv";`:                   true,
		`RootDir "/srv";`:       true,
		`#include "/srv/more";`: true,
	} {
		if redirects(text) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}
