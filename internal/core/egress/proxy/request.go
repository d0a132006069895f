package proxy

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/core/egress"
	"reeve/internal/core/secret"
)

// forwarded are the only headers of a request that go out. Others could change
// what a request means, as a method override or an upgrade does.
var forwarded = [...]string{
	"Accept", "Accept-Language", "Anthropic-Beta", "Anthropic-Version", "Authorization", "Cache-Control",
	"Content-Type", "If-Match", "If-Modified-Since", "If-None-Match", "If-Range", "Private-Token", "Range",
	"X-Api-Key", "X-Github-Api-Version",
}

// A request is the holder's, whole.
type request struct {
	method string
	url    *url.URL
	header http.Header
	body   []byte
	head   []byte // all else that the holder sent, to be searched
}

func outside(format string, args ...any) *fault.Error {
	return fault.Refused(format, args...).WithCode(egress.CodeRoute)
}

// hold reads all of a request, and checks that it is on the route.
func (r *route) hold(in *http.Request) (*request, error) {
	tooLarge := func() error {
		return fault.Refused("cannot send the request: it is larger than the limit of %d MiB", egress.MaxRequest>>20).WithCode(egress.CodeLimit)
	}
	if in.ContentLength > egress.MaxRequest {
		return nil, tooLarge()
	}
	body, err := io.ReadAll(io.LimitReader(in.Body, egress.MaxRequest+1))
	if err != nil {
		return nil, outside("cannot send the request: it is incomplete")
	} else if len(body) > egress.MaxRequest {
		return nil, tooLarge()
	}
	head := bytes.NewBufferString(in.Method + " " + in.RequestURI + " " + in.Host + "\n")
	in.Header.Write(head)
	req := &request{method: in.Method, url: in.URL, header: http.Header{}, body: body, head: head.Bytes()}
	if req.url.Scheme == "" && req.url.Host == "" {
		origin, _ := url.Parse(r.Origin)
		req.url.Scheme, req.url.Host = origin.Scheme, origin.Host
	}
	for _, name := range forwarded {
		if value := in.Header.Get(name); value != "" {
			req.header.Set(name, value)
		}
	}
	req.header.Set("User-Agent", "reeve/"+layout.Version)
	return req, r.permits(req)
}

// permits does not quote the request, which has not been searched for secrets yet.
func (r *route) permits(req *request) error {
	methods := []string{http.MethodGet}
	switch {
	case len(r.Methods) > 0:
		methods = r.Methods
	case r.Kind == egress.Provider:
		methods = []string{http.MethodPost}
	case r.Kind == egress.Download:
		methods = append(methods, http.MethodHead)
	}
	switch {
	case !slices.Contains(methods, req.method) || req.method == http.MethodConnect:
		return outside("cannot send the request: its route allows only %s", plain.List(methods))
	case r.Kind != egress.Provider && len(req.body) > 0:
		return outside("cannot send the request: its route allows no body")
	case r.Kind == egress.Web:
		return r.reaches(req.url)
	case secret.Origin(req.url) != r.Origin || req.url.User != nil:
		return outside("cannot send the request: its route leads only to %s", r.Origin)
	case len(r.Paths) > 0 && !slices.ContainsFunc(r.Paths, func(p string) bool { return r.covers(p, req.url) }):
		return outside("cannot send the request: its route allows only %s", plain.List(r.Paths))
	}
	return nil
}

// covers reports whether one of the route's paths allows u. A provider's query
// is part of its path. Under a prefix, nothing may be read as a step upwards,
// however often the far end decodes it.
func (r *route) covers(allowed string, u *url.URL) bool {
	asked := cmp.Or(u.EscapedPath(), "/")
	if r.Kind == egress.Provider && (u.RawQuery != "" || u.ForceQuery) {
		return asked+"?"+u.RawQuery == allowed
	}
	return asked == allowed || strings.HasSuffix(allowed, "/") && strings.HasPrefix(asked, allowed) &&
		path.Clean(u.Path) == strings.TrimSuffix(u.Path, "/") && !strings.ContainsAny(u.Path, `\%;`)
}

// reaches checks where a web request, or any redirect, leads. Addresses are judged when dialling.
func (r *route) reaches(u *url.URL) error {
	origin := secret.Origin(u)
	listed := func(allowed string) bool {
		domain, wild := strings.CutPrefix(allowed, "https://*")
		return origin == allowed || wild && strings.HasPrefix(domain, ".") && u.Scheme == "https" && strings.HasSuffix(origin, domain)
	}
	switch {
	case u.Hostname() == "" || len(u.Host) > 260 || u.User != nil:
		return outside("cannot fetch that URL: it must name a host, and no user")
	case r.Kind == egress.Web && u.Scheme != "https":
		return outside("cannot fetch that URL: only https is used")
	case r.Kind != egress.Web && origin != r.Origin && !slices.ContainsFunc(r.Redirects, listed):
		return outside("cannot follow a redirect to %s: it is outside the route", plain.Clip(origin, 100))
	}
	return nil
}

// search refuses texts that hold a registered secret or the route's key.
func (r *route) search(secrets *secret.Set, texts ...[]byte) error {
	registered := secrets.Matcher(secret.Entry.Label)
	defer registered.Wipe()
	for _, text := range texts {
		if label, found := registered.Find(text); found {
			return fault.Refused("cannot send the request: it holds the registered secret %s", label).WithCode(egress.CodeSecret).
				Then("No part of it was sent. Leave the secret out.")
		} else if _, found := r.keyFinder.Find(text); found {
			return fault.Refused("cannot send the request: it holds the provider's key").WithCode(egress.CodeSecret).
				Then("No part of it was sent. Leave the key out.")
		}
	}
	return nil
}

// resolveHeader returns the headers with their handles turned into values, which
// it adds to used. A handle in the body stays text: a body is what a model reads.
func (req *request) resolveHeader(secrets *secret.Set, used *secret.Matcher) (http.Header, error) {
	header := http.Header{}
	for name := range req.header {
		value, err := secrets.Resolve(req.header.Get(name), secret.Origin(req.url), used)
		if err != nil {
			return nil, err
		}
		header.Set(name, value)
	}
	return header, nil
}

// resolveQuery is resolveHeader for the parameters of the URL.
func (req *request) resolveQuery(secrets *secret.Set, used *secret.Matcher) (*url.URL, error) {
	target := *req.url
	parameters := strings.Split(target.RawQuery, "&")
	for i, parameter := range parameters {
		name, escaped, _ := strings.Cut(parameter, "=")
		if value, _ := url.QueryUnescape(escaped); strings.HasPrefix(value, secret.HandlePrefix) {
			value, err := secrets.Resolve(value, secret.Origin(req.url), used)
			if err != nil {
				return nil, err
			}
			parameters[i] = name + "=" + url.QueryEscape(value)
		}
	}
	target.RawQuery = strings.Join(parameters, "&")
	return &target, nil
}
