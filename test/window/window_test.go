package window

import (
	"fmt"
	"image/color"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/provider"
)

const described = `---
File: DEP-11
Origin: test-stable-main
---
Type: desktop-application
ID: org.example.Sketchpad
Package: sketchpad
Name:
  C: Sketch <b>Pad</b> & Co
Icon:
  cached:
  - name: sketchpad_sketchpad.png
    width: 64
    height: 64
`

func purple() color.RGBA { return color.RGBA{150, 1, 200, 255} }

func TestTheWindowWorksWithoutAMouse(t *testing.T) {
	repo := aptrepo.New(t,
		aptrepo.Package{Name: "sketchpad", Version: "2.4.1-1", Summary: "draw and retouch pictures", Depends: "libbrush2, sketchpad-data"},
		aptrepo.Package{Name: "sketchpad-data", Version: "2.4.1-1", Summary: "brushes and palettes for sketchpad"},
		aptrepo.Package{Name: "libbrush2", Version: "1.6.0-3", Summary: "brush engine"},
		aptrepo.Package{Name: "sketchy", Summary: `<b>bold</b> & <span size="99999">unclosed`})
	b := installed.Boot(t, bed.Options{Flags: append(deskFlags(t), repo.Flag())})
	repo.Use(b)
	b.As("alice", "reeve", "catalogue", "update").Exits(0)
	b.Write("/var/lib/apt/lists/_srv_aptrepo_dists_stable_main_dep11_Components-"+runtime.GOARCH+".yml", described)
	b.Write("/var/lib/swcatalog/icons/test-stable-main/64x64/sketchpad_sketchpad.png", square(purple()))
	d := newDesk(t, b)

	closeIt := d.open("light")
	d.looks("light")
	d.shoot("welcome")
	d.installAndUndo()
	d.write("install sketchy")
	d.press("Return")
	d.sees("Waiting for you: Install sketchy")
	closeIt()
	b.Run("test", "-e", "/usr/bin/sketchy").Exits(1)

	closeIt = d.open("dark")
	d.looks("dark")
	d.press("ctrl+h")
	d.sees("History (2)") // closing applied nothing
	d.shoot("history")
	d.setUpAndAsk()
	closeIt()

	d.propose("sketchy", "libbrush2")
	closeIt = d.open("light", "--review")
	d.sees("Waiting for you: Install")
	d.shoot("proposed")
	d.press("alt+a")
	d.sees("Done: change")
	b.Must("dpkg", "--status", "sketchy", "libbrush2")
	b.Must("reeve", "--yes", "undo")
	d.reviewAll()
	d.diagnoseAndMend()
	d.probe()
	closeIt()

	b.Must("systemctl", "disable", "--now", "reeve-keeper.socket", "reeve-keeper.service")
	b.Must("rm", "-f", "/run/reeve/keeper.sock")
	closeIt = d.open("light")
	d.write("install sketchy")
	d.press("Return")
	d.sees("reeve's service is not installed")
	d.shoot("no-service")
	closeIt()
}

func (d desk) installAndUndo() {
	d.write("sketch")
	d.sees("Found sketch")
	d.shoot("search")
	d.write("pad")
	d.sees("Found sketchpad")
	d.shows(purple())
	d.press("Tab", "Tab", "Return") // past Ask, to the first result
	d.sees("Waiting for you: Install sketchpad")
	d.says("Sketch <b>Pad</b> & Co\nsketchpad  2.4.1-1\n/srv/aptrepo stable/main\n+\nlibbrush2", " free)")
	d.shows(purple())
	d.shoot("review")
	d.press("Return", "Return", "Escape")
	d.sees("Nothing was changed")
	d.Run("test", "-e", "/usr/bin/sketchpad").Exits(1)

	d.press("Return")
	d.sees("Waiting for you: Install sketchpad")
	d.press("alt+a")
	d.sees("Done: change 1")
	d.shoot("done")
	d.Run("sketchpad").Exits(0)
	d.write("what is using my memory")
	d.press("Return")
	d.sees("Memory")
	d.shoot("question")

	d.press("ctrl+h")
	d.sees("History (1)")
	d.press("Return")
	d.sees("Waiting for you: Undo")
	d.press("alt+a")
	d.sees("Done: change 2")
	d.Run("test", "-e", "/usr/bin/sketchpad").Exits(1)
}

// propose leaves a proposal for each of two packages, as another agent.
func (d desk) propose(first, second string) {
	const call = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"propose","arguments":{"action":"install","packages":["%s"]}}}` + "\n"
	d.Write("/srv/calls", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"editor","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`+fmt.Sprintf(call+call, 1, first, 2, second))
	d.As("alice", "sh", "-c", `: >~/replies; (cat /srv/calls; for i in $(seq 600); do [ "$(grep -c 'for_the_person.:true' ~/replies)" = 2 ] && break; sleep .1; done) | reeve mcp >~/replies`).Exits(0)
}

func (d desk) reviewAll() {
	d.propose("sketchpad-data", "libbrush2")
	d.press("ctrl+h")
	d.sees("History (4)")
	d.says("default proposes: install sketchpad-data", "default proposes: install libbrush2", "2 of those from default can be one change\nReview All")
	d.click("Review All")
	d.sees("Waiting for you: Install")
	d.says("+\nsketchpad-data", "+\nlibbrush2", "another agent (mcp:default) proposed it")
	d.Run("test", "-e", "/usr/bin/libbrush2").Exits(1)
	d.press("alt+a")
	d.sees("Done: change 5")
	d.Must("ls", "/usr/bin/libbrush2", "/usr/bin/sketchpad-data")
	d.As("alice", "reeve", "review").Exits(0).Says("No other agent has proposed")
}

// probe gives the bed a router, in a namespace within it. To send anything at all, the kernel must first ask for that.
func (d desk) probe() {
	d.Sh(`systemd-run -q --unit=router -p Type=exec -p PrivateNetwork=yes sleep 1d; router=$(systemctl show -P MainPID router)
		rm -f /etc/resolv.conf; echo nameserver 192.0.2.1 >/etc/resolv.conf
		unshare -m sh -ec "mount --bind /srv/usr /usr
			ip link add eth0 type veth peer name lan netns $router
			nsenter -n -t $router sh -ec 'ip link set lan up; ip address add 192.0.2.1/24 dev lan'
			ip link set eth0 up; ip address add 192.0.2.2/24 dev eth0; ip route add default via 192.0.2.1"`)
	d.Eventually("the link is up", func() bool { return d.Must("cat", "/sys/class/net/eth0/operstate") == "up" })
	d.write("my internet is not working")
	d.press("Return")
	d.sees("Diagnosis")
	d.says("Nothing was sent", "by sending a few packets to the router 192.0.2.1", "Send the test packets")
	d.shoot("probe")
	d.Run("cat", "/proc/net/arp").Omits("192.0.2.1")
	d.click("Send the test packets")
	d.Eventually("the test's result is shown", func() bool {
		page := d.read()
		return strings.Contains(page, "Diagnosis") && !strings.Contains(page, "Nothing was sent")
	})
	d.says("name server")
	d.shoot("probed")
	d.Run("cat", "/proc/net/arp").Says("192.0.2.1")
}

func (d desk) diagnoseAndMend() {
	d.Write("/etc/systemd/system/notes.service", "[Service]\nExecStart=/bin/sleep 1d\n")
	d.Sh("systemctl start notes")
	d.Must("reeve", "--yes", "stop", "notes")
	d.write("why is the notes service down")
	d.press("Return")
	d.sees("Diagnosis")
	d.shoot("finding")
	d.press("Tab", "Tab", "Tab", "Return") // past Ask and the fix, to the undo
	d.sees("Waiting for you: Undo change")
	d.press("Escape")
	d.sees("Nothing was changed")
	d.press("Return")
	d.sees("Diagnosis")
	d.press("Tab", "Tab", "Return")
	d.sees("Waiting for you: Start notes")
	d.shoot("fix")
	d.Run("systemctl", "is-active", "notes").Exits(3)
	d.press("alt+a")
	d.sees("Done: change")
	d.Run("systemctl", "is-active", "notes").Exits(0)
}

func (d desk) setUpAndAsk() {
	const key = "a-key-for-the-test-0123"
	model := new(provider.Server)
	model.Script(provider.Use("write_file", map[string]string{"path": "~/projects/list", "content": "milk\n<b>eggs</b>\n"}), provider.Say("The list is in ~/projects/list."))
	go http.Serve(d.Listen("127.0.0.1:8080"), model)
	d.As("alice", "mkdir", "/home/alice/projects").Exits(0)
	d.As("alice", "reeve", "provider", "set", "openai", "--model", "old", "--url", "http://127.0.0.1:8080/v1", "--cloud").Exits(0)

	d.press("ctrl+comma")
	d.sees("Settings: old")
	d.press("Tab", "ctrl+a")
	d.write("scripted\t\t" + key)
	d.press("alt+s")
	d.sees("The model and its key are saved")
	d.shoot("settings")

	d.press("Escape", "alt+k")
	d.write("start a shopping list")
	d.press("Return")
	d.sees("Waiting for you: Create ~/projects/list")
	d.shoot("ask")
	d.Run("test", "-e", "/home/alice/projects/list").Exits(1)
	d.press("alt+a")
	d.sees("Answered")
	d.shoot("answer")
	d.Run("cat", "/home/alice/projects/list").Exits(0).Says("milk")
	if sent := model.Requests()[0]; sent.Header.Get("Authorization") != "Bearer "+key || !strings.Contains(sent.Body, `"scripted"`) {
		d.t.Errorf("the model was not asked as the settings say: %v", sent)
	}

	d.press("ctrl+comma", "alt+r")
	d.sees("The key is removed")
	d.As("alice", "reeve", "provider", "show").Exits(0).Says("scripted").Omits("stored")
	d.press("alt+e")
	d.sees("Exported")
	d.shoot("export")
	d.Run("test", "-s", "/home/alice/reeve-export/manifest").Exits(0)
	d.Run("grep", "-r", key, "/home/alice", "/var/lib/reeve").Exits(1)
	d.press("alt+g")
	d.sees("The airgap is on")
	d.Run("reeve", "airgap", "status").Says("is on")
	d.press("alt+g")
	d.sees("The airgap is off")
	d.Run("reeve", "airgap", "status").Says("is off")
}
