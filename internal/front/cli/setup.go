package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reeve/internal/admin"
	"reeve/internal/base/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/request"
)

const keyUsage = "the `FILE` of the owner's private key, where it is not as recorded or in ssh-agent"

func (a *app) setupCommand() *cobra.Command {
	var in admin.Setup
	cmd := &cobra.Command{
		Use:     "setup",
		Short:   "Record the owner and their key, write the policy and find a model",
		Long:    "Takes each step of first use that has not been taken, so it is safe to run again. With --yes it asks nothing.",
		Example: "  sudo reeve setup\n  sudo reeve --yes setup --owner-key owner.pub\n  sudo reeve setup --rotate --owner-key ~/.ssh/new",
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			if in.Yes = a.yes; in.Rotate && in.Recover {
				return fault.Usage("--rotate and --recover contradict each other")
			}
			if in.Flake != "" {
				in.Flake, _ = filepath.Abs(in.Flake)
			}
			out, err := admin.Of(s).SetUp(ctx, in)
			if a.json {
				if err != nil {
					return err
				}
				return a.printJSON(out)
			}
			if err == nil && !out.Changed {
				a.printf("Nothing to do: reeve is set up.")
			}
			for _, line := range slices.Concat(out.Done, out.Left) {
				a.printf("%s", line)
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&in.OwnerKey, "owner-key", "", "the owner's SSH key: a `FILE` that ends in .pub, or the private key beside one")
	flags.StringVar(&in.Flake, "flake", "", "on NixOS, the `FOLDER` of the system's flake, where /etc/nixos does not lead to it")
	flags.BoolVar(&in.Rotate, "rotate", false, "replace the owner key, by a commit that the old one signs")
	flags.BoolVar(&in.Recover, "recover", false, "replace an owner key that is lost")
	flags.StringVar(&in.OldKey, "key", "", keyUsage)
	flags.StringVar((*string)(&in.Provider.Kind), "provider", "", "the `KIND` of provider: ollama, openai or anthropic")
	flags.StringVar(&in.Provider.Model, "provider-model", "", "the model's `NAME` at the provider")
	flags.StringVar(&in.Provider.URL, "provider-url", "", "the provider's `URL`, where it is not the usual one")
	return cmd
}

// lockCommand returns lock, or unlock.
func (a *app) lockCommand(lock bool) *cobra.Command {
	var keyFile string
	cmd := &cobra.Command{Use: "unlock ROOT", Short: "Release a locked part of the genome", Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs)}
	if lock {
		cmd.Use, cmd.Short = "lock ROOT", "Make a part of the genome the owner's alone, by a signed commit"
	}
	for _, root := range policy.Roots() {
		cmd.ValidArgs = append(cmd.ValidArgs, string(root))
	}
	cmd.Long = cmd.Short + ". ROOT is one of " + strings.Join(cmd.ValidArgs, ", ") + "."
	cmd.Flags().StringVar(&keyFile, "key", "", keyUsage)
	cmd.RunE = a.withSession(func(ctx context.Context, s *request.Session, args []string) error {
		root := policy.Root(args[0])
		order, state := protocol.OwnerCommit{Unlock: root}, "not locked"
		if lock {
			order, state = protocol.OwnerCommit{Lock: root}, "locked: only the owner can change it"
		}
		owner, err := s.Keeper.Owner(ctx)
		if err == nil && slices.Contains(owner.Locked, root) != lock {
			owner, err = admin.Of(s).OwnerCommit(ctx, order, keyFile)
		}
		if err != nil {
			return err
		} else if a.json {
			return a.printJSON(owner)
		}
		a.printf("%s is %s.", genome.FileName(root), state)
		return nil
	})
	return cmd
}
