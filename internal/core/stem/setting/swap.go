package setting

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/ident"
)

const (
	fstab   = "/etc/fstab"
	nixSwap = "/var/lib/swapfile"
	// Snapshots are refused of a subvolume that holds a swap file in use, so on btrfs it gets one of its own.
	btrfsSwap = "/swap/swapfile"
	spareDisk = 1 << 30 // stays free beside a new swap file
)

func swap() Row { return swapAt(SwapFile()) }

func swapAt(path string) Row {
	return Row{
		When: "It takes effect at once, and lasts across reboots.",
		Read: readSwap, spell: spellSwap, files: withTargets(fstab),
		Check: func(size string) error { return checkSwap(path, size) },
		write: func(ctx context.Context, size string) error { return writeSwap(ctx, path, size) },
		// A file that was deleted comes back under its own name, such as Ubuntu's /swap.img.
		keep: func() string { return path },
		back: func(was string) Row {
			if was == "" || len(swapFiles(text(fstab))) > 0 {
				return swap()
			}
			return swapAt(was)
		},
		Lacks: func() string {
			if readSwap() != "off" && !slices.Contains(ActiveSwap(), path) {
				return path + " is not in use"
			}
			return ""
		},
		restore: func(ctx context.Context, _ string) error {
			tell(ctx, "systemctl", "daemon-reload")
			return durable.Remove(path + ".new")
		},
		NixOS: NixOS{
			Unset: "off",
			Options: func(size string) []Option {
				if size == "off" {
					return nil
				}
				return []Option{{"swapDevices", []any{map[string]any{"device": nixSwap, "size": int(ident.SwapBytes(size) >> 20)}}}}
			},
			Check: func(size string) error {
				if files := swapFiles(text(fstab)); len(files) > 0 && !slices.Equal(files, []string{nixSwap}) {
					return fault.Failed("your configuration has a swap file of its own, %s", files[0]).Then("Change it there, under swapDevices.")
				}
				return checkRoom(nixSwap, ident.SwapBytes(size))
			},
		},
	}
}

// swapFiles lists the files, not the devices, that a table of file systems has for swap.
func swapFiles(table string) (paths []string) {
	for _, row := range rows(table, 3) {
		if row[2] == "swap" && filepath.IsAbs(row[0]) && !strings.HasPrefix(row[0], "/dev/") {
			paths = append(paths, row[0])
		}
	}
	return paths
}

// SwapFile is the machine's swap file, or the place for one.
func SwapFile() string {
	if files := swapFiles(text(fstab)); len(files) > 0 {
		return files[0]
	} else if fileSystem("/swapfile").Type == unix.BTRFS_SUPER_MAGIC {
		return btrfsSwap
	}
	return "/swapfile"
}

// ActiveSwap lists the files and devices that the kernel swaps to.
func ActiveSwap() (paths []string) {
	for _, row := range rows(text("/proc/swaps"), 5) {
		if filepath.IsAbs(row[0]) {
			paths = append(paths, row[0])
		}
	}
	return paths
}

func sizeName(bytes int64) string {
	switch megabytes := (bytes + 1<<19) >> 20; {
	case megabytes == 0:
		return "off"
	case megabytes%1024 == 0:
		return fmt.Sprint(megabytes/1024, "G")
	default:
		return fmt.Sprint(megabytes, "M")
	}
}

func spellSwap(size string) string { return sizeName(ident.SwapBytes(size)) }

func readSwap() string {
	var total int64
	for _, path := range swapFiles(text(fstab)) {
		if info, err := os.Stat(path); err == nil {
			total += info.Size()
		}
	}
	return sizeName(total)
}

// fileSystem describes the one that holds a path, or would.
func fileSystem(path string) (fs unix.Statfs_t) {
	for unix.Statfs(path, &fs) != nil && path != "/" {
		path = filepath.Dir(path)
	}
	return fs
}

func checkRoom(path string, size int64) error {
	const zfs = 0x2fc12fc1
	fs := fileSystem(path)
	switch free := int64(fs.Bavail) * int64(fs.Bsize); {
	case size == 0 || readSwap() == sizeName(size):
	case fs.Type == zfs:
		return fault.Failed("ZFS cannot hold a swap file").Then("Use a partition, or `reeve install zram-tools` for swap in compressed memory.")
	case free < size+spareDisk:
		return fault.Failed("there is no room for a swap file of %s: the disk has %s free, and 1G must stay so", sizeName(size), sizeName(max(free, 1<<20))).
			Then("Ask for a smaller one, or make room with `reeve clean`.")
	}
	return nil
}

func checkSwap(path, size string) error {
	files := swapFiles(text(fstab))
	info, err := os.Lstat(path)
	resume := strings.TrimSpace(text("/sys/power/resume_offset"))
	switch {
	case contained():
		return fault.Failed("this is a container, whose swap is its host's").Then("Set it there.")
	case len(files) > 1:
		return fault.Failed("%s has several swap files, and reeve looks after one", fstab).Then("Take out all but one of %s.", strings.Join(files, ", "))
	case strings.Contains(path, `\`) || err == nil && !info.Mode().IsRegular():
		return fault.Failed("%s is not a plain file with a plain name", path).Then("Correct its line in %s.", fstab)
	case err == nil && len(files) == 0 && size != "off":
		return fault.Failed("%s is there already, and %s does not have it as swap", path, fstab).Then("Add its line there, or take the file away.")
	case err == nil && resume != "" && resume != "0" && readSwap() != size:
		return fault.Failed("the machine hibernates to %s, and would not wake from a new file", path).Then("Take resume_offset off the kernel's command line first.")
	}
	return checkRoom(path, ident.SwapBytes(size))
}

// writeSwap makes the new file beside the old, which goes only once the kernel has emptied it. At each step the
// table of file systems lists any swap file that is there, so a repeat knows it for its own.
func writeSwap(ctx context.Context, path, size string) (err error) {
	if readSwap() != size && size != "off" {
		defer os.Remove(path + ".new")
		err = errors.Join(onlySwap(path), makeSwap(ctx, path+".new", ident.SwapBytes(size)))
	} else if size == "off" && len(swapFiles(text(fstab))) == 0 {
		return nil
	} else if size == "off" {
		err = onlySwap(path)
	}
	if err == nil && readSwap() != size && slices.Contains(ActiveSwap(), path) {
		_, err = run(ctx, "swapoff", path)
	}
	if err != nil {
		return err
	}
	resized := readSwap() != size
	if size == "off" {
		err = durable.Remove(path)
	}
	if err == nil {
		err = rewrite(fstab, func(table string) string { return withSwap(table, path, size != "off") })
	}
	if err == nil && size != "off" && resized {
		err = errors.Join(os.Rename(path+".new", path), durable.SyncDir(filepath.Dir(path)))
	}
	if err == nil && size != "off" && !slices.Contains(ActiveSwap(), path) {
		_, err = run(ctx, "swapon", path)
	}
	tell(ctx, "systemctl", "daemon-reload")
	return err
}

// onlySwap refuses to let go of a file that holds something else, as it would after a slip in the table.
func onlySwap(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	const signature = "SWAPSPACE2"
	found := make([]byte, len(signature))
	if f.ReadAt(found, int64(os.Getpagesize()-len(signature))); string(found) != signature {
		return fmt.Errorf("%s holds something other than swap", path)
	}
	return nil
}

func makeSwap(ctx context.Context, path string, size int64) error {
	btrfs := fileSystem(path).Type == unix.BTRFS_SUPER_MAGIC
	if folder := filepath.Dir(path); btrfs && !durable.Exists(folder) {
		if _, err := run(ctx, "btrfs", "subvolume", "create", folder); err != nil {
			return err
		}
	}
	os.Remove(path)
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if btrfs {
		const noCopyOnWrite = 0x00800000 // FS_NOCOW_FL, which only an empty file takes
		err = unix.IoctlSetPointerInt(int(f.Fd()), unix.FS_IOC_SETFLAGS, noCopyOnWrite)
	}
	if err == nil {
		err = unix.Fallocate(int(f.Fd()), 0, 0, size)
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return fmt.Errorf("cannot make %s: %w", path, err)
	}
	_, err = run(ctx, "mkswap", path)
	return err
}

// withSwap returns a table of file systems with a line for the swap file, or with none.
func withSwap(table, path string, on bool) string {
	if !on {
		return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(table)), func(line string) bool {
			return slices.Contains(swapFiles(line), path)
		}), "")
	} else if slices.Contains(swapFiles(table), path) {
		return table
	}
	return ended(table) + path + " none swap sw,nofail 0 0\n"
}
