// Package confined runs a model's side of a request in reeve-agent, which can reach
// only its provider, through reeve-egress. Everything that comes back from the
// agent is treated as the model's own work: bounded, checked again, and made plain.
package confined

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"reeve/internal/agent/call"
	"reeve/internal/agent/model"
	"reeve/internal/agent/provider"
	"reeve/internal/agent/wasm/reply"
	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/egress"
	"reeve/internal/core/policy"
)

// Options say whose model to run.
type Options struct {
	Person   account.Account
	Settings provider.Settings // from provider.Load

	// Egress, if set, is used and stays the caller's to close. Otherwise the box connects for itself.
	Egress *egress.Client
	// Badge is the Announce of a client that the box makes. If nil, the badge goes to standard error.
	Badge func(egress.Badge)
	// Notice, if set, takes a sentence when a request is trimmed or has to wait.
	Notice func(sentence string)
}

// A Model is a running agent. It keeps no conversation, and is not safe for
// concurrent use. It stays usable after any error.
type Model struct {
	options Options
	egress  *egress.Client
	// Both are nil between a failure and the next call.
	route *egress.Socket
	agent *agent
	used  bool // the route has carried a reply

	class    policy.Class
	consent  bool // the person has agreed to the class
	endpoint model.Endpoint
	room     int // bytes that the model's context is taken to hold
}

// Start starts the agent, on a route of the class Request. The caller must Close the box.
func Start(ctx context.Context, options Options) (*Model, error) {
	if options.Notice == nil {
		options.Notice = func(string) {}
	}
	b := &Model{options: options, egress: options.Egress, class: policy.Request, endpoint: options.Settings.Endpoint()}
	b.room = min(b.endpoint.Room(), ipc.MaxCall/2)
	if b.egress == nil {
		var err error
		if b.egress, err = egress.Connect(ctx, options.Person); err != nil {
			return nil, err
		}
		b.egress.Announce = options.Badge
	}
	if err := b.ready(ctx); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close ends the agent and its route.
func (b *Model) Close() error {
	b.drop()
	if b.options.Egress != nil {
		return nil
	}
	return b.egress.Close()
}

// Class is the data class of the box's requests.
func (b *Model) Class() policy.Class { return b.class }

// Raise makes every later request at least of that class. Call it before such
// data joins the conversation. For a cloud, and a class that the policy does not
// let go unasked, it fails with egress.CodeClass and changes nothing, unless
// consent says that the person has agreed.
func (b *Model) Raise(ctx context.Context, class policy.Class, consent bool) error {
	if b.class.With(class) == b.class {
		return nil
	}
	if err := b.ready(ctx); err != nil {
		return err
	}
	if err := b.route.Raise(ctx, class, consent); err != nil {
		return err
	}
	b.class, b.consent = class, consent
	return nil
}

// Chat returns the model's next message, trimming the oldest of the others if
// they do not fit. onText, if set, takes its text as it arrives. Text is plain;
// a call's Arguments are whatever the model wrote.
func (b *Model) Chat(ctx context.Context, system string, messages []model.Message, tools []model.Tool, onText func(string)) (model.Message, error) {
	m, err := b.send(ctx, model.Request{System: system, Messages: messages, Tools: tools}, onText)
	if err == nil && strings.TrimSpace(m.Text) == "" && len(m.Calls) == 0 {
		// Ollama, for one, silently drops a call to a tool that does not exist.
		b.options.Notice("The model's reply was empty.")
	}
	m.Text = plain.Text(m.Text)
	return m, err
}

// Choose returns the action with which the model answers a request that has a schema.
func (b *Model) Choose(ctx context.Context, request model.Request) (action.Action, error) {
	m, err := b.send(ctx, request, nil)
	if err != nil {
		return nil, err
	}
	return b.Check(ctx, []byte(model.Unfenced(m.Text)))
}

// Rejected is the code of the fault for a model's text that is not an action.
const Rejected = call.Rejected

// Check decodes an action that a model wrote, first in Wasm and then here. It
// never returns one that is the owner's alone, or a reason in the model's words.
func (b *Model) Check(ctx context.Context, text []byte) (action.Action, error) {
	if len(text) > action.MaxSize {
		return nil, fault.Failed("cannot use the model's reply: it is larger than %d bytes", action.MaxSize).WithCode(Rejected)
	}
	if err := b.ready(ctx); err != nil {
		return nil, err
	}
	var checked call.Text
	err := b.agent.call(ctx, call.Check, call.Text{Text: string(text)}, &checked)
	if err != nil {
		if !fault.Has(err, Rejected) {
			b.drop()
		}
		return nil, err
	}
	a, err := action.Decode([]byte(checked.Text))
	if err == nil {
		a, err = reply.Admit(a)
	}
	if err != nil {
		b.drop()
		return nil, fault.Failed("cannot use the model's reply: %s", plain.Clip(err.Error(), maxSentence)).WithCode(Rejected)
	}
	return a, nil
}

// How long a box keeps trying.
const (
	maxAttempts = 3
	maxWait     = 2 * time.Minute // that a provider may ask for
)

func (b *Model) send(ctx context.Context, request model.Request, onText func(string)) (model.Message, error) {
	for attempt := 1; ; attempt++ {
		fitted, trim, err := request.Fit(b.room)
		if err != nil {
			return model.Message{}, err
		} else if trim != (model.Trim{}) {
			b.options.Notice(trim.String())
		}
		result, err := b.attempt(ctx, fitted, onText)
		if err == nil {
			b.used = true
			return result.message, nil
		}
		reused := b.used
		b.drop() // its route may be in the middle of a reply
		if notice, learnt := b.endpoint.Learn(fault.From(err).Code); learnt && !result.began {
			if attempt--; notice != "" { // each quirk is learnt once
				b.options.Notice(notice)
			}
			continue
		}
		if attempt == maxAttempts || result.began {
			return model.Message{}, err
		}
		switch fault.From(err).Code {
		case call.RouteClosed:
		case egress.CodeUnreachable:
			// A server may close a kept connection just as it is used again, as llama.cpp does after a stream.
			if !reused {
				return model.Message{}, err
			}
		case model.Overflow:
			smaller := fitted.Size() * 2 / 3
			if _, _, tooSmall := request.Fit(smaller); tooSmall != nil {
				return model.Message{}, err
			}
			b.room = smaller
		case model.Busy:
			if result.retryAfter > maxWait {
				return model.Message{}, fault.From(err).Then("It asks to be left for %v.", result.retryAfter.Round(time.Second))
			}
			if err := b.wait(ctx, max(result.retryAfter, time.Duration(attempt)*500*time.Millisecond)); err != nil {
				return model.Message{}, err
			}
		default:
			return model.Message{}, err
		}
	}
}

func (b *Model) wait(ctx context.Context, pause time.Duration) error {
	b.options.Notice(fmt.Sprintf("The provider is busy. Trying again in %v.", pause.Round(100*time.Millisecond)))
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *Model) attempt(ctx context.Context, request model.Request, onText func(string)) (outcome, error) {
	settings := b.options.Settings
	body, err := b.endpoint.Body(request)
	if err == nil && len(body) > ipc.MaxCall*3/4 {
		err = fault.Failed("cannot ask the model: the request is larger than %d KiB", ipc.MaxCall*3/4>>10).WithCode(model.Overflow)
	}
	if err == nil {
		err = provider.CheckKeyless(b.options.Person, body) // before the agent sees it
	}
	if err == nil {
		err = b.ready(ctx)
	}
	if err != nil {
		return outcome{}, err
	}
	limit := time.Duration(settings.Timeout) * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fault.Failed("cannot get an answer: the model took longer than %v", limit).
		Then("Try a smaller model, or allow more with `reeve provider set … --timeout SECONDS`."))
	defer cancel()
	result, err := b.agent.chat(ctx, call.Question{Endpoint: b.endpoint, Request: request}, onText)
	if fault.Has(err, blamesEgress) {
		// Only egress's own word can make a failure a refusal.
		if refusal := b.route.Refusal(ctx); refusal != nil && !fault.Has(refusal, ipc.Gone) {
			err = refusal
		}
	}
	if fault.Has(err, egress.CodeUnreachable) && !settings.Cloud {
		err = fault.From(err).Then("Check that the model's server is running, and its address with `reeve provider show`.")
	}
	return result, err
}

// ready starts an agent, on a new route, unless one is running.
func (b *Model) ready(ctx context.Context) error {
	if b.agent != nil {
		return nil
	}
	settings := b.options.Settings
	dialect, known := settings.Kind.Dialect()
	if !known {
		return errors.New("cannot ask a model: its settings have not been loaded")
	}
	key, err := provider.OpenKey(b.options.Person)
	if err != nil {
		return err
	}
	defer key.Close()
	route, err := b.egress.Open(ctx, egress.Route{
		Kind: egress.Provider, Origin: settings.Origin(), Cloud: settings.Cloud,
		Paths:     []string{strings.TrimPrefix(b.endpoint.Address(), settings.Origin())},
		Principal: policy.Agent, Class: b.class, Consent: b.consent,
		Key: key, KeyStyle: cmp.Or(egress.KeyStyle(dialect.KeyStyle), egress.Bearer),
	})
	if err != nil {
		return err
	}
	defer route.File.Close()
	if b.agent, err = startAgent(ctx, b.options.Person, route.File); err != nil {
		route.Close()
		return err
	}
	b.route = route
	return nil
}

func (b *Model) drop() {
	if b.agent != nil {
		b.route.Close()
		b.agent.stop()
		b.route, b.agent, b.used = nil, nil, false
	}
}
