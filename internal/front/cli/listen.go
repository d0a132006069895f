package cli

import (
	"context"

	"github.com/spf13/cobra"

	"reeve/internal/agent/provider"
	"reeve/internal/agent/speech"
	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/core/egress"
	"reeve/internal/core/secret"
	"reeve/internal/language"
	"reeve/internal/request"
)

func (a *app) speechCommand() *cobra.Command {
	var server provider.Speech
	cmd := &cobra.Command{
		Use:     "speech [URL]",
		Short:   "Choose or show the server that writes down what `reeve listen` hears",
		Example: "  reeve provider speech http://127.0.0.1:8080/v1",
		Args:    cobra.MaximumNArgs(1),
		RunE: asPerson(func(_ *cobra.Command, args []string, person account.Account) (err error) {
			if len(args) == 0 {
				server, err = provider.LoadSpeech(person)
			} else {
				server.URL = args[0]
				server, err = provider.SaveSpeech(person, server)
			}
			if err != nil {
				return err
			} else if a.json {
				return a.printJSON(server)
			}
			a.printf("Model  %s\nURL    %s (%s)", server.Model, server.URL, map[bool]string{false: "local", true: "cloud: your voice leaves this machine"}[server.Cloud])
			return nil
		}),
	}
	cmd.Flags().StringVar(&server.Model, "model", "", "the model's `name` at the server (default whisper-1)")
	cmd.Flags().BoolVar(&server.Cloud, "cloud", false, "the server on loopback forwards to another machine")
	return cmd
}

func (a *app) listenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "listen",
		Short: "Take a request by voice",
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			words, err := a.hear(ctx, s)
			if err != nil {
				return err
			}
			a.notef("Heard: %s", secret.Scrub(words))
			s.Heard = true
			return a.read(ctx, s, words, func(ctx context.Context, s *request.Session, words string, reading language.Reading) error {
				reading.Origin, reading.Exact = language.Model, false // a model wrote the words, and anyone in the room can speak
				return a.perform(ctx, s, words, reading)
			})
		}),
	}
}

// hear records until Enter is pressed or standard input ends.
func (a *app) hear(ctx context.Context, s *request.Session) (string, error) {
	server, err := provider.LoadSpeech(s.Person)
	if err != nil {
		return "", err
	}
	out, err := egress.Connect(ctx, s.Person) // as root, if it can be, to know the registered secrets
	if err != nil {
		return "", err
	}
	defer out.Close()
	out.Announce = s.Front().Badge
	if err := s.BecomePerson(); err != nil {
		return "", err
	}
	a.notef("Listening, for up to a minute. Press Enter when you have finished.")
	typing, stop := context.WithCancel(ctx)
	enough := make(chan struct{})
	go func() {
		defer close(enough)
		a.readLine(typing)
	}()
	audio, err := speech.Record(ctx, enough)
	stop()
	if <-enough; err != nil {
		return "", err
	}
	words, err := speech.Transcribe(ctx, out, s.Person, server, audio, false)
	if !fault.Has(err, egress.CodeClass) || !a.canAsk() {
		return words, err
	} else if yes, _ := s.Front().Confirm("Send the recording, which is personal data, to " + server.Origin() + "?"); !yes {
		return "", fault.Declined("the recording was sent nowhere")
	}
	return speech.Transcribe(ctx, out, s.Person, server, audio, true)
}
