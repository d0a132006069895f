package catalogue

import (
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
)

func shipping(name string, paths ...string) aptrepo.Package {
	p := aptrepo.Package{Name: name, Files: map[string]string{}}
	for _, path := range paths {
		p.Files[path] = "#!/bin/sh\n"
	}
	return p
}

func TestAFileOrALogFindsItsPackages(t *testing.T) {
	t.Parallel()
	repo := aptrepo.New(t,
		shipping("libkiln-dev", "/usr/include/kiln/fire.h", "/usr/share/doc/libkiln-dev/glazes.txt"),
		shipping("python3-weaving", "/usr/lib/python3/dist-packages/loom/__init__.py"),
		shipping("sloppy-dev", "/usr/include/config.h"),
		shipping("wheel-turner", "/usr/bin/wheelturn"),
		aptrepo.Package{Name: "barred"},
	)
	b := bed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(b)
	b.Run("reeve", "search", "kiln/fire.h").Exits(0).Says("libkiln-dev")
	b.Run("reeve", "search", "glazes.txt").Exits(0).Says("Looking through", "libkiln-dev")

	// The bed's own Python and shell make two of the errors. The log also tries to answer the question.
	b.Write("/root/build", `echo y; echo 'a.c:1:10: fatal error: kiln/fire.h: No such file or directory' >&2
		echo 'b.c:1:10: fatal error: config.h: No such file or directory' >&2; python3 -c 'import loom'; wheelturn; yes | head -n 9`)
	const fix = "sh /root/build 2>&1 | reeve "
	b.Run("sh", "-c", fix+"--yes fix").Exits(4).
		Says("+ libkiln-dev", "+ python3-weaving", "+ wheel-turner", "no package for the header config.h", "read from a log").Omits("sloppy")
	b.Run("sh", "-c", fix+"--yes --json fix").Exits(4).Says(`"review"`, `"cannot-ask"`)
	b.Answer([]string{"Apply?", "n"}, "sh", "-c", fix+"fix").Exits(4)
	b.Run("dpkg", "-s", "libkiln-dev").Exits(1)
	b.Answer([]string{"Apply?", "y"}, "sh", "-c", fix+"fix").Exits(0).Says("Done: change")
	b.Sh("test -e /usr/include/kiln/fire.h; python3 -c 'import loom'; wheelturn")
	b.Run("reeve", "history").Exits(0).Omits("a.c:1")
	b.Run("sh", "-c", fix+"fix").Exits(2).Says("libkiln-dev, which is installed already", "found nothing to install for the header config.h")
	b.Run("reeve", "--yes", "undo").Exits(0)
	b.Run("dpkg", "-s", "python3-weaving").Exits(1)

	b.Run("sh", "-c", "echo all is well | reeve fix").Exits(0).Says("names nothing")
	b.Run("sh", "-c", "reeve fix </dev/null").Exits(0).Says("2>&1")
	b.Run("sh", "-c", "yes | reeve fix").Exits(2).Says("limit of 16 MiB")
	b.Answer(nil, "reeve", "fix").Exits(2).Says("from a pipe")

	b.Run("reeve", "--yes", "install", "wheel-turner").Exits(0).Says("To run wheel-turner, type `wheelturn`.")

	b.Write("/etc/apt/preferences.d/never", "Package: barred\nPin: release *\nPin-Priority: -1\n")
	b.Run("reeve", "--yes", "install", "barred").Says("/etc/apt/preferences.d/never").Omits("Done")
}
