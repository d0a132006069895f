package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/base/sets"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/host/systemd"
	"reeve/internal/hosts"
)

// A completer returns names, of which those that begin with start are offered. It must be quick, and build and fetch nothing.
type completer func(ctx context.Context, start string) []string

// completions says what can follow each beginning of a request. One that ends in "…" takes any number of names.
func completions() map[string]completer {
	words := func(list ...string) completer { return func(context.Context, string) []string { return list } }
	table := map[string]completer{
		"":                 words(strings.Fields("install remove purge reinstall upgrade downgrade try hold release start stop restart reload enable disable set")...),
		"show":             words(action.Topic("").Values()...),
		"diagnose":         words(action.Area("").Values()...),
		"set":              words(append(action.SystemSetting("").Values(), "up")...),
		"show setting":     words(action.SystemSetting("").Values()...),
		"set up":           words(action.Capability("").Values()...),
		"set timezone":     zones,
		"show package":     onOffer,
		"install …":        onOffer,
		"try …":            onOffer,
		"show service":     services,
		"show logs":        services,
		"diagnose service": services,
	}
	for _, start := range []string{"remove …", "purge …", "upgrade …", "reinstall …", "downgrade …", "hold …", "release …", "why", "show why", "show files"} {
		table[start] = chosen
	}
	for verb := range strings.FieldsSeq("start stop restart reload enable disable") {
		table[verb+" …"] = services
	}
	for _, setting := range action.SystemSetting("").Values() {
		takes := func(value string) bool {
			return action.Validate(action.Set{Setting: action.SystemSetting(setting), Value: value}) == nil
		}
		if takes("off") && !takes("other") { // it is a choice
			table["set "+setting] = words(slices.DeleteFunc(strings.Fields("on off security all"), func(value string) bool { return !takes(value) })...)
		}
	}
	return table
}

// complete is every command's completion of its arguments. It offers files only for a package that is one.
func complete(cmd *cobra.Command, before []string, start string) ([]string, cobra.ShellCompDirective) {
	if cmd.HasParent() && cmd.Annotations["wordy"] == "" {
		before = append([]string{cmd.Name()}, before...)
	}
	table := completions()
	names := table[strings.Join(before, " ")]
	if names == nil && len(before) > 0 {
		names = table[before[0]+" …"]
	}
	if len(before) > 0 && before[0] == "install" && strings.ContainsAny(start[:min(1, len(start))], "./~") {
		return []string{"deb"}, cobra.ShellCompDirectiveFilterFileExt
	} else if names == nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	// Shells evaluate some of what they are offered.
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-._@:/"
	return sets.Sorted(slices.DeleteFunc(names(cmd.Context(), start), func(name string) bool {
		return !strings.HasPrefix(name, start) || !plain.MadeOf(name, harmless)
	})), cobra.ShellCompDirectiveNoFileComp
}

func wordsOf(ctx context.Context, program string, args ...string) []string {
	out, _ := process.Command{Program: program, Args: args}.Output(ctx)
	return strings.Fields(string(out))
}

func zones(ctx context.Context, _ string) []string {
	return wordsOf(ctx, "timedatectl", "list-timezones")
}

func onOffer(ctx context.Context, start string) []string {
	if start == "" {
		return nil
	}
	c, err := catalogue.Existing()
	if err != nil { // until the first request has built it
		return wordsOf(ctx, "apt-cache", "pkgnames", "--", start)
	}
	defer c.Close()
	return c.Names(start, 20_000)
}

func chosen(ctx context.Context, _ string) (names []string) {
	packages, _ := hosts.This().Packages.Chosen(ctx)
	for _, p := range packages {
		names = append(names, p.Name)
	}
	return names
}

func services(ctx context.Context, _ string) (names []string) {
	units, _ := systemd.Names(ctx)
	for _, unit := range units {
		if name, is := strings.CutSuffix(unit, ".service"); is {
			names = append(names, name)
		}
	}
	return names
}
