package ident

import (
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/plain"
)

// A SystemSetting is something about the machine that has one value. Where each account has its own, an action
// gives the bare name, and the genome and a plan add the account: "shell@ada".
type SystemSetting string

// The settings.
const (
	Timezone         SystemSetting = "timezone"
	AutomaticUpdates SystemSetting = "automatic-updates"
	TimeSync         SystemSetting = "time-sync"
	Hostname         SystemSetting = "hostname"
	Locale           SystemSetting = "locale"
	Keyboard         SystemSetting = "keyboard"
	Editor           SystemSetting = "editor"
	Browser          SystemSetting = "browser"
	Shell            SystemSetting = "shell"
	Swap             SystemSetting = "swap"
)

type settingRow struct {
	noun     string // its name in everyday words
	root     string // its option root; with none, it is the owner's alone
	form     valueForm
	personal bool // each account has its own
}

func settings() map[SystemSetting]settingRow {
	return map[SystemSetting]settingRow{
		Firewall:      {noun: "firewall", form: choiceForm("on", "off")},
		PasswordLogin: {noun: "SSH password login", form: choiceForm("on", "off")},
		RootLogin:     {noun: "SSH root login", form: choiceForm("on", "off")},

		Timezone:         {noun: "time zone", root: "desktop", form: wordForm("/_+-", "a name such as Europe/Berlin")},
		AutomaticUpdates: {noun: "scope of automatic updates", form: choiceForm("off", "security", "all")},
		TimeSync:         {noun: "time sync", root: "services", form: choiceForm("on", "off")},
		Hostname:         {noun: "host name", root: "services", form: hostnameForm()},
		Locale:           {noun: "language", root: "desktop", form: wordForm("_.@-", "a locale such as en_GB.UTF-8")},
		Keyboard:         {noun: "keyboard layout", root: "desktop", form: keyboardForm()},
		Editor:           {noun: "default editor", root: "desktop", form: wordForm("._+-", "a command's name, such as vim")},
		Browser:          {noun: "default browser", root: "desktop", form: wordForm("._+-", "a command's name, such as firefox")},
		Shell:            {noun: "login shell", root: "user", form: wordForm("._+-", "a command's name, such as zsh"), personal: true},
		Swap:             {noun: "swap file", root: "hardware", form: swapForm()},
	}
}

// Values lists the settings.
func (SystemSetting) Values() (names []string) {
	for name := range settings() {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return names
}

// Bare is the setting without its account.
func (s SystemSetting) Bare() SystemSetting {
	name, _, _ := strings.Cut(string(s), "@")
	return SystemSetting(name)
}

// Account is the one whose setting this is, or "".
func (s SystemSetting) Account() string {
	_, account, _ := strings.Cut(string(s), "@")
	return account
}

// For returns an account's own setting or, where the machine has one for all, that.
func (s SystemSetting) For(account string) SystemSetting {
	if !settings()[s].personal {
		return s
	}
	return s + "@" + SystemSetting(account)
}

// Noun is the setting's name in everyday words.
func (s SystemSetting) Noun() string {
	if account := s.Account(); account != "" {
		return settings()[s.Bare()].noun + " of " + account
	}
	return settings()[s].noun
}

// Root is the option root that holds the setting. One with none is the owner's alone.
func (s SystemSetting) Root() string { return settings()[s.Bare()].root }

// Check bounds the form of a value for a bare setting. Only the machine knows which values there are.
func (s SystemSetting) Check(value string) error {
	if err := CheckEnum("setting", s); err != nil {
		return err
	}
	if form := settings()[s].form; !form.fits(value) {
		return fmt.Errorf("%.70q is not a value for the %s, which takes %s", value, s.Noun(), form.says)
	}
	return nil
}

// CheckName refuses a name that a genome or a plan cannot hold: it has an account exactly where the setting is personal.
func (s SystemSetting) CheckName() error {
	if err := CheckEnum("setting", s.Bare()); err != nil {
		return err
	}
	account := s.Account()
	if s != s.Bare().For(account) || s != s.Bare() && !wordForm("._-@$", "").fits(strings.TrimLeft(account, "_")) {
		return fmt.Errorf("%.70q is not a setting: write %s", string(s), s.Bare().For("ACCOUNT"))
	}
	return nil
}

// CheckEntry is Check for an entry of a genome or a plan.
func (s SystemSetting) CheckEntry(value string) error {
	if err := s.CheckName(); err != nil {
		return err
	}
	return s.Bare().Check(value)
}

// A valueForm bounds a setting's values, and says how.
type valueForm struct {
	fits func(string) bool
	says string
}

func choiceForm(values ...string) valueForm {
	return valueForm{func(v string) bool { return slices.Contains(values, v) }, "one of " + strings.Join(values, ", ")}
}

// wordForm is up to 64 letters, digits and the marks given, and does not begin with a mark.
func wordForm(marks, says string) valueForm {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return valueForm{func(v string) bool {
		return len(v) <= 64 && plain.MadeOf(v, alphanumeric+marks) && plain.MadeOf(v[:1], alphanumeric)
	}, says}
}
