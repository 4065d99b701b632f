package mcp

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const (
	// debounce gathers the notices of one change.
	debounce    = 20 * time.Millisecond
	relistEvery = 500 * time.Millisecond
	relistBurst = 10
	// listLifetime is how long a list is believed. A server need not tell of a change.
	listLifetime = 5 * time.Minute
)

// current keeps what one connection lists of one primitive, for calls to be held to their pins.
type current struct {
	conn      *conn
	primitive wire.Primitive
	pace      *rate.Limiter

	mu     sync.Mutex
	latest *round
}

// round is one listing.
type round struct {
	// begun and expired belong to the lock of [current].
	begun   time.Time
	expired bool
	// fingerprints, by name, and err are set once done is closed.
	fingerprints map[string]string
	err          error
	done         chan struct{}
}

func newCurrent(c *conn, primitive wire.Primitive) *current {
	return &current{conn: c, primitive: primitive, pace: rate.NewLimiter(rate.Every(relistEvery), relistBurst)}
}

// expire has the next call list again.
func (l *current) expire() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r := l.latest; r != nil && !r.begun.IsZero() {
		r.expired = true
	}
}

// round returns a listing that begins, or began, after the last known change. So a server
// that never stops changing delays a call by one round, and not for ever.
func (l *current) round() *round {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r := l.latest; r == nil || r.expired || (!r.begun.IsZero() && time.Since(r.begun) > listLifetime) {
		l.latest = &round{done: make(chan struct{})}
		go l.run(l.latest, r)
	}
	return l.latest
}

func (l *current) run(r, before *round) {
	defer close(r.done)
	c := l.conn
	<-c.opened
	if r.err = c.unopened; r.err != nil {
		return
	}
	if before != nil {
		<-before.done
		pause(c.life, debounce+l.pace.Reserve().Delay())
	}
	c.listenForChanges()
	l.mu.Lock()
	r.begun = time.Now()
	l.mu.Unlock()

	var listed listing
	if r.err = c.list(c.server.closed, l.primitive, &listed); r.err != nil {
		l.expire()
		return
	}
	r.fingerprints = make(map[string]string, len(listed.definitions))
	for _, d := range listed.definitions {
		r.fingerprints[d.Name] = c.server.Fingerprint(d)
	}
	if l.primitive == wire.Tool {
		c.server.report(wire.Listing{ProtocolVersion: c.version, Only: wire.Tool, Definitions: listed.definitions})
	}
}

// holds refuses a call unless the connection still defines its capability as it is pinned.
func (c *conn) holds(ctx context.Context, o *offered) error {
	list := c.tools
	if o.Primitive == wire.Prompt {
		list = c.prompts
	} else if o.Primitive != wire.Tool {
		return nil
	}
	r := list.round()
	if err := await(ctx, r.done); err != nil {
		return err
	}
	if r.err != nil {
		return &lostError{cause: r.err, again: c.life.Err() != nil}
	}
	fingerprint, listed := r.fingerprints[o.Name]
	if fingerprint == o.fingerprint {
		return nil
	}
	if o.Primitive == wire.Prompt {
		c.server.rescan()
	}
	if !listed {
		return source.Fail(wire.ReasonNotFound, "The server no longer lists this %s, so nothing was sent.", o.Primitive)
	}
	return source.Fail(wire.ReasonStale, "The server has changed this %s, which now waits for the owner to review it. Nothing was sent.", o.Primitive)
}

// await spares the usual call, for which done is closed already, a select on its context.
func await(ctx context.Context, done <-chan struct{}) error {
	if isClosed(done) {
		return nil
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
