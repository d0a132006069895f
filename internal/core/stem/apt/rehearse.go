package apt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
)

// What a script will delete cannot be read from its text, so it is run where it
// can delete nothing: on a copy-on-write view of the machine, with no way to the
// machine's processes, sockets, devices or network. The view's mounts are
// private to one thread of the stem.

const (
	stageDir = "/run"
	viewDir  = stageDir + "/view"
)

// A difference is what a rehearsal did to its view.
type difference struct {
	written items    // new, or not as the machine has it
	deleted []string // each with all that is under it
	unseen  []string // the mounts that may hold data, and that the view lacked
}

// withheld are the capabilities with which a script could reach past its view, to disks, modules or the clock.
const withheld = "-sys_admin,-mknod,-sys_module,-sys_rawio,-sys_time,-sys_boot,-sys_ptrace,-sys_chroot,-mac_admin,-syslog"

// rehearse runs dpkg on a view that lacks some files. Beside an error, the difference is as far as it came.
func rehearse(ctx context.Context, without []string, args ...string) (diff difference, err error) {
	diff.written = items{}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread ends with this function
		var layers map[string]string
		if err = privateStage(); err == nil {
			defer unix.Unmount(stageDir, unix.MNT_DETACH)
			layers, diff.unseen, err = mountView()
		}
		if err != nil {
			err = fmt.Errorf("this machine allows no copy-on-write view to try its script on (%w)", err)
			return
		}
		for _, path := range without {
			os.Remove(viewDir + path)
		}
		command := changing("unshare", slices.Concat([]string{
			"--pid", "--fork", "--kill-child", "--net", "--ipc", "--uts", "--mount-proc", "--root=" + viewDir,
			"setpriv", "--bounding-set=" + withheld, "--inh-caps=" + withheld, "dpkg", "--no-triggers",
		}, args)...)
		command.Timeout = 10 * time.Minute
		var said transcript
		if err = said.run(ctx, command); err != nil {
			// What it printed may be private, and this goes in the history, which every account can read.
			err = errors.New("a script failed when it was tried")
		}
		for _, mount := range sorted(layers) {
			err = cmp.Or(err, diff.read(mount, layers[mount]))
		}
	}()
	<-done
	return diff, err
}

func privateStage() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	return unix.Mount("tmpfs", stageDir, "tmpfs", 0, fmt.Sprint("mode=700,size=", maxSaved))
}

// scratch lists the folders that a view has empty, and whose content is thrown away.
func scratch() []string { return []string{"/dev", "/proc", "/run", "/sys", "/tmp", "/var/tmp"} }

func under(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// mountView makes the view, and returns the folder that takes the writes to each mount, and the data mounts that it lacks.
func mountView() (layers map[string]string, unseen []string, err error) {
	table, err := os.ReadFile("/proc/thread-self/mountinfo")
	if err == nil {
		err = os.Mkdir(viewDir, 0o755)
	}
	if err != nil {
		return nil, nil, err
	}
	layers = map[string]string{}
	for i, mount := range LocalMounts(string(table)) {
		// A mount that will take no overlay is out of the script's sight, unless the script needs it.
		if upper, err := overlay(mount, fmt.Sprint(stageDir, "/", i)); err == nil {
			layers[mount] = upper
		} else if mount == "/" || mount == "/etc" || under(DpkgDir, mount) {
			return nil, nil, err
		}
	}
	unseen = slices.DeleteFunc(dataMounts(string(table)), func(mount string) bool { return layers[mount] != "" })
	for _, dir := range scratch() {
		if LookAt(viewDir + dir).folder() {
			err = errors.Join(err, unix.Mount("tmpfs", viewDir+dir, "tmpfs", 0, fmt.Sprint("size=", maxSaved)))
		}
	}
	if err != nil {
		return nil, nil, err
	}
	for _, name := range []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"} {
		err = errors.Join(err, os.WriteFile(viewDir+name, nil, 0o666), unix.Mount(name, viewDir+name, "", unix.MS_BIND, ""))
	}
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		err = errors.Join(err, os.Symlink("/proc/self/fd"+target, viewDir+"/dev/"+name))
	}
	return layers, unseen, errors.Join(err, durable.Mkdir(viewDir+"/run/lock", 0o777))
}

// LocalMounts reads a mountinfo table for the root and the file systems on this machine's own disks, parents first.
func LocalMounts(table string) []string {
	local := strings.Fields("ext2 ext3 ext4 xfs btrfs bcachefs zfs f2fs jfs reiserfs tmpfs")
	mounts := set{"/": true}
	eachMount(table, func(mount, kind string, _ bool) {
		if slices.Contains(local, kind) || mount == "/etc" || under(DpkgDir, mount) {
			mounts[mount] = true
		}
	})
	return sorted(mounts)
}

// dataMounts reads the table for the writable folders that may hold someone's files, wherever their disks are.
func dataMounts(table string) []string {
	hollow := strings.Fields("proc sysfs devtmpfs devpts cgroup cgroup2 mqueue nsfs rpc_pipefs binfmt_misc fuse.lxcfs overlay squashfs")
	mounts, local := set{}, LocalMounts(table)
	eachMount(table, func(mount, kind string, writable bool) {
		// A mount of another's machine is not touched, since that may never answer.
		file := slices.Contains(local, mount) && !LookAt(mount).folder()
		if writable && !file && !slices.Contains(hollow, kind) && targetAt(mount+"/") != "" {
			mounts[mount] = true
		}
	})
	return sorted(mounts)
}

// eachMount calls visit with each line of a mountinfo table, but for those that a view has empty.
func eachMount(table string, visit func(mount, kind string, writable bool)) {
	for line := range strings.Lines(table) {
		before, after, _ := strings.Cut(line, " - ")
		kind, _, _ := strings.Cut(after, " ")
		fields := strings.Fields(before)
		if len(fields) < 5 {
			continue
		}
		mount, err := strconv.Unquote(`"` + strings.ReplaceAll(fields[4], `"`, `\"`) + `"`) // a space is \040
		if err == nil && !slices.ContainsFunc(scratch(), func(dir string) bool { return under(mount, dir) }) {
			visit(mount, kind, len(fields) > 5 && strings.HasPrefix(fields[5], "rw"))
		}
	}
}

func overlay(mount, dir string) (upper string, err error) {
	top := LookAt(mount)
	if !top.folder() {
		return "", unix.ENOTDIR
	}
	lower, upper, work := dir+"/lower", dir+"/upper", dir+"/work"
	err = errors.Join(durable.Mkdir(lower, 0o700), durable.Mkdir(work, 0o700), durable.Mkdir(upper, top.Mode), os.Chown(upper, top.uid, top.gid))
	if err == nil {
		err = unix.Mount(mount, lower, "", unix.MS_BIND, "")
	}
	if err == nil {
		err = unix.Mount("overlay", viewDir+mount, "overlay", 0, "lowerdir="+lower+",upperdir="+upper+",workdir="+work)
	}
	return upper, err
}

// read compares the view with the machine, wherever one mount's upper layer shows that they may differ.
func (d *difference) read(mount, upper string) error {
	return filepath.WalkDir(upper, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(mount, name[len(upper):])
		if slices.Contains(scratch(), path) && entry.IsDir() {
			return fs.SkipDir
		}
		seen := ReadItem(viewDir+path, maxSaved)
		if seen == nil {
			return nil
		}
		actual := ReadItem(path, seen.size)
		if !seen.is(actual) {
			d.written[path] = seen
		}
		if !seen.folder() || !actual.folder() {
			return nil
		}
		left, err := namesIn(viewDir + path)
		had, hadErr := namesIn(path)
		for _, name := range sorted(had) {
			if !left[name] {
				d.deleted = append(d.deleted, filepath.Join(path, name))
			}
		}
		return cmp.Or(err, hadErr)
	})
}

func namesIn(dir string) (set, error) {
	entries, err := os.ReadDir(dir)
	names := set{}
	for _, entry := range entries {
		names[entry.Name()] = true
	}
	return names, err
}

// eachDeleted calls visit with all that the rehearsal deleted, unread and parents first, until that fails.
func (d *difference) eachDeleted(visit func(path string, it *item) error) error {
	for _, root := range d.deleted {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if it := LookAt(path); it != nil {
				return visit(path, it)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
