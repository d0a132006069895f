package durable

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"reeve/internal/base/misfit"
)

// DecodeTOML reads a file that a person may have edited. An unknown key is an error,
// as is one that is given twice in any mix of cases. Errors name the file and the line.
func DecodeTOML(name string, data []byte, value any) error {
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", name)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(value)
	if err := checkShape(data, reflect.TypeOf(value).Elem()); err != nil {
		return fmt.Errorf("%s, %w", name, err)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("%s, line %d: %s", name, line, syntax(bad, data))
	}
	if err != nil {
		return fmt.Errorf("%s: %s", name, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return nil
}

// syntax words a decoder's complaint, which takes the first byte of a character for the character.
func syntax(bad *toml.DecodeError, data []byte) string {
	text := strings.TrimPrefix(bad.Error(), "toml: ")
	row, column := bad.Position()
	line := strings.SplitN(string(data), "\n", row+1)[row-1]
	rest := line[min(column-1, len(line)):]
	if at := strings.IndexFunc(rest, func(r rune) bool { return r >= utf8.RuneSelf }); at >= 0 {
		whole, _ := utf8.DecodeRuneInString(rest[at:])
		text = strings.Replace(text, fmt.Sprintf("%#U", rest[at]), fmt.Sprintf("%#U", whole), 1)
	}
	if before, _, found := strings.Cut(text, ": strconv."); found {
		text = before
	}
	if strings.Contains(strings.TrimSuffix(line, "\r"), "\r") {
		return "its lines end with a bare carriage return: save it with Unix line ends"
	}
	return text + misfit.Hint(line)
}

// A shape walks a document beside the type that is to hold it.
type shape struct {
	unstable.Parser
	spelt map[string]string // how each field was first spelt, by its spot's id
	items map[string]int    // how many tables each [[list]] has so far
}

// A spot is a place in the document.
type spot struct {
	holds reflect.Type
	path  string // as a person would write it
	id    string // the same for all spellings, and different for each item of a list
	key   unstable.Range
}

// checkShape finds the first key or value that a struct has no place for. It leaves syntax to the decoder.
func checkShape(data []byte, t reflect.Type) (err error) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	s := shape{spelt: map[string]string{}, items: map[string]int{}}
	table := spot{holds: t}
	for s.Reset(data); err == nil && s.NextExpression(); {
		switch e := s.Expression(); e.Kind {
		case unstable.KeyValue:
			err = s.pair(table, e)
		case unstable.Table, unstable.ArrayTable:
			if table, err = s.descend(spot{holds: t}, e.Key()); err != nil {
				break
			}
			if e.Kind == unstable.ArrayTable && table.holds.Kind() == reflect.Slice {
				s.items[table.id]++
			} else if e.Kind == unstable.ArrayTable || table.holds.Kind() == reflect.Slice {
				return s.wrong(table)
			}
			if !isTable(s.item(table).holds) {
				return s.wrong(table)
			}
			table = s.item(table)
		}
	}
	return err
}

func isTable(t reflect.Type) bool { return t.Kind() == reflect.Struct || t.Kind() == reflect.Map }

// item is the latest item of a list, and any other spot itself.
func (s *shape) item(at spot) spot {
	if at.holds.Kind() == reflect.Slice {
		at.holds, at.id = at.holds.Elem(), fmt.Sprintf("%s[%d]", at.id, s.items[at.id])
	}
	return at
}

func (s *shape) descend(at spot, keys unstable.Iterator) (spot, error) {
	for keys.Next() {
		if !isTable(s.item(at).holds) {
			return at, s.wrong(at)
		}
		at = s.item(at)
		name := string(keys.Node().Data)
		at.path, at.key = strings.TrimPrefix(at.path+"."+name, "."), keys.Node().Raw
		if at.holds.Kind() == reflect.Map {
			at.holds, at.id = at.holds.Elem(), fmt.Sprintf("%s%q", at.id, name)
			continue
		}
		f, known := field(at.holds, name)
		if !known {
			return at, s.errorf(at, "unknown key %.100q", at.path)
		}
		at.holds, at.id = f.Type, at.id+"."+f.Name
		if first, seen := s.spelt[at.id]; seen && first != name {
			return at, s.errorf(at, "%q and %q are the same key: keep one of them", first, name)
		}
		s.spelt[at.id] = name
	}
	return at, nil
}

// field matches a key as the decoder does, in any case.
func field(t reflect.Type, key string) (reflect.StructField, bool) {
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("toml"), ",")
		if f.IsExported() && !f.Anonymous && strings.EqualFold(cmp.Or(name, f.Name), key) {
			return f, true
		}
	}
	return reflect.StructField{}, false
}

func (s *shape) pair(table spot, e *unstable.Node) error {
	at, err := s.descend(table, e.Key())
	if err != nil {
		return err
	}
	return s.value(at, e.Value())
}

func (s *shape) value(at spot, v *unstable.Node) (err error) {
	switch kind := at.holds.Kind(); {
	case v.Kind == unstable.String && kind == reflect.String, v.Kind == unstable.Bool && kind == reflect.Bool:
	case v.Kind == unstable.Integer && kind >= reflect.Int && kind <= reflect.Uint64:
	case v.Kind == unstable.Array && kind == reflect.Slice:
		for items := v.Children(); err == nil && items.Next(); {
			s.items[at.id]++
			err = s.value(s.item(at), items.Node())
		}
	case v.Kind == unstable.InlineTable && isTable(at.holds):
		for pairs := v.Children(); err == nil && pairs.Next(); {
			err = s.pair(at, pairs.Node())
		}
	default:
		return s.wrong(at)
	}
	return err
}

func (s *shape) wrong(at spot) error {
	subject, wanted := at.path, misfit.Wanted(at.holds)
	if strings.HasSuffix(at.id, "]") {
		subject = "each item of " + subject
	}
	switch kind := at.holds.Kind(); {
	case isTable(at.holds):
		wanted = "a table of keys and values"
	case kind == reflect.Slice && isTable(at.holds.Elem()):
		wanted = fmt.Sprintf("a list of tables, each headed [[%s]]", at.path)
	case kind != reflect.Slice && kind != reflect.String:
		wanted += ", without quotes"
	}
	return s.errorf(at, "%.100s must be %s", subject, wanted)
}

func (s *shape) errorf(at spot, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", s.Shape(at.key).Start.Line, fmt.Sprintf(format, args...))
}
