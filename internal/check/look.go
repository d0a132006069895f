package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/observe"
	"reeve/internal/machine"
	"reeve/internal/machine/dpkg"
)

// A survey is one diagnosis under way, with what several checks read.
type survey struct {
	Machine
	ctx     context.Context
	asked   string // the area, or nothing
	subject string
	sight   *machine.Sight
	alone   *sync.Mutex // around Machine's functions

	apt       *dpkg.Reader // nil on another host
	standings func() (map[string]dpkg.Standing, error)
	troubled  func() ([]string, error)
	bootLog   func() ([]machine.Record, error) // the kernel's
	hardware  func() machine.Hardware
	owners    sync.Map // of files, each of which takes a search of every package's list
}

func newSurvey(ctx context.Context, m Machine, area, subject string) *survey {
	s := &survey{Machine: m, ctx: ctx, asked: area, subject: subject, sight: &machine.Sight{Keeper: m.Keeper}}
	s.alone = &s.sight.Turn
	s.standings = func() (map[string]dpkg.Standing, error) { return nil, nil }
	if reader, ok := m.Packages.(dpkg.Reader); ok {
		s.apt, s.standings = &reader, sync.OnceValues(reader.Standings)
	}
	s.troubled = sync.OnceValues(func() ([]string, error) { return troubled(ctx) })
	s.bootLog = sync.OnceValues(func() ([]machine.Record, error) {
		log, err := s.journal(observe.Log{Only: observe.Kernel, Boot: new(0), Lines: observe.MaxLines})
		if err == nil && len(log) == 0 {
			err = errors.New("the journal has none of the kernel's messages")
		}
		return log, err
	})
	s.hardware = sync.OnceValue(func() machine.Hardware { return machine.ReadHardware(m.Root) })
	return s
}

// A look is one check at work.
type look struct {
	*survey
	check
	about    // what it examined
	findings []Finding
	unseen   []string
	limits   []string
	untested []string
}

func (l *look) found(f Finding) {
	f.Area = l.area()
	l.findings = append(l.findings, f)
}

// hint is found, for what is only wrong to someone who has the symptom.
func (l *look) hint(f Finding) {
	if l.asked == "" {
		l.moot()
	} else {
		l.found(f)
	}
}

// moot says that the check has ruled nothing out, as where it does not apply.
func (l *look) moot() { l.well = "" }

func (l *look) miss(format string, args ...any) {
	l.unseen = append(l.unseen, fmt.Sprintf(format, args...))
}

// failed notes an error as something that could not be seen.
func (l *look) failed(err error) bool {
	if err != nil {
		l.miss("%s", plain.Sentence(err.Error()))
	}
	return err != nil
}

// limit notes what the check never looks at, for someone who asked. The check still counts as made.
func (l *look) limit(sentence string) {
	if l.asked == l.area() {
		l.limits = append(l.limits, sentence)
	}
}

func (s *survey) at(name string) string { return filepath.Join(s.Root, name) }

// text returns a small file of the machine's without the space around it, or nothing.
func (s *survey) text(name string) string {
	data, _ := os.ReadFile(s.at(name))
	return strings.TrimSpace(string(data))
}

// gone reports that a file is known not to be there. One that this account may not see is not gone.
func (s *survey) gone(name string) bool {
	_, err := os.Stat(s.at(name))
	return os.IsNotExist(err)
}

func (s *survey) glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(s.at(pattern))
		for _, p := range paths {
			names = append(names, filepath.Join("/", strings.TrimPrefix(p, s.Root)))
		}
	}
	return names
}

// container reports whether the kernel and the hardware are another machine's, and if so says that.
func (l *look) container() bool {
	inside := !l.gone("/run/systemd/container") || !l.gone("/.dockerenv") || !l.gone("/run/.containerenv")
	if inside {
		l.miss("This is a container: its kernel and its hardware are the host's, and were not looked at.")
	}
	return inside
}

func (s *survey) installed(name string) bool {
	all, _ := s.standings()
	return all[name].State != ""
}

// ask runs a program that only reports.
func (s *survey) ask(program string, args ...string) (string, error) {
	out, err := s.Output(s.ctx, process.Command{Program: program, Args: args, Timeout: 30 * time.Second, MaxOutput: 64 << 20})
	return string(out), err
}

// journal returns the latest records that match, oldest first.
func (s *survey) journal(filter observe.Log) ([]machine.Record, error) {
	if s.Root == "/" {
		return s.sight.Log(s.ctx, filter)
	}
	out, err := s.Output(s.ctx, filter.Command())
	if err != nil {
		return nil, fmt.Errorf("cannot read the log: %w", err)
	}
	return observe.ParseRecords(out), nil
}

// tail returns the whole lines of a file's end, or nothing.
func tail(name string) string {
	end, _, _ := observe.Tail(name)
	return end
}

// lines returns the lines of a text that are not blank. It scrubs them together, since a private key runs over many.
func (s *survey) lines(text string) (lines []string) {
	for line := range strings.Lines(s.scrub(text)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// grep returns the lines that match a pattern.
func grep(lines []string, pattern string) []string {
	re := regexp.MustCompile(pattern)
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !re.MatchString(line) })
}

// capture returns what the first group of a pattern matches, or nothing.
func capture(text, pattern string) string {
	if m := regexp.MustCompile(pattern).FindStringSubmatch(text); m != nil {
		return strings.Join(m[1:], "")
	}
	return ""
}

func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }
func last[T any](items []T, n int) []T  { return items[max(len(items)-n, 0):] }

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }
