package hyprland

import (
	"net"
	"os"
	"strings"
	"testing"

	"reeve/internal/core/action"
	dt "reeve/test/desktoptest"
)

// serve plays Hyprland: it knows one change, and one query whose answer that change alters.
func serve(t *testing.T, lua bool, change, query string, answers [2]string) {
	dir := dt.Session(t, "Hyprland") + "/hypr/instance"
	dt.Must(t, os.MkdirAll(dir, 0o700))
	listener, err := net.Listen("unix", dir+"/.socket.sock")
	dt.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for answer := answers[0]; ; {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			buffer := make([]byte, 1023)
			n, _ := conn.Read(buffer)
			reply := "unknown request"
			switch request := string(buffer[:n]); {
			case request == change:
				reply, answer = "ok", answers[1]
			case request == "eval do end" && lua:
				reply = "ok"
			case request == "j/"+query:
				reply = answer
			case strings.HasPrefix(request, "j/active"):
				reply = "{}"
			}
			conn.Write([]byte(reply))
			conn.Close()
		}
	}()
}

func TestEachChangeIsSentInTheRightLanguageAndReadBack(t *testing.T) {
	type hypr = action.Hyprland
	const tiled, floating = `{"address":"0x1","floating":false}`, `{"address":"0x1","floating":true}`
	for _, c := range []struct {
		action                       hypr
		lua                          bool
		change, query, before, after string
	}{
		{hypr{Setting: "gaps-in", Value: 8.0}, false, "keyword general:gaps_in 8", "getoption general:gaps_in", `{"custom":"8 5 8 5"}`, `{"custom":"8 8 8 8"}`},
		{hypr{Setting: "gaps-in", Value: 8.0}, true, "eval hl.config({ general = { gaps_in = 8 } })", "getoption general:gaps_in", `{"css":"5 5 5 5"}`, `{"css":"8 8 8 8"}`},
		{hypr{Setting: "blur", Value: false}, false, "keyword decoration:blur:enabled false", "getoption decoration:blur:enabled", `{"int":1}`, `{"int":0}`},
		{hypr{Setting: "animations", Value: false}, true, "eval hl.config({ animations = { enabled = false } })", "getoption animations:enabled", `{"bool":true}`, `{"bool":false}`},
		{hypr{Setting: "active-opacity", Value: 0.85}, false, "keyword decoration:active_opacity 0.85", "getoption decoration:active_opacity", `{"float":1.000000}`, `{"float":0.850000}`},
		{hypr{Setting: "layout", Value: "master"}, true, `eval hl.config({ general = { layout = "master" } })`, "getoption general:layout", `{"str":"dwindle"}`, `{"str":"master"}`},
		{hypr{Workspace: 3}, true, "dispatch hl.dsp.focus({ workspace = 3 })", "activeworkspace", `{"id":1}`, `{"id":3}`},
		{hypr{Dispatch: "floating"}, false, "dispatch togglefloating", "activewindow", tiled, floating},
		{hypr{Dispatch: "focus-left"}, false, "dispatch movefocus l", "activewindow", tiled, `{"address":"0x2"}`},
	} {
		for _, after := range []string{c.after, c.before} {
			serve(t, c.lua, c.change, c.query, [2]string{c.before, after})
			task, err := Prepare(t.Context(), c.action)
			dt.Must(t, err)
			if _, err := task.Do(t.Context()); (err == nil) != (after == c.after) {
				t.Errorf("%s, then %s: %v", c.change, after, err)
			}
		}
	}
}

func TestEverySettingHasAnOption(t *testing.T) {
	for _, setting := range action.Setting("").Values() {
		if options(action.Setting(setting)) == nil {
			t.Error(setting)
		}
	}
}
