package main

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// streamGrace is longer than a gateway takes to stop.
const streamGrace = 5 * time.Second

func (b *bridge) readFromClient(ctx context.Context, l line, open bool) {
	if b.link == nil && !b.waiting() {
		b.beginWait()
	}
	var members []jsontext.Value
	switch {
	case !open:
		b.inputEnd = true
		for key, id := range b.asked {
			delete(b.asked, key)
			b.enqueue(clientGone(id))
		}
	case l.tooLong:
		b.tell(l.refusal(rpcInvalid, maxClientLine))
	case l.text[0] == '[' && json.Unmarshal(l.text, &members, lenient) == nil && len(members) > 0:
		// Sent one by one, each has its own fate when a connection ends.
		group := &batch{open: 1}
		for _, member := range members {
			b.fromClient(member, group)
		}
		b.answer(&message{batch: group}, nil)
	default:
		b.fromClient(l.text, nil)
	}
	if b.link == nil && b.waiting() {
		b.connect(ctx)
	}
}

func clientGone(id jsontext.Value) *message {
	return failure(id, rpcInternal, "The client has closed its side, and can answer nothing more.")
}

func (b *bridge) fromClient(text []byte, group *batch) {
	m, refusal := parse(text)
	if group != nil && (m == nil || m.isRequest()) {
		group.open++
	}
	switch {
	case m == nil:
		b.answer(&message{batch: group}, refusal)
	case m.isRequest():
		m.batch = group
		if b.unanswered(keyOf(m.ID)) != nil {
			b.answer(m, failure(nil, rpcInvalid, "The id "+string(m.ID)+" is that of a request which has no answer yet."))
			return
		}
		b.enqueue(m)
	case m.Method == "":
		// An answer to what an earlier connection asked finds nothing here.
		if id, ok := b.asked[keyOf(m.ID)]; ok {
			delete(b.asked, keyOf(m.ID))
			b.enqueue(m.withID(id))
		}
	case m.Method == methodCancelled:
		b.cancel(m)
	case b.link != nil || m.outlivesLink():
		b.enqueue(m)
	}
}

func hasID(key string) func(*message) bool {
	return func(m *message) bool { return m.isRequest() && keyOf(m.ID) == key }
}

// unanswered returns the client's request with an id, wherever it is.
func (b *bridge) unanswered(key string) *message {
	if s := b.streams[key]; s != nil {
		return s.request
	}
	if i := slices.IndexFunc(b.queue, hasID(key)); i >= 0 {
		return b.queue[i]
	}
	return b.flying[key]
}

func (b *bridge) cancel(note *message) {
	key := keyOf(note.params().RequestID)
	request := b.unanswered(key)
	if request == nil {
		return
	}
	if b.link != nil && !slices.ContainsFunc(b.queue, hasID(key)) {
		b.enqueue(note)
	}
	b.unqueue(hasID(key))
	delete(b.flying, key)
	delete(b.streams, key)
	b.answer(request, nil)
}

// handedOver notes that the first of the queue is on its way, and so can never be sent again.
func (b *bridge) handedOver() {
	m := b.queue[0]
	b.queue[0], b.queue, b.queued = nil, b.queue[1:], b.queued-len(m.line)
	switch b.sent(m); {
	case !m.isRequest():
	case m.Method != methodListen:
		b.flying[keyOf(m.ID)] = m
	case !m.own:
		b.streams[keyOf(m.ID)] = &stream{request: m}
	}
}

func (b *bridge) readFromGateway(l line, open bool) {
	m, _ := parse(l.text)
	if l.tooLong {
		m = l.refusal(rpcInternal, maxGatewayLine)
	}
	switch {
	case !open:
		b.lost()
	case m == nil: // the client must be given nothing but the protocol
	case m.Method == "":
		b.answered(m)
	case m.isRequest() && b.inputEnd:
		b.enqueue(clientGone(m.ID))
	case m.isRequest():
		// Each connection counts from one, and a late answer must not pass for that to a new question.
		id := b.newID()
		b.asked[keyOf(id)] = m.ID
		b.tell(m.withID(id))
	case m.Method == methodCancelled:
		b.withdrawn(m)
	case m.Method == methodAcknowledged:
		b.acknowledged(m)
	default:
		b.tell(m)
	}
}

func (b *bridge) answered(m *message) {
	key := keyOf(m.ID)
	request, s := b.flying[key], b.streams[key]
	delete(b.flying, key)
	switch {
	case s != nil && s.lasting:
		// A gateway ends its streams as it stops, and a client does not ask for them again.
		s.end, b.ending = m, time.After(streamGrace)
	case s != nil:
		delete(b.streams, key)
		b.answer(s.request, m)
	case request == nil: // it was cancelled
	case request.own && m.Error == nil:
		b.tell(interests{URIs: []string{request.params().URI}}.changes(nil)...)
	default:
		if m.Error == nil {
			b.granted(request, m)
		}
		b.answer(request, m)
	}
}

// endStreams passes on the ends that were meant, since the connection is still there.
func (b *bridge) endStreams() {
	for key, s := range b.streams {
		if s.end != nil {
			delete(b.streams, key)
			b.answer(s.request, s.end)
		}
	}
}

func (b *bridge) acknowledged(m *message) {
	p := m.params()
	s, changes := b.streams[keyOf(p.Meta.Subscription)], p.Notifications.changes(p.Meta.Subscription)
	switch {
	case s == nil:
	case s.told:
		b.tell(changes...)
	default:
		s.told, s.lasting = true, len(changes) > 0
		b.tell(m)
	}
}

// withdrawn passes on that the gateway no longer wants an answer.
func (b *bridge) withdrawn(note *message) {
	key := keyOf(note.params().RequestID)
	for shown, id := range b.asked {
		if keyOf(id) == key {
			delete(b.asked, shown)
			b.tell(notification(methodCancelled, map[string]any{"requestId": jsontext.Value(shown)}))
		}
	}
}

// answer settles a request, with nil if it was cancelled.
func (b *bridge) answer(request, answer *message) {
	switch group := request.batch; {
	case request.own:
	case group != nil:
		if answer != nil {
			group.answers = append(group.answers, answer.line)
		}
		if group.open--; group.open == 0 && len(group.answers) > 0 {
			b.tell(&message{line: slices.Concat([]byte("["), bytes.Join(group.answers, []byte(",")), []byte("]"))})
		}
	case answer != nil:
		b.tell(answer)
	}
}

func (b *bridge) tell(messages ...*message) {
	for _, m := range messages {
		_, _ = b.stdout.Write(m.line) // Flush reports it
		_ = b.stdout.WriteByte('\n')
	}
}
