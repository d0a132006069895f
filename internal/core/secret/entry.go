package secret

import (
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
)

// HandlePrefix, followed by a secret's name, stands for its value.
const HandlePrefix = "secret://"

const namePattern = `[A-Za-z0-9_][A-Za-z0-9_-]{0,63}`

var handle = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(HandlePrefix + namePattern) })

// A Binding names a secret, and says where its handle may become its value.
// Every field is optional, but an origin or a program needs a name.
type Binding struct {
	Name    string `json:"name,omitempty"`
	Origin  string `json:"origin,omitempty"`  // such as https://api.github.com
	Program string `json:"program,omitempty"` // an absolute path
}

// An Entry is all that may be shown of a registered secret.
type Entry struct {
	Fingerprint string `json:"fingerprint"`
	Binding
}

// Label is how a message names the secret.
func (e Entry) Label() string {
	if e.Name == "" {
		return e.Fingerprint
	}
	return e.Fingerprint + " (" + e.Name + ")"
}

// Check returns b in its canonical form, or a usage fault.
func (b Binding) Check() (_ Binding, err error) {
	switch {
	case b.Name == "" && (b.Origin != "" || b.Program != ""):
		return b, fault.Usage("cannot bind a secret that has no name").Then("Give it one: `reeve secret add NAME`.")
	case b.Name != "" && Looks(b.Name):
		return b, fault.Usage("cannot add the secret: its name looks like a credential").
			Then("The value comes from standard input, never from an argument.")
	case b.Name != "" && handle().FindString(HandlePrefix+b.Name) != HandlePrefix+b.Name:
		return b, fault.Usage("cannot add the secret: a name is up to 64 letters, digits, - and _").
			Then("The value comes from standard input, never from an argument.")
	case b.Program != "" && (!filepath.IsAbs(b.Program) || len(b.Program) > 4096 || plain.Line(b.Program) != b.Program):
		return b, fault.Usage("cannot bind the secret to %q: that is not a program's absolute path", plain.Clip(b.Program, 80))
	case b.Program != "":
		b.Program = filepath.Clean(b.Program)
	}
	if b.Origin == "" {
		return b, nil
	}
	if !strings.Contains(b.Origin, "://") {
		b.Origin = "https://" + b.Origin
	}
	u, err := url.Parse(b.Origin)
	if err != nil || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" ||
		u.Scheme != "https" && (u.Scheme != "http" || !Loopback(u.Hostname())) {
		return b, fault.Usage("cannot bind the secret: an origin is https://HOST or https://HOST:PORT, with no path")
	}
	b.Origin = Origin(u)
	return b, nil
}

// Origin returns the scheme, host and port of u, in the one form in which origins are compared.
func Origin(u *url.URL) string {
	host := net.JoinHostPort(strings.ToLower(u.Hostname()), u.Port())
	if port := u.Port(); port == "" || port == "443" && u.Scheme == "https" || port == "80" && u.Scheme == "http" {
		host = strings.TrimSuffix(host, ":"+port)
	}
	return u.Scheme + "://" + host
}

// Loopback reports whether a URL's host names this machine.
func Loopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}
