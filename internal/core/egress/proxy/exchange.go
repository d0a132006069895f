package proxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/egress"
	"reeve/internal/core/egress/ledger"
	"reeve/internal/core/secret"
)

const (
	maxRedirects = 8
	// maxRefusals ends a route whose holder would fill the ledger with them.
	maxRefusals = 100
)

// An exchange is one request of the holder's, through its redirects, to the end of its reply.
type exchange struct {
	route    *route
	w        http.ResponseWriter
	req      *request
	injected *secret.Matcher // what egress added, which the holder must not get back
	replied  bool
}

func (r *route) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	r.refusal.Store(nil)
	x := &exchange{route: r, w: w, injected: new(secret.Matcher)}
	x.injected.Add(secret.Redacted, r.key.value)
	defer x.injected.Wipe()
	err := x.run(in)
	if err == nil {
		return
	}
	// An error can quote what the far end sent.
	f := fault.From(err)
	f.Message = plain.Clip(x.injected.Scrub(f.Message), 600)
	r.refusal.Store(f)
	data, _ := json.Marshal(f)
	encoded := base64.StdEncoding.EncodeToString(data)
	if x.replied {
		w.Header().Set(http.TrailerPrefix+egress.FaultHeader, encoded)
		return
	}
	if r.refusals++; r.refusals >= maxRefusals {
		w.Header().Set("Connection", "close")
	}
	w.Header().Set(egress.FaultHeader, encoded)
	w.WriteHeader(http.StatusBadGateway)
}

func (x *exchange) run(in *http.Request) (err error) {
	r := x.route
	if x.req, err = r.hold(in); err != nil {
		return r.record(err)
	}
	for redirects := 0; ; redirects++ {
		h, out, err := x.prepare(in.Context(), redirects == 0)
		if err != nil {
			return r.record(err)
		}
		next, err := x.fly(h, out)
		if err == nil && next != nil && redirects == maxRedirects {
			err = outside("cannot fetch from %s: it redirects more than %d times", h.host, maxRedirects)
		}
		if err = h.end(err); err != nil || next == nil {
			return err
		}
		x.redirect(next)
	}
}

// prepare checks the request against the rules as they stand now, adds its
// credentials, and opens its line in the ledger.
func (x *exchange) prepare(ctx context.Context, first bool) (*hop, *http.Request, error) {
	r, req, g := x.route, x.req, *x.route.grant.Load()
	rules, err := r.server.admit(r.cloud, g, int64(len(req.body)))
	if err != nil {
		return nil, nil, err
	} else if err := r.search(rules.secrets, req.head, req.body); err != nil {
		return nil, nil, err
	}
	target := req.url
	header, err := req.resolveHeader(rules.secrets, x.injected)
	if err == nil && first { // a handle that the far end wrote is only text
		target, err = req.resolveQuery(rules.secrets, x.injected)
	}
	if err != nil {
		return nil, nil, fault.From(err).WithCode(egress.CodeSecret)
	}
	if secret.Origin(target) == r.Origin {
		r.key.add(header)
	}
	h, err := r.begin(ctx, target, g, rules)
	if err != nil {
		return nil, nil, err
	}
	out := (&http.Request{Method: req.method, URL: target, Header: header, ContentLength: int64(len(req.body))}).WithContext(h.ctx)
	if len(req.body) > 0 {
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(req.body)), nil }
		out.Body, _ = out.GetBody()
	}
	return h, out, nil
}

// redirect points the request at next. Credentials stay with the origin that they were meant for.
func (x *exchange) redirect(next *url.URL) {
	req := x.req
	if secret.Origin(next) != secret.Origin(req.url) {
		for name := range req.header {
			credential := name == "Authorization" || name == "X-Api-Key" || name == "Private-Token"
			if credential || strings.Contains(req.header.Get(name), secret.HandlePrefix) {
				req.header.Del(name)
			}
		}
	}
	req.url, req.head = next, []byte(next.String())
}

// fly sends one request, and passes on its reply or returns where it redirects to.
func (x *exchange) fly(h *hop, out *http.Request) (next *url.URL, err error) {
	if err := h.checkProxied(out.URL); err != nil {
		return nil, err
	}
	reply, err := x.route.transport.RoundTrip(out)
	if err != nil {
		return nil, h.explain("cannot reach", err)
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		if x.route.Kind == egress.Provider {
			return nil, outside("cannot use %s: it answered with a redirect, and none is followed for a provider", h.host).
				Then("Set the provider's URL to where it really is.")
		}
		if next, err = reply.Location(); err != nil {
			return nil, h.explain("cannot follow a redirect from", err)
		}
		return next, x.route.reaches(next)
	}
	// No request asks for either, and a compressed reply could carry the key past the mask.
	encoded := !strings.EqualFold(cmp.Or(reply.Header.Get("Content-Encoding"), "identity"), "identity")
	if reply.StatusCode < http.StatusOK || encoded && !x.injected.Empty() {
		return nil, fault.Failed("cannot use the reply of %s: it is in a form that was not asked for", h.host).WithCode(egress.CodeUnreachable)
	}
	// A declared length is only a claim, but a download that cannot fit is best refused at its start.
	if x.route.Kind == egress.Download && x.route.cloud && out.Method == http.MethodGet && reply.ContentLength > 1<<20 {
		if err := x.route.server.ledger.Room(h.rules.budget, reply.ContentLength-64<<10); err != nil {
			return nil, h.rules.explain(err)
		}
	}
	return nil, h.explain("lost the connection to", x.relay(reply))
}

// returned are the only headers of a reply that the holder sees.
var returned = [...]string{
	"Accept-Ranges", "Content-Encoding", "Content-Range", "Content-Type", "Date", "Etag", "Last-Modified", "Link",
	"Request-Id", "Retry-After", "Retry-After-Ms", "X-Request-Id", "X-Should-Retry",
	"X-Ratelimit-Limit", "X-Ratelimit-Remaining", "X-Ratelimit-Reset",
}

// relay passes each piece of a reply on as it arrives.
func (x *exchange) relay(reply *http.Response) error {
	header := x.w.Header()
	header["Content-Type"] = nil // or it would be guessed
	for _, name := range returned {
		for _, value := range reply.Header[name] {
			header.Add(name, x.injected.Scrub(value))
		}
	}
	if reply.ContentLength >= 0 {
		header.Set(egress.LengthHeader, strconv.FormatInt(reply.ContentLength, 10))
	}
	header.Set(egress.URLHeader, x.injected.Scrub(x.req.url.String()))
	x.w.WriteHeader(reply.StatusCode)
	x.replied = true
	holder := flushing{x.w}
	if _, err := holder.Write(nil); err != nil {
		return err
	}
	masked := x.injected.Mask(holder)
	if _, err := io.Copy(masked, reply.Body); err != nil {
		return err
	}
	return masked.Close()
}

type flushing struct{ w http.ResponseWriter }

// Write fails only when the holder has gone, and reports that as its cancellation.
func (f flushing) Write(p []byte) (int, error) {
	if _, err := f.w.Write(p); err != nil && len(p) > 0 || http.NewResponseController(f.w).Flush() != nil {
		return 0, context.Canceled
	}
	return len(p), nil
}

// outcome is the ledger's word for how an exchange ended.
func outcome(err error) string {
	if err == nil {
		return ledger.Done
	}
	return cmp.Or(strings.TrimPrefix(fault.From(err).Code, "egress-"), "failed")
}
