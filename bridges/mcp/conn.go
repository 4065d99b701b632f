package mcp

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// link is one run of a program, or one session over HTTP. The SDK shakes hands on it. It
// gives what it receives to [conn.receive], and the SDK only what that leaves.
type link interface {
	sdk.Transport
	// send does not block. If it fails, it settles the request or ends the connection.
	send(r *request)
	// cancel tells the server that no one waits for a request any more.
	cancel(r *request)
	// tell sends a notification or a response, and does not block.
	tell(message []byte)
	// close is called once. It returns once nothing more can be sent or received, with the server's own reason
	// for ending, if it had one.
	close() error
	// mayHaveSeen is asked after close.
	mayHaveSeen(r *request) bool
}

// conn is one connection to the server. It serves many calls at once.
type conn struct {
	server *server
	// who names it in the log.
	who string
	// scans is set for one that only lists.
	scans bool
	use   use

	life context.Context //nolint:containedctx // it is the connection's lifetime
	end  context.CancelCauseFunc
	// opened is closed once the handshake is over, and gone once all has ended.
	opened, gone chan struct{}
	// tried is set once a program was started or a request made, and answered once a call was.
	tried, answered atomic.Bool
	// changes counts the notices of changed lists.
	changes atomic.Int64
	// lastWords, once gone is closed, are the server's own on why it failed. They are for the owner.
	lastWords string

	// These are set once opened is closed.
	unopened     error
	scrub        scrubber
	version      string
	instructions string
	can          sdk.ServerCapabilities

	tools, prompts *current
	// listening is held to open the stream of changes, and hears is set while that lasts.
	listening sync.Mutex
	hears     atomic.Bool
	// leveling is held to change logLevel, which is what a legacy server was last asked for.
	leveling sync.Mutex
	logLevel string
	// subscribing is held to change a legacy server's subscriptions.
	subscribing sync.Mutex

	mu      sync.Mutex
	link    link
	lastID  int64
	pending map[int64]*request
	// questions cancels each of the server's own requests, by its id.
	questions map[string]context.CancelFunc
	watchers  map[*watch]struct{}
}

func (s *server) newConn(who string) *conn {
	c := &conn{
		server: s, who: who, use: use{calls: map[string]int{}}, opened: make(chan struct{}), gone: make(chan struct{}),
		lastID: firstID - 1, pending: map[int64]*request{}, questions: map[string]context.CancelFunc{}, watchers: map[*watch]struct{}{},
	}
	c.life, c.end = context.WithCancelCause(s.closed)
	c.tools, c.prompts = newCurrent(c, wire.Tool), newCurrent(c, wire.Prompt)
	return c
}

func (c *conn) note(format string, args ...any) { c.server.journal.add(c.who, format, args...) }

func (c *conn) setLink(l link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link = l
}

// open shakes hands, and sees to the connection's end.
func (c *conn) open() {
	defer close(c.opened)
	session, err := c.handshake()
	if err != nil {
		c.unopened = c.blame(err)
		c.end(c.unopened)
		close(c.gone)
		return
	}
	c.server.failure.Store(nil)
	go func() {
		if err := session.Wait(); c.life.Err() == nil {
			c.note("the session broke: %s", c.scrub.text(errorText(err)))
		}
		c.end(errBroken)
	}()
	context.AfterFunc(c.life, func() {
		c.finish()
		_ = session.Close() // the link is closed already
	})
}

var errBroken = source.Unavailable("The connection to the server broke.")

// finish closes the link, and fails what was still waiting on it.
func (c *conn) finish() {
	defer close(c.gone)
	cause := c.cause()
	c.mu.Lock()
	for _, r := range c.pending {
		c.link.cancel(r)
	}
	c.mu.Unlock()
	cause = c.closeLink(cause)
	if errors.Is(cause, errReleased) {
		c.note("closed")
	} else {
		c.note("lost: %v", cause)
	}
	c.mu.Lock()
	pending := c.pending
	c.pending = nil
	c.mu.Unlock()
	for _, r := range pending {
		seen := c.link.mayHaveSeen(r)
		r.settle(nil, &lostError{cause: cause, seen: seen, again: !seen})
	}
}

// closeLink returns the best reason for the link's end. What the server printed is kept from it,
// as that may name paths, or be about another agent.
func (c *conn) closeLink(cause error) error {
	own, ok := errors.AsType[*wire.Error](c.link.close())
	if !ok {
		return cause
	}
	if own.Detail.Stderr != "" {
		c.lastWords = own.Detail.Stderr
	}
	if own.Detail.Stderr = ""; errors.Is(cause, errBroken) {
		return own
	}
	return cause
}

// cause is why the connection has ended, or nil.
func (c *conn) cause() error {
	if c.server.closed.Err() != nil {
		return errReleased
	}
	return context.Cause(c.life)
}

// blame logs why the server could not be reached, and keeps that for probes.
func (c *conn) blame(err error) error {
	if errors.Is(c.cause(), errReleased) {
		return errReleased
	}
	c.note("cannot connect: %v", err)
	if failure, ok := errors.AsType[*wire.Error](err); ok && c.tried.Load() {
		c.server.failure.Store(c.server.unavailable(failure))
	}
	return err
}

// unavailable is a failure to reach the server, as agents see it.
func (s *server) unavailable(failure *wire.Error) *wire.Error {
	if failure.Detail.Reason == wire.ReasonSignIn {
		return failure
	}
	return wire.Errorf(wire.SourceUnavailable, "%s %s", failure.Message, s.seeLog())
}

func errorText(err error) string {
	if err == nil {
		return "it ended"
	}
	return err.Error()
}
