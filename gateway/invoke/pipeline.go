// Package invoke is the one pipeline that every call goes through, whichever
// door it came in by: check, authorize, ask the owner, record, run, record.
package invoke

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"plexus/gateway/audit"
	"plexus/gateway/authority"
	"plexus/gateway/blob"
	"plexus/gateway/events"
	"plexus/gateway/input"
	"plexus/gateway/source"
	"plexus/gateway/store"
	"plexus/gateway/undo"
	"plexus/gateway/wire"
)

// Options are the parts that a [Pipeline] is built from.
type Options struct {
	Authority *authority.Authority
	Audit     *audit.Log
	DB        *store.DB
	Events    *events.Bus
	Undo      undo.Store
	// Results holds the replies to writes that had an idempotency key.
	Results *blob.Shelf
	// Artifacts holds the results that are too large for a reply.
	Artifacts *blob.Shelf
	BaseURL   wire.BaseURL
	Now       wire.Clock
	Log       *slog.Logger
}

// Pipeline runs calls.
type Pipeline struct {
	opts      Options
	slots     slots
	kept      kept
	targets   targetLocks
	artifacts artifacts
	lingering lingering
}

// New returns a pipeline whose runs stop whenever the authority revokes them.
func New(opts Options) *Pipeline {
	p := &Pipeline{opts: opts, artifacts: artifacts{byID: map[string]*artifact{}}}
	for _, left := range opts.Artifacts.Items() {
		opts.Artifacts.Delete(left.Name)
	}
	opts.Authority.OnRevoke(func() {
		p.slots.each(func(c *call) {
			if opts.Authority.Stopped(c.access.Pass) {
				c.stop(errRevoked)
			}
		})
		p.lingering.release(opts.Authority.Stopped)
		p.dropEndedArtifacts()
	})
	return p
}

// Running returns how many calls are under way.
func (p *Pipeline) Running() int { return p.slots.count() }

// Close refuses new calls, cancels those under way and waits for their records.
func (p *Pipeline) Close() {
	p.slots.close()
	p.kept.close()
}

const maxKeyLength = 256

// errAgain restarts a call that lost a race for a ticket or for its key.
var errAgain = errors.New("judge the call again")

// Answer takes the reply to a call, which may be a refusal.
//
// A source runs on the goroutine that invokes it. If it is stuck there past its
// deadline or its revocation, the reply still comes on time, from another.
type Answer func(reply *wire.InvokeReply, stuck bool)

// Invoke makes a call and answers it exactly once. It returns after that, and after
// the source has.
func (p *Pipeline) Invoke(ctx context.Context, caller authority.Caller, req wire.InvokeRequest, answer Answer) {
	if err := p.opts.Authority.Admit(caller); err != nil {
		answer(new((&call{p: p, caller: caller, req: req}).refuse(err)), false)
	} else if c, err := p.try(ctx, caller, req, "", answer); err != nil {
		answer(new(c.refuse(err)), false)
	}
}

// try makes a call, on the approval of one card if that is named. After an error it has
// neither run nor been answered.
func (p *Pipeline) try(ctx context.Context, caller authority.Caller, req wire.InvokeRequest, card string, answer Answer) (*call, error) {
	for {
		c := &call{p: p, caller: caller, req: req, card: card, began: time.Now(), room: MaxInlineBytes}
		if err := c.attempt(ctx, answer); !errors.Is(err, errAgain) {
			return c, err
		}
	}
}

// Refuse records and answers a call whose credential did not get it this far.
func (p *Pipeline) Refuse(id string, err error) wire.InvokeReply {
	c := &call{p: p, req: wire.InvokeRequest{ID: id}}
	dead, known := errors.AsType[*authority.DeadTokenError](err)
	if !known {
		return c.failure(p.public(err), "")
	}
	record := c.refusalRecord(dead.Refusal)
	dead.Caller.Sign(record)
	return c.failure(dead.Refusal, p.opts.Audit.Refusal(record))
}

// Decline records a call that its door could not resolve to an entry, and returns its refusal.
func (p *Pipeline) Decline(caller authority.Caller, id string, err error) *wire.Error {
	return (&call{p: p, caller: caller, req: wire.InvokeRequest{ID: id}}).refuse(err).Error
}

// attempt takes a call as far as it may go.
func (c *call) attempt(ctx context.Context, answer Answer) error {
	if err := c.authorize(); err != nil {
		return err
	}
	key := c.approvedKey()
	if c.card != "" && key != cardKey(c.card) {
		return errSpent
	}
	if c.req.IdempotencyKey != "" {
		key = c.key()
	}
	if key != "" {
		switch reply, replayed, err := c.replay(ctx, key); {
		case err != nil:
			return err
		case replayed:
			answer(&reply, false)
			return nil
		}
	}
	runCtx, err := c.begin(ctx)
	if err != nil {
		c.p.kept.abandon(c)
		return err
	}
	if !c.req.Async {
		c.run(runCtx, answer)
		return nil
	}
	accepted := c.accepted()
	go c.run(runCtx, func(*wire.InvokeReply, bool) {}) // the reply is kept for collection
	answer(&accepted, false)
	return nil
}

func (c *call) authorize() (err error) {
	c.state, c.now = c.p.opts.Authority.State(), c.p.opts.Now()
	switch {
	case c.req.ID == "":
		return malformed(`A call needs the "id" of a capability.`)
	case len(c.req.IdempotencyKey) > maxKeyLength:
		return malformed(`"idempotencyKey" may have at most %d bytes.`, maxKeyLength)
	case c.req.TimeoutMS < 0:
		return malformed(`"timeoutMs" must be above zero.`)
	case c.state.Paused():
		return authority.ErrPaused
	}
	if c.entry, err = c.state.Resolve(c.caller, c.req.ID, c.now); err != nil {
		return err
	}
	if c.entry.IsSkill() {
		return wire.Errorf(wire.TransportError, "This is a skill: read its body in the manifest, rather than calling it.")
	}
	if err := c.entry.Unavailable(); err != nil {
		return err
	}
	if c.req.Aside != "" {
		return c.authorizeAside()
	}
	in, err := c.entry.ParseInput(c.req.Input)
	if err != nil {
		return err
	}
	c.take(in)
	c.access, err = c.state.Authorize(c.caller, c.entry, c.in, c.digest, c.now)
	return err
}

func (c *call) authorizeAside() error {
	in, err := input.Parse(c.req.Input)
	switch {
	case err != nil:
		return malformed("%v.", err)
	case c.entry.Capability.Aside == nil:
		return source.Fail(wire.ReasonNotFound, "This capability has nothing to %s.", c.req.Aside)
	}
	c.take(in)
	c.access, err = c.state.AuthorizeAside(c.caller, c.entry, c.in, c.now)
	return err
}

func (c *call) take(in *input.Value) {
	c.in, c.digest = in, c.p.opts.Authority.Digest(in)
	c.named, _ = c.entry.TargetIn(in)
}

// begin parks a call that needs the owner, or else takes its slots and its
// ticket and writes its running record. On an error it holds nothing.
func (c *call) begin(ctx context.Context) (context.Context, error) {
	switch {
	case !c.access.Allowed && c.caller.HasToken():
		return nil, authority.NotCovered("The approval behind this token was used, has ended, or is for another input.")
	case !c.access.Allowed:
		return nil, c.park(ctx)
	}
	c.auditID = audit.NewID(c.now)
	if c.req.Async || c.req.IdempotencyKey != "" {
		// Someone will come back for the result, so it outlives the request.
		ctx = context.WithoutCancel(ctx)
	}
	ctx, c.cancel = context.WithTimeout(ctx, c.timeout())
	if err := c.p.slots.take(c); err != nil {
		c.cancel()
		return nil, err
	}
	if err := c.commit(ctx); err != nil {
		c.cancel()
		c.p.slots.release(c)
		c.p.slots.recorded.Done()
		return nil, err
	}
	return ctx, nil
}

func (c *call) commit(ctx context.Context) error {
	c.p.lingering.note(c)
	// The call is registered now. A revocation either came before, and shows here,
	// or comes after, and finds it.
	if c.p.opts.Authority.Stopped(c.access.Pass) {
		return authority.ErrRevoked
	}
	ticket := c.access.Ticket
	if ticket != nil && !ticket.Reserve() {
		return errAgain
	}
	err := c.storeKey(ctx)
	if err == nil {
		if err = c.recordStart(); err != nil {
			c.dropKey(ctx)
		}
	}
	switch {
	case err != nil && ticket != nil:
		ticket.Release()
	case ticket != nil:
		c.p.opts.Authority.Spend(ticket)
	}
	if err != nil {
		return &authority.NotSavedError{Err: err}
	}
	c.p.kept.start(c)
	return nil
}

// timeLimit is the lesser of what the caller asked and what the source permits.
func (c *call) timeLimit() time.Duration {
	limit := c.entry.Timeout()
	if asked := c.req.TimeoutMS; asked > 0 && asked < limit.Milliseconds() {
		return time.Duration(asked) * time.Millisecond
	}
	return limit
}

// timeout cuts that to what is left of the grant.
func (c *call) timeout() time.Duration {
	if until := c.access.Until(); !until.IsZero() {
		return min(c.timeLimit(), until.Sub(c.now))
	}
	return c.timeLimit()
}

func malformed(format string, args ...any) error {
	return wire.Errorf(wire.SchemaValidation, format, args...).Because(wire.ReasonMalformed)
}
