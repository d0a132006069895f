package flow

import (
	"context"
	"slices"
	"sync"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/core/host"
	"reeve/internal/front/window/apps"
)

// A Controller holds the window's state. Its methods are safe for concurrent
// use, and only Wait blocks.
type Controller struct {
	person  account.Account
	changed func()
	apps    *apps.Index
	ctx     context.Context // ends when the window closes
	stop    context.CancelFunc

	requests, searches, chores lane
	search                     searcher      // belongs to the lane of searches
	conversation               *conversation // belongs to the lane of requests
	ended                      sync.WaitGroup

	mu      sync.Mutex
	state   State
	current *job      // the one request that may show anything
	running *job      // current, or an older one that is winding up
	agreed  time.Time // when the person last agreed to something
	typings int       // names the words for which search results are wanted
}

// A job is one request.
type job struct {
	ctx    context.Context
	cancel context.CancelFunc
	filed  []string // the packages that it installs from files
}

// A lane runs work in the order given, one piece at a time. It holds the end of the last.
type lane chan struct{}

// New returns a controller that calls changed, which must neither block nor
// call back, after each change of its state. It never does so after Close.
func New(person account.Account, changed func()) *Controller {
	c := &Controller{person: person, changed: changed, apps: apps.System(person.CacheDir())}
	c.ctx, c.stop = context.WithCancel(context.Background())
	c.search = &index{report: c.indexing}
	return c
}

// State returns what the window is to show.
func (c *Controller) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// update is the only way to change the state. It does nothing once the window has closed.
func (c *Controller) update(edit func(*State)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		edit(&c.state)
		c.changed()
	}
}

// show is update for the running request, unless a newer prompt has replaced it.
func (c *Controller) show(edit func(*State)) {
	c.update(func(s *State) {
		if c.current != nil && c.current == c.running {
			edit(s)
		}
	})
}

func (c *Controller) add(item Item) {
	c.show(func(s *State) { s.add(item) })
}

func (s *State) add(item Item) { s.Items = append(slices.Clip(s.Items), item) }

// enqueue needs the lock.
func (c *Controller) enqueue(l *lane, work func()) {
	before, done := *l, make(lane)
	*l = done
	c.ended.Go(func() {
		defer close(done)
		if before != nil {
			<-before
		}
		work()
	})
}

// abandon cancels the current request and silences it. It needs the lock.
func (c *Controller) abandon() {
	if c.current != nil {
		c.current.cancel()
	}
	c.current, c.state.Question, c.state.Progress = nil, nil, nil
	c.typings++
}

// reset also empties the page, and ends any conversation. It needs the lock.
func (c *Controller) reset() {
	c.abandon()
	if c.state.Asking {
		c.enqueue(&c.requests, c.endConversation)
	}
	c.state.Asking, c.state.Items, c.state.Found, c.state.Searching, c.state.Badge = false, nil, nil, "", ""
}

// start replaces the current request with work, and shows its error. It needs the lock.
func (c *Controller) start(work func(context.Context) error) {
	c.abandon()
	j := new(job)
	j.ctx, j.cancel = context.WithCancel(c.ctx)
	c.current, c.state.Progress = j, &host.Progress{Step: "Working", Percent: -1}
	c.enqueue(&c.requests, func() {
		defer j.cancel()
		c.mu.Lock()
		c.running = j
		c.mu.Unlock()
		err := j.ctx.Err()
		if err == nil {
			err = work(j.ctx)
		}
		c.show(func(s *State) {
			if err != nil {
				s.add(problem(err))
			} else if s.Committed && !s.Asking {
				s.Prompt = ""
			}
			c.current, s.Question, s.Progress, s.Committed = nil, nil, nil, false
		})
	})
}

// begin is start for a request that has the page to itself.
func (c *Controller) begin(prompt string, work func(context.Context) error) {
	c.update(func(s *State) {
		if !s.Committed {
			c.reset()
			s.Prompt = prompt
			c.start(work)
		}
	})
}

// Reply answers q, if q is still the question. It is the only way to agree to anything.
func (c *Controller) Reply(q *Question, r Reply) {
	c.update(func(s *State) {
		switch {
		case q == nil || q != s.Question:
		case r.Agreed && len(q.Licences) > 0 && !r.Licences:
		case r.Agreed && q.Options != nil && (r.Option < 0 || r.Option >= len(q.Options)):
		default:
			s.Question, s.Committed = nil, s.Committed || r.Agreed && q.Options == nil
			if q.replies <- r; r.Agreed {
				c.agreed = time.Now()
			}
		}
	})
}

// Cancel takes one step back: it declines the question, or else stops the
// request, or else empties the page.
func (c *Controller) Cancel() {
	c.update(func(s *State) {
		switch {
		case s.Question != nil:
			s.Question.replies <- Reply{}
			s.Question = nil
		case c.current != nil:
			c.current.cancel()
		default:
			c.reset()
			s.Prompt = ""
		}
	})
}

// Close cancels all that can be cancelled, which drops any proposal that has
// not been applied. Nothing is shown or started afterwards.
func (c *Controller) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stop()
}

// Wait returns, after Close, when the work that could not be cancelled has ended.
func (c *Controller) Wait() {
	c.ended.Wait()
	c.endConversation()
	c.search.close()
}
