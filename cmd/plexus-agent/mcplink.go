package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"plexus/gateway/client"
	"plexus/gateway/wire"
)

const dialTimeout = 5 * time.Second

// link is one connection to the gateway. Each direction has its goroutine, so that neither
// side can be kept from reading by its own writing.
type link struct {
	conn   io.ReadWriteCloser
	opened time.Time
	// in is closed when the connection ends.
	in  chan line
	out chan []byte
}

// dial opens a connection, and sends it the messages of setUp in turn.
func dial(ctx context.Context, credential client.Credential, setUp []*message) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := client.OpenMCP(ctx, credential)
	if err != nil {
		return nil, err
	}
	l := &link{conn: conn, opened: time.Now(), in: make(chan line), out: make(chan []byte)}
	go l.read()
	go l.write()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for _, m := range setUp {
		if l.out <- m.line; m.isRequest() {
			if err := l.await(m); err != nil {
				l.close()
				return nil, err
			}
		}
	}
	return l, nil
}

func (l *link) await(request *message) error {
	for line := range l.in {
		switch m, _ := parse(line.text); {
		case m == nil || m.Method != "" || keyOf(m.ID) != keyOf(request.ID):
		case m.Error != nil:
			return fmt.Errorf("it refused %s: %s", request.Method, m.Error.Message)
		default:
			return nil
		}
	}
	return io.ErrUnexpectedEOF
}

func (l *link) read() {
	defer close(l.in)
	for r := bufio.NewReaderSize(l.conn, 64<<10); ; {
		line, err := readLine(r, maxGatewayLine)
		if err != nil {
			return // what came without its line feed was cut off
		}
		l.in <- line
	}
}

func (l *link) write() {
	for text := range l.out {
		_, _ = l.conn.Write(append(text, '\n')) // read finds that the connection has ended
	}
}

func (l *link) close() {
	_ = l.conn.Close()
	close(l.out)
	for range l.in { // so that read can end
	}
}

// attempt is how one try to connect ended.
type attempt struct {
	link       *link
	credential client.Credential
	err        error
}

// isFinal reports whether it is the credential that failed, so that no wait can help.
func (a attempt) isFinal() bool {
	return a.err != nil && (a.credential.PAT == "" || exitCode(a.err) == exitNotEnrolled || wire.HasCode(a.err, wire.TokenRevoked))
}

// advice says why a request was not sent, and what to do.
func (a attempt) advice() string {
	_, unreachable := errors.AsType[*client.UnreachableError](a.err)
	switch {
	case a.credential.PAT == "":
		return a.err.Error()
	case a.isFinal():
		return fmt.Sprintf("Plexus no longer knows this agent's credential: it was revoked or replaced, and nothing was sent. "+
			"The owner gives it a new one with: plexus connect %s --reenroll", cmp.Or(a.credential.AgentID, "AGENT"))
	case unreachable || errors.Is(a.err, context.DeadlineExceeded):
		return fmt.Sprintf("Plexus does not answer at %s, and nothing was sent. "+
			"Ask the owner to open the Plexus app, or to run: plexus serve. Then try again.", a.credential.URL)
	default:
		return fmt.Sprintf("Plexus did not take the connection, and nothing was sent (%v). The owner can look into it with: plexus status", a.err)
	}
}
