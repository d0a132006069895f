package chat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/core/tool/command"
	"reeve/internal/core/tool/fence"
)

// view returns the parts of the read fence that a command is pointed at, and a
// note for the model on each that it will not find. Whatever a sandbox shows has
// first to be searched for protected files, and a whole home can take seconds.
func (c *Conversation) view(argv []string, dir string, a commandArguments) (show, notes []string) {
	if a.Wide {
		return c.fence.Roots(fence.Read), nil
	}
	if command.SystemOnly(argv) {
		return nil, nil
	}
	var named []string
	rooted := false // an argument says where to look, so the working folder is beside the point
	for _, arg := range argv {
		for _, word := range slices.Compact([]string{arg, arg[strings.IndexByte(arg, '=')+1:]}) {
			if _, err := os.Lstat(c.fence.Abs(word, dir)); err == nil && word != "" {
				named = append(named, c.fence.Abs(word, dir))
				rooted = rooted || filepath.IsAbs(word) && arg != argv[0]
			}
		}
	}
	if a.Dir != "" || !rooted || dir != c.fence.Home() {
		named = append(named, dir)
	}
	for _, path := range named {
		for _, root := range c.fence.Roots(fence.Read) {
			if fence.Within(root, path) {
				show = append(show, root)
			}
		}
		real, err := c.fence.Resolve(path, fence.Read)
		switch {
		case err == nil && !c.sandbox.Reaches(real):
			notes = append(notes, "commands run as nobody, who may not enter "+c.fence.Short(path))
		case err == nil:
			show = append(show, path, c.repository(real))
		case fence.Within(path, c.fence.Home()) && path != c.fence.Home():
			notes = append(notes, err.Error())
		}
	}
	for _, settings := range []string{"~/.gitconfig", "~/.config/git"} {
		if _, err := c.fence.Resolve(c.abs(settings), fence.Read); err == nil && slices.Contains(argv, "git") {
			show = append(show, c.abs(settings))
		}
	}
	return show, notes
}

// repository returns the top of the git repository inside the fence that holds a real path, or else the path.
func (c *Conversation) repository(real string) string {
	for dir := real; dir != "/" && dir != c.fence.Home() && c.fence.Check(dir, fence.Read) == nil; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return real
}
