package flatpak

import (
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	repo "reeve/test/flatpakrepo"
	"reeve/test/product"
)

// Applications, settings and the firewall each fold their own changes, and have to agree in one undo.
func TestGoingBackOverChangesOfSeveralKinds(t *testing.T) {
	product.Long(t)
	m := boot(t)
	m.Sh("apt-get -qq install ufw >/dev/null; echo my_box >/etc/hostname")
	state := func(m machine) string {
		return m.state() + m.Sh(`cat /etc/hostname /etc/hosts; readlink /etc/localtime; ufw status | head -1
			grep -h '^### tuple' /etc/ufw/user.rules | sort; dpkg-query -W hello 2>/dev/null | grep 1.0 || true`)
	}
	is := func(m machine, want string) {
		m.t.Helper()
		if got := state(m); got != want {
			m.t.Errorf("the machine has\n%s\nand should have\n%s", got, want)
		}
	}
	rewinds := func(m machine, changes ...string) {
		time.Sleep(time.Second) // a time is named to the second
		before, then := state(m), m.Must("date", "-u", "+%FT%TZ")
		for _, words := range changes {
			m.do(words)
		}
		after := state(m)
		m.do("undo everything since " + then)
		is(m, before)
		m.do("status").Omits("though", "no longer")
		m.do("redo")
		is(m, after)
	}
	m.step("to before any of them", func(m machine) {
		rewinds(m, "enable flathub", "install "+notes, "set the time zone to Europe/Berlin", "set the hostname to atlas",
			"enable ufw", "open port 8080", "open port 9090", "set the hostname to globe", "close port 8080", "install "+draw)
	})
	m.step("to the middle", func(m machine) {
		repo.Publish(m.Bed, notesAt("2.0"))
		rewinds(m, "upgrade", "hold "+notes, "remove "+draw, "close port 9090", "open port 7070", "undo", "disable ufw",
			"set the time zone to Asia/Tokyo")
	})
	m.step("one client's changes go, and the owner's between them stay", func(m machine) {
		m.Write("/etc/reeve/policy.toml", "autonomy = 1\n")
		client := sdk.NewClient(&sdk.Implementation{Name: "editor"}, nil)
		session, err := client.Connect(m.t.Context(), &sdk.CommandTransport{Command: m.Command("reeve", "mcp", "--client", "editor")}, nil)
		if err != nil {
			m.t.Fatal(err)
		}
		defer session.Close()
		proposes := func(verb, name string) {
			result, err := session.CallTool(m.t.Context(), &sdk.CallToolParams{Name: "propose", Arguments: map[string]any{"action": verb, "packages": []string{name}}})
			if err != nil {
				m.t.Fatal(err)
			} else if result.IsError {
				m.t.Fatal(result.Content[0].(*sdk.TextContent).Text)
			}
			m.Answer([]string{"Apply?", "y"}, "reeve", "review").Exits(0)
		}
		m.do("release " + notes)
		proposes("install", "vlc")
		m.do("open port 6060")
		m.do("install " + draw)
		proposes("install", "hello")
		m.do("set the hostname to mine")
		m.do("review --undo editor")
		m.Run("flatpak", "list").Says(notes, draw)
		m.Run("sh", "-c", "hostname; cat /etc/ufw/user.rules; ls /usr/bin/vlc /usr/bin/hello 2>/dev/null").Says("mine", "6060").Omits("hello", "vlc")
		m.do("status").Omits("though", "no longer")
	})
}
