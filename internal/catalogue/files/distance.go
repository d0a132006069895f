package files

import (
	"path"
	"strings"
)

// Astray is the least Distance of a file that no tool would look for where it is.
const Astray = 10

// Distance says how far a file that ends in tail is from where tools look by
// themselves: 0 there, one more for each folder below, and Astray or more elsewhere.
func (f File) Distance(tail string) int {
	above := f.Path[:max(len(f.Path)-len(tail), 0)]
	best := Astray + strings.Count(above, "/")
	if above == "" {
		return 0
	}
	// A root that ends in ** is searched to any depth.
	for _, root := range []string{
		"etc/", "usr/", "usr/bin/", "usr/sbin/", "usr/games/",
		"usr/include/", "usr/include/*-linux-gnu*/", "usr/include/c++/*/", "usr/lib/gcc/*-linux-gnu*/*/", "usr/lib/gcc/*-linux-gnu*/*/include/",
		"usr/lib/", "usr/lib/*-linux-gnu*/", "usr/lib/firmware/",
		"usr/lib/pkgconfig/", "usr/lib/*-linux-gnu*/pkgconfig/", "usr/share/pkgconfig/", "usr/share/aclocal/",
		"usr/lib/cmake/*/", "usr/lib/*-linux-gnu*/cmake/*/", "usr/share/cmake/*/", "usr/share/*/cmake/",
		"usr/lib/girepository-1.0/", "usr/lib/*-linux-gnu*/girepository-1.0/", "usr/share/gir-1.0/", "usr/share/vala*/vapi/",
		pythonPackages, "usr/lib/python3.*/", "usr/lib/python3.*/lib-dynload/",
		"usr/share/perl5/", "usr/share/perl/*/", "usr/lib/*-linux-gnu*/perl5/*/", "usr/lib/*-linux-gnu*/perl/*/", "usr/lib/*-linux-gnu*/perl-base/",
		"usr/share/texlive/texmf-dist/**", "usr/share/texmf/**", "usr/share/fonts/**", "usr/share/java/", "usr/share/applications/",
	} {
		root, deep := strings.CutSuffix(root, "**")
		rest, ok := below(above, root)
		switch {
		case !ok:
		case rest == "" || deep:
			return 0
		case root != "usr/" && root != "usr/lib/":
			best = min(best, strings.Count(rest, "/"))
		}
	}
	return best
}

// below returns what follows the folders that a pattern matches.
func below(dir, pattern string) (rest string, ok bool) {
	fixed, _, _ := strings.Cut(pattern, "*")
	if !strings.HasPrefix(dir, fixed) {
		return "", false
	}
	rest = dir
	for range strings.Count(pattern, "/") {
		if _, rest, ok = strings.Cut(rest, "/"); !ok {
			return "", false
		}
	}
	ok, _ = path.Match(pattern, dir[:len(dir)-len(rest)])
	return rest, ok
}
