package theme

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/misfit"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/desktop/session"
)

const (
	loginFormat = 1
	loginLimit  = 4096
)

// A loginFile is the person's copy of their theme, for a login to read without the keeper.
type loginFile struct {
	Theme  genome.Theme      `json:"theme"`
	Before map[string]string `json:"before"` // by control: what it was until reeve set it
	path   string
}

// loginPath goes by the session's variables, so that a change under sudo and a login agree.
func loginPath(s session.Session, person account.Account) string {
	dir := person.StateDir()
	if base := s["XDG_STATE_HOME"]; filepath.IsAbs(base) {
		dir = filepath.Join(base, "reeve")
	}
	return filepath.Join(dir, "theme.json")
}

func (f *loginFile) empty() bool { return f.Theme == genome.Theme{} && len(f.Before) == 0 }

func (f *loginFile) save() error {
	if f.empty() {
		return durable.Remove(f.path)
	}
	if err := f.check(); err != nil {
		return err
	}
	if err := durable.Mkdir(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	return durable.Save(f.path, loginFormat, f, 0o600)
}

// load returns an empty file where there is none.
func load(path string) (*loginFile, error) {
	file := &loginFile{Before: map[string]string{}}
	data, err := readOwn(path)
	if err == nil {
		file, err = decode(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Failed("cannot read %s: %s", path, plain.Line(err.Error())).Then("Move the file away, then ask for your theme again. The settings from before your first theme can then not be put back.")
	}
	file.path = path
	return file, nil
}

func readOwn(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ELOOP) {
		return nil, errors.New("it is a link")
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || !session.Owns(info) {
		return nil, errors.New("it is not a regular file that only you can write")
	}
	return durable.ReadAll(f, loginLimit)
}

func decode(data []byte) (*loginFile, error) {
	var doc struct {
		Format int       `json:"format"`
		Data   loginFile `json:"data"`
	}
	err := json.Unmarshal(data, &doc, json.RejectUnknownMembers(true))
	if doc.Format > loginFormat {
		return nil, fmt.Errorf("a newer reeve wrote it (format %d)", doc.Format)
	} else if err != nil {
		return nil, misfit.Plain(err)
	} else if doc.Format != loginFormat {
		return nil, errors.New("it has no format version")
	}
	if doc.Data.Before == nil {
		doc.Data.Before = map[string]string{}
	}
	return &doc.Data, doc.Data.check()
}

func (f *loginFile) check() error {
	known := []string{gnomeKey{key: schemeKey}.name(), gnomeKey{key: accentKey}.name(), plasmaScheme{}.name()}
	for name, value := range f.Before {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%.40q is not a setting", name)
		}
		// It becomes an argument, so it can be neither an option nor a path.
		if value == "" || value[0] == '-' || len(value) > 255 || strings.Contains(value, "/") || strings.ContainsFunc(value, plain.Hidden) {
			return fmt.Errorf("%.40q is not a value of %s", value, name)
		}
	}
	if f.Theme == (genome.Theme{}) {
		return nil
	}
	return action.Validate(action.Theme(f.Theme))
}
