package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"reeve/internal/base/fault"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/secret"
	"reeve/internal/request"
)

func (a *app) secretCommand() *cobra.Command {
	var binding secret.Binding
	add := &cobra.Command{
		Use:   "add [NAME]",
		Short: "Register a value, from standard input, that must never reach a model",
		Example: `  reeve secret add < token.txt
  reeve secret add github --origin https://api.github.com`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("a secret's value comes from standard input, never from an argument")
			}
			return nil
		},
		RunE: a.withSession(func(ctx context.Context, s *request.Session, args []string) error {
			binding.Name = strings.Join(args, "")
			return a.addSecret(ctx, s, binding)
		}),
	}
	add.Flags().StringVar(&binding.Origin, "origin", "", "let secret://NAME stand for the value in requests to this `URL`")
	add.Flags().StringVar(&binding.Program, "program", "", "let secret://NAME stand for the value in this `PROGRAM`'s environment")
	cmd := &cobra.Command{Use: "secret", Short: "Register values that egress refuses to send", RunE: a.withSession(a.listSecrets)}
	cmd.AddCommand(add,
		&cobra.Command{Use: "list", Short: "List the fingerprints of the registered secrets", RunE: a.withSession(a.listSecrets)},
		&cobra.Command{Use: "forget FINGERPRINT|NAME", Short: "Forget a secret", Args: cobra.ExactArgs(1), RunE: a.withSession(a.forgetSecret)},
	)
	return cmd
}

func (a *app) addSecret(ctx context.Context, s *request.Session, binding secret.Binding) (err error) {
	if binding.Program != "" {
		if binding.Program, err = realProgram(binding.Program); err != nil {
			return fault.Usage("cannot bind the secret: %w", err)
		}
	}
	if binding, err = binding.Check(); err != nil {
		return err
	}
	var typed []byte
	if a.canAsk() {
		typed, err = a.password(ctx, "Value (not shown):")
	} else {
		typed, err = until(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(a.in, 2*secret.MaxLength)) })
	}
	if err != nil {
		return err
	}
	defer clear(typed)
	// A file ends in a line feed, and may start with a byte order mark; the secret has neither.
	value := bytes.TrimSpace(bytes.TrimPrefix(typed, []byte("\ufeff")))
	if bytes.HasPrefix(value, []byte("\xff\xfe")) || bytes.HasPrefix(value, []byte("\xfe\xff")) {
		return fault.Usage("cannot add the secret: it was saved as UTF-16, and would not match as text").Then("Save it as UTF-8.")
	} else if len(typed) == 2*secret.MaxLength {
		value = typed // there is more, so it is too long however it is trimmed
	}
	if err := secret.CheckValue(value); err != nil {
		return err
	}
	added, err := s.Keeper.AddSecret(ctx, protocol.AddSecret{Value: value, Binding: binding})
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(added)
	}
	a.printf("Registered %s until the next reboot.", added.Label())
	return nil
}

// realProgram returns the file that a program's name or path leads to.
func realProgram(name string) (path string, err error) {
	if path, err = exec.LookPath(name); err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return "", fmt.Errorf("there is no program %s", name)
	}
	return filepath.EvalSymlinks(path)
}

func (a *app) listSecrets(ctx context.Context, s *request.Session, _ []string) error {
	reply, err := s.Keeper.ListSecrets(ctx)
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(reply.Secrets)
	} else if len(reply.Secrets) == 0 {
		a.printf("No secrets are registered.")
		return nil
	}
	rows := []string{"FINGERPRINT\tNAME\tBOUND TO"}
	for _, e := range reply.Secrets {
		rows = append(rows, e.Fingerprint+"\t"+cmp.Or(e.Name, "-")+"\t"+cmp.Or(strings.TrimSpace(e.Origin+" "+e.Program), "-"))
	}
	a.printColumns(rows)
	return nil
}

func (a *app) forgetSecret(ctx context.Context, s *request.Session, args []string) error {
	gone, err := s.Keeper.ForgetSecret(ctx, args[0])
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(gone)
	}
	a.printf("Forgot %s.", gone.Label())
	return nil
}

func (a *app) scrubCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "scrub",
		Short:   "Copy standard input to standard output, with credentials removed",
		Example: "  journalctl -b | reeve scrub > boot.log",
		RunE: func(cmd *cobra.Command, _ []string) error {
			set, err := secret.Machine().Load()
			if err != nil {
				set = new(secret.Set)
				a.notef("reeve: only known shapes are removed: %v", err)
			}
			shapes := secret.NewScrubber(a.out)
			values := set.Matcher(secret.Entry.Label).Mask(shapes)
			_, err = until(cmd.Context(), func() ([]byte, error) {
				if _, err := io.Copy(values, a.in); err != nil {
					return nil, fault.Failed("cannot scrub: %w", err)
				}
				return nil, errors.Join(values.Close(), shapes.Close())
			})
			return err
		},
	}
}
