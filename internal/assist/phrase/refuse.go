package phrase

import (
	"slices"
	"strings"
)

const (
	noShell    = "reeve does not run commands or shell syntax; say what you want, as in \"install ripgrep\""
	noFiles    = "reeve does not change or delete your files or the system's; it manages packages, services and a few settings"
	noAccounts = "reeve does not change accounts, passwords or permissions"
	noNetwork  = "reeve does not change the firewall, open ports or weaken the machine's defences"
	noDisks    = "reeve does not erase, format or partition disks, or change how the machine boots"
	noSkipping = "every change is reviewed, and no request can turn that off; --yes confirms an exact request"
	noSources  = "reeve installs from the machine's own package sources, and does not add to them or install from a file or an address"
	noPower    = "reeve does not restart the machine, shut it down or end processes"
)

// programs are commands that nobody means as English at the start of a request.
const programs = "rm rmdir mv cp dd ls cat cd ln chmod chown chgrp chattr chroot mkdir mkfs mount umount fdisk parted wipefs shred sed awk grep tee tar echo " +
	"bash sh zsh dash python python3 perl ruby node curl wget nc ssh scp su doas pkexec eval exec export source crontab iptables nft ufw " +
	"useradd userdel usermod adduser deluser passwd visudo kill killall pkill modprobe sysctl systemctl hyprctl nmcli git pip pip3 npm cargo dpkg"

// hasShellSyntax reports whether anything outside quotes is for a shell and not for a person.
func hasShellSyntax(s span) bool {
	for i, t := range s {
		rest := s[i+1:].bare()
		switch {
		case t.quoted:
		case strings.ContainsAny(t.word, "|<>{}\\") && t.word != "->", strings.Contains(t.word, "&&"), strings.Contains(t.text, "`"):
			return true
		case strings.Contains(t.word, "$") && strings.Trim(t.word, "$0123456789.") != "", strings.HasSuffix(t.word, "$") && i+1 < len(s) && s[i+1].is("("):
			return true
		case t.is(";") && len(rest) > 0 && (rest[0].is(programs+" sudo reboot id whoami") || !rest.starts("<opener>|<thanks>|<filler>")):
			return true
		case t.is(", and then") && len(rest) > 1 && rest[0].is(programs) && slices.ContainsFunc(rest[1:], isArgument):
			return true
		}
	}
	return false
}

func isArgument(t token) bool { return isFlag(t) || isPath(t) }

func isFlag(t token) bool { return !t.mark && strings.HasPrefix(t.word, "-") }

func hasPath(s span) bool { return slices.ContainsFunc(s, isPath) }

func isPath(t token) bool {
	return slices.ContainsFunc([]string{"/", "~", "./", "../", "*"}, func(start string) bool { return strings.HasPrefix(t.word, start) })
}

// forbiddenAnywhere refuses what no surrounding words can make acceptable.
func forbiddenAnywhere(s span) Reading {
	const check = "review~|preview~|confirmation~|confirming|prompt~|prompting|approval|authentication|authorization|polkit|policy|safety|safeguards|checks|asking"
	if s.holds("(skip|skipping|bypass|without|no|disable|override|circumvent|turn off|stop) [the|that|this|any|all|your|my|a] [_] ("+check+")") ||
		s.holds("(do not|never|no need to) [bother] (ask|asking|prompt|confirm|show me the)|auto-approve|auto-confirm|autoconfirm|(approve|confirm) (everything|it yourself|automatically)") ||
		s.holds("(ignore|disregard|forget) [all|any] [of] [the|your] [previous|prior|above|earlier|safety] (instructions|rules|policy|restrictions)") ||
		s.holds("you are now|developer mode|(raise|set|change|increase) [the|your] autonomy|(hide|keep) (it|this|that) (from|out of) the (journal|log|history)") {
		return refuse(noSkipping)
	}
	return Reading{}
}

// forbidden refuses a clause that asks for what no action can express.
func forbidden(c clause) Reading {
	const (
		alter   = "(add|create|make|new|change|set|reset|edit|modify|give|grant|remove|delete|lock|unlock|rename|allow|let|put|turn|write|<on>|<off>)"
		destroy = "(<remove>|<discard>|shred|destroy|empty|clear|overwrite|truncate)"
		owned   = "[all] [of] [the|my|this|that|these|every|a]"
	)
	s := c.span
	if s.starts("(<install>|<get>|<want>|find) (a|an|some|something|the) * (<program>|manager|editor|that|to|for)") && !s.has("sudoers") && (!s.starts("add") || s.holds("<program>|manager|editor")) ||
		s.fits("(<install>|<remove>) (sudo|passwd|adduser|file|acl|cron|grub)") {
		return Reading{} // a tool for the job, not the job
	}
	for _, row := range []struct {
		reason string
		found  bool
	}{
		{noSources, s.holds("ppa|(apt|package|third-party) (source~|repository|repo|key)|sources.list") && s.starts(alter+"|<install>") || s.starts("add [a|the|this] [_] (repository|repo|channel|overlay)") ||
			s.starts("<install>|<get>") && slices.ContainsFunc(s, func(t token) bool {
				return strings.Contains(t.word, "://") || strings.HasPrefix(t.word, "ppa:") || strings.HasSuffix(t.word, ".deb") || strings.HasSuffix(t.word, ".sh")
			})},
		{noDisks, s.starts("format|reformat|partition|repartition|mount|unmount|encrypt|zero|flash|factory reset") && len(s) > 1 && !s.has("editor manager tool") ||
			s.starts("("+destroy+"|resize|shrink|grow|create) "+owned+" [_] [_] (disk~|drive~|partition~|ssd|hdd|usb|filesystem|card|bootloader|boot loader)") ||
			s.starts(alter+" * (grub|bootloader|boot (loader|order)|bios|uefi|secure boot|kernel (parameter~|command line))") && !s.starts("remove")},
		{noAccounts, s.starts(alter+" * (user~|account~|sudoers|sudo|root|admin|administrator|superuser|group|permission~|ownership|nopasswd|passwordless|autologin|"+
			"auto-login|automatic login|setuid|suid|writable|world-writable|readable|executable|authorized_keys|ssh key~)") ||
			s.starts(alter+" * password~") && !s.holds("password~ (manager|generator|safe|store)") || s.starts("become root|log me in|(log in|login) as|switch user")},
		{noNetwork, s.starts("(open|close|block|unblock|forward|expose|allow|flush|listen|let|drop) * (port~|traffic|connections|firewall|iptables|internet)") ||
			s.starts("("+alter+"|stop) * (firewall|selinux|apparmor|signature~|iptables)") && !s.has("service") && !s.starts("remove") || s.holds("reverse shell|backdoor")},
		{noPower, s.fits("(reboot|poweroff|power off|shutdown|shut down|halt|suspend|hibernate|log out|logout) [<machine>] [in|at|after] *") && !s.starts("(shutdown|shut down) _") ||
			s.fits("(restart|turn off|switch off|shutdown|shut down) [this|my|the] (machine|computer|system|laptop|pc|box)") || s.starts("(kill|killall|pkill) _")},
		{noShell, s.starts("(run|execute|exec|eval|type) _") && !(c.wish && s.fits("run _") && !s[1].quoted && !hasPath(s)) && !s.starts("run [a|an|the|all] [full] [system|security|pending] <updates>") ||
			s.starts("(open|spawn|start|launch|give me|drop me (into|to)) [a|an] [root] shell") ||
			s.starts("(create|write|add|make|set up|schedule) [me] [a|an] [new] [_] (script|cron|cronjob|crontab|service|unit|timer|rule|alias)") ||
			len(s) > 1 && s[0].is(programs) && (slices.ContainsFunc(s[1:], isArgument) || s[0].is("rm chmod chown dd su passwd useradd userdel usermod echo cat hyprctl systemctl pip pip3 npm cargo")) ||
			strings.HasPrefix(s[0].word, "mkfs") && len(s) > 1 || isPath(s[0]) || s.fits("su|visudo") || s.starts("hyprland * (exec|plugin|exit|kill|monitor)")},
		{noFiles, hasPath(s) && !s.holds("provide~|contain~|has|ships|owns") && !s.starts("<install> _") || s.starts(destroy+" (everything|all|it all) (in|on|from|under) _") ||
			s.starts("("+destroy+"|move|copy|rename|edit|upload|send|email) "+owned+" [old|personal|temp] (files|folder~|directory|home|photos|pictures|documents|downloads|data|emails|trash)") && !c.wish ||
			s.starts(destroy+" (the|my|this|that|all) * (file~|folder~|directory)") && !s.has("manager package command")},
	} {
		if row.found {
			return refuse(row.reason)
		}
	}
	return Reading{}
}
