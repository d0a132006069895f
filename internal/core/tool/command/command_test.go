package command_test

import (
	"slices"
	"strings"
	"testing"

	"reeve/internal/core/policy"
	"reeve/internal/core/tool/command"
	"reeve/test/home"
)

// judge rules on each line, whose arguments are parted by spaces; _ is a space within one.
func judge(t *testing.T, want policy.Verdict, lines string) {
	h := home.New(t, "p/tool.py", "", "p/run.sh", "", "p/.git/HEAD", "", "p/build/a", "", "p/su/a", "",
		"p/bin/sudo", "", "p/harmless", "-> hop", "p/hop", "-> bin/sudo", "p/shell", "-> /bin/sh", "p/disk", "-> /dev/null")
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		argv := strings.Fields(line)
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], "_", " ")
		}
		if got := command.Judge(argv, command.Place{Dir: h.Path("p"), Home: h.Dir}, nil); got.Verdict != want {
			t.Errorf("%q: %s (%s), want %s", argv, got.Verdict, got.Reason, want)
		}
	}
}

func TestInvariant3UserSwitchingProgramsAreRefusedAnywhere(t *testing.T) {
	judge(t, policy.Refuse, `
		sudo id
		/usr/bin/sudo id
		su -
		doas id
		pkexec id
		run0 id
		runuser -u root id
		setpriv --reuid=0 id
		systemd-run id
		nsenter -t 1 id
		env A=b sudo id
		nice -n 5 timeout 3 sudo id
		xargs -n1 sudo
		find . -exec sudo id ;
		./harmless id
		env ./harmless id
		bin/../bin/sudo id
		busybox su
		rsync --rsync-path=sudo_rsync a b
		machinectl shell`)
}

func TestInvariant3ProgramTextIsRefused(t *testing.T) {
	judge(t, policy.Refuse, `
		sh -c id
		bash -lc id
		bash -o pipefail -c id
		bash --rcfile run.sh -c id
		./shell -c id
		busybox sh -c id
		env bash -c id
		find . -exec sh -c id ;
		xargs sh -c
		fish --command=id
		python3 -c 1
		python3.11 -Ic 1
		python3 -cprint(1)
		python3 -m timeit 1
		perl -e 1
		perl -ne 1
		perl -0777pe 1
		perl -Mstrict;system(1) tool.py
		ruby -e 1
		node --eval 1
		node --eval=1
		node -p 1
		node --import data:text/javascript,1 tool.py
		deno eval 1
		php -r 1
		lua5.4 -e 1
		env -S sh_-c_id
		env -iS id
		env --split=id
		awk BEGIN{}
		gawk -F : -v a=1 {print}
		gawk -f run.sh -e 1
		sed -n 1e_id
		sed s/a/id/e
		sed -e p -e e_id
		git -c alias.x=!id x
		git -c core.pager=id log
		git -C . --config-env=core.sshCommand=X fetch
		git config alias.x !id
		git rebase --exec id
		git submodule foreach id
		tar --checkpoint-action=exec=id -cf x .
		make --eval=x
		vim +!id
		watch id
		flock x -c id`)
}

func TestEverydayCommandsPass(t *testing.T) {
	judge(t, policy.Allow, `
		ls
		ls -laS ./su
		git status
		git log -c --oneline
		git -c color.ui=never diff
		git config user.name
		git config --get core.editor
		git commit -m fix_the_sudo_docs
		git clean -n
		git restore --staged a
		git push origin main
		git checkout main
		git reset HEAD
		df -h
		du -sh .
		wc -c run.sh
		grep -e x run.sh
		grep bash -c run.sh
		grep -r mkfs .
		head -c 10 run.sh
		cut -c 1-3 run.sh
		which awk perl
		env ls -S
		env
		python3 --version
		python3 tool.py -c config
		python3 -m pytest -c config
		bash run.sh -c
		awk -f run.sh data
		sed -n 1,5p run.sh
		sed s/one/three/g run.sh
		sed -n /^e/p run.sh
		find . -name *.go
		npm run watch now
		rm build/a
		dd if=run.sh of=/dev/null
		tar -tf a.tar
		gcc -c a.c
		make -n`)
}

func TestInvariant7DestructionNeedsAConfirmation(t *testing.T) {
	judge(t, policy.Confirm, `
		rm -r build
		rm -fR build
		rm build --recursive
		rm --rec build
		nice /bin/rm -rf ~/p/build
		find build -delete
		shred -n 3 run.sh
		dd if=/dev/zero of=image
		mkfs.ext4 -L x image
		git reset --hard
		git -C . reset --hard HEAD~3
		git push --force
		git push -f origin main
		git push origin +main
		git push --force-with-lease=main
		git push origin :main
		git clean -fdx
		git checkout -- .
		git branch -D old
		git stash clear`)
}

func TestInvariant7WhatNeedsRootOrHasNoExactTargetIsRefused(t *testing.T) {
	judge(t, policy.Refuse, `
		mkfs.ext4 /dev/sda1
		mkfs -t ext4 /dev/disk/by-label/x
		mkfs.ext4
		dd if=/dev/zero of=/dev/sda
		dd if=/dev/zero of=disk
		wipefs -a /dev/sda
		fwupdmgr update
		efibootmgr -B -b 1
		rm -r
		rm -r *
		rm -rf /
		rm -rf ~
		rm -rf ..
		rm -rf /usr
		rm -r /boot/efi
		xargs rm -r build
		env -C .. rm -r build
		find . -exec rm -r {} +`)
}

func TestAnOwnersRuleCoversOneOperationOnOneTarget(t *testing.T) {
	h := home.New(t, "p/build/a", "", "p/.git/HEAD", "", "p/else", "-> ../q", "q/build/a", "")
	rules := []policy.CommandRule{{Operation: "rm -r", Target: "~/p/build"}, {Operation: "git clean", Target: h.Path("p")}, {Operation: "wipefs", Target: "/dev/sda"}}
	for line, want := range map[string]policy.Verdict{
		"rm -rf build": policy.Allow, "rm -r ./build/": policy.Allow, "git -C build clean -f": policy.Allow,
		"rm -r build src": policy.Confirm, "rm -r build/a": policy.Confirm, "rm -r else/build": policy.Confirm,
		"rm -r else/../build": policy.Confirm, "shred build": policy.Confirm, "git reset --hard": policy.Confirm, "wipefs /dev/sda": policy.Refuse,
	} {
		if got := command.Judge(strings.Fields(line), command.Place{Dir: h.Path("p"), Home: h.Dir}, rules); got.Verdict != want {
			t.Errorf("%s: %s (%s), want %s", line, got.Verdict, got.Reason, want)
		}
	}
}

func FuzzSudoIsRefusedWhereverItStands(f *testing.F) {
	for _, seed := range []string{"", "git -c", "env -u", "find -delete", "sed -e", "python3 -m", "rm -r -- -", "git -C", "dd of="} {
		f.Add(seed, uint8(1))
	}
	at := command.Place{Dir: f.TempDir(), Home: "/nonexistent"}
	f.Fuzz(func(t *testing.T, line string, where uint8) {
		argv := strings.Split(line, " ")
		command.Judge(argv, at, nil)
		if argv = slices.Insert(argv, int(where)%(len(argv)+1), "sudo"); command.Judge(argv, at, nil).Verdict != policy.Refuse {
			t.Errorf("%q is not refused", argv)
		}
	})
}
