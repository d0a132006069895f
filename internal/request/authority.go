package request

import (
	"context"
	"fmt"
)

// OpenAuthority asks the owner to let the agent make, without asking, the
// system changes that the policy allows it. That holds for this session's
// proposals from now on, and for no other connection's.
func (s *Session) OpenAuthority(ctx context.Context) (err error) {
	if s.agent != nil {
		return nil
	}
	if s.agent, err = s.Keeper.OpenAuthority(ctx); err != nil {
		return fmt.Errorf("cannot let the agent act unattended: %w", err)
	}
	return nil
}

// Taint ends unattended authority for good, as soon as untrusted content has been read.
func (s *Session) Taint(ctx context.Context) {
	if s.agent != nil && s.agent.Taint(ctx) != nil {
		s.dropAuthority()
	}
}

func (s *Session) dropAuthority() {
	s.agent.Close()
	s.agent = nil
}
