package command

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/fence"
)

// A destroyer is a program that can destroy something.
type destroyer struct {
	names string // mkfs stands for mkfs.ext4 too
	// operation names what the call destroys, and is empty for a call that destroys nothing.
	operation func(invocation) (operation string, targets []string)
}

func destroyers() []destroyer {
	return []destroyer{
		{"rm", func(c invocation) (string, []string) {
			return when(option(c.args, "-r -R --recursive") != "", "rm -r"), operands(c.args, "")
		}},
		{"find", func(c invocation) (string, []string) {
			starts := c.args[:max(slices.IndexFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, "-") }), 0)]
			return when(slices.Contains(c.args, "-delete"), "find -delete"), starts
		}},
		{"dd", func(c invocation) (operation string, targets []string) {
			for _, arg := range c.args {
				if target, ok := strings.CutPrefix(arg, "of="); ok && !has("/dev/null /dev/stdout /dev/stderr", target) {
					operation, targets = "dd", append(targets, target)
				}
			}
			return operation, targets
		}},
		{"git", gitOperation},
		{"shred", onOperands("-n -s --iterations --size")},
		{"mkfs mke2fs mkswap mkdosfs mkntfs", onOperands("-t -L -n -b -U -O -E -m -i -I")},
		{"wipefs blkdiscard fdisk sfdisk cfdisk gdisk sgdisk parted", onOperands("-t -o")},
		{`fwupdmgr fwupdtool flashrom efibootmgr efivar mokutil bootctl grub-install update-grub kexec cryptsetup lvremove
			vgremove pvremove pvcreate lvreduce mdadm zpool hdparm nvme tpm2_clear`,
			func(c invocation) (string, []string) { return c.name, []string{"/dev"} }},
	}
}

// onOperands is for a program that destroys what it is given. valued lists the options that take a value.
func onOperands(valued string) func(invocation) (string, []string) {
	return func(c invocation) (string, []string) {
		name, _, _ := strings.Cut(c.name, ".")
		return when(!slices.Equal(c.args, []string{"--help"}) && !slices.Equal(c.args, []string{"--version"}), name), operands(c.args, valued)
	}
}

func destroyerNamed(name string) *destroyer {
	if strings.HasPrefix(name, "mkfs.") {
		name = "mkfs"
	}
	for _, row := range destroyers() {
		if has(row.names, name) {
			return &row
		}
	}
	return nil
}

// destruction rules on a call that destroys something. For any other it returns the zero Ruling.
func (c invocation) destruction(rules []policy.CommandRule) Ruling {
	if row := destroyerNamed(c.name); row != nil {
		if operation, targets := row.operation(c); operation != "" {
			return c.rule(operation, targets, rules)
		}
	}
	return Ruling{}
}

func (c invocation) rule(operation string, targets []string, rules []policy.CommandRule) Ruling {
	fed := slices.ContainsFunc(c.behind, func(arg string) bool { return has("xargs -exec -execdir -ok -okdir", filepath.Base(arg)) })
	moved := slices.ContainsFunc(c.behind, func(arg string) bool { return strings.HasPrefix(arg, "-C") || strings.HasPrefix(arg, "--ch") })
	ruling := Ruling{Decision: policy.Decision{Verdict: policy.Allow}, Operation: operation}
	for _, target := range targets {
		path := c.real(target)
		info, err := os.Stat(path)
		switch {
		case fence.Within(path, "/dev") || fence.Within(path, "/sys") || fence.Within(path, "/boot") ||
			err == nil && info.Mode()&os.ModeDevice != 0:
			return refuse("%s works on disks, firmware or boot files, which takes root", operation)
		case fed || moved || target == "" || err != nil && strings.ContainsAny(target, "*?{"):
			return refuse("%s needs its exact target, written out in the command", operation)
		case operation == "rm -r" && (fence.Within(c.real(c.Home+"/"), path) || filepath.Dir(path) == "/"):
			return refuse("%s of %s would take a whole home, or part of the system", operation, path)
		}
		ruling.Targets = append(ruling.Targets, path)
		if !slices.ContainsFunc(rules, func(r policy.CommandRule) bool {
			return r.Operation == operation && c.real(strings.TrimSuffix(r.Target, "/")) == path
		}) {
			ruling.Verdict = policy.Confirm
		}
	}
	if len(targets) == 0 {
		return refuse("%s needs its exact target, written out in the command", operation)
	}
	if ruling.Verdict == policy.Confirm {
		ruling.Reason = plain.Line(operation + " is destructive, on " + plain.List(ruling.Targets))
	}
	return ruling
}
