package cli

import (
	"bytes"
	"cmp"
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"reeve/internal/agent/confined"
	"reeve/internal/agent/model"
	"reeve/internal/agent/provider"
	"reeve/internal/base/account"
	"reeve/internal/base/fault"
)

func (a *app) providerCommands() []*cobra.Command {
	var settings provider.Settings
	set := &cobra.Command{
		Use:   "set ollama|openai|anthropic --model NAME",
		Short: "Choose the model",
		Long:  "Choose the model. The kind openai is any server that speaks URL/chat/completions, such as llama.cpp.",
		Example: `  reeve provider set ollama --model qwen3:4b
  reeve provider set openai --model local --url http://127.0.0.1:8080/v1`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: []string{string(model.Ollama), string(model.OpenAI), string(model.Anthropic)},
		RunE: asPerson(func(_ *cobra.Command, args []string, person account.Account) error {
			settings.Kind = model.Kind(args[0])
			_, dropped, err := provider.Save(person, settings)
			if dropped {
				a.notef("The key was for another address, and has been removed.")
			}
			if err != nil {
				return err
			}
			return a.showProvider(person)
		}),
	}
	flags := set.Flags()
	flags.StringVar(&settings.Model, "model", "", "the model's `name` at the provider")
	flags.StringVar(&settings.URL, "url", "", "the provider's address, where it is not the usual one")
	flags.BoolVar(&settings.Cloud, "cloud", false, "the server on loopback forwards to another machine")
	flags.IntVar(&settings.Context, "context", 0, "the model's context in `tokens` (default 16384, or 128000 in a cloud)")
	flags.IntVar(&settings.Timeout, "timeout", 0, "the limit on one reply in `seconds` (default 300)")

	show := asPerson(func(_ *cobra.Command, _ []string, person account.Account) error { return a.showProvider(person) })
	parent := &cobra.Command{Use: "provider", Short: "Choose the model that reads what the parser cannot", Args: cobra.NoArgs, RunE: show}
	parent.AddCommand(set,
		&cobra.Command{Use: "key", Short: "Store the provider's key, read from standard input", Args: noKeyInArguments, RunE: asPerson(a.storeKey)},
		&cobra.Command{Use: "show", Short: "Show the provider, and whether it has a key", RunE: show},
		&cobra.Command{Use: "check", Short: "Make one structured call and one tool call, and say what works", Args: cobra.NoArgs, RunE: a.checkProvider},
		a.clearProviderCommand(), a.speechCommand(),
	)
	return []*cobra.Command{parent, a.evalCommand()}
}

// asPerson runs a command as the person, so that under sudo the files are theirs.
func asPerson(run func(*cobra.Command, []string, account.Account) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		person, err := account.Person()
		if err == nil {
			err = person.Become()
		}
		if err != nil {
			return err
		}
		return run(cmd, args, person)
	}
}

// noKeyInArguments is cobra.NoArgs, which would print the key.
func noKeyInArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fault.Usage("cannot take a key as an argument, where other programs and the shell's history see it: give it on standard input")
	}
	return nil
}

func (a *app) storeKey(cmd *cobra.Command, _ []string, person account.Account) error {
	var source io.Reader = a.in
	if term.IsTerminal(int(a.in.Fd())) {
		key, err := a.password(cmd.Context(), "Key: ")
		if err != nil {
			return err
		}
		defer clear(key)
		source = bytes.NewReader(key)
	}
	if _, err := until(cmd.Context(), func() ([]byte, error) { return nil, provider.SaveKey(person, source) }); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]bool{"key": true})
	}
	a.notef("The key is stored, for your account alone.")
	return nil
}

func (a *app) clearProviderCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "clear", Short: "Forget the provider and its key, or the key alone"}
	keyOnly := cmd.Flags().Bool("key", false, "forget only the key")
	cmd.RunE = asPerson(func(_ *cobra.Command, _ []string, person account.Account) error {
		forget := provider.Clear
		if *keyOnly {
			forget = provider.ClearKey
		}
		if err := forget(person); err != nil {
			return err
		}
		return a.showProvider(person)
	})
	return cmd
}

func (a *app) showProvider(person account.Account) error {
	settings, err := provider.Load(person)
	switch unset := fault.Has(err, provider.Unset); {
	case unset && a.json:
		return a.printJSON(nil)
	case unset:
		a.printf("No provider is set, so no request goes to a model.")
		return nil
	case err != nil:
		return err
	}
	key, err := provider.OpenKey(person)
	if err != nil {
		return err
	}
	defer key.Close()
	if a.json {
		return a.printJSON(struct {
			provider.Settings
			Key bool `json:"key"`
		}{settings, key != nil})
	}
	where, keyState := "local", "stored"
	if settings.Cloud {
		where = "cloud: requests leave this machine"
	}
	if key == nil {
		keyState = "none; if the provider needs one, run `reeve provider key`"
	}
	a.printf("Provider  %s\nModel     %s\nURL       %s (%s)\nKey       %s\nLimits    %d tokens of context, %d s for a reply",
		settings.Kind, settings.Model, settings.URL, where, keyState, settings.Context, settings.Timeout)
	return nil
}

func personsModel() (person account.Account, settings provider.Settings, err error) {
	if person, err = account.Person(); err == nil {
		settings, err = provider.Load(person)
	}
	return person, settings, err
}

func (a *app) checkProvider(cmd *cobra.Command, _ []string) error {
	person, settings, err := personsModel()
	if err != nil {
		return err
	}
	m, err := confined.Start(cmd.Context(), confined.Options{Person: person, Settings: settings,
		Badge: front{app: a}.Badge, Notice: front{app: a}.Tell})
	if err != nil {
		return err
	}
	defer m.Close()
	probes := m.Probe(cmd.Context())
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	for _, p := range probes {
		if !p.Works {
			err = exitCode(fault.ExitCode(p.Error))
		}
		if a.json {
			continue
		} else if p.Works {
			a.printf("works  %s, for %s", p.Name, p.For)
		} else {
			a.printf("fails  %s, for %s: %s. %s", p.Name, p.For, p.Error.Message, p.Error.Remedy)
		}
	}
	if a.json {
		return cmp.Or(a.printJSON(map[string]any{"model": settings.Model, "checks": probes}), err)
	}
	return err
}
