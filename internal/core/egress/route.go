// Package egress is the way to reeve-egress, through which all of reeve's own
// HTTP goes. Trusted code opens a Route and gets a socket. Whoever holds that
// socket speaks plain HTTP/1.1 on it, and can reach nothing but the route.
package egress

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/core/egress/ledger"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
)

// Limits on what a route carries.
const (
	MaxRequest = 8 << 20  // bytes in a request's body, all held until it is checked
	MaxHeader  = 64 << 10 // bytes in the head of a request or a reply
	MaxKey     = 8 << 10  // bytes in a key's file
	MaxEntries = 50_000   // exchanges in one listing of the ledger
)

// The codes of egress's own faults.
const (
	CodeAirgap      = "egress-airgap"      // the airgap is on, or cannot be read
	CodeBudget      = "egress-budget"      // the day's budget is spent
	CodeSecret      = "egress-secret"      // the request holds a secret or the key, or the secrets cannot be read
	CodeClass       = "egress-class"       // the class needs the person's consent
	CodeRoute       = "egress-route"       // the request, or a redirect, is outside the route
	CodeLimit       = "egress-limit"       // too large, or too many
	CodeLedger      = ledger.Stopped       // the ledger cannot be written
	CodeUnreachable = "egress-unreachable" // the far end cannot be reached, or broke off
)

// A Kind is a set of rules for a route.
type Kind string

// The kinds.
const (
	// Provider is one origin, with the listed methods and paths. A redirect is refused.
	Provider Kind = "provider"
	// Download is GET and HEAD, with Range, at one origin. Redirects are
	// followed to that origin and to those in Redirects.
	Download Kind = "download"
	// Web is GET over HTTPS at any public address, checked after DNS and on each redirect.
	Web Kind = "web"
)

// A KeyStyle is the header in which a key travels.
type KeyStyle string

// The styles.
const (
	Bearer  KeyStyle = "bearer"    // Authorization: Bearer KEY
	XAPIKey KeyStyle = "x-api-key" // X-Api-Key: KEY
)

// A Route is all that the holder of a socket may do.
type Route struct {
	Kind Kind `json:"kind"`
	// Origin is such as "https://api.openai.com", without a path. Only a
	// loopback origin may be http. A Web route has none.
	Origin string `json:"origin,omitempty"`
	// Methods are those of a Provider route; without any, POST.
	Methods []string `json:"methods,omitempty"`
	// Paths are exact, or prefixes if they end in a slash. A Download route
	// without any allows all. They do not bind where a redirect leads.
	Paths []string `json:"paths,omitempty"`
	// Redirects are a Download route's further origins. "https://*.example.org"
	// stands for every host under example.org.
	Redirects []string `json:"redirects,omitempty"`

	Principal policy.Principal `json:"principal"`
	Class     policy.Class     `json:"class"`
	// Consent says that the person agreed to send Class to a cloud. It is
	// needed for a class that the policy's cloud_classes does not list.
	Consent bool `json:"consent,omitzero"`
	// Cloud marks a loopback origin that forwards elsewhere. Others are cloud anyway.
	Cloud bool `json:"cloud,omitzero"`

	// Key, if set, is an open file with the key, which egress adds to requests
	// for Origin. It stays the caller's to close.
	Key      *os.File `json:"-"`
	KeyStyle KeyStyle `json:"key_style,omitempty"`
}

// Loopback reports whether the route's origin is on this machine.
func (r Route) Loopback() bool {
	u, err := url.Parse(r.Origin)
	return err == nil && secret.Loopback(u.Hostname())
}

// ToCloud reports whether what the route carries leaves this machine.
func (r Route) ToCloud() bool { return r.Cloud || !r.Loopback() }

// Check returns r with its origins in canonical form, or a usage fault.
func (r Route) Check() (Route, error) {
	if err := r.check(); err != nil {
		return r, fault.Usage("cannot open a route: %w", err).WithCode(CodeRoute)
	}
	return r, nil
}

func (r *Route) check() (err error) {
	switch {
	case r.Kind != Provider && r.Kind != Download && r.Kind != Web:
		return fmt.Errorf("%q is not a kind of route", r.Kind)
	case !r.Principal.Valid() || !r.Class.Valid():
		return errors.New("it needs a principal and a data class")
	case r.KeyStyle != "" && r.KeyStyle != Bearer && r.KeyStyle != XAPIKey:
		return fmt.Errorf("%q is not a style of key", r.KeyStyle)
	case r.Kind != Provider && len(r.Methods) > 0, r.Kind != Download && len(r.Redirects) > 0,
		r.Kind == Web && (r.Origin != "" || len(r.Paths) > 0 || r.Key != nil):
		return fmt.Errorf("it has a field that a %s route does not take", r.Kind)
	case r.Kind == Provider && len(r.Paths) == 0:
		return errors.New("a provider's route lists its paths")
	case r.Kind == Web:
		return nil
	}
	if r.Origin, err = canonical(r.Origin); err != nil {
		return err
	}
	redirects := make([]string, len(r.Redirects))
	for i, origin := range r.Redirects {
		if redirects[i], err = canonical(origin); err != nil {
			return err
		} else if (Route{Origin: origin}).Loopback() != r.Loopback() {
			return errors.New("its origins are either all on this machine or all elsewhere")
		}
	}
	r.Redirects = redirects
	return nil
}

func canonical(origin string) (string, error) {
	u, err := url.Parse(origin)
	switch {
	case err != nil || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "":
		return "", errors.New("an origin is a scheme, a host and perhaps a port")
	case u.Scheme != "https" && (u.Scheme != "http" || !secret.Loopback(u.Hostname())):
		return "", fmt.Errorf("%s is not on this machine, so it must be reached over https", u.Host)
	}
	return secret.Origin(u), nil
}
