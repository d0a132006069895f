// Command reeve-channel makes and publishes an update channel, and verifies one
// for reeve. It is a program of its own so that reeve does not link go-tuf.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/channel"
	"reeve/internal/channel/tuf"
	"reeve/internal/core/egress"
)

func main() {
	root := &cobra.Command{
		Use:   "reeve-channel",
		Short: "Make and publish an update channel as static files",
		Long:  "A KEY is an SSH private key's file, or the .pub file of a key in ssh-agent.",

		SilenceErrors: true, SilenceUsage: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(
		&cobra.Command{Use: "fetch URL STATE", Hidden: true, Args: cobra.ExactArgs(2), RunE: fetch},
		maintain("init DIR", "Make an empty channel and its online keys", []string{"root-key", "release-key"},
			func(r tuf.Repository, keys []tuf.Key, _ []string) error {
				pin, err := r.Init(keys[0], keys[1])
				if err == nil {
					fmt.Printf("Owners pin %s. Take the root key offline.\n", pin)
				}
				return err
			}),
		maintain("publish DIR MANIFEST", "Sign a manifest, and make it the channel's", []string{"release-key"},
			func(r tuf.Repository, keys []tuf.Key, args []string) error {
				manifest, err := durable.Read(args[1], channel.MaxManifest)
				if err != nil {
					return fmt.Errorf("cannot read the manifest: %w", err)
				}
				return r.Publish(manifest, keys[0])
			}),
		maintain("refresh DIR", "Sign a new snapshot and timestamp; run it daily", nil,
			func(r tuf.Repository, _ []tuf.Key, _ []string) error { return r.Refresh() }),
		maintain("rotate-online DIR", "Replace the snapshot and timestamp keys", []string{"root-key"},
			func(r tuf.Repository, keys []tuf.Key, _ []string) error { return r.RotateOnline(keys[0]) }),
		maintain("rotate-release DIR", "Replace the release key; then publish again", []string{"root-key", "new-key"},
			func(r tuf.Repository, keys []tuf.Key, _ []string) error { return r.RotateRelease(keys[0], keys[1]) }),
		maintain("rotate-root DIR", "Replace the root key", []string{"root-key", "new-key"},
			func(r tuf.Repository, keys []tuf.Key, _ []string) error { return r.RotateRoot(keys[0], keys[1]) }),
	)
	if cmd, err := root.ExecuteC(); err != nil {
		f, ours := err.(*fault.Error)
		if !ours {
			f = fault.Usage("%w", err).Then("See `%s --help`.", cmd.CommandPath())
		}
		fmt.Fprintln(os.Stderr, "reeve-channel:", plain.Text(f.Message))
		if f.Remedy != "" {
			fmt.Fprintln(os.Stderr, f.Remedy)
		}
		os.Exit(fault.ExitCode(f))
	}
}

// maintain returns a command on the repository that its first argument names.
// It opens a key for each of keyFlags, and holds the repository's lock.
func maintain(use, short string, keyFlags []string, run func(tuf.Repository, []tuf.Key, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(strings.Count(use, " "))}
	online := cmd.Flags().String("online-keys", "", "the `FOLDER` of the snapshot and timestamp keys")
	for _, name := range keyFlags {
		cmd.Flags().String(name, "", "a `KEY`: a private key's file, or the .pub file of one in ssh-agent")
	}
	for _, name := range slices.Concat(keyFlags, []string{"online-keys"}) {
		cmd.MarkFlagRequired(name)
	}
	work := func(args []string) error {
		var keys []tuf.Key
		for _, name := range keyFlags {
			key, err := tuf.OpenKey(cmd.Flag(name).Value.String(), os.Getenv("SSH_AUTH_SOCK"))
			if err != nil {
				return err
			}
			keys = append(keys, key)
		}
		if err := durable.Mkdir(*online, 0o700); err != nil {
			return err
		}
		unlock, err := durable.Lock(filepath.Join(*online, "lock"))
		if err != nil {
			return err
		}
		defer unlock()
		return run(tuf.Repository{Dir: args[0], Online: *online, Now: time.Now()}, keys, args)
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := work(args); err != nil {
			return fault.From(err)
		}
		return nil
	}
	return cmd
}

// fetch is what reeve runs. The pinned root is on standard input, and an egress route is descriptor 3.
func fetch(_ *cobra.Command, args []string) error {
	pinned, err := durable.ReadAll(os.Stdin, 1<<20)
	if err != nil {
		return err
	}
	client, err := egress.HTTPClient(os.NewFile(3, "route"))
	if err != nil {
		return err
	}
	var answer channel.Answer
	if answer.Manifest, err = tuf.Fetch(client, args[0], pinned, args[1], time.Now()); err != nil {
		answer = channel.Answer{Error: fault.From(err)}
		answer.Error.Message = plain.Line(answer.Error.Message)
	}
	return json.MarshalWrite(os.Stdout, answer)
}
