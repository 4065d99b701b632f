package mcp

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"
)

// ackPatience is how long a server has to acknowledge a subscription, before it is taken to have.
const ackPatience = 2 * time.Second

// listen opens a modern server's stream of notices, and returns once they are sure to come.
func (c *conn) listen(ctx context.Context, wanted []byte, updated func()) (*request, error) {
	acknowledged := make(chan struct{})
	r := &request{
		method: "subscriptions/listen", members: append(append([]byte(`"notifications":{`), wanted...), '}'),
		acknowledged: sync.OnceFunc(func() { close(acknowledged) }), updated: updated,
	}
	if err := c.begin(r); err != nil {
		return nil, err
	}
	select {
	case <-acknowledged:
	case <-time.After(ackPatience):
	case <-r.done:
		return r, r.err
	case <-ctx.Done():
		c.abandon(r)
		return nil, ctx.Err()
	}
	return r, nil
}

// listenForChanges has a modern server tell of changes to its lists, as a legacy one does unasked.
func (c *conn) listenForChanges() {
	var wanted []string
	if c.can.Tools != nil && c.can.Tools.ListChanged {
		wanted = append(wanted, `"toolsListChanged":true`)
	}
	if c.can.Prompts != nil && c.can.Prompts.ListChanged {
		wanted = append(wanted, `"promptsListChanged":true`)
	}
	if c.can.Resources != nil && c.can.Resources.ListChanged {
		wanted = append(wanted, `"resourcesListChanged":true`)
	}
	c.listening.Lock()
	defer c.listening.Unlock()
	if !c.isModern() || len(wanted) == 0 || c.hears.Swap(true) {
		return
	}
	r, err := c.listen(c.life, []byte(strings.Join(wanted, ",")), nil)
	if _, refused := errors.AsType[*rpcError](err); refused || (err == nil && isClosed(r.done)) {
		return // it has no such stream, and lists are renewed by their age
	}
	if err != nil {
		c.hears.Store(false)
		return
	}
	go func() {
		<-r.done
		c.hears.Store(false)
		c.missedChanges()
	}()
}

// missedChanges has the next call list again, as the stream that tells of changes has ended.
func (c *conn) missedChanges() {
	c.tools.expire()
	c.prompts.expire()
}
