package mcpapi

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"plexus/gateway/authority"
	"plexus/gateway/body"
	"plexus/gateway/wire"
)

const switching = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: " + wire.MCPUpgrade + "\r\n\r\n"

// pipe is an upgraded connection, which carries one message a line. To the SDK it is a
// transport. The SDK's own would end the session at the first line that it cannot read.
type pipe struct {
	*session
	conn    net.Conn
	out     outbox
	batches batches
	// forSDK has the messages that are not answered beside it, until done is closed.
	forSDK chan jsonrpc.Message
	done   chan struct{}
	close  func()

	// answering counts the requests beside the SDK. gate keeps it from rising once the end has begun.
	answering sync.WaitGroup
	gate      sync.Mutex
	ending    bool
}

func (c client) upgrade(ctx context.Context, w http.ResponseWriter, caller authority.Caller) {
	c.mu.RLock()
	err := error(errClosing)
	if !isClosed(c.closing) {
		err = c.Authority.Admit(caller)
		c.upgraded.Add(1)
		defer c.upgraded.Done()
	}
	c.mu.RUnlock()
	if err != nil {
		e := c.public(err)
		writeJSON(w, e.HTTPStatus(), response(nil, nil, refusal(e)))
		return
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return // the client is gone
	}
	defer conn.Close()
	if _, err := io.WriteString(conn, switching); err != nil {
		return
	}
	p := &pipe{session: &session{client: c}, conn: conn, forSDK: make(chan jsonrpc.Message), done: make(chan struct{})}
	p.close = sync.OnceFunc(func() { close(p.done) })
	p.out.write, p.out.drop = p.writeLine, func() { _ = conn.Close() }
	// The request's own context would end at the connection's first EOF.
	p.serve(p.in(context.WithoutCancel(ctx)), caller, buffered.Reader)
}

func (p *pipe) serve(ctx context.Context, caller authority.Caller, from *bufio.Reader) {
	served, err := p.sdk().server.Connect(ctx, p, nil)
	if err != nil {
		p.Log.Error("cannot serve an MCP connection", "error", err)
		return
	}
	ended := make(chan struct{})
	p.enter()
	p.hold(caller, served, func() { close(ended) })
	go func() {
		defer p.end()
		p.readLines(ctx, from)
	}()
	<-ended

	p.gate.Lock()
	p.ending = true
	p.gate.Unlock()
	p.cancelAll()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		p.answering.Wait()
		_ = served.Close() // its error is that of Close below
		p.out.finish()
	}()
	select {
	case <-answered:
	case <-time.After(closeGrace):
	}
	p.close()
}

func (p *pipe) readLines(ctx context.Context, from *bufio.Reader) {
	for {
		line, tooLong, err := readLine(from)
		switch line = body.Trim(line); {
		case tooLong:
			m, _ := decode(line) // for its id
			p.out.deliver(response(m.ID, nil, errTooLarge))
		case jsontext.Value(line).Kind() == '[':
			p.takeBatch(ctx, line)
		case len(line) > 0:
			p.take(ctx, line)
		}
		if err != nil {
			return
		}
	}
}

// readLine returns the next line or, of one that is over the limit, the start.
func readLine(from *bufio.Reader) (line []byte, tooLong bool, err error) {
	for {
		part, err := from.ReadSlice('\n')
		if tooLong = tooLong || len(line)+len(part) > wire.MaxBodyBytes+len("\r\n"); !tooLong {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tooLong, err
		}
	}
}

func (p *pipe) take(ctx context.Context, line []byte) {
	m, err := decode(line)
	if err != nil && !errors.Is(err, errUnfit) {
		p.reply(m.ID, nil, notParsed(err))
		return
	}
	if m.isOurs() && (m.standsAlone() || (m.Params.Meta.Version == "" && p.revision() != "")) {
		p.begin(ctx, m)
		return
	}
	if p.overhear(m) {
		return
	}
	decoded, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		p.reply(m.ID, nil, errNotRPC)
		return
	}
	select {
	case p.forSDK <- decoded:
	case <-p.done:
	}
}

var errNotRPC = rpcErrorf(jsonrpc.CodeInvalidRequest,
	`This is not a JSON-RPC message. Send an object with "jsonrpc":"2.0", a "method", and an "id" that is a string or a number.`)

// begin answers a request beside the SDK, while the next lines are read.
func (p *pipe) begin(ctx context.Context, m *message) {
	caller, err := p.authenticate()
	if err != nil {
		p.reply(m.ID, nil, refusal(p.public(err)))
		return
	}
	id := idOf(m.ID)
	ctx, cancel := context.WithCancelCause(ctx)
	if failure := p.admit(id, cancel); failure != nil {
		cancel(nil)
		p.reply(m.ID, nil, failure)
		return
	}
	req := p.newRequest(caller, m)
	req.post = p.out.post
	req.answer = func(result jsontext.Value, failure *jsonrpc.Error, _ bool) {
		defer p.answering.Done()
		p.untrack(id)
		if !errors.Is(context.Cause(ctx), errWithdrawn) || p.batches.has(id) {
			p.reply(m.ID, result, failure)
		}
	}
	go func() {
		defer cancel(nil)
		req.serve(ctx)
	}()
}

func (p *pipe) admit(id jsonrpc.ID, cancel context.CancelCauseFunc) *jsonrpc.Error {
	p.gate.Lock()
	defer p.gate.Unlock()
	if p.ending {
		return refusal(wire.Errorf(wire.SourceUnavailable, "This connection is closing, so nothing was done. Connect again."))
	}
	failure := p.track(id, cancel)
	if failure == nil {
		p.answering.Add(1)
	}
	return failure
}

func (p *pipe) reply(id, result jsontext.Value, failure *jsonrpc.Error) {
	if !isID(id) {
		id = nil
	}
	p.send(idOf(id), response(id, result, failure))
}

// send writes a response, or keeps it until its batch is complete.
func (p *pipe) send(id jsonrpc.ID, response []byte) {
	if line := p.batches.complete(id, response); line != nil {
		p.out.deliver(line)
	}
}

func (p *pipe) writeLine(message []byte) error {
	if err := p.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	_, err := p.conn.Write(append(message, '\n'))
	return err
}

// Connect implements [mcp.Transport].
func (p *pipe) Connect(context.Context) (mcp.Connection, error) { return p, nil }

// Read implements [mcp.Connection].
func (p *pipe) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case m := <-p.forSDK:
		return m, nil
	case <-p.done:
		return nil, io.EOF
	}
}

// Write implements [mcp.Connection].
func (p *pipe) Write(_ context.Context, m jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	if r, ok := m.(*jsonrpc.Response); ok {
		p.send(r.ID, line)
	} else {
		p.out.deliver(line)
	}
	return nil
}

// Close implements [mcp.Connection].
func (p *pipe) Close() error {
	p.close()
	p.end()
	return nil
}

// SessionID implements [mcp.Connection].
func (p *pipe) SessionID() string { return "" }
