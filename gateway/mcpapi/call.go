package mcpapi

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const (
	// approvalWait ends before the minute after which several clients give up on a call.
	approvalWait = 45 * time.Second
	// waitingEvery is how often a call that waits says so.
	waitingEvery = 5 * time.Second
)

// call is one trip through the pipeline, with its wait for the owner.
type call struct {
	entry *catalog.Entry
	// request is empty where only a card is known, and pending is that card's id.
	request wire.InvokeRequest
	pending string
	// shape words the reply for the request that is there to take it.
	shape func(*request, *call, *wire.InvokeReply) (jsontext.Value, *jsonrpc.Error)

	client
	caller authority.Caller
	relay  relay
}

func (r *request) perform(ctx context.Context, c *call) (jsontext.Value, *jsonrpc.Error) {
	c.client, c.caller, c.request.Resumable = r.client, r.caller, true
	c.relay.authority, c.relay.to = r.Authority, r
	if c.request.Input.Kind() == 'n' {
		c.request.Input = nil
	}
	peer := c.relay.peer()
	if r.elicitation != nil && c.request.Aside == "" && (c.entry.Origin != nil || c.entry.IsWorkflow()) {
		if peer.Elicitation = r.elicitation; r.modern {
			return r.launch(ctx, c, peer)
		}
		var ended context.CancelFunc
		ctx, ended = context.WithCancel(ctx)
		defer ended()
		peer.Elicit, peer.Visited = r.asker(c, ctx.Done()), c.relay.visited
	}
	return c.shape(r, c, c.run(source.WithPeer(ctx, peer), func(reply *wire.InvokeReply) {
		result, failure := c.shape(r, c, reply)
		r.respond(result, failure, true)
	}))
}

// run returns the call's reply. If its source is stuck, it hands that to early well before.
func (c *call) run(ctx context.Context, early func(*wire.InvokeReply)) (reply *wire.InvokeReply) {
	defer c.relay.attach(nil)
	answer := func(given *wire.InvokeReply, stuck bool) {
		if reply = given; stuck {
			c.relay.attach(nil)
			early(given)
		}
	}
	for deadline := c.Now().Add(approvalWait); ; {
		state := c.Authority.State()
		c.relay.hold(state.Pass(c.caller, c.entry))
		if c.pending != "" && c.request.ID != "" && onlyRenewed(state.Card(c.pending)) {
			c.pending = ""
		}
		if c.pending == "" {
			c.Pipeline.Invoke(ctx, c.caller, c.request, answer)
		} else {
			c.Pipeline.Resume(ctx, c.caller, c.pending, answer)
		}
		if reply.Error == nil || reply.Error.Code != wire.ApprovalRequired {
			return reply
		}
		if c.pending = reply.Error.PendingID; !c.await(ctx, deadline) {
			return reply
		}
		// The wait may have outlasted the caller, or ended with it.
		var err error
		if c.caller, err = c.authenticate(); err != nil {
			return &wire.InvokeReply{Error: c.public(err)}
		}
	}
}

// onlyRenewed reports whether the owner approved a card that holds no call to resume.
func onlyRenewed(card *authority.Card) bool {
	return card != nil && card.State == wire.StateApproved && (len(card.Items) != 1 || card.Items[0].Digest == "")
}

// await waits for the owner, and reports whether the card was settled in time.
func (c *call) await(ctx context.Context, deadline wire.Time) bool {
	if !c.agent.waiters.take() {
		return false
	}
	defer c.agent.waiters.release()
	var next <-chan time.Time
	for {
		state, now := c.Authority.State(), c.Now()
		card := state.Card(c.pending)
		switch {
		case !now.Before(deadline) || ctx.Err() != nil || isClosed(c.closing):
			return false
		case card == nil || !card.Waits(now):
			return true
		case next == nil:
			c.relay.waiting(c.pending)
			next = time.After(min(waitingEvery, deadline.Sub(now)))
		}
		select {
		case <-next:
			next = nil
		case <-state.Superseded():
		case <-ctx.Done():
		case <-c.closing:
		}
	}
}
