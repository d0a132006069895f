package apt

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/operation"
)

// What is here changes packages. It runs in the stem, which holds the outer lock.

// unattended keeps packages from asking, and helpers from restarting what was not reviewed.
// Scripts such as console-setup's take the machine's character set from their locale.
func unattended() []string {
	return []string{
		"LC_ALL=C.UTF-8",
		"DPKG_FRONTEND_LOCKED=true", "DEBIAN_FRONTEND=noninteractive", "UCF_FORCE_CONFFOLD=1", "HOME=/root",
		"APT_LISTCHANGES_FRONTEND=none", "APT_LISTBUGS_FRONTEND=none", "NEEDRESTART_SUSPEND=1",
	}
}

func changing(program string, args ...string) process.Command {
	return process.Command{Program: program, Args: args, Env: append(unattended(), process.ProxyEnv()...), Timeout: 24 * time.Hour, MaxOutput: 1 << 40}
}

// dpkg runs dpkg on the items, and not at all without any.
func dpkg(ctx context.Context, items []string, args ...string) error {
	if len(items) == 0 {
		return nil
	}
	var said transcript
	return said.explain(said.logged(ctx, changing("dpkg", slices.Concat([]string{"--force-confdef", "--force-confold"}, args, items)...)))
}

// choose sets dpkg's selection for installed packages. With none, it still
// folds an interrupted dpkg's journal into the status file.
func choose(ctx context.Context, db *Database, selection string, ids ...string) error {
	var lines strings.Builder
	for _, id := range ids {
		if p := db.Installed[id]; p != nil {
			fmt.Fprintln(&lines, p.Name+":"+p.Arch, selection)
		}
	}
	command := changing("dpkg", "--set-selections")
	command.Stdin = strings.NewReader(lines.String())
	return Explain(command.Run(ctx), "")
}

// transact makes the moves from kept archives. apt puts them in order and runs
// the system's hooks, but has no sources and no solver: if the moves do not
// leave every dependency met, it fails before it starts.
func transact(ctx context.Context, db *Database, moves []Move, step string, report operation.Report) error {
	targets := requests(db, moves)
	if len(targets) == 0 {
		return nil
	}
	if err := durable.Mkdir(KeptDir, 0o755); err != nil {
		return err
	}
	options := Sourceless()
	if slices.ContainsFunc(moves, func(m Move) bool { return m.Again }) {
		options = append(options, "--reinstall")
	}
	if RestoresConffiles(moves) {
		options = append(options, Options("DPkg::Options::=--force-confmiss")...)
	}
	return watch(ctx, changing("apt-get", slices.Concat(options, Options(
		"Debug::NoLocking=true", "APT::Get::CallResolver=false", "APT::Get::AutoSolving=false", "APT::Solver=internal",
		"APT::Sandbox::User=root", // nothing is downloaded
		"Dpkg::Use-Pty=0",         // with no terminal, a script that would wait for an answer fails at once
		// apt prefers a file of the same name and size in its cache, unchecked, to the one that it is given.
		"Dir::Cache::archives="+KeptDir, "APT::Keep-Downloaded-Packages=true",
		"APT::Get::Upgrade=true", "APT::Get::Only-Upgrade=false", "APT::Get::Download-Only=false", "APT::Get::Simulate=false",
		"DPkg::Options::=--force-confdef", "DPkg::Options::=--force-confold",
		// Given only files, apt refuses a machine with unmet dependencies, even if they meet them. ?false matches no package.
	), []string{"--yes", "--allow-downgrades", "install", "?false"}, targets)...), "pmstatus", step, report)
}

// requests spells moves as the arguments of `apt-get install`.
func requests(db *Database, moves []Move) (targets []string) {
	for _, m := range moves {
		if m.Removes() {
			targets = append(targets, db.Exact(m.ID)+"-")
		} else if !m.Marks() {
			targets = append(targets, m.To.kept())
		}
	}
	return targets
}

// watch runs apt-get, and reports its status lines of one kind as progress.
func watch(ctx context.Context, command process.Command, follow, step string, report operation.Report) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	command.Args, command.Files = append(Options("APT::Status-Fd=3"), command.Args...), []*os.File{w}
	report(operation.Progress{Step: step, Percent: -1})
	var failure string
	done := make(chan struct{})
	go func() {
		defer close(done)
		io.Copy(process.Lines(func(line []byte) {
			switch kind, item, percent, message := ParseStatus(string(line)); {
			case kind == "pmerror":
				failure = cmp.Or(failure, item+": "+message)
			case kind == follow:
				report(operation.Progress{Step: step, Detail: plain.Clip(message, 80), Percent: percent})
			}
		}), r)
	}()
	var said transcript
	if follow == "pmstatus" {
		err = said.logged(ctx, command)
	} else {
		command.Stdout = &said.start
		err = command.Run(ctx)
	}
	w.Close()
	r.SetReadDeadline(time.Now().Add(time.Second)) // in case a hook's daemon has the pipe
	<-done
	switch {
	case err != nil && strings.Contains(failure, NoSpace):
		return fault.Failed("the disk is full").WithCode(CodeFull).Then(makeRoom)
	case err != nil && failure != "":
		return fault.Failed("dpkg failed on %s", plain.Clip(failure, 300)).Showing(said.output()).Then("All that was printed is in %s.", termLog)
	}
	return said.explain(err)
}

// ParseStatus reads KIND:ITEM:PERCENT:MESSAGE, where both texts may hold colons.
func ParseStatus(line string) (kind, item string, percent int, message string) {
	fields := strings.Split(line, ":")
	for i := 2; i < len(fields)-1; i++ {
		if n, err := strconv.ParseFloat(fields[i], 64); err == nil && n >= 0 && n <= 100 {
			item = strings.Join(fields[1:i], ":")
			item, _, _ = strings.Cut(item[strings.LastIndex(item, "/")+1:], "_") // an archive's path, when unpacking
			return fields[0], item, int(n), strings.Join(fields[i+1:], ":")
		}
	}
	return "", "", 0, ""
}

// mark gives each package the mark that its move ends with.
func mark(ctx context.Context, db *Database, moves []Move) error {
	for _, auto := range []bool{true, false} {
		var names []string
		for _, m := range moves {
			if p := db.Installed[m.ID]; p != nil && !m.Removes() && m.To.Auto == auto && p.Auto != auto {
				names = append(names, db.Exact(m.ID))
			}
		}
		if len(names) > 0 {
			args := slices.Concat(Sourceless(), []string{plain.Either(auto, "auto", "manual")}, names)
			if err := changing("apt-mark", args...).Run(ctx); err != nil {
				return Explain(err, "")
			}
		}
	}
	return nil
}

// scripted adds to names those of the moved packages that have maintainer scripts now.
func scripted(names set, db *Database, moves []Move) {
	for _, m := range moves {
		for _, script := range []string{"preinst", "postinst", "prerm", "postrm"} {
			if p := db.Installed[m.ID]; p != nil && !m.Marks() && durable.Exists(p.Info(script)) {
				names[m.ID] = true
			}
		}
	}
}

func scriptEffects(names set) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Whatever the maintainer scripts of %s did to accounts, files and data is not taken back.", some(sorted(names)))}
}
