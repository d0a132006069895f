// Package polkit asks polkit whether the process behind a call may change the machine.
package polkit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/godbus/dbus/v5"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/plain"
)

// action is reeve's one polkit action. Its message shows the detail "change".
const action = "org.reeve.change"

const (
	service          = "org.freedesktop.PolicyKit1"
	authorityPath    = "/org/freedesktop/PolicyKit1/Authority"
	allowInteraction = uint32(1)
	promptLife       = 5 * time.Minute
)

const (
	useSudo = "Run it in a terminal, or with sudo."
)

// An Authority is the keeper.Authority of the installed service. It remembers nothing.
type Authority struct{}

// Authorize has polkit authenticate an administrator for the deed that what
// names. polkit lets root do anything, so root is not sent to it, and can
// repair a machine whose bus is down.
func (Authority) Authorize(ctx context.Context, call *ipc.Call, what string) error {
	if call.Peer.UID == 0 {
		return nil
	}
	peer, err := identify(call)
	if err != nil {
		return fault.Refused("cannot tell which process is asking: %w", err).Unchanged()
	}
	defer peer.close()

	var result struct {
		Authorized, Challenge bool
		Details               map[string]string
	}
	prompt, cancel := context.WithTimeout(ctx, promptLife)
	defer cancel()
	details := map[string]string{"change": plain.Clip(plain.Line(what), 500)}
	err = ask(prompt, "CheckAuthorization", &result, peer.subject(), action, details, allowInteraction, "")
	switch {
	case ctx.Err() != nil:
		return fault.From(ctx.Err()).Unchanged()
	case prompt.Err() != nil:
		return fault.Declined("nobody answered the request for a password").Unchanged()
	case err != nil:
		return fault.Refused("cannot ask polkit: %w", err).Then("Run it with sudo, or see `reeve doctor`.").Unchanged()
	case result.Authorized:
		return nil
	case result.Details["polkit.dismissed"] != "":
		return fault.Declined("the request for a password was dismissed").Unchanged()
	case result.Challenge:
		return fault.Refused("this needs an administrator's password, and there is nowhere to ask for it").Then(useSudo).Unchanged()
	}
	return fault.Refused("polkit did not authorize it: the password was wrong, or a rule forbids it").Unchanged()
}

// ask makes one call on a connection of its own. When that closes, polkit takes its prompt down.
func ask(ctx context.Context, method string, result any, args ...any) error {
	bus, err := dbus.ConnectSystemBus(dbus.WithContext(ctx))
	if err != nil {
		return fmt.Errorf("the system bus does not answer: %w", err)
	}
	defer bus.Close()
	return bus.Object(service, authorityPath).CallWithContext(ctx, service+".Authority."+method, 0, args...).Store(result)
}

// Check returns nil if polkit answers, and knows reeve's action as one that
// takes an administrator's password every time. It cannot see the owner's rules.
func (Authority) Check(ctx context.Context) error {
	const administratorEachTime = 2 // PolkitImplicitAuthorization
	var actions []struct {
		ID, Description, Message, Vendor, URL, Icon string
		Any, Inactive, Active                       uint32
		Annotations                                 map[string]string
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := ask(ctx, "EnumerateActions", &actions, "C"); err != nil {
		return fault.Failed("cannot ask polkit: %w", err).Then("Install polkitd, or see `systemctl status polkit`. Until then, changes need sudo.")
	}
	trouble := errors.New("polkit does not know the action " + action)
	for _, a := range actions {
		if a.ID != action {
			continue
		} else if a.Any == administratorEachTime && a.Inactive == a.Any && a.Active == a.Any {
			return nil
		}
		trouble = errors.New("the polkit action " + action + " no longer asks for an administrator every time")
	}
	return fault.From(trouble).Then("Install reeve again.")
}
