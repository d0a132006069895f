package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"reeve/test/bed"
	"reeve/test/product"
)

// Prepare fetches what the store lacks for the lists, and for any more lines. The bed's root must have been made.
func Prepare(more ...string) error {
	var s store
	if err := withStore(func(found store) error { s = found; return nil }); err != nil {
		return err
	}
	// A lock of its own, so that tests need not wait for a download.
	_, err := product.Shared(filepath.Base(s.dir)+"-apt", func(dir string) error {
		missing := slices.DeleteFunc(append(listed(), more...), func(line string) bool { return exists(s.dir + "/needs/" + line) })
		if len(missing) == 0 {
			return nil
		}
		a, err := openApt(dir, s.root)
		if err != nil {
			return err
		}
		var fetches errgroup.Group
		fetches.SetLimit(2)
		for _, line := range slices.Compact(slices.Sorted(slices.Values(missing))) {
			fetches.Go(func() error { return s.fetch(a, line) })
		}
		return fetches.Wait()
	})
	return err
}

// An apt is this machine's apt, with the sources and keys that the bed's root was made from, and that root's packages.
type apt struct{ dir string }

func openApt(dir, root string) (apt, error) {
	a := apt{dir}
	if !exists(dir + "/apt.conf") {
		// mmdebstrap knows the archive's address and suites. With nothing to install, it only sets apt up.
		if err := os.RemoveAll(dir + "/root"); err != nil {
			return a, err
		}
		if _, err := output(exec.Command("mmdebstrap", "--quiet", "--variant=extract", "--skip=cleanup", string(bed.Debian13), dir+"/root")); err != nil {
			return a, err
		}
		const settings = `Dir "%[1]s/root"; Dir::State::status "%[2]s/var/lib/dpkg/status";
			Dir::Etc::trustedparts "%[2]s/etc/apt/trusted.gpg.d"; Dir::Etc::parts "%[2]s/etc/apt/apt.conf.d";
			Acquire::Languages "none"; Acquire::Retries "3"; APT::Sandbox::User "root";` + "\n"
		if err := write(dir+"/apt.conf", fmt.Appendf(nil, settings, dir, root)); err != nil {
			return a, err
		}
	}
	_, err := output(a.command("apt-get", "-qq", "--error-on=any", "update"))
	return a, err
}

func (a apt) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "APT_CONFIG="+a.dir+"/apt.conf", "LC_ALL=C")
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return string(out), nil
}

// moved reads, from apt's summary, each version that comes, and each that goes, which an undo would bring back.
func moved(summary string) (packages []string) {
	sections := regexp.MustCompile(`(?m)^The following .*(?:NEW|REMOVED|upgraded).*:\n((?:  .*\n)+)`)
	for _, section := range sections.FindAllStringSubmatch(summary, -1) {
		for line := range strings.Lines(section[1]) { // NAME (VERSION), or NAME (OLD => NEW)
			name, versions, _ := strings.Cut(strings.Trim(line, " )\n"), " (")
			for version := range strings.SplitSeq(versions, " => ") {
				packages = append(packages, name+"="+version)
			}
		}
	}
	return packages
}

func (s store) fetch(a apt, line string) error {
	// --print-uris changes nothing either, and takes half the time of --simulate.
	summary, err := output(a.command("apt-get", append([]string{"-yV", "--print-uris", "install"}, strings.Fields(line)...)...))
	if err != nil {
		return err
	}
	var wanted []string
	needs := moved(summary)
	if len(needs) == 0 {
		return fmt.Errorf("the bed's root already has %s", line)
	}
	shown, err := output(a.command("apt-cache", append([]string{"show"}, needs...)...))
	if err != nil {
		return err
	}
	needs = nil
	stanzas := map[string]string{}
	for stanza := range strings.SplitSeq(shown, "\n\n") {
		p := field(stanza, "Package") + "=" + field(stanza, "Version")
		if field(stanza, "Filename") == "" || stanzas[p] != "" { // only the root has it, or two suites do
			continue
		}
		stanzas[p], needs = stanza+"\n\n", append(needs, p)
		if !exists(s.dir + "/pool/" + p) {
			wanted = append(wanted, p)
		}
	}
	if err := s.download(a, wanted, stanzas); err != nil {
		return err
	}
	return write(s.dir+"/needs/"+line, []byte(strings.Join(needs, "\n")))
}

// download fills the pool. apt checks each archive against the signed lists.
func (s store) download(a apt, packages []string, stanzas map[string]string) error {
	if len(packages) == 0 {
		return nil
	}
	work, err := os.MkdirTemp(s.dir, "partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	cmd := a.command("apt-get", append([]string{"-qq", "download"}, packages...)...)
	cmd.Dir = work
	if _, err := output(cmd); err != nil {
		return err
	}
	for _, p := range packages {
		stanza := stanzas[p]
		deb := work + "/" + strings.NewReplacer("=", "_", ":", "%3a").Replace(p) + "_" + field(stanza, "Architecture") + ".deb"
		if err := s.publish("pool/"+p, func(dir string) error {
			files, err := contents(deb, field(stanza, "Section")+"/"+field(stanza, "Package"))
			return errors.Join(err, write(dir+"/contents", files), write(dir+"/stanza", []byte(stanza)), os.Rename(deb, dir+"/deb"))
		}); err != nil {
			return err
		}
	}
	return nil
}

// contents lists what Debian's Contents would for an archive: all but folders.
// The mirror's own file is large, and often does not match its signed size.
func contents(deb, owner string) (lines []byte, err error) {
	cmd := exec.Command("dpkg-deb", "--fsys-tarfile", deb)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	for files := tar.NewReader(out); err == nil; {
		var header *tar.Header
		if header, err = files.Next(); err == nil && header.Typeflag != tar.TypeDir {
			lines = fmt.Appendf(lines, "%s\t%s\n", filepath.Clean(header.Name), owner)
		}
	}
	if err == io.EOF {
		err = nil
	}
	io.Copy(io.Discard, out)
	return lines, errors.Join(err, cmd.Wait())
}
