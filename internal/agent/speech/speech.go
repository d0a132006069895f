// Package speech records the person, and has a server write down the words.
package speech

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/agent/provider"
	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/egress"
	"reeve/internal/core/policy"
	"reeve/internal/desktop/session"
)

// Longest is the limit on one recording.
const Longest = time.Minute

// rate is the number of samples a second, each of 16 bits, in one channel: what Whisper takes.
const rate = 16000

// recorders are the commands that print such samples. The first that is installed is used.
func recorders() []string {
	return []string{
		"parec --raw --format=s16le --rate=16000 --channels=1 --latency-msec=50",
		"pw-record --format=s16 --rate=16000 --channels=1 -",
		"arecord --quiet --file-type=raw --format=S16_LE --rate=16000 --channels=1",
	}
}

// Record returns a WAV file of what the microphone hears until enough is done. The process must run as the person.
func Record(ctx context.Context, enough <-chan struct{}) ([]byte, error) {
	at := slices.IndexFunc(recorders(), func(line string) bool {
		_, missing := process.Find(strings.Fields(line)[0])
		return missing == nil
	})
	if at < 0 {
		return nil, fault.Failed("cannot listen: none of parec, pw-record and arecord is installed").Then("Try `reeve install alsa-utils`.")
	}
	argv := strings.Fields(recorders()[at])
	var heard bytes.Buffer
	command := session.Find(ctx).Command(argv[0], argv[1:]...)
	command.Stdout, command.Timeout = &heard, Longest
	recording, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-enough:
			stop()
		case <-recording.Done():
		}
	}()
	if err := command.Run(recording); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil && recording.Err() == nil && !errors.Is(err, process.ErrTimeout) {
		return nil, fault.Failed("cannot record: %w", err).Then("`reeve diagnose sound` looks for the cause.")
	}
	samples := heard.Bytes()
	if header, found := bytes.CutPrefix(samples, []byte("dns.")); found && len(header) >= 4 { // pw-record 1.4 and later write AU to a pipe
		samples = samples[min(int(binary.LittleEndian.Uint32(header)), len(samples)):]
	}
	if !slices.ContainsFunc(samples, func(b byte) bool { return b != 0 }) { // Whisper makes words up from silence
		return nil, fault.Failed("the microphone gave only silence").Then("It may be muted.")
	}
	return wav(samples[:len(samples)&^1]), nil
}

func wav(samples []byte) []byte {
	const pcm, channels, bytesPerSample = 1, 1, 2
	var file bytes.Buffer
	for _, field := range []any{
		[]byte("RIFF"), uint32(36 + len(samples)), []byte("WAVEfmt "), uint32(16), uint16(pcm), uint16(channels), uint32(rate),
		uint32(rate * bytesPerSample), uint16(bytesPerSample), uint16(8 * bytesPerSample), []byte("data"), uint32(len(samples)), samples,
	} {
		binary.Write(&file, binary.LittleEndian, field)
	}
	return file.Bytes()
}

// Transcribe returns the words in a WAV file, as one plain line. consent says that the person has
// agreed to send it to a cloud; without that, it may fail with egress.CodeClass.
func Transcribe(ctx context.Context, out *egress.Client, person account.Account, server provider.Speech, audio []byte, consent bool) (string, error) {
	const path = "/audio/transcriptions"
	address := strings.TrimSuffix(server.URL, path) + path
	route := egress.Route{Kind: egress.Provider, Origin: server.Origin(), Cloud: server.Cloud, Paths: []string{strings.TrimPrefix(address, server.Origin())},
		Principal: policy.Owner, Class: policy.Personal, Consent: consent}
	if settings, err := provider.Load(person); err == nil && settings.Origin() == server.Origin() { // a key goes only where it was given for
		if route.Key, err = provider.OpenKey(person); err != nil {
			return "", err
		}
		defer route.Key.Close()
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	form.WriteField("model", server.Model)
	form.WriteField("response_format", "json")
	file, _ := form.CreateFormFile("file", "speech.wav") // a buffer takes any write
	file.Write(audio)
	form.Close()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, &body)
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", form.FormDataContentType())
	response, err := out.HTTP(route).Do(request)
	if err != nil {
		return "", egress.Cause(err)
	}
	defer response.Body.Close()
	var reply struct {
		Text *string `json:"text"`
	}
	data, err := durable.ReadAll(response.Body, 64<<10)
	if err != nil || response.StatusCode != http.StatusOK || json.Unmarshal(data, &reply) != nil || reply.Text == nil {
		return "", fault.Failed("cannot use the reply of %s: it has the status %d, and no words", address, response.StatusCode).
			Then("Check the address and the model that `reeve provider speech` shows.")
	}
	if words := plain.Line(*reply.Text); words != "" {
		return words, nil
	}
	return "", fault.Failed("the speech server heard no words")
}
