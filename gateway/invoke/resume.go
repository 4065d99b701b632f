package invoke

import (
	"context"
	"errors"

	"plexus/gateway/authority"
	"plexus/gateway/wire"
)

// errSpent sends a resumed call whose approval another has taken to look for that one's run.
var errSpent = wire.Errorf(wire.GrantRequired, "This approval has been used, or has ended.").Because(wire.ReasonConflict)

func cardKey(id string) string { return "card " + id }

// Resume answers for the call on one of the caller's cards. While the card waits, that is
// the refusal which says so. Once it is approved, the call is made from the stored input, at
// most once, and all who resume it get that one reply.
func (p *Pipeline) Resume(ctx context.Context, caller authority.Caller, pendingID string, answer Answer) {
	c := &call{p: p, caller: caller}
	err := p.opts.Authority.Admit(caller)
	if err == nil {
		var approved wire.Call
		approved, err = p.opts.Authority.ApprovedCall(caller, pendingID, p.opts.BaseURL)
		if c.req.ID = approved.ID; err == nil {
			c, err = p.try(ctx, caller, wire.InvokeRequest{ID: approved.ID, Input: approved.Input, Resumable: true}, pendingID, answer)
		}
		if err == nil {
			return
		}
		if r := p.kept.holding(cardKey(pendingID)); r != nil && r.actor == caller.Actor().ID {
			c.req.ID, c.digest = r.capability, r.digest
			if reply, joinErr := c.join(ctx, r); !errors.Is(joinErr, errAgain) {
				if err = joinErr; err == nil {
					c.recordReplay(reply)
					answer(&reply, false)
					return
				}
			}
		}
	}
	if c.entry == nil { // only a look at the card, whose own records say what became of it
		answer(new(c.failure(p.public(err), "")), false)
		return
	}
	answer(new(c.refuse(err)), false)
}

// approvedKey returns the key under which the one run of an approval is kept, if c would be
// that run, or repeats it while it is under way.
func (c *call) approvedKey() string {
	if !c.req.Resumable {
		return ""
	}
	if t := c.access.Ticket; t != nil && t.IsExact() && t.Card() != "" {
		return cardKey(t.Card())
	}
	for _, card := range c.access.Spent {
		if r := c.p.kept.holding(cardKey(card)); r != nil && !r.finished() {
			return r.key
		}
	}
	return ""
}
