// Package egress tests secrets, the airgap and the ledger through the real programs.
package egress

import (
	"net/http"
	"strings"
	"testing"

	"reeve/test/bed"
	"reeve/test/provider"
)

func TestInvariant4And11SecretsAndTheAirgapBindEveryAccount(t *testing.T) {
	b := bed.Boot(t, bed.Options{})
	model := new(provider.Server)
	model.Script(provider.Say("an answer"))
	listener := b.Listen("127.0.0.1:8099")
	defer listener.Close()
	go http.Serve(listener, model)
	set := strings.Fields("reeve provider set openai --model m --url http://127.0.0.1:8099/v1 --cloud")
	b.Must(set...)
	b.As("bob", set...).Exits(0)
	b.As("bob", "reeve", "ask", "hello").Exits(0).Says("an answer", "cloud")
	b.As("bob", "reeve", "ledger").Exits(0).Says("127.0.0.1:8099", "done")

	b.Sh("echo quietwombat | reeve secret add pet")
	b.Run("reeve", "secret", "list").Exits(0).Says("pet").Omits("quietwombat")
	b.Run("sh", "-c", "echo a quietwombat PASSWORD=hunter2 | reeve scrub").Exits(0).Says("a *********** PASSWORD=[redacted]")
	b.Run("grep", "-r", "quietwombat", "/var/lib/reeve").Exits(1)
	b.As("bob", "reeve", "secret", "forget", "pet").Exits(3)
	b.As("bob", "reeve", "ask", "hello").Exits(3).Says("cannot read the registered secrets")

	b.Must("reeve", "airgap", "on")
	b.Crash()
	b.Run("reeve", "secret", "list").Exits(0).Says("No secrets")
	b.As("bob", "reeve", "airgap", "off").Exits(3)
	b.As("bob", "reeve", "ask", "hello").Exits(3).Says("the airgap is on")
	b.Run("reeve", "airgap", "off").Exits(0).Says("is off")
	if n := len(model.Requests()); n != 1 {
		t.Errorf("%d requests reached the model, want only the first", n)
	}
}
