// Package admin is the owner's upkeep of reeve itself: set-up, keys, exports and updates.
package admin

import (
	"reeve/internal/core/keeper/client"
	"reeve/internal/request"
)

// An Admin does that work in one person's session.
type Admin struct {
	session *request.Session
	keeper  *client.Client
	front   request.Front
}

// Of returns the session's Admin.
func Of(s *request.Session) Admin { return Admin{s, s.Keeper, s.Front()} }
