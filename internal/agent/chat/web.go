package chat

import (
	"context"
	"fmt"
	"html"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/core/egress"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/provenance"
)

// Limits on a web page.
const (
	maxURL      = 2048
	maxPageSize = 2 << 20
	maxPageTime = 30 * time.Second
)

func (c *Conversation) fetchURL(a struct {
	URL string `json:"url"`
}) (Step, error) {
	address, err := url.Parse(a.URL)
	switch {
	case err != nil || len(a.URL) > maxURL || address.Scheme != "https" || address.Host == "" || address.User != nil:
		return Step{Title: "fetch " + a.URL}, fault.Refused("cannot fetch it: only a plain https address of up to %d bytes is fetched", maxURL)
	case secret.Looks(a.URL):
		return Step{Title: "fetch " + a.URL}, fault.Refused("cannot fetch it: the address holds a credential")
	}
	class := policy.Public
	for parameter := range strings.SplitSeq(address.RawQuery, "&") {
		if text, _ := url.QueryUnescape(parameter); strings.Contains(text, secret.HandlePrefix) {
			class = policy.Personal // what a credential opens is not public
		}
	}
	return Step{
		Title:  "fetch " + address.String(),
		Effect: policy.Effect{Reach: policy.Outward},
		Label:  provenance.Label{Kind: provenance.Web, Source: address.Host, Class: class},
		Do:     func(ctx context.Context) (string, error) { return c.fetch(ctx, address.String()) },
	}, nil
}

func (c *Conversation) fetch(ctx context.Context, address string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, maxPageTime)
	defer cancel()
	route := egress.Route{Kind: egress.Web, Principal: policy.Agent, Class: policy.Public}
	if c.private() {
		route.Class, route.Consent = c.class, true // decide has asked, unless the policy lists the class
	}
	socket, err := c.Egress.Open(ctx, route)
	if err != nil {
		return "", err
	}
	defer socket.Close()
	client, err := egress.HTTPClient(socket.File)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", egress.Cause(err)
	}
	defer response.Body.Close()
	return page(response)
}

// page returns the text of a response.
func page(response *http.Response) (string, error) {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch {
	case response.StatusCode != http.StatusOK:
		return "", fault.Failed("cannot fetch the page: its server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	case !strings.HasPrefix(kind, "text/") && !strings.HasSuffix(kind, "json") && !strings.HasSuffix(kind, "xml"):
		return "", fault.Failed("cannot read the page: it is not text")
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxPageSize+1))
	if err != nil {
		return "", egress.Cause(err)
	}
	text := string(body)
	if strings.Contains(kind, "html") {
		text = prose(text)
	}
	if len(body) > maxPageSize {
		text += fmt.Sprintf("\n[the page goes on past %d MiB, which is all that is read]", maxPageSize>>20)
	}
	return text, nil
}

// prose is what a reader would see of a page, roughly. It only saves context: the result is as untrusted as the page.
func prose(markup string) string {
	for _, step := range [][2]string{
		// A pass each. As alternatives, one that is never closed would be followed to the end at every match of another.
		{`(?is)<script\b.*?</script>`, " "},
		{`(?s)<!--.*?-->`, " "},
		{`(?is)<style\b.*?</style>`, " "},
		{`(?is)<svg\b.*?</svg>`, " "},
		{`(?is)<nav\b.*?</nav>`, " "},
		{`(?i)</?(p|div|br|li|tr|h[1-6]|pre|dt|dd|title|section)\b[^>]*>`, "\n"},
		{`(?i)</t[dh]>`, " "},
		{`<[a-zA-Z/!?][^>]*>`, ""},
		{`\s*\n`, "\n"},
	} {
		markup = regexp.MustCompile(step[0]).ReplaceAllString(markup, step[1])
	}
	return strings.TrimSpace(html.UnescapeString(markup))
}
