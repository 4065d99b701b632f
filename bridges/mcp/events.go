package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// events is a stream of server-sent events as the SDK reads it: with their ids, by which it
// resumes the stream, but without the messages that [remote.intercept] has taken.
type events struct {
	io.Closer
	link *remote
	// on is the request whose stream it is, if that is one of ours.
	on   *request
	from *bufio.Reader

	ready bytes.Buffer
	// lastID is the latest from which the stream can be resumed.
	lastID string
	err    error
}

func (e *events) Read(p []byte) (int, error) {
	for e.ready.Len() == 0 && e.err == nil {
		if e.err = e.next(); e.err != nil {
			e.ended()
		}
	}
	if e.ready.Len() == 0 {
		return 0, e.err
	}
	return e.ready.Read(p)
}

// next reads one event. One that the end of the stream cuts off counts only if its data is whole.
func (e *events) next() error {
	var data, id, retry []byte
	isMessage, size := true, 0
	for {
		line, err := readLine(e.from)
		if size += len(line); size > maxMessageBytes {
			return errTooLarge
		}
		line = bytes.TrimRight(line, "\r\n")
		switch name, value, _ := bytes.Cut(line, []byte(":")); string(name) {
		case "data":
			data = append(append(data, value...), '\n')
		case "event":
			isMessage = string(bytes.TrimSpace(value)) == "message" || len(bytes.TrimSpace(value)) == 0
		case "id":
			id = bytes.Clone(bytes.TrimSpace(value))
		case "retry":
			retry = append(append(retry[:0], line...), '\n')
		}
		if len(line) > 0 && err == nil {
			continue
		}
		if err == nil && len(id) > 0 {
			e.lastID = string(id)
			e.ready.WriteString("id: " + e.lastID + "\n")
		}
		e.ready.Write(retry)
		if !isMessage {
			data = nil
		}
		e.pass(e.link.intercept(bytes.TrimSpace(data), e.on))
		return err
	}
}

// pass ends an event for the SDK.
func (e *events) pass(message []byte) {
	if e.on != nil && isClosed(e.on.done) {
		message = e.on.standIn()
	}
	for line := range bytes.Lines(message) {
		e.ready.WriteString("data: ")
		e.ready.Write(bytes.TrimSpace(line))
		e.ready.WriteByte('\n')
	}
	e.ready.WriteByte('\n')
}

// ended fails a request whose answer cannot come any more.
func (e *events) ended() {
	switch tooLarge := errors.Is(e.err, errTooLarge); {
	case e.on == nil && tooLarge:
		e.link.greeter.broke(errTooLarge)
	case e.on == nil:
	case tooLarge:
		e.link.conn.fail(e.on, &lostError{cause: errTooLarge, seen: true})
		e.pass(nil)
	case e.lastID == "" || e.link.conn.isModern():
		e.link.conn.fail(e.on, &lostError{cause: errBroken, seen: true})
		e.pass(nil)
	}
}
