package nixos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/process"
)

// A Connection is what it takes for the owner's configuration to import
// reeve's module. With no Steps and no Manual, it already does.
type Connection struct {
	// Steps are what Make would do, each a phrase to show when asking for consent.
	Steps []string
	// Manual, if set, is a sentence on what is left for the owner to do.
	Manual string

	c             Configuration
	create, track bool
	file          string // to which the import is added
	old, edited   string
	link          string // to make, to the flake
}

func (c Configuration) Connection(ctx context.Context) (*Connection, error) {
	if c.sharesFlake(ctx) {
		c.module = hostModule(c.name)
	}
	n := &Connection{c: c}
	_, err := c.Read(c.module)
	if n.create = errors.Is(err, fs.ErrNotExist); n.create {
		n.Steps = append(n.Steps, "write "+filepath.Join(c.Folder, c.module))
	} else if err != nil {
		return nil, err
	}
	if !c.mentionsModule() {
		if n.file = filepath.Base(c.entry); c.module != ModulePath {
			n.file = c.hostFile()
		} else if c.Flake {
			n.file = cmp.Or(c.hostFile(), "configuration.nix")
		}
		relative := cmp.Or(strings.Repeat("../", strings.Count(n.file, "/")), "./") + c.module
		n.old, _ = c.Read(n.file)
		if n.edited = withImport(n.old, relative); n.edited != "" && c.addsOnlyTheImport(ctx, n.old, n.edited) {
			n.Steps = append(n.Steps, fmt.Sprintf("add %s to the imports of %s", relative, filepath.Join(c.Folder, n.file)))
		} else {
			n.edited, n.Manual = "", fmt.Sprintf("Add %s to this machine's modules, by a relative path.", filepath.Join(c.Folder, c.module))
		}
	}
	if c.Flake {
		out, err := c.git("ls-files", "--", c.module).Output(ctx) // it fails outside a checkout
		if n.track = err == nil && len(out) == 0; n.track {
			n.Steps = append(n.Steps, c.trackStep())
		}
	}
	return n, nil
}

func (c Configuration) trackStep() string {
	return "have git track " + c.module + ", without a commit, so that the flake sees it"
}

// Make takes the steps. It needs the right to write in the configuration's
// folder. The module starts with the state of the running system.
func (n *Connection) Make(ctx context.Context) error {
	if n.link != "" {
		if err := errors.Join(durable.Mkdir(filepath.Dir(n.link), 0o755), os.Symlink(n.c.entry, n.link)); err != nil {
			return fmt.Errorf("cannot link the flake: %w", err)
		}
	}
	if n.create {
		_, current, err := Running()
		if err == nil {
			err = n.c.makeFolder(filepath.Dir(n.c.module))
		}
		if err == nil {
			err = n.c.replace(n.c.module, current.Module())
		}
		if err != nil {
			return err
		}
	}
	if n.track {
		if err := n.c.git("add", "--force", "--intent-to-add", "--", n.c.module).Run(ctx); err != nil {
			return fmt.Errorf("cannot have git track %s: %w", n.c.module, err)
		}
	}
	if n.edited == "" {
		return nil
	}
	if now, err := n.c.Read(n.file); err != nil || now != n.old {
		return fault.Failed("cannot add the import: %s has changed since it was read", n.file).Then("Run `sudo reeve setup` again.")
	}
	return n.c.replace(n.file, n.edited)
}

// git runs as the folder's owner: a repository's settings can name programs.
func (c Configuration) git(args ...string) process.Command {
	command := process.Command{Program: "git", Args: args, Dir: c.Folder}
	if os.Geteuid() == 0 && c.uid != 0 {
		command.As = &syscall.Credential{Uid: c.uid, Gid: c.gid}
	}
	return command
}

// mentionsModule reports whether a Nix file names the module outside a comment.
// Only an evaluation can tell whether that is an import for this machine.
func (c Configuration) mentionsModule() (found bool) {
	mention := regexp.MustCompile(`(?m)^[^#\n]*` + regexp.QuoteMeta(c.module))
	c.walk(func(name string) {
		if !found && name != c.module {
			text, _ := c.Read(name)
			found = mention.MatchString(text)
		}
	})
	return found
}

// withImport adds the module beside the import that nixos-generate-config
// writes, or returns "" unless there is exactly one such.
func withImport(text, module string) string {
	const hardware = `\./hardware-configuration\.nix`
	matches := regexp.MustCompile(`(?m)^([^#\n]*?)`+hardware+`(?:\s|\])`).FindAllStringSubmatchIndex(text, -1)
	if len(matches) != 1 {
		return ""
	}
	lead, at := text[matches[0][2]:matches[0][3]], matches[0][3]
	separator := " "
	if strings.TrimSpace(lead) == "" {
		if separator = "\n" + lead; strings.Contains(text, "\r\n") {
			separator = "\r" + separator
		}
	}
	return text[:at] + module + separator + text[at:]
}

// addsOnlyTheImport asks Nix's parser whether edited is old with one more
// element in a list named imports.
func (c Configuration) addsOnlyTheImport(ctx context.Context, old, edited string) bool {
	nix, err := newClient(c)
	if err != nil {
		return false
	}
	defer nix.close()
	parse := func(text string) string {
		command := nix.command("nix-instantiate", "--parse", "-")
		command.Stdin = strings.NewReader(text)
		out, _ := command.Output(ctx)
		return string(out)
	}
	before, after := parse(old), parse(edited)
	head, tail, found := strings.Cut(after, "(/"+c.module+") ")
	return found && head+tail == before && regexp.MustCompile(`\bimports = \[ [^\[\]]*$`).MatchString(head)
}
