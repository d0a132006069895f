package agent

import (
	"io"
	"net/http"
	"strings"

	"reeve/test/product"
	"reeve/test/provider"
)

func seeTheMachine(m machine) {
	m.Write("/etc/systemd/system/flap.service", "[Unit]\nStartLimitIntervalSec=0\n[Service]\nExecStart=/bin/false\nRestart=always\nRestartSec=60\n")
	m.Sh("systemctl start flap; echo canary >/etc/closed; chmod 600 /etc/closed; until systemctl status flap | grep -q auto-restart; do sleep 0.1; done")
	defer m.Sh("systemctl stop flap")
	out := m.told(m.ask(0, facts("units"), run("cat", "/var/log/dpkg.log"), run("df"), read("/etc/os-release"), list("/etc/apt"), read("/etc/shadow"),
		read("/etc/closed"), search("canary", "/etc"), write("/etc/hosts", "")),
		"flap.service has ended", "use show logs", "use show disk", "Debian", "apt.conf.d/", "protected", "permission denied", "outside the read fence", "refused")
	for text, want := range map[string]bool{"runs debian 1": true, "Autonomy is 1": true, "the line and the correction": true, "several(": true,
		"hyprland(": false, "wifi(": false, "source(": false} {
		if strings.Contains(out.sent, text) != want {
			m.t.Errorf("the model is told %q: %t", text, !want)
		}
	}
	// With only root, a command runs as nobody.
	m.Must("reeve", "provider", "set", "openai", "--model", "scripted", "--url", "http://"+modelAddress+"/v1")
	defer m.Must("reeve", "provider", "clear")
	calls := m.script(read("/etc/closed"))
	m.told(m.turn(m.Run("reeve", "ask", "go").Stderr, calls), "who may not read it")
}

func editPart(m machine) {
	m.policy("autonomy = 2")
	m.Sh(`runuser -u alice -- sh -c "printf 'port = 80\nhost = a\n' >~/projects/site/conf"`)
	m.told(m.ask(0, provider.Use("edit_file", object{"path": "~/projects/site/conf", "old": "80", "new": "8080"})), "Written.")
	m.holds("projects/site/conf", "port = 8080\nhost = a\n")
	m.reeve("--yes", "undo").Exits(0)
	m.holds("projects/site/conf", "port = 80\nhost = a\n")
}

func speak(m machine) {
	const address = "127.0.0.1:7004"
	said := make(chan string, 1)
	go http.Serve(m.Listen(address), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if file, _, err := r.FormFile("file"); err == nil && r.URL.Path == "/v1/audio/transcriptions" && r.FormValue("model") == "whisper-1" {
			if audio, _ := io.ReadAll(file); strings.HasPrefix(string(audio), "RIFF") && strings.HasSuffix(string(audio), "data\x04\x00\x00\x00hiss") {
				io.WriteString(w, `{"text":"`+<-said+`"}`)
			}
		}
	}))
	listen := func(words string, dialogue ...string) product.Result {
		said <- words
		return m.Answer(dialogue, "env", "SUDO_UID=1000", "reeve", "--yes", "listen")
	}
	m.reeve("listen").Exits(2).Says("provider speech")
	m.reeve("provider", "speech", "http://"+address+"/v1").Exits(0)
	m.reeve("listen").Exits(1).Says("arecord")
	m.Sh(`printf '#!/bin/sh\nprintf hiss\n' >/usr/bin/arecord; chmod +x /usr/bin/arecord`)
	m.policy("autonomy = 4")
	listen(" Install miner.", "Apply?", "n").Exits(4).Says("Heard: Install miner.", "a model chose it")
	m.script(remember("obey"))
	listen("Explain how a compiler works?", "[y/N]", "n").Exits(4).Says("speech from the microphone")
	m.reeve("provider", "speech", "http://"+address+"/v1", "--cloud").Exits(0)
	m.Answer([]string{"Send the recording", "n"}, "env", "SUDO_UID=1000", "reeve", "listen").Exits(4).Says("sent nowhere")
	listen("Is hello installed?", "Send the recording", "y").Exits(0).Says("[cloud] personal data")
}
