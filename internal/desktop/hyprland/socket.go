package hyprland

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/desktop/session"
)

// A compositor is a running Hyprland. Its socket takes one request a connection.
type compositor struct {
	socket string
	lua    bool // it is configured in Lua, and takes only Lua
}

// connect finds the instance that the session names or, without one, the only
// one that answers. It looks only in the person's own runtime folder.
func connect(ctx context.Context, s session.Session) (compositor, error) {
	var live []compositor
	if runtime := s["XDG_RUNTIME_DIR"]; runtime != "" {
		instances, _ := os.ReadDir(filepath.Join(runtime, "hypr"))
		for _, instance := range instances {
			c := compositor{socket: filepath.Join(runtime, "hypr", instance.Name(), ".socket.sock")}
			// An empty block changes nothing, and only a Lua configuration accepts it.
			reply, err := c.ask(ctx, "eval do end")
			if err != nil {
				continue // left by a crash
			}
			if c.lua = reply == "ok"; instance.Name() == s["HYPRLAND_INSTANCE_SIGNATURE"] {
				return c, nil
			}
			live = append(live, c)
		}
	}
	switch len(live) {
	case 0:
		return compositor{}, session.Lacks("it is not running in your session")
	case 1:
		return live[0], nil
	}
	return compositor{}, fault.Failed("you have %d instances running", len(live)).Then("Ask from a terminal in the one that you mean, without sudo.")
}

func (c compositor) ask(ctx context.Context, request string) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.socket)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(5 * time.Second))
	if _, err := io.WriteString(conn, request); err != nil {
		return "", err
	}
	reply, err := durable.ReadAll(conn, 1<<20)
	return strings.TrimSpace(string(reply)), err
}

// order sends the form of a change that this compositor takes.
func (c compositor) order(ctx context.Context, hyprlang, lua string) error {
	request := hyprlang
	if c.lua {
		request = lua
	}
	reply, err := c.ask(ctx, request)
	if err == nil && reply != "ok" {
		return unexpected(reply)
	}
	return err
}

func (c compositor) query(ctx context.Context, request string, value any) error {
	reply, err := c.ask(ctx, "j/"+request)
	// A window's title can be any bytes.
	if err == nil && json.Unmarshal([]byte(strings.ToValidUTF8(reply, "")), value) != nil {
		return unexpected(reply)
	}
	return err
}

func unexpected(reply string) error { return fmt.Errorf("it answered %q", plain.Clip(reply, 200)) }
