package mcp

import (
	"context"
	"errors"
	"sync"
	"time"

	"plexus/gateway/child"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

var errReleased = source.Fail(wire.ReasonCancelled, "The connection to the server was closed, as the owner changed its settings or someone's access.")

// pool has the lasting connections of a source.
type pool struct {
	server *server

	mu sync.Mutex
	// slots are by actor, or the one of a shared source is under "".
	slots   map[string]*slot
	watches map[*watch]struct{}
	// retired connections take no more calls, and end with their last.
	retired map[*conn]string
}

// slot is a connection and those before it.
type slot struct {
	conn *conn
	// starts counts the connections since one last answered a call. The latest began at started.
	starts  int
	started time.Time
}

// use is what the pool knows of a connection, under its lock.
type use struct {
	// calls counts those under way, by actor.
	calls map[string]int
	// endsWhenIdle is set where its end has to wait for the calls under way.
	endsWhenIdle bool
}

func (p *pool) key(actor string) string {
	if p.server.route.Shared {
		return ""
	}
	return actor
}

// acquire returns the actor's open connection, which must be handed to [pool.done].
func (p *pool) acquire(ctx context.Context, actor string) (*conn, error) {
	c, err := p.enter(ctx, actor)
	if err != nil {
		return nil, err
	}
	if err = await(ctx, c.opened); err == nil && c.unopened != nil {
		err = &lostError{cause: c.unopened}
	}
	if err != nil {
		p.done(c, actor)
		return nil, err
	}
	return c, nil
}

func (p *pool) enter(ctx context.Context, actor string) (*conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A call that has been stopped must start nothing: its release may have come and gone.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if p.server.closed.Err() != nil {
		return nil, errReleased
	}
	key := p.key(actor)
	s := p.slots[key]
	if s == nil {
		s = &slot{}
		p.slots[key] = s
	}
	if _, retired := p.retired[s.conn]; s.conn == nil || retired || s.conn.life.Err() != nil {
		if err := p.replace(s, key); err != nil {
			return nil, err
		}
	}
	s.conn.use.calls[actor]++
	return s.conn, nil
}

// replace gives a slot a new connection, which opens after the back-off of a crash loop.
func (p *pool) replace(s *slot, key string) error {
	before := s.conn
	if before != nil && (before.answered.Load() || before.blameless()) {
		s.starts = 0
	}
	wait := time.Until(s.started.Add(child.BackOff(s.starts)))
	if wait > child.MaxWait {
		return source.Unavailable("The server has failed %d times in a row. Try again in %v. %s", s.starts, wait.Truncate(time.Second)+time.Second, p.server.seeLog())
	}
	if key == "" {
		key = "shared"
	}
	c := p.server.newConn(key)
	s.conn, s.starts, s.started = c, s.starts+1, time.Now().Add(max(wait, 0))
	go func() {
		if pause(c.life, wait) && before != nil && before.life.Err() != nil {
			_ = await(c.life, before.gone) // it may hold a port or a lock; open sees an end
		}
		if c.open(); c.unopened == nil {
			c.tools.round()
		}
	}()
	return nil
}

// blameless reports whether a connection's end says nothing about the next one.
func (c *conn) blameless() bool {
	cause := context.Cause(c.life)
	return cause == nil || errors.Is(cause, errReleased) || !c.tried.Load() || wire.HasReason(cause, wire.ReasonSignIn)
}

func (p *pool) done(c *conn, actor string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.use.calls[actor]--; c.use.calls[actor] == 0 {
		delete(c.use.calls, actor)
	}
	p.endIfIdle(c)
}

func (p *pool) endIfIdle(c *conn) {
	if c.use.endsWhenIdle && len(c.use.calls) == 0 {
		delete(p.retired, c)
		c.end(errReleased)
	}
}

// giveUp ends a connection that seems hung, but not under a call that may be what keeps it busy.
func (p *pool) giveUp(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.use.endsWhenIdle = true
	p.endIfIdle(c)
}

// release is every capability's Release.
func (p *pool) release(actor string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if actor == "" {
		p.retireAll()
		return
	}
	for w := range p.watches {
		if w.actor == actor {
			w.stop()
		}
	}
	key := p.key(actor)
	for c, of := range p.retired {
		if of == key {
			p.withdraw(c, actor)
		}
	}
	if s := p.slots[key]; s != nil && s.conn != nil {
		p.withdraw(s.conn, actor)
	}
}

// withdraw ends a connection now, or after the calls of other actors.
func (p *pool) withdraw(c *conn, actor string) {
	c.use.endsWhenIdle = true
	if others := len(c.use.calls) - min(c.use.calls[actor], 1); others == 0 {
		c.end(errReleased)
	}
}

// retireAll lets calls finish, and has later ones start afresh: a secret has changed.
func (p *pool) retireAll() {
	p.server.failure.Store(nil)
	for key, s := range p.slots {
		if s.starts = 0; s.conn != nil && s.conn.life.Err() == nil {
			p.retired[s.conn], s.conn.use.endsWhenIdle = key, true
			p.endIfIdle(s.conn)
		}
	}
}
