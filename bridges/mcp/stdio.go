package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"plexus/gateway/child"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const (
	// maxChatter bounds what a server may send, from the start of one request to that of the
	// next, that answers none. A message counts for at least minChatter, as it costs that much.
	maxChatter = 64 << 20
	minChatter = 128
)

var errChatter = source.Fail(wire.ReasonTooLarge, "The server sent over the limit of %d MiB that was no answer, and was stopped.", maxChatter>>20)

// program is the link to a server that runs as a child: one message a line.
type program struct {
	conn    *conn
	greeter *greeter
	process *child.Process
	*outbox
	stderr lineWriter
	// forSDK has the answers to the handshake. read is closed once stdout has ended.
	forSDK chan jsonrpc.Message
	read   chan struct{}
	// discoverID is that of server/discover, once it is sent.
	discoverID atomic.Int64
	chatter    atomic.Int64

	// taken is how much of its stdin the program read, once it is closed.
	taken int64
}

func (c *conn) start(ctx context.Context, route Route, g *greeter) (link, error) {
	p := &program{conn: c, greeter: g, forSDK: make(chan jsonrpc.Message, 4), read: make(chan struct{})}
	p.stderr.each = func(line []byte) { c.note("stderr: %s", line) }
	spec := route.program()
	spec.Scrub, spec.Stderr = c.scrub.stream, &p.stderr
	var err error
	if p.process, err = c.server.env.Children.Launch(ctx, spec); err != nil {
		return nil, err
	}
	c.note("started %s", route.Command)
	p.outbox = newOutbox(p.process.Stdin, g.broke)
	c.setLink(p)
	go func() {
		g.broke(p.readAll())
		close(p.read)
	}()
	return p, nil
}

func (p *program) readAll() error {
	for from := bufio.NewReaderSize(p.process.Stdout, 64<<10); ; {
		line, err := readLine(from)
		if errors.Is(err, errTooLarge) {
			return err
		}
		if answered := p.handle(line); !answered && p.chatter.Add(int64(max(len(line), minChatter))) > maxChatter {
			return errChatter
		}
		if err != nil {
			return errBroken
		}
	}
}

func (p *program) handle(line []byte) (answered bool) {
	messages := parse(line)
	// What a server prints without a line end comes before its next message. Only a result is
	// taken from there, since such a line may also be its log of what it was sent.
	if at := bytes.IndexByte(line, '{'); messages == nil && at > 0 {
		if m, ok := parseOne(line[at:]); ok && m.Result != nil {
			p.notePrinted(line[:at])
			messages, line = []message{m}, line[at:]
		}
	}
	if messages == nil {
		p.notePrinted(line)
	}
	for i := range messages {
		if m := &messages[i]; m.isForSDK() {
			p.answerSDK(m, line)
		} else if p.conn.receive(m, nil) {
			answered = true
		}
	}
	return answered
}

func (p *program) notePrinted(text []byte) {
	if text = bytes.TrimSpace(text); len(text) > 0 {
		p.conn.note("stdout: %s", p.conn.scrub.line(string(text)))
	}
}

// readLine returns a line, which is good until the next, with its end.
func readLine(from *bufio.Reader) ([]byte, error) {
	var long []byte
	for {
		line, err := from.ReadSlice('\n')
		if len(long)+len(line) > maxMessageBytes {
			return nil, errTooLarge
		}
		if full := errors.Is(err, bufio.ErrBufferFull); full || long != nil {
			if long = append(long, line...); full {
				continue
			}
			line = long
		}
		return line, err
	}
}

func (p *program) answerSDK(m *message, line []byte) {
	if m.number() == p.discoverID.Load() && !p.greeter.discovered(m.Error.Kind() != '{') {
		return
	}
	if decoded, err := jsonrpc.DecodeMessage(bytes.Clone(line)); err == nil {
		p.toSDK(decoded)
	}
}

func (p *program) toSDK(m jsonrpc.Message) {
	select {
	case p.forSDK <- m:
	default: // the SDK asks one thing at a time, so this answers nothing
	}
}

// awaitDiscover refuses server/discover for a server that ignores it. The wait starts once the
// server has read it, so that a download or a slow start is not taken for silence.
func (p *program) awaitDiscover(ctx context.Context, id jsonrpc.ID) {
	for p.written.Load() == 0 || !p.process.Stdin.Taken() {
		if !pause(ctx, 20*time.Millisecond) { // no event says that a pipe was emptied
			return
		}
	}
	if pause(ctx, discoverPatience) && p.greeter.giveUp() {
		p.conn.note("it does not answer server/discover")
		p.toSDK(&jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no answer"}})
	}
}

func (p *program) send(r *request) {
	p.chatter.Store(0)
	p.process.Forget()
	p.outbox.send(r)
}

func (p *program) close() error {
	p.process.Kill()
	written := p.outbox.close()
	failure := p.process.Unanswered()
	<-p.read
	p.taken = written - p.process.Stdin.Retract()
	if p.taken == 0 { // it did not end for anything that it was sent
		p.greeter.update(func() { p.greeter.asked = false })
	}
	p.process.Close()
	p.stderr.flush()
	return failure
}

func (p *program) mayHaveSeen(r *request) bool { return r.written && r.offset < p.taken }

// Connect implements [sdk.Transport].
func (p *program) Connect(context.Context) (sdk.Connection, error) {
	closed := make(chan struct{})
	return sdkSide{p, closed, sync.OnceFunc(func() { close(closed) })}, nil
}

// sdkSide is a program as the SDK sees it.
type sdkSide struct {
	p      *program
	closed chan struct{}
	close  func()
}

func (s sdkSide) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case m := <-s.p.forSDK:
		return m, nil
	case <-s.p.read:
	case <-s.closed:
	}
	return nil, io.EOF
}

func (s sdkSide) Write(ctx context.Context, m jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	if r, ok := m.(*jsonrpc.Request); ok && r.Method == methodDiscover {
		id, _ := r.ID.Raw().(int64)
		s.p.discoverID.Store(id)
		if s.p.greeter.ask() {
			go s.p.awaitDiscover(ctx, r.ID)
		}
	}
	s.p.tell(line)
	return nil
}

// Close leaves the program to its connection.
func (s sdkSide) Close() error {
	s.close()
	return nil
}

func (sdkSide) SessionID() string { return "" }
