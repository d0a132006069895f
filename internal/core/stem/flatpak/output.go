package flatpak

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
)

// A runner starts flatpak. Its home is a temporary folder.
type runner struct {
	ctx   context.Context
	home  string
	limit time.Duration // for each run
}

func withRunner(ctx context.Context, limit time.Duration, do func(runner) error) error {
	home, err := os.MkdirTemp("", "reeve-flatpak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	return do(runner{ctx, home, limit})
}

// output runs flatpak. Its error is Flatpak's own account of the cause.
func (r runner) output(args ...string) (string, error) {
	out, err := process.Command{
		Program: "flatpak", Args: args, Timeout: r.limit, Env: append(process.ProxyEnv(), "HOME="+r.home, "LC_ALL=C.UTF-8"),
	}.Output(r.ctx)
	if exit, failed := errors.AsType[*process.ExitError](err); failed {
		// The cause may run over several lines, as a signature's does.
		if _, cause, found := strings.Cut(strings.ReplaceAll("\n"+exit.Stderr, "\nError: ", "\nerror: "), "\nerror: "); found {
			return "", errors.New(strings.TrimSuffix(plain.Clip(cause, 400), "."))
		}
	}
	return string(out), err
}

func (r runner) run(args ...string) error {
	_, err := r.output(args...)
	return err
}

// listColumns are those that parseList reads. Text of a publisher's comes last, where it cannot shift the others.
const listColumns = "--columns=ref,commit,download-size,installed-size,options,version,name,description"

// parseList reads what `flatpak remote-ls` prints to a pipe. Each Commit is cut short, and empty columns at the end are left out.
func parseList(remote, text string) map[Ref]Build {
	builds := map[Ref]Build{}
	for line := range strings.Lines(text) {
		f := append(strings.Split(strings.TrimRight(line, "\n"), "\t"), make([]string, 7)...)
		if _, twice := builds[Ref(f[0])]; twice || Ref(f[0]).Check() != nil || !plain.MadeOf(f[1], "0123456789abcdef") {
			continue
		}
		builds[Ref(f[0])] = Build{
			Deployment: Deployment{Ref: Ref(f[0]), Remote: remote, Commit: f[1]}, Download: parseSize(f[2]), Size: parseSize(f[3]),
			Retired: strings.HasPrefix(f[4], "eol"), Version: plain.Clip(f[5], 60), Name: plain.Clip(f[6], 200), Summary: plain.Clip(f[7], 200),
		}
	}
	return builds
}

// parseSize reads GLib's "1.5 MB". The space is one that does not break, or a question mark where the locale has none.
func parseSize(text string) int64 {
	unit := strings.TrimLeft(text, "0123456789.")
	number, _ := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	power := slices.Index([]string{"kB", "MB", "GB", "TB"}, strings.TrimLeft(unit, " ?\u00a0")) + 1
	return int64(math.Round(min(number, 1000) * math.Pow(1000, float64(power))))
}

// parseInfo reads what `flatpak remote-info --show-commit --show-metadata` prints.
func parseInfo(text string) (commit string, m Metadata, err error) {
	commit, rest, _ := strings.Cut(text, "\n")
	if len(rest) > maxMetadata {
		return "", nil, fmt.Errorf("its metadata is larger than the limit of %d bytes", maxMetadata)
	}
	// Flatpak doubles each backslash, and prints a code for what is not visible. No build tool writes such
	// characters, and they could make a line mean one thing here and another to Flatpak.
	if codes := strings.ReplaceAll(rest, `\\`, ""); strings.Contains(codes, `\x`) || strings.Contains(strings.ToLower(codes), `\u`) {
		return "", nil, errors.New("its metadata has invisible characters, so its permissions cannot be told")
	}
	if m = ParseMetadata(strings.ReplaceAll(rest, `\\`, `\`)); !isCommit(commit) || m["Application"] == nil && m["Runtime"] == nil {
		return "", nil, errors.New("flatpak gave no commit and metadata for it")
	}
	return commit, m, nil
}

// parseLanguages reads `flatpak config --list`, and returns the folders of translations to take, or none for all.
//
//	languages: *unset* (default: de;en)
//	extra-languages: pt_BR
func parseLanguages(text string) (languages []string) {
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		value, fallback, _ := strings.Cut(strings.TrimSuffix(value, ")"), " (default: ")
		if value == "*unset*" {
			value = fallback
		}
		if key == "languages" && (value == "" || strings.Contains(value, "*")) {
			return nil
		}
		for name := range strings.SplitSeq(value, ";") {
			name, _, _ = strings.Cut(name, "_")
			if strings.HasSuffix(key, "languages") && ident.CheckFlatpakWord(name) == nil && !slices.Contains(languages, name) {
				languages = append(languages, name)
			}
		}
	}
	return languages
}
