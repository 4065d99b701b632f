package invoke

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/wire"
)

// leastRoom is what a member's result may take up inline, however much the others took.
const leastRoom = 16 << 10

// runSteps calls a workflow's members in order, and stops at the first that fails. What
// was done until then is in the result, beside the error.
func (c *call) runSteps(ctx context.Context) (result, error) {
	if err := c.entry.Refuses(c.in); err != nil {
		return result{}, err
	}
	output := wire.WorkflowOutput{Workflow: c.entry.ID}
	room := c.room - leastRoom*len(c.entry.Steps)
	place := c.next
	for i, step := range c.entry.Steps {
		reply := c.step(ctx, step, place, max(room, leastRoom))
		output.Members, room, place = append(output.Members, reply), room-reply.Size(), place+1+len(step.Nested)
		if reply.OK {
			continue
		}
		// The code is the workflow's own: the member's would have a client ask for a grant
		// that it does not need, or take the whole source for away.
		failure := &wire.Error{Code: wire.TransportError, Detail: reply.Error.Detail, Message: fmt.Sprintf(
			"The workflow stopped at step %d of %d, %s, and undid nothing before it. %s", i+1, len(c.entry.Steps), step.ID, reply.Error.Message)}
		failure.Detail.Member = step.ID
		partial, _ := json.Marshal(output, jsontext.AllowInvalidUTF8(true)) // each part was JSON already
		return result{output: partial}, failure
	}
	return c.finish(output)
}

// step takes one member through the pipeline, on this goroutine and within c's slot.
func (c *call) step(ctx context.Context, entry *catalog.Entry, place, room int) wire.InvokeReply {
	m := &call{
		p: c.p, caller: c.caller, req: wire.InvokeRequest{ID: entry.ID}, began: time.Now(), room: room, workflow: c, next: place + 1,
		state: c.p.opts.Authority.State(), now: c.p.opts.Now(), entry: entry,
	}
	m.take(entry.PartOf(c.in))
	var err error
	switch {
	case ctx.Err() != nil:
		err = errCancelled
	case m.state.Paused():
		err = authority.ErrPaused
	default:
		m.access, err = m.state.AuthorizeStep(c.access, entry, place, m.in, m.now)
	}
	if err == nil {
		ctx, err = m.begin(ctx)
	}
	if err != nil {
		return m.refuse(err)
	}
	m.run(ctx, func(*wire.InvokeReply, bool) {})
	return m.reply
}
