// Package chat is the agent with tools: the loop between a model and the tool
// table, and every check on the way. It runs in reeve, as the person, so none of
// it is within the reach of reeve-agent. A front end supplies only a Front.
package chat

import (
	"context"
	"slices"
	"strings"
	"time"

	"reeve/internal/agent/chat/trace"
	"reeve/internal/agent/model"
	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/egress"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/core/tool/sandbox"
	"reeve/internal/core/tool/scribe"
	"reeve/internal/query"
)

// Limits on a turn.
const (
	MaxSteps  = 25       // replies of the model
	MaxResult = 32 << 10 // bytes of one tool's result
	MaxWords  = 64 << 10 // bytes of the person's message
)

// A Front is the person's end of a conversation. All the text that it is given
// is plain, but only Text is the model's own: keep it apart from the rest.
type Front interface {
	// Text takes the model's answer, piece by piece.
	Text(piece string)
	// Call shows a tool call, before it is carried out.
	Call(line string)
	// Notice shows a sentence of reeve's, such as why a call was refused.
	Notice(sentence string)
	// Badge is shown before anything goes to a cloud.
	Badge(egress.Badge)
	// Changed shows how a change to the system ended.
	Changed(*protocol.Change)
	// Confirm puts a question to the person. An error means that it could not be asked.
	Confirm(ctx context.Context, q Question) (bool, error)
}

// A Question asks the person to allow one thing.
type Question struct {
	Title   string // "Create ~/projects/site/Makefile"
	Diff    string // of a write; see scribe.Write.Diff
	Warning string // a sentence, or empty
	Because string // why it has to be asked: finishes "because …"
	Tainted string // the untrusted content that the model has read, or empty
}

// A Model is the other end. A *confined.Model is one.
type Model interface {
	Chat(ctx context.Context, system string, messages []model.Message, tools []model.Tool, onText func(string)) (model.Message, error)
	Raise(ctx context.Context, class policy.Class, consent bool) error
	Check(ctx context.Context, text []byte) (action.Action, error)
}

// A Machine is what the conversation needs of the keeper and the catalogue.
type Machine interface {
	// Scrub removes registered values, and nothing else, from text.
	Scrub(ctx context.Context, text string) (string, error)
	// Secret returns the value behind a handle, if the owner has bound it to the program with that path.
	Secret(ctx context.Context, handle, program string) ([]byte, error)
	// Ask answers a query, with only what a model may know.
	Ask(ctx context.Context, q query.Query) (query.View, error)
	// Act proposes an action as the agent, has it reviewed where the policy says
	// so, carries it out, and says how it ended. tainted is as in a Question.
	Act(ctx context.Context, a action.Action, words, tainted string) (outcome string, err error)
}

// Options are the parts of a conversation. The process must run as the Person.
type Options struct {
	Person  account.Account
	Policy  policy.Policy
	Dir     string // where the person is; the home is used if that is outside the read fence
	Front   Front
	Model   Model
	Machine Machine
	Egress  *egress.Client
	// Offer, if set, says which actions the model is told of.
	Offer func(action.Action) bool
}

// A Conversation is a run of turns, which share a context and its taint. It is
// not safe for concurrent use.
type Conversation struct {
	Options
	fence   *fence.Fence
	etc     *fence.Fence // what a command sees of /etc, and where its links lead
	scribe  *scribe.Scribe
	sandbox *sandbox.Sandbox
	tools   []Tool
	system  string
	started time.Time

	messages []model.Message
	taint    provenance.Taint
	class    policy.Class           // of the most private item in the context
	withheld map[policy.Class]error // the person's answers of no
	wrote    bool                   // the current call has written something
	words    string                 // their latest message
}

// New starts a conversation with the built-in tools.
func New(options Options) *Conversation {
	f := fence.New(options.Person, options.Policy)
	c := &Conversation{
		Options: options, fence: f, scribe: scribe.New(f, scribe.HistoryOf(options.Person)), sandbox: sandbox.New(f),
		started: time.Now(), class: policy.Request, withheld: map[policy.Class]error{},
	}
	system := options.Policy
	system.FilesystemRead = []string{"/etc", "/usr", "/nix/store"}
	c.etc = fence.New(options.Person, system)
	if _, err := f.Resolve(c.Dir, fence.Read); err != nil {
		c.Dir = f.Home()
	}
	c.tools, c.system = c.builtIn(), c.instructions()
	return c
}

// add offers the model more tools: all of them, or none. Their names must be new,
// and their descriptions are admitted and labelled like any other item of the context.
func (c *Conversation) add(ctx context.Context, descriptions provenance.Label, tools ...Tool) error {
	all := slices.Clone(c.tools)
	for _, tool := range tools {
		if slices.ContainsFunc(all, func(t Tool) bool { return t.Name == tool.Name }) {
			return fault.Failed("cannot add the tool %q: there is one of that name", tool.Name)
		}
		all = append(all, tool)
	}
	if err := c.admit(ctx, descriptions.Class); err != nil {
		return err
	}
	c.taint.Add(descriptions)
	c.tools = all
	return nil
}

// An Answer is how a turn ended.
type Answer struct {
	Text    string   `json:"answer"`
	Calls   []Called `json:"calls"`
	Tainted string   `json:"tainted,omitempty"`
}

// Called is the record of one tool call.
type Called struct {
	Tool  string       `json:"tool"`
	Shown string       `json:"shown"`
	Error *fault.Error `json:"error,omitzero"`
}

// Declined returns the first call that the person did not confirm, or could not be asked about.
func (a Answer) Declined() *fault.Error {
	for _, call := range a.Calls {
		if call.Error != nil && call.Error.Class == fault.ClassDeclined {
			return call.Error
		}
	}
	return nil
}

// Ask runs one turn. A call that fails or is refused does not end it: the model
// is told, and goes on. After an error, even a cancelled ctx, the conversation
// can be asked again, and the answer still lists the calls that were made.
func (c *Conversation) Ask(ctx context.Context, words string) (answer Answer, err error) {
	defer func() { answer.Tainted = c.taint.String() }()
	if len(words) > MaxWords {
		return answer, fault.Usage("cannot send the message: it is longer than %d KiB", MaxWords>>10)
	}
	words = strings.ToValidUTF8(words, "\uFFFD")
	if c.words, err = c.scrub(ctx, words); err != nil {
		c.words = secret.Scrub(words) // egress has the last word on the person's own
	}
	if c.words != words {
		c.Front.Notice("A credential was removed from your words before the model saw them.")
	}
	c.messages = append(c.messages, model.Message{Role: model.User, Text: c.words})
	var offered []model.Tool
	for _, tool := range c.tools {
		offered = append(offered, tool.Tool)
	}
	for range MaxSteps {
		reply, err := c.Model.Chat(ctx, c.system, c.messages, offered, c.Front.Text)
		if err != nil {
			return answer, err
		}
		c.messages = append(c.messages, reply)
		if len(reply.Calls) == 0 {
			answer.Text = reply.Text
			c.keepTrace(offered)
			return answer, nil
		}
		for _, call := range reply.Calls {
			result, called := c.call(ctx, call)
			c.messages, answer.Calls = append(c.messages, result), append(answer.Calls, called)
		}
		if ctx.Err() != nil {
			return answer, ctx.Err()
		}
	}
	return answer, fault.Failed("cannot get an answer: the model was still calling tools after %d steps", MaxSteps).
		Then("What it did is shown above. Ask for less at a time.")
}

func (c *Conversation) keepTrace(tools []model.Tool) {
	if !c.Policy.KeepTraces || c.taint.Tainted() {
		return
	}
	if err := trace.Keep(c.Person, c.started, model.Request{System: c.system, Messages: c.messages, Tools: tools}); err != nil {
		c.Front.Notice("The trace was not kept: " + err.Error() + ".")
	}
}
