package trace

import (
	"testing"

	"reeve/internal/core/secret"
)

func TestTheSanitizerReplacesWholeNamesOnly(t *testing.T) {
	clean := Identity{Home: "/var/home/al", Account: "al", Host: "kestrel.example.org", MachineID: "0123456789abcdef0123456789abcdef"}.Sanitizer()
	for text, want := range map[string]string{
		"/var/home/al/x and /var/home/alba":     "/home/user/x and /var/home/alba",
		"Al al,al also install al_notes":        "user user,user also install user_notes",
		"al@kestrel, kestrel.example.org":       "user@host, host",
		"id 0123456789abcdef0123456789abcdef\n": "id MACHINE-ID\n",
	} {
		if got := clean(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := secret.CleanJSON(`{"a":["x\nal","\u0061l",1]}`, clean); got != `{"a":["x\nuser","user",1]}` {
		t.Errorf("got %s", got)
	}
}
