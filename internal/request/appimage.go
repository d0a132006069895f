package request

import "context"

// complete adds to a job what only the person's side can find out.
func (s *Session) complete(context.Context, *Job) error { return nil }
