package proxy

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"reeve/internal/core/egress"
	"reeve/internal/core/egress/ledger"
	"reeve/internal/core/policy"
)

func endless(w http.ResponseWriter, _ *http.Request) {
	for piece := make([]byte, 8192); ; {
		if _, err := w.Write(piece); err != nil {
			return
		}
	}
}

func TestInvariant11TheLedgerHasEveryByteAndNoContent(t *testing.T) {
	r := newRig(t)
	var during []ledger.Entry
	f := r.far(func(w http.ResponseWriter, req *http.Request) {
		during = r.entries()
		says(strings.Repeat("private ", 9000))(w, req)
	})
	_, client := r.hold(provider(f.URL, true))
	if want := (egress.Badge{Host: f.Listener.Addr().String(), Class: policy.Request}); !slices.Equal(r.badges, []egress.Badge{want}) {
		t.Errorf("badges before the request: %v", r.badges)
	}
	must(do(client, "POST", f.URL+"/chat", "private words"))
	if len(during) != 1 || during[0].Outcome != ledger.Unfinished || during[0].Sent != nil {
		t.Errorf("in flight: %+v", during)
	}
	e := r.entries()[0]
	if *e.Sent != f.read.Load() || *e.Received != f.written.Load() || !e.Cloud || e.Class != policy.Request || e.Principal != policy.Agent ||
		int(e.UID) != os.Geteuid() || e.Host != f.Listener.Addr().String() || e.Outcome != ledger.Done {
		t.Errorf("%+v, sent %d and received %d; the far end read %d and wrote %d", e, *e.Sent, *e.Received, f.read.Load(), f.written.Load())
	}
	if text := string(must(os.ReadFile(filepath.Join(r.files.Ledger, "ledger.jsonl")))); strings.Contains(text, "private") || strings.Contains(text, "chat") {
		t.Errorf("content in %s", text)
	}
}

func TestInvariant11APrivateClassNeedsConsentAndNeverFalls(t *testing.T) {
	r := newRig(t)
	f := r.far(says("ok"))
	ctx, personal := t.Context(), provider(f.URL, true)
	personal.Class = policy.Personal
	r.fails(egress.CodeClass)(r.client.Open(ctx, personal))
	personal.Cloud = false
	r.hold(personal)

	socket, client := r.hold(provider(f.URL, true))
	r.fails(egress.CodeClass)(nil, socket.Raise(ctx, policy.Machine, false))
	r.gives("")("", socket.Raise(ctx, policy.Machine, true))
	r.fails(egress.CodeClass)(nil, socket.Raise(ctx, policy.Personal, false))
	r.gives("")("", socket.Raise(ctx, policy.Public, false))
	r.gives("ok")(do(client, "POST", f.URL+"/chat", ""))
	if e := r.entries(); e[len(e)-1].Class != policy.Machine || len(r.badges) != 2 || r.badges[1].Class != policy.Machine {
		t.Errorf("entries %+v, badges %v", e, r.badges)
	}

	_, client = r.hold(provider(f.URL, true))
	r.policy(`cloud_classes = []`)
	r.fails(egress.CodeClass)(do(client, "POST", f.URL+"/chat", ""))
	r.policy(`cloud_classes = [`)
	r.fails("policy-invalid")(do(client, "POST", f.URL+"/chat", ""))
}

func TestInvariant11EndlessStreamsStopAtTheBudget(t *testing.T) {
	const streams = 6
	r := newRig(t)
	r.policy("[budgets]\negress_mib_per_day = 1")
	f := r.far(endless)
	var clients []*http.Client
	for range streams {
		_, client := r.hold(provider(f.URL, true))
		clients = append(clients, client)
	}
	var all sync.WaitGroup
	for _, client := range clients {
		all.Go(func() { r.fails(egress.CodeBudget, "1.0 MiB a day")(do(client, "POST", f.URL+"/chat", "")) })
	}
	all.Wait()
	if s := must(r.client.Status(t.Context())); s.Spent < s.Budget || s.Spent > s.Budget+streams*32<<10 {
		t.Errorf("spent %d of %d", s.Spent, s.Budget)
	}
	r.fails(egress.CodeBudget)(r.client.Open(t.Context(), provider(f.URL, true)))
	large := strings.Repeat("x", 2<<20)
	local := r.far(says(large))
	r.gives(large)(do(r.client.HTTP(provider(local.URL, false)), "POST", local.URL+"/chat", large))
}

func TestWhatCannotFitInTheBudgetIsRefusedAtItsStart(t *testing.T) {
	r := newRig(t)
	r.policy("[budgets]\negress_mib_per_day = 1")
	f := r.far(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Length", "1000000000")
		endless(w, req)
	})
	r.fails(egress.CodeBudget)(do(r.client.HTTP(provider(f.URL, true)), "POST", f.URL+"/chat", strings.Repeat("x", 2<<20)))
	r.untouched(f)
	route := download(f.URL)
	route.Cloud = true
	r.fails(egress.CodeBudget)(r.client.HTTP(route).Get(f.URL))
}

func TestInvariant11TheAirgapCutsWhatIsInFlight(t *testing.T) {
	r := newRig(t)
	var arrived, cut, holders sync.WaitGroup
	f := r.far(func(w http.ResponseWriter, req *http.Request) {
		defer cut.Done()
		if string(must(io.ReadAll(req.Body))) == "begun" {
			w.(http.Flusher).Flush()
		}
		arrived.Done()
		<-req.Context().Done()
	})
	_, idle := r.hold(provider(f.URL, true))
	for _, stage := range []string{"silent", "begun"} {
		arrived.Add(1)
		cut.Add(1)
		_, client := r.hold(provider(f.URL, true))
		holders.Go(func() { r.fails(egress.CodeAirgap)(do(client, "POST", f.URL+"/chat", stage)) })
	}
	arrived.Wait()
	r.files.Airgap.Raise()
	cut.Wait()
	holders.Wait()
	r.fails(egress.CodeAirgap)(do(idle, "POST", f.URL+"/chat", ""))
	r.fails(egress.CodeAirgap)(r.client.Open(t.Context(), provider(f.URL, true)))
	if entries := r.entries(); f.connections.Load() != 2 || len(entries) != 4 || slices.ContainsFunc(entries, func(e ledger.Entry) bool { return e.Outcome != "airgap" }) {
		t.Errorf("%d connections, and %+v", f.connections.Load(), entries)
	}
	local := r.far(says("ok"))
	r.gives("ok")(do(r.client.HTTP(provider(local.URL, false)), "POST", local.URL+"/chat", ""))
	r.files.Airgap.Lower()
	r.gives("ok")(do(r.client.HTTP(provider(local.URL, true)), "POST", local.URL+"/chat", ""))
}

func TestInvariant11NothingStartsUnderTheAirgap(t *testing.T) {
	r := newRig(t)
	f := r.far(says("ok"))
	_, client := r.hold(provider(f.URL, true))
	r.files.Airgap.Raise()
	r.fails(egress.CodeAirgap, "is on")(do(client, "POST", f.URL+"/chat", ""))
	r.untouched(f)
}

func TestInvariant11AnAirgapThatCannotBeReadIsOn(t *testing.T) {
	r := newRig(t)
	os.WriteFile(filepath.Dir(string(r.files.Airgap)), nil, 0o644)
	r.fails(egress.CodeAirgap, "cannot tell")(r.client.Open(t.Context(), provider(r.far(says("")).URL, true)))
}

func TestInvariant11NothingIsSentWithoutALedgerLine(t *testing.T) {
	r := newRig(t)
	f := r.far(says("ok"))
	_, cloud := r.hold(provider(f.URL, true))
	_, local := r.hold(provider(f.URL, false))
	os.RemoveAll(r.files.Ledger)
	r.fails(egress.CodeLedger)(do(cloud, "POST", f.URL+"/chat", ""))
	r.fails(egress.CodeLedger)(do(local, "POST", f.URL+"/chat", ""))
	r.untouched(f)
	if s := must(r.client.Status(t.Context())); !strings.Contains(s.Stopped, "ledger") {
		t.Errorf("status %+v", s)
	}
}
