package client

import (
	"context"
	"strings"

	"reeve/internal/base/ipc"
	"reeve/internal/base/layout"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/secret"
)

// ScrubValues removes the registered secrets from text. It asks the keeper only
// where there are some that this process may not read, and refuses where the
// keeper may not either.
func (c *Client) ScrubValues(ctx context.Context, text string) (string, error) {
	set, unreadable := secret.Machine().Load()
	if unreadable == nil {
		return set.ScrubValues(text), nil
	}
	text = strings.ToValidUTF8(text, "\uFFFD")
	// A call is bounded, so a long text goes in pieces, and then again with other seams.
	const piece = 128 << 10
	for _, first := range []int{piece, piece / 2} {
		var clean strings.Builder
		for rest, size := text, first; rest != ""; size = piece {
			size = len(strings.ToValidUTF8(rest[:min(size, len(rest))], ""))
			reply, err := c.Scrub(ctx, protocol.Scrub{Text: rest[:size], ValuesOnly: true})
			if err != nil && !c.Standalone() { // the keeper's socket is for administrators
				reply, err = scrubAtEgress(ctx, rest[:size], err)
			}
			if err != nil {
				return "", err
			} else if reply.ShapesOnly {
				return "", unreadable
			}
			clean.WriteString(reply.Text)
			rest = rest[size:]
		}
		whole := len(text) <= piece
		if text = clean.String(); whole {
			break
		}
	}
	return text, nil
}

// scrubAtEgress asks the service that every account can reach. If that fails too, it returns the keeper's error.
func scrubAtEgress(ctx context.Context, text string, keepers error) (reply protocol.Scrub, err error) {
	daemon := ipc.Installed(layout.EgressSocket)
	if daemon == nil {
		return reply, keepers
	}
	conn, err := daemon.Dial()
	if err != nil {
		return reply, keepers
	}
	defer conn.Close()
	if conn.Call(ctx, "org.reeve.egress.Scrub", map[string]string{"text": text}, &reply) != nil {
		return reply, keepers
	}
	return reply, nil
}
