package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"reeve/internal/core/tool/fence"
)

// system is what every program sees. Packages fill all but /etc, so only /etc is searched for what to mask.
const system = "/etc /usr /bin /sbin /lib /lib32 /lib64 /nix/store /nix/var/nix/profiles /run/current-system /var/lib/dpkg /var/lib/apt/lists"

func (s *Sandbox) options(ctx context.Context, c Command) ([]string, error) {
	options := strings.Fields(`--unshare-user --unshare-pid --unshare-net --unshare-ipc --unshare-uts --unshare-cgroup-try
		--die-with-parent --new-session --cap-drop ALL --proc /proc --dev /dev --size 268435456 --tmpfs /tmp
		--setenv LC_ALL C.UTF-8 --setenv TERM dumb --setenv PAGER cat --setenv GIT_OPTIONAL_LOCKS 0`)
	options = append(options, "--setenv", "HOME", s.fence.Home())
	for _, entry := range c.Env {
		name, value, _ := strings.Cut(entry, "=")
		options = append(options, "--setenv", name, value)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	dir := filepath.Join("/", c.Dir)
	if !slices.ContainsFunc(s.mounted, func(path string) bool { return fence.Within(dir, path) }) {
		options = append(options, "--dir", dir) // empty, unless something is mounted over it
	}
	show, masks := slices.Clone(c.Show), slices.Clone(s.masks)
	if c.Copy != nil {
		show = slices.DeleteFunc(show, func(path string) bool { return fence.Within(path, c.Copy.folder) })
	}
	roots, links := s.roots(show)
	found, err := s.survey(ctx, roots)
	if err != nil {
		return nil, err
	}
	options = append(options, s.mounts...)
	for _, root := range roots {
		options = append(options, "--ro-bind", root, root)
	}
	for _, m := range found {
		if c.Copy == nil || !fence.Within(m.path, c.Copy.folder) { // the copy never had it
			masks = append(masks, m.options()...)
		}
	}
	options = slices.Concat(options, links, masks)
	if c.Copy != nil {
		options = append(options, "--bind", c.Copy.tree, c.Copy.folder)
	}
	return append(options, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", dir), nil
}

// prepare works out how the system is mounted. Only root changes that, so it is done once.
func (s *Sandbox) prepare(ctx context.Context) error {
	if s.mounts != nil {
		return nil
	}
	var mounts, mounted []string
	for path := range strings.FieldsSeq(system) {
		if target, err := os.Readlink(path); err == nil {
			mounts, mounted = append(mounts, "--symlink", target, path), append(mounted, path)
		} else if errors.Is(err, unix.EINVAL) && s.fence.Protected().Covers(path) == "" {
			mounts, mounted = append(mounts, "--ro-bind", path, path), append(mounted, path)
		}
	}
	found := s.named(slices.DeleteFunc(slices.Clone(mounted), func(path string) bool { return path == "/etc" }))
	if slices.Contains(mounted, "/etc") {
		inEtc, err := s.survey(ctx, []string{"/etc"})
		if err != nil {
			return err
		}
		found = append(found, inEtc...)
	}
	for _, m := range found {
		s.masks = append(s.masks, m.options()...)
	}
	s.mounts, s.mounted = mounts, mounted
	return nil
}

// roots returns the real paths to mount, none inside another, and the options
// that make each one's own spelling lead there.
func (s *Sandbox) roots(show []string) (roots, links []string) {
	if slices.Contains(show, "/") {
		// The sandbox has a root, /proc, /dev and /tmp of its own.
		show = slices.DeleteFunc(slices.Clone(show), func(path string) bool { return path == "/" })
		entries, _ := os.ReadDir("/")
		for _, entry := range entries {
			if entry.Name() != "tmp" {
				show = append(show, "/"+entry.Name())
			}
		}
	}
	inside := func(path string, dirs []string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return fence.Within(path, dir) })
	}
	real := map[string]string{}
	var all []string
	for _, path := range show {
		target, err := filepath.EvalSymlinks(path)
		if err == nil && target != "/" && s.fence.Protected().Covers(path)+s.fence.Protected().Covers(target) == "" && s.Reaches(target) {
			real[path], all = target, append(all, target)
		}
	}
	slices.Sort(all)
	for _, path := range all {
		if !inside(path, roots) && !inside(path, s.mounted) {
			roots = append(roots, path)
		}
	}
	taken := slices.Concat(roots, s.mounted)
	for _, path := range slices.Sorted(slices.Values(show)) {
		if target := real[path]; target != "" && !inside(path, taken) {
			links, taken = append(links, "--symlink", target, path), append(taken, path)
		}
	}
	return roots, links
}

// named returns what the protected list names outright inside the system's folders, which are not searched.
func (s *Sandbox) named(mounted []string) (masks []mask) {
	for _, group := range s.fence.Groups() {
		for _, pattern := range group.Patterns {
			if !slices.ContainsFunc(mounted, func(dir string) bool { return fence.Within(pattern, dir) }) {
				continue
			}
			matches, _ := filepath.Glob(filepath.Clean(pattern))
			for _, match := range matches {
				real, _ := filepath.EvalSymlinks(match)
				if info, err := os.Stat(real); err == nil && s.Reaches(filepath.Dir(real)) {
					masks = append(masks, mask{real, info.IsDir()})
				}
			}
		}
	}
	return masks
}

// Reaches reports whether nobody, where programs run as nobody, can get to a real path.
func (s *Sandbox) Reaches(path string) bool {
	for ; s.as != nil && path != "/"; path = filepath.Dir(path) {
		var stat unix.Stat_t
		if unix.Stat(path, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFDIR && !s.enters(&stat) {
			return false
		}
	}
	return true
}

// Reads reports whether a command could read a real path that this process has opened.
func (s *Sandbox) Reads(path string, info os.FileInfo) bool {
	return s.as == nil || s.Reaches(path) && info.Mode().Perm()&0o004 != 0
}

func (s *Sandbox) enters(dir *unix.Stat_t) bool {
	return s.as == nil || dir.Mode&0o001 != 0 || dir.Uid == s.as.Uid && dir.Mode&0o100 != 0
}
