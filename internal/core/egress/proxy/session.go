package proxy

import (
	"context"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/egress"
	"reeve/internal/core/egress/ledger"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
)

const description = `# The only way out for reeve's own HTTP. A connection has at most one route, which ends with it.
interface org.reeve.egress

type Route (
  kind: string, origin: ?string, methods: ?[]string, paths: ?[]string, redirects: ?[]string,
  principal: string, class: string, consent: ?bool, cloud: ?bool, key_style: ?string
)
type Entry (
  time: string, uid: int, principal: string, host: string, class: string, cloud: bool,
  sent: ?int, received: ?int, outcome: string
)
type Refusal (class: string, code: ?string, message: string, remedy: ?string)

# Takes the socket on which to serve HTTP and then, if there is one, the key's file.
method Open(route: Route, proxy: ?string, no_proxy: ?string) -> ()
method Raise(class: string, consent: ?bool) -> ()
method Refusal() -> (fault: ?Refusal)
method Status() -> (airgap: bool, spent: int, budget: int, stopped: ?string)
method Ledger(limit: int) -> (entries: []Entry)

# Removes registered secrets from a text, for an account that cannot reach the keeper.
method Scrub(text: string) -> (text: string)

error Fault (class: string, code: ?string, message: string, remedy: ?string)
`

// A session is one connection of trusted code.
type session struct {
	server *Server
	route  *route
}

// handle is everything that egress does for a caller.
func (s *session) handle(_ context.Context, call *ipc.Call) (any, error) {
	switch call.Method {
	case "Open":
		return nil, s.open(call)
	case "Raise":
		return nil, s.raise(call)
	case "Refusal":
		return s.refusal(), nil
	case "Status":
		return s.server.status(), nil
	case "Scrub":
		return s.scrub(call)
	case "Ledger":
		return s.list(call)
	}
	return nil, ipc.ErrNoMethod
}

func (s *session) open(call *ipc.Call) (err error) {
	var in egress.OpenCall
	if err := call.Decode(&in); err != nil {
		return err
	} else if s.route != nil || len(call.Files) < 1 || len(call.Files) > 2 {
		return fault.Usage("cannot open a route: a connection has one, with one socket and at most one key")
	}
	if len(call.Files) == 2 {
		in.Route.Key = call.Files[1]
	}
	s.route, err = s.server.open(call.Peer.UID, in, call.Files[0])
	return err
}

func (s *session) raise(call *ipc.Call) error {
	var in egress.RaiseCall
	if err := call.Decode(&in); err != nil {
		return err
	} else if s.route == nil || !in.Class.Valid() {
		return fault.Usage("cannot raise the class: that takes an open route and a data class")
	}
	return s.route.raise(in.Class, in.Consent)
}

func (s *session) refusal() any {
	var latest *fault.Error
	if s.route != nil {
		latest = s.route.refusal.Load()
	}
	return map[string]any{"fault": latest}
}

func (s *session) list(call *ipc.Call) (any, error) {
	var in egress.LedgerCall
	if err := call.Decode(&in); err != nil {
		return nil, err
	} else if in.Limit < 1 || in.Limit > egress.MaxEntries {
		return nil, fault.Usage("cannot list the ledger: the limit is from 1 to %d", egress.MaxEntries)
	}
	entries, err := s.server.ledger.List(in.Limit)
	return map[string]any{"entries": entries}, err
}

// scrub tells a caller who already has a whole value that it is registered, though not as what. So does the
// refusal of a request, and as there, guessing shows in the ledger: each hit has a line, and so has each MiB.
func (s *session) scrub(call *ipc.Call) (any, error) {
	var in struct {
		Text string `json:"text"`
	}
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	secrets, err := s.server.files.Secrets.Load()
	if err != nil {
		return nil, err
	}
	registered := secrets.Matcher(func(secret.Entry) string { return secret.Redacted })
	defer registered.Wipe()
	clean, entry := registered.Scrub(in.Text), ledger.Entry{UID: call.Peer.UID, Principal: policy.Agent, Class: policy.Personal}
	if due := s.server.scrubbed(call.Peer.UID, len(in.Text)); clean != in.Text {
		err = s.server.ledger.Refuse(entry, "secret")
	} else if due {
		err = s.server.ledger.Refuse(entry, "scrub")
	}
	return map[string]string{"text": clean}, err
}

// scrubbed counts an account's bytes, and reports whether they begin another MiB.
func (s *Server) scrubbed(uid uint32, size int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unscrubbed[uid] -= size; s.unscrubbed[uid] >= 0 {
		return false
	}
	s.unscrubbed[uid] = 1 << 20
	return true
}
