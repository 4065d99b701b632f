package mcp

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"plexus/gateway/plain"
	"plexus/gateway/source"
)

// firstID is above those of the SDK's handshake.
const firstID = 1000

// request is one of ours that waits for its response.
type request struct {
	method string
	// members are those of its params, without the braces.
	members []byte
	// headers go with it over HTTP.
	headers map[string]string
	// peer is set where it is an agent's call.
	peer *source.Peer
	// lenient takes a result that has a key twice, for a list whose entries are judged one by one.
	lenient bool
	// For subscriptions/listen, acknowledged is called when the server has taken it up, and
	// updated, if it is not nil, when its resource has changed.
	acknowledged, updated func()

	id     int64
	params []byte
	// eliciting counts the server's questions that its peer has, and visit is the id of the
	// latest that was a link. They belong to the connection's lock.
	eliciting int
	visit     string
	// offset is where it starts in a program's stdin, once it is written. It belongs to the link.
	offset  int64
	written bool
	post    *post

	// result and err are set once done is closed.
	result jsontext.Value
	err    error
	done   chan struct{}
}

// settle is for whoever took r from those that are pending.
func (r *request) settle(result jsontext.Value, err error) {
	r.result, r.err = result, err
	close(r.done)
}

// rpcError is a JSON-RPC error, scrubbed.
type rpcError struct{ raw jsontext.Value }

func (r *rpcError) Error() string { return plain.Line(gjson.GetBytes(r.raw, "message").String(), 500) }
func (r *rpcError) code() int64   { return gjson.GetBytes(r.raw, "code").Int() }

// lostError is a request that got no answer.
type lostError struct {
	cause error
	// seen is set if the server may have acted on it. If not, again says that a new connection may do better.
	seen, again bool
}

func (e *lostError) Error() string { return e.cause.Error() }
func (e *lostError) Unwrap() error { return e.cause }

// ask sends a request, and waits for its result, which is not scrubbed. The server is told if ctx ends first.
func (c *conn) ask(ctx context.Context, r *request) (jsontext.Value, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := c.begin(r); err != nil {
		return nil, err
	}
	select {
	case <-r.done:
	case <-ctx.Done():
		c.abandon(r)
		return nil, ctx.Err()
	}
	return r.result, r.err
}

func (c *conn) begin(r *request) error {
	r.done = make(chan struct{})
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return &lostError{cause: c.cause(), again: true}
	}
	c.lastID++
	r.id = c.lastID
	r.params = c.params(r)
	c.pending[r.id] = r
	c.link.send(r)
	return nil
}

func (c *conn) abandon(r *request) {
	if c.take(r.id) != nil {
		c.link.cancel(r)
		r.settle(nil, context.Canceled)
	}
}

// take returns a pending request to the one who is to settle it, and otherwise nil.
func (c *conn) take(id int64) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.pending[id]
	delete(c.pending, id)
	return r
}

func (c *conn) fail(r *request, err error) {
	if c.take(r.id) != nil {
		r.settle(nil, err)
	}
}

const clientInfo = `"` + sdk.MetaKeyClientInfo + `":{"name":"` + clientName + `","version":"` + clientVersion + `"},`

// params adds to a request's members the _meta of its revision and its peer.
func (c *conn) params(r *request) []byte {
	params := append(append(make([]byte, 0, len(r.members)+320), '{'), r.members...)
	wantsProgress := r.peer != nil && r.peer.Progress != nil
	if !wantsProgress && !c.isModern() {
		return append(params, '}')
	}
	if len(r.members) > 0 {
		params = append(params, ',')
	}
	params = append(params, `"_meta":{`...)
	if wantsProgress {
		params = append(appendID(append(params, `"progressToken":`...), r.id), ',')
	}
	if c.isModern() {
		params = append(appendQuoted(append(params, `"`+sdk.MetaKeyProtocolVersion+`":`...), c.version), ',')
		params = append(append(params, clientInfo...), `"`+sdk.MetaKeyClientCapabilities+`":{`...)
		if r.peer == nil {
			params = append(params, `"elicitation":`+allElicitation...)
		} else if r.peer.Elicit != nil {
			params = append(append(params, `"elicitation":`...), elicitationOf(r.peer)...)
		}
		if params = append(params, "},"...); r.peer != nil && r.peer.Log != nil && r.peer.LogLevel != "" {
			params = append(appendQuoted(append(params, `"`+sdk.MetaKeyLogLevel+`":`...), r.peer.LogLevel), ',') //nolint:staticcheck // logging is deprecated, and still in use
		}
	}
	return append(params[:len(params)-1], "}}"...)
}

// cancellation is the notice that no one waits for r.
func (r *request) cancellation() []byte {
	return append(appendID([]byte(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":`), r.id), "}}"...)
}
