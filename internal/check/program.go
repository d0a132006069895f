package check

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/action"
	"reeve/internal/machine"
)

// obstacle says what keeps a file from running, as a clause. It runs nothing.
func (l *look) obstacle(program string, folders []string) (Finding, bool) {
	mend := func(f Finding, otherwise string) (Finding, bool) {
		if owner := l.owner(program); owner != "" && l.apt != nil {
			return f.on(files(program)).reinstall(owner), true
		}
		return f.on(files(program)).then("%s", otherwise), true
	}
	info, err := os.Stat(program)
	var fs unix.Statfs_t
	switch target, _ := os.Readlink(program); {
	case os.IsNotExist(err):
		f := problem("program-missing", "the program %s is missing", program).seen(program, plain.Either(target == "", "does not exist", "is a link to "+target+", which leads nowhere"))
		if l.owner(program) == "" && sets.Matches(path.Dir(program), ".", "/usr/*bin", "/*bin") {
			f.lacks = wanted.Thing{Kind: wanted.Command, Name: path.Base(program)}
		}
		return mend(f, "Put it there, or correct the path.")
	case l.failed(err):
		return Finding{}, false
	case !info.Mode().IsRegular() || info.Mode()&0o111 == 0:
		return mend(l.modes(problem("program-mode", "%s is not executable", program), program), "Run `sudo chmod +x "+program+"`.")
	case unix.Statfs(program, &fs) == nil && fs.Flags&unix.ST_NOEXEC != 0:
		return problem("program-mode", "%s is on a file system that runs no programs", program).seen("/proc/mounts", "has noexec for it").
			then("Move it to another."), true
	}
	lacks, err := machine.Lacks(program, folders)
	if os.IsPermission(err) && l.failed(err) {
		return Finding{}, false
	} else if err != nil || info.Size() == 0 {
		return mend(problem("program-damaged", "%s is damaged", program).seen(program, fmt.Sprintf("has %d bytes, and is not a whole program", info.Size())), "Fetch it again.")
	} else if len(lacks) == 0 {
		return Finding{}, false
	}
	var f Finding
	switch lack := lacks[0]; {
	case lack.Kind == "architecture":
		f = problem("program-architecture", "%s is built for another kind of processor", program).seen(program, "is for "+lack.Name).then("Fetch the build for this one.")
	case strings.HasSuffix(lack.Name, "\r"):
		f = problem("program-interpreter", "%s has Windows line endings", program).seen(program+":1", "ends in a carriage return").
			then("Run `sed -i 's/\\r$//' %s`.", program)
	case lack.Kind == "interpreter":
		f = problem("program-interpreter", "%s needs %s, which is missing", program, lack.Name).seen(program, "names it as its interpreter").then("Install that.")
		f.lacks = wanted.Thing{Kind: plain.Either(strings.Contains(lack.Name, ".so"), wanted.File, wanted.Command), Name: path.Base(lack.Name)}
	case lack.Kind == "version":
		f = problem("program-too-new", "%s needs a newer %s than this system has", program, lack.Name).seen(lack.By, "needs "+lack.Version).
			then("Fetch a build for this release, or for an older one.")
	default:
		f = problem("program-library", "the library %s is missing", lack.Name).then("`reeve search %s` looks for its package.", lack.Name)
		for _, lack := range first(lacks, 5) {
			f = f.seen(lack.By, "needs "+lack.Name+" "+lack.Version)
		}
		f = l.wanting(f, wanted.Thing{Kind: wanted.File, Name: lack.Name})
	}
	return f.on(files(program)), true
}

// reinstall offers an installed package's files again.
func (f Finding) reinstall(name string) Finding {
	packages, _ := action.ParsePackages(name)
	return f.then("`reeve reinstall %s` puts its files back.", name).fix(action.Reinstall{Packages: packages})
}

// wanting has a finding ask for a thing's package, unless it is a library that an installed package has lost.
func (l *look) wanting(f Finding, thing wanted.Thing) Finding {
	for _, folder := range l.glob("/usr/lib/*-linux-gnu*", "/usr/lib") {
		if file := folder + "/" + thing.Name; thing.Kind == wanted.File && l.gone(file) && l.owner(file) != "" {
			owner := l.owner(file)
			return f.seen(owner, "is installed, and has lost it").reinstall(owner).on(about{packages: []string{owner}})
		}
	}
	f.lacks = thing
	return f
}

func (l *look) program() {
	name := l.subject
	if name == "" {
		if l.moot(); l.asked != "" {
			l.miss("No program was named, so none was examined. `reeve diagnose program NAME` examines one.")
		}
		return
	}
	program, onPath := l.locate(name)
	if program == "" {
		if program = l.otherName(name); program == "" {
			return
		}
	} else if !onPath {
		l.found(warning("program-path", "%s is installed, but its folder is not on this account's PATH.", name).seen(program, "is the program").
			then("Run it as %s%s.", program, plain.Either(strings.Contains(program, "sbin/"), ", or with sudo", "")))
	}
	l.about = files(program)
	if f, wrong := l.obstacle(program, filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))); wrong {
		f.Cause = name + " cannot run: " + f.Cause + "."
		l.found(f)
		return
	}
	l.well = program + " being missing or not executable, and a library that it lacks"
	l.limit("The program was not run, so its own settings and what it loads later were not looked at.")
	owner := l.owner(program)
	if other := "/usr/bin/" + path.Base(program); owner == "" && !strings.Contains(name, "/") && l.owner(other) != "" {
		l.found(warning("program-shadowed", "%s runs %s, which hides the packaged %s.", name, program, other).seen(program, "is in no package").
			then("Try %s. If that works, remove the other.", other))
	}
	if owner == "" || l.apt == nil {
		return
	}
	l.well += ", and a lost or changed file of " + owner
	standings, _ := l.standings()
	for _, pkg := range append([]string{owner}, slices.DeleteFunc(slices.Clone(standings[owner].Needs), func(need string) bool {
		stem, _, _ := strings.Cut(owner, "-") // such as vim-runtime for vim
		return !strings.Contains(need, stem) || !l.installed(need)
	})...) {
		l.damage(name, pkg)
	}
}

func (l *look) damage(name, pkg string) {
	lost, changed, err := l.apt.Damage(pkg)
	if l.failed(err); len(lost)+len(changed) == 0 {
		return
	}
	f := problem("program-files", "%s is damaged: files of the package %s are %s.", name, pkg,
		plain.List(slices.Concat(first([]string{"lost"}, len(lost)), first([]string{"changed"}, len(changed)))))
	for _, file := range first(lost, 4) {
		f = f.seen(file, "is missing")
	}
	for _, file := range first(changed, 4) {
		f = f.seen(file, "differs from the package's")
	}
	l.found(f.reinstall(pkg).on(about{packages: []string{pkg}}))
}

// locate finds a command as the person's shell would, or else where programs often are.
func (l *look) locate(name string) (program string, onPath bool) {
	if strings.Contains(name, "/") {
		program, _ = filepath.Abs(name)
		return program, true
	}
	own := filepath.SplitList(os.Getenv("PATH"))
	for i, folder := range append(own, "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/usr/games", "/snap/bin", os.Getenv("HOME")+"/.local/bin") {
		if l.Discreet && !sets.Matches(folder, "/bin", "/sbin", "/usr/*bin", "/usr/local/*bin", "/usr/games", "/snap/bin", "/run/current-system/sw/bin", "/run/wrappers/bin") {
			continue
		}
		for _, file := range []string{filepath.Join(folder, name), filepath.Join(folder, strings.ToLower(name))} {
			if info, err := os.Lstat(file); err == nil && !info.IsDir() && filepath.IsAbs(file) {
				return file, i < len(own)
			}
		}
	}
	for _, file := range []string{"/usr/bin/" + name, "/usr/sbin/" + name} {
		if l.owner(file) != "" {
			return file, true
		}
	}
	return "", false
}

// otherName reports on a name that is no command. It returns the program to examine in its place, if there is one.
func (l *look) otherName(name string) string {
	lower := strings.ToLower(name)
	pkg := cmp.Or(map[string]string{"fd": "fd-find", "python": "python3", "pip": "python3-pip", "chrome": "google-chrome-stable", "firefox": "firefox-esr"}[lower], lower)
	shipped, installed, _ := l.Packages.Files(l.ctx, pkg)
	if shipped = grep(shipped, `/(s?bin|games)/[^/]+$`); installed && len(shipped) > 0 {
		var commands []string
		for _, file := range shipped {
			commands = append(commands, path.Base(file))
		}
		l.found(warning("program-name", "There is no command %s: the package %s has %s.", name, pkg, plain.Some(commands, 5)).
			seen(pkg, "installs "+plain.Some(shipped, 3)).then("Run `%s`.", commands[0]).on(about{packages: []string{pkg}}))
		return shipped[0]
	} else if installed {
		l.miss("The package %s is installed, and has no command to examine.", pkg)
		l.damage(name, pkg)
		return ""
	}
	for _, app := range machine.Applications(l.Root, os.Getenv("HOME")) {
		if strings.Contains(strings.ToLower(app.Name), lower) {
			l.found(warning("program-name", "There is no command %s: it is installed as the %s %s.", name, app.Format, app.Name).
				seen(app.Format, "has "+app.Name).then("Run `%s run %s`.", app.Format, app.Name))
			return ""
		}
	}
	f := problem("program-absent", "%s is not installed.", name).seen("PATH", "has no command of that name").then("`reeve search %s` looks for it.", name)
	f.lacks = wanted.Thing{Kind: wanted.Command, Name: lower}
	l.found(f.on(about{packages: []string{pkg}}))
	return ""
}
