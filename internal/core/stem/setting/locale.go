package setting

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/sets"
)

const (
	localeGen        = "/etc/locale.gen"
	supportedLocales = "/usr/share/i18n/SUPPORTED"
)

// localeFiles hold the machine's locale. Since Debian 13 and Ubuntu 24.04 the first is a link to the second.
func localeFiles() []string { return []string{"/etc/default/locale", "/etc/locale.conf"} }

// overriding are the variables that would keep programs in the old language, whatever LANG says.
func overriding() []string { return []string{"LANGUAGE", "LC_ALL", "LC_MESSAGES"} }

func locale() Row {
	return Row{
		When: "The language takes effect at each account's next login.",
		Read: readLocale, spell: spellLocale, Check: checkLocale, write: writeLocale,
		Lacks: func() string {
			if !Generated(readLocale()) {
				return "it has not been generated"
			} else if overrides, _ := LocaleVariables(); slices.ContainsFunc(overrides, foreign) {
				return "it is overridden by " + strings.Join(slices.DeleteFunc(overrides, func(o string) bool { return !foreign(o) }), " and ")
			}
			return ""
		},
		Needs: func(name string) []string {
			return unless(durable.Exists(supportedLocales) || Generated(name), "locales")
		},
		files: withTargets(append(localeFiles(), localeGen)...),
		keep:  func() string { return strings.Join(archived(context.Background()), " ") }, restore: dropLocales,
		NixOS: NixOS{Options: option("i18n.defaultLocale"), Unset: "en_US.UTF-8"},
	}
}

// localeFile is the one that logins read.
func localeFile() string {
	for _, path := range localeFiles() {
		if durable.Exists(path) {
			return path
		}
	}
	return localeFiles()[0]
}

func readLocale() string { return spellLocale(variable(text(localeFile()), "LANG")) }

func spellLocale(name string) string {
	return strings.NewReplacer(".utf8", ".UTF-8", ".utf-8", ".UTF-8", ".UTF8", ".UTF-8").Replace(name)
}

// LocaleVariables returns the assignments beside LANG: those that a new language takes out, and those that stay.
func LocaleVariables() (overrides, stay []string) {
	for line := range strings.Lines(text(localeFile())) {
		if name, value := assignment(line); value != "" && slices.Contains(overriding(), name) {
			overrides = append(overrides, name+"="+value)
		} else if value != "" && strings.HasPrefix(name, "LC_") {
			stay = append(stay, name+"="+value)
		}
	}
	return overrides, stay
}

// foreign reports whether an assignment names another language than LANG's.
func foreign(override string) bool {
	language := func(locale string) string { return locale[:strings.IndexAny(locale+".", "_.:@")] }
	_, value := assignment(override)
	return language(value) != language(readLocale())
}

// Generated reports whether programs can use a locale.
func Generated(name string) bool {
	out, _ := run(context.Background(), "locale", "-a")
	return slices.ContainsFunc(strings.Fields(out), func(has string) bool { return sameLocale(has, name) })
}

// sameLocale compares as glibc does, which writes ISO-8859-15 as iso885915.
func sameLocale(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "-", ""), strings.ReplaceAll(b, "-", "")) &&
		a[:strings.IndexByte(a+".", '.')] == b[:strings.IndexByte(b+".", '.')]
}

// namesOf returns the names of what a row of SUPPORTED or locale.gen generates: "en_IN UTF-8" is en_IN.UTF-8 too.
func namesOf(row []string) []string {
	name, modifier, modified := strings.Cut(row[0], "@")
	if strings.Contains(name, ".") {
		return row[:1]
	} else if name += "." + row[1]; modified {
		name += "@" + modifier
	}
	return []string{row[0], name}
}

func supported() [][]string {
	return rows(text(supportedLocales)+"\n"+text("/usr/local/share/i18n/SUPPORTED"), 2)
}

func checkLocale(name string) error {
	var known, kin []string
	language := strings.ToLower(name[:strings.IndexAny(name+".", "_.")])
	for _, row := range supported() {
		names := namesOf(row)
		if slices.Contains(names, name) {
			return nil
		} else if whole := names[len(names)-1]; row[1] == "UTF-8" {
			if known = append(known, whole); strings.HasPrefix(whole, language+"_") {
				kin = append(kin, whole)
			}
		}
	}
	if Generated(name) {
		return nil
	} else if len(kin) > 0 {
		return noSuch("locale", name, kin, "That language has "+strings.Join(kin, ", ")+".")
	}
	return noSuch("locale", name, known, supportedLocales+" lists them.")
}

func writeLocale(ctx context.Context, name string) error {
	if err := generate(ctx, name); err != nil {
		return err
	}
	var edits []edit
	for _, path := range localeFiles() {
		if path != localeFile() && !durable.Exists(path) {
			continue
		}
		e, err := editOf(path, func(old string) string { return withVariable(withoutVariables(old, overriding()...), "LANG", name) })
		if err != nil {
			return err
		}
		edits = append(edits, e)
	}
	tell(ctx, "localectl", "set-locale", "LANG="+name)
	for _, e := range edits {
		if err := e.save(); err != nil {
			return err
		}
	}
	return nil
}

// generate goes through locale.gen, or the next upgrade of the C library would drop the locale.
func generate(ctx context.Context, name string) error {
	all := supported()
	i := slices.IndexFunc(all, func(row []string) bool { return slices.Contains(namesOf(row), name) })
	if i < 0 || Generated(name) {
		return nil
	}
	if err := rewrite(localeGen, func(old string) string { return enabled(old, all[i]) }); err != nil {
		return err
	}
	_, err := run(ctx, "locale-gen", "--keep-existing")
	if err == nil && !Generated(name) { // it has one of its two names, which that option takes for both
		_, err = run(ctx, "locale-gen")
	}
	return err
}

// enabled returns a locale.gen that has the row, in the place of its comment if there is one.
func enabled(gen string, row []string) string {
	is := func(other []string) bool { return slices.Equal(other, row) }
	lines, line := slices.Collect(strings.Lines(gen)), strings.Join(row, " ")+"\n"
	if slices.ContainsFunc(rows(gen, 2), is) {
		return gen
	} else if i := slices.IndexFunc(lines, func(l string) bool { return is(columns(strings.TrimLeft(l, "# \t"))) }); i >= 0 {
		lines[i] = line
		return strings.Join(lines, "")
	}
	return ended(gen) + line
}

func archived(ctx context.Context) []string {
	out, _ := run(ctx, "localedef", "--list-archive")
	return strings.Fields(out)
}

// dropLocales deletes the locales that were not there before, and that nothing asks for now.
func dropLocales(ctx context.Context, before string) (err error) {
	lists, _ := filepath.Glob("/var/lib/locales/supported.d/*") // Ubuntu's language packs
	wanted := []string{readLocale()}
	for _, path := range append(lists, localeGen) {
		for _, row := range rows(text(path), 2) {
			wanted = append(wanted, namesOf(row)...)
		}
	}
	for _, name := range sets.Without(archived(ctx), strings.Fields(before)) {
		if !slices.ContainsFunc(wanted, func(w string) bool { return sameLocale(w, name) }) {
			_, failure := run(ctx, "localedef", "--delete-from-archive", name)
			err = errors.Join(err, failure)
		}
	}
	return err
}
