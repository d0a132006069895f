// Package access holds the stem's operations on the ways into the machine:
// SSH's logins and the firewall. It also finds out how a caller came in.
package access

import (
	"context"
	"errors"

	"reeve/internal/base/durable"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/operation"
)

// Survey is the operation that reads how the machine can be reached. It changes nothing.
type Survey struct {
	Caller   int  `json:"caller"` // a process, as the kernel named it to the keeper
	SSH      bool `json:"ssh,omitzero"`
	Firewall bool `json:"firewall,omitzero"`
}

// Ways is the result of a Survey. What was not asked for is zero.
type Ways struct {
	Login Login `json:"login"`
	SSH   SSH   `json:"ssh"`

	UFW       UFW        `json:"ufw"`
	Rival     string     `json:"rival,omitempty"` // another firewall that is in charge
	Listeners []Listener `json:"listeners,omitempty"`
	Docker    bool       `json:"docker,omitzero"`
}

func (*Survey) Name() string { return "access.survey" }

func (s *Survey) Validate() error {
	if s.Caller < 0 {
		return errors.New("the caller is not a process")
	}
	return nil
}

func (s *Survey) Perform(ctx context.Context, _ operation.Report) (_ any, err error) {
	ways := Ways{Login: loginOf(ctx, s.Caller)}
	if s.SSH || s.Firewall {
		ways.SSH = readSSH(ctx, ways.Login)
	}
	if !s.Firewall {
		return ways, nil
	}
	if ways.UFW, err = readUFW(ctx); err != nil {
		return nil, err
	}
	if ways.Rival, err = rival(ctx, ways.UFW.Loaded); err != nil {
		return nil, err
	}
	ways.Docker = durable.Exists("/run/docker.sock") || process.Installed("dockerd")
	ways.Listeners, err = listeners()
	return ways, err
}
