package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/client"
)

const (
	// gatewayPatience is under the 30 seconds for which clients wait for a server to start.
	gatewayPatience = 20 * time.Second
	// The pause between tries to connect doubles from the first, up to one of the others.
	firstPause   = 50 * time.Millisecond
	waitingPause = 500 * time.Millisecond
	idlePause    = 10 * time.Second
	// While this many messages, or a longest line's bytes, are unsent, no more are read.
	maxQueued = 1024
)

// bridge is an MCP server on standard input and output, which passes everything on to the
// gateway and outlives its connections to it. One goroutine holds all its state.
type bridge struct {
	// credential is asked at each try, as the agent may have enrolled again.
	credential func() (client.Credential, error)
	patience   time.Duration
	stdout     *bufio.Writer

	session
	// queue is what no connection has been given. It alone may go to the next one.
	queue  []*message
	queued int
	// flying are the requests that this connection was given, and asked the gateway's own ids
	// of what it has asked the client. Both are by the key of the id that the client knows.
	flying map[string]*message
	asked  map[string]jsontext.Value
	// ending fires when the ends of streams have been held back for long enough.
	ending   <-chan time.Time
	inputEnd bool

	link *link
	// dialing is set during a try, and retry between two.
	dialing        chan attempt
	retry          <-chan time.Time
	pause          time.Duration
	last           attempt
	giveUp, gaveUp time.Time
}

func (l *launcher) mcp(ctx context.Context, args []word) error {
	l.json = false // standard output is the protocol's alone
	switch {
	case len(args) > 1 || (len(args) == 1 && args[0].text != "unless-connected"):
		return usagef("Usage: %s mcp. An MCP client starts it, and speaks to it on standard input.", l.name)
	case len(args) == 1 && claudeStarts(l.agentID()):
		return standBy(os.Stdin, os.Stdout)
	}
	credential := func() (client.Credential, error) {
		agent, err := l.connect()
		return agent.Credential, err
	}
	if _, err := credential(); err != nil && exitCode(err) == exitUsage {
		return err
	}
	b := newBridge(credential, os.Stdout)
	if l.noWait {
		b.patience = 0
	}
	return b.run(ctx, os.Stdin)
}

func newBridge(credential func() (client.Credential, error), stdout io.Writer) *bridge {
	return &bridge{
		credential: credential, patience: gatewayPatience, stdout: bufio.NewWriter(stdout),
		session: session{subscribed: map[string]*message{}, streams: map[string]*stream{}},
		flying:  map[string]*message{}, asked: map[string]jsontext.Value{},
	}
}

// run returns once stdin has ended and every request has its answer.
func (b *bridge) run(ctx context.Context, stdin io.Reader) error {
	lines := make(chan line)
	go readLines(stdin, lines)
	defer func() {
		if b.link != nil {
			b.link.close()
		}
	}()
	for !b.inputEnd || b.waiting() || b.owed() {
		var fromClient, fromGateway <-chan line
		var toGateway chan<- []byte
		var next []byte
		if !b.inputEnd && len(b.queue) < maxQueued && b.queued < maxClientLine {
			fromClient = lines
		}
		if b.link != nil {
			if fromGateway = b.link.in; len(b.queue) > 0 {
				toGateway, next = b.link.out, b.queue[0].line
			}
		}
		select {
		case l, open := <-fromClient:
			b.readFromClient(ctx, l, open)
		case l, open := <-fromGateway:
			b.readFromGateway(l, open)
		case toGateway <- next:
			b.handedOver()
		case a := <-b.dialing:
			b.dialed(a)
		case <-b.retry:
			b.connect(ctx)
		case <-b.ending:
			b.endStreams()
		}
		if err := b.stdout.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func readLines(stdin io.Reader, lines chan<- line) {
	defer close(lines)
	for r := bufio.NewReaderSize(stdin, 64<<10); ; {
		l, err := readLine(r, maxClientLine)
		if len(l.text) > 0 {
			lines <- l
		}
		if err != nil {
			return
		}
	}
}

// waiting reports whether a request of the client's has not been sent.
func (b *bridge) waiting() bool {
	return slices.ContainsFunc(b.queue, func(m *message) bool { return m.isRequest() && !m.own })
}

// owed reports whether a request of the client's has been sent and not answered.
func (b *bridge) owed() bool {
	for _, m := range b.flying {
		if !m.own {
			return true
		}
	}
	return false
}

func (b *bridge) connect(ctx context.Context) {
	if b.link != nil || b.dialing != nil {
		return
	}
	done, setUp, last, waiting := make(chan attempt, 1), b.setUp(), b.last, b.waiting()
	b.dialing, b.retry = done, nil
	go func() {
		var a attempt
		switch a.credential, a.err = b.credential(); {
		case a.err != nil:
			a.credential = client.Credential{}
		case !waiting && last.isFinal() && a.credential == last.credential:
			a.err = last.err // each refusal would be a line in the owner's record
		default:
			a.link, a.err = dial(ctx, a.credential, setUp)
		}
		done <- a
	}()
}

func (b *bridge) dialed(a attempt) {
	b.dialing, b.last, b.link = nil, a, a.link
	if a.err == nil {
		rest := b.queue
		b.queue, b.queued = nil, 0
		b.enqueue(append(b.subscriptions(), rest...)...)
		b.tell(b.lists.changes(nil)...)
		return
	}
	if b.waiting() && (a.isFinal() || !time.Now().Before(b.giveUp)) {
		b.gaveUp = time.Now()
		b.unqueue(func(m *message) bool {
			if m.isRequest() {
				b.answer(m, failure(m.ID, rpcInternal, a.advice()))
			}
			return m.isRequest() || b.initialize == nil
		})
	}
	b.tryLater()
}

// tryLater goes on trying only while a request waits, or the client expects to hear of changes.
func (b *bridge) tryLater() {
	b.pause = min(max(2*b.pause, firstPause), idlePause)
	switch {
	case b.waiting():
		b.retry = time.After(min(b.pause, waitingPause))
	case b.exists():
		b.retry = time.After(b.pause)
	}
}

// beginWait is called before a first request comes to wait for a connection.
func (b *bridge) beginWait() {
	// A client whose server/discover has failed tries initialize at once, and would not wait again.
	if b.giveUp = time.Now(); time.Since(b.gaveUp) > time.Second {
		b.giveUp = b.giveUp.Add(b.patience)
	}
}

// lost ends all that belonged to the connection.
func (b *bridge) lost() {
	if time.Since(b.link.opened) > time.Second {
		b.pause = 0
	}
	b.link.close()
	b.link, b.ending = nil, nil
	for _, m := range b.flying {
		b.answer(m, outcomeUnknown(m.ID))
	}
	for id := range b.asked {
		b.tell(notification(methodCancelled, map[string]any{"requestId": jsontext.Value(id), "reason": "The connection to Plexus ended."}))
	}
	clear(b.flying)
	clear(b.asked)
	for _, s := range b.streams {
		s.end = nil
	}
	b.unqueue(func(m *message) bool { return m.own || !m.outlivesLink() })
	b.beginWait()
	b.tryLater()
}

// outlivesLink reports whether m, if it is unsent, means the same to another connection.
func (m *message) outlivesLink() bool { return m.isRequest() || m.Method == methodInitialized }

func (b *bridge) enqueue(messages ...*message) {
	for _, m := range messages {
		b.queue, b.queued = append(b.queue, m), b.queued+len(m.line)
	}
}

func (b *bridge) unqueue(drop func(*message) bool) {
	all := b.queue
	b.queue, b.queued = nil, 0
	b.enqueue(slices.DeleteFunc(all, drop)...)
}
