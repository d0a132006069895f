package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
)

// The codes of faults on which a caller may act.
const (
	Busy     = "provider-busy"    // the same request may succeed later
	Overflow = "context-overflow" // a shorter request may succeed
)

func malformed(why string) error {
	return fault.Failed("cannot use the model's reply: %s", why).Then("Check the provider's kind and address with `reeve provider show`.")
}

func tooLong() error {
	return fault.Failed("cannot use the model's reply: it is longer than the limit of %d KiB, or %d MiB on the wire", MaxText>>10, maxWire>>20)
}

func tooManyCalls() error {
	return fault.Failed("cannot use the model's reply: it calls more than %d tools at once", MaxCalls)
}

func present(value jsontext.Value) bool { return len(value) > 0 && value.Kind() != 'n' }

// complaint finds a provider's words in an error: {"error": "…"} from Ollama,
// and {"error": {"message": "…"}} from the others, which Gemini puts in a list.
func complaint(body []byte) string {
	if list := []jsontext.Value{}; json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var outer struct {
		Error   any    `json:"error"`
		Message string `json:"message"`
	}
	json.Unmarshal(body, &outer) // a gateway's HTML has nothing worth showing
	text, _ := outer.Error.(string)
	if inner, ok := outer.Error.(object); ok {
		text, _ = inner["message"].(string)
	}
	return cmp.Or(text, outer.Message)
}

// quote marks the provider's words as the provider's.
func quote(body []byte) string {
	if text := plain.Clip(complaint(body), 200); text != "" {
		return fmt.Sprintf(" (it says %q)", text)
	}
	return ""
}

func mentions(body []byte, phrases ...string) bool {
	text := strings.ToLower(string(body))
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func overflowed(body []byte) bool {
	return mentions(body,
		"context_length_exceeded", "maximum context length", // OpenAI, vLLM
		"prompt is too long",                                           // Anthropic
		"exceed_context_size_error",                                    // llama.cpp
		"exceeds the context length", "longer than the context length", // Ollama
		"trying to keep the first", "tokens to keep from the initial prompt", // LM Studio
		"exceeds the maximum number of tokens", // Gemini
	)
}

// unpaid finds the limits on spending, which come as a 429 or a 400, and which no wait lifts.
func unpaid(body []byte) bool {
	return mentions(body,
		"insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded", "usage_limit_exceeded", // OpenAI
		"credit balance", "enforced_spend_limit_reached", // Anthropic
	)
}

func overloaded(body []byte) error {
	return fault.Failed("cannot ask the model: the provider is overloaded or not ready%s", quote(body)).WithCode(Busy).Then("Try again later.")
}

func overflow() error {
	return fault.Failed("cannot ask the model: the request is larger than its context").WithCode(Overflow).
		Then("Ask for less, or set the model's real size with `reeve provider set … --context TOKENS`.")
}

// midStream is the fault for an error that comes after a status of 200.
func midStream(event []byte) error {
	if overflowed(event) {
		return overflow()
	} else if mentions(event, "overloaded_error", "server_is_overloaded") {
		return overloaded(event)
	}
	return fault.Failed("cannot get an answer: the provider failed while replying%s", quote(event)).Then("Try again.")
}

// Failure is the fault for a reply whose status is not 200.
func (e Endpoint) Failure(r Request, status int, body []byte) error {
	rejected := fault.Failed("cannot ask the model: the provider rejects the request with status %d%s", status, quote(body))
	switch quirk := (rejection{e, r, status, body}).quirk(); {
	case quirk != "":
		return rejected.WithCode(string(quirk))
	case status >= 300 && status < 400:
		return fault.Failed("cannot ask the model: the provider redirects elsewhere, and reeve follows no redirect").
			Then("Give its final address with `reeve provider set … --url URL`.")
	case status == 401 && e.Kind == Ollama && mentions(body, "signin_url"):
		return fault.Failed("cannot ask the model: Ollama is not signed in to its cloud").Then("Run `ollama signin`.")
	case status == 401 || status == 400 && mentions(body, "api_key_invalid", "api key not valid", "pass a valid api key"): // these quote the key, so their words are not shown
		return fault.Failed("cannot ask the model: the provider wants a valid key").Then("Give one with `reeve provider key`.")
	case status == 403:
		return fault.Failed("cannot ask the model: the provider does not let this key use %s%s", e.Model, quote(body)).
			Then("Check the account's permissions, or give another key with `reeve provider key`.")
	case status == 402 || unpaid(body):
		return fault.Failed("cannot ask the model: the account has no credit left, or has reached a limit on spending").Then("See the provider's billing page.")
	case status == 404 && e.Kind == Ollama && complaint(body) != "":
		return fault.Failed("cannot ask the model: Ollama does not have %s", e.Model).Then("Get it with `ollama pull %s`.", e.Model)
	case status == 404:
		return fault.Failed("cannot ask the model: there is no %s at %s%s", e.Model, e.Address(), quote(body)).
			Then("Check the model and the address with `reeve provider show`.")
	case status == 413 || overflowed(body):
		return overflow()
	case status == 429:
		return fault.Failed("cannot ask the model: the provider is limiting the rate of requests").WithCode(Busy).Then("Try again later.")
	case status == 408 || status == 502 || status == 503 || status == 504 || status == 529:
		return overloaded(body)
	case status >= 500:
		failed := fault.Failed("cannot ask the model: the provider failed with status %d%s", status, quote(body)).Then("Try again later.")
		if !e.Local { // a local server that fails, as for want of memory, fails alike each time
			failed.Code = Busy
		}
		return failed
	}
	return rejected
}
