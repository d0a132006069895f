package language

import (
	"testing"
	"testing/fstest"

	"reeve/internal/catalogue"
)

func TestLayoutsAndLanguagesAreFoundInTheMachinesOwnLists(t *testing.T) {
	g, c := load(), fixture(catalogue.Apt)
	locale := func(language string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("LC_IDENTIFICATION\nlanguage   \"" + language + "\"\n")}
	}
	c.Root = fstest.MapFS{
		"usr/share/X11/xkb/rules/base.lst": {Data: []byte("! layout\n  ee  Estonian\n  fr  French\n\n! variant\n  neo  de: German (Neo 2)\n")},
		"usr/share/i18n/locales/et_EE":     locale("Estonian"),
		"usr/share/i18n/locales/ta_IN":     locale("Tamil"),
		"usr/share/i18n/locales/ta_LK":     locale("Tamil"),
	}
	for words, want := range map[string]string{
		"set the keyboard layout to Estonian":       "set keyboard ee",
		"set the keyboard layout to German (Neo 2)": "set keyboard de(neo)",
		"set the keyboard to France":                "set keyboard fr",
		"set the keyboard to Estonain":              "set? keyboard ee",
		"set the language to Estonian":              "set locale et_EE.UTF-8",
		"set the language to et":                    "set locale et_EE.UTF-8",
		"set the language to Estonain":              "set? locale et_EE.UTF-8",
		"set the language to Tamil":                 "unclear",
	} {
		if reading, err := newReader(g, c).read(words); err != nil || brief(reading) != want {
			t.Errorf("%s: got %q, %v; want %q", words, brief(reading), err, want)
		}
	}
}
