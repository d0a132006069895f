// Package appimage finds the AppImage that a GitHub repository publishes. It
// builds every request itself, from validated names, and runs nothing.
package appimage

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/core/egress"
	"reeve/internal/core/host"
	"reeve/internal/core/policy"
)

const apiOrigin = "https://api.github.com"

// A Finder asks GitHub.
type Finder struct {
	API, Downloads *http.Client
	Architecture   string
	Report         host.Report
}

// NewFinder returns a finder whose every request goes through egress.
func NewFinder(client *egress.Client, who policy.Principal, architecture string, report host.Report) Finder {
	return Finder{
		// What is looked for comes from the person's words.
		API: client.HTTP(egress.Route{Kind: egress.Download, Origin: apiOrigin, Paths: []string{"/repos/", "/search/repositories"}, Principal: who, Class: policy.Request}),
		Downloads: client.HTTP(egress.Route{
			Kind: egress.Download, Origin: "https://github.com", Redirects: []string{"https://*.githubusercontent.com"}, Principal: who, Class: policy.Public,
		}),
		Architecture: architecture, Report: report,
	}
}

// Absent is the code of a fault for a repository that has no AppImage to offer.
const Absent = "no-appimage"

// get decodes one page, and reports whether another follows. The caller counts
// pages itself, so that GitHub's links choose no address.
func (f Finder) get(ctx context.Context, path string, value any) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, apiOrigin+path, nil)
	if err != nil {
		return false, err
	}
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	request.Header.Set("User-Agent", "reeve/"+layout.Version)
	response, err := f.API.Do(request)
	if err != nil {
		return false, egress.Cause(err)
	}
	defer response.Body.Close()
	body, err := durable.ReadAll(response.Body, 16<<20)
	if err == nil && response.StatusCode != http.StatusOK {
		return false, refusal(response)
	}
	if err == nil {
		err = json.Unmarshal(body, value, jsontext.AllowInvalidUTF8(true))
	}
	if err != nil {
		return false, fmt.Errorf("cannot read GitHub's reply: %w", err)
	}
	return strings.Contains(response.Header.Get("Link"), `rel="next"`), nil
}

// refusal follows GitHub's rule for rate limits: Retry-After if it is given,
// else the reset time if nothing remains, else a minute.
func refusal(response *http.Response) error {
	header, status := response.Header, response.StatusCode
	seconds, noRetry := strconv.Atoi(header.Get("Retry-After"))
	spent := header.Get("X-Ratelimit-Remaining") == "0"
	switch {
	case status == http.StatusNotFound:
		return fault.Failed("GitHub has no such public repository").WithCode(Absent)
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && (spent || noRetry == nil):
		wait := time.Minute
		if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); noRetry == nil {
			wait = time.Duration(seconds) * time.Second
		} else if spent && err == nil {
			wait = time.Until(time.Unix(reset, 0))
		}
		return fault.Failed("GitHub's rate limit for this address is used up").
			Then("Try again in %d minute(s).", max(int(wait.Minutes()+0.99), 1))
	}
	return fault.Failed("GitHub answered %d %s", status, http.StatusText(status))
}
