package mcpapi

import (
	"sync"
	"time"
)

// A reader is dropped when it takes nothing for writeTimeout, or falls maxBacklog behind.
const (
	writeTimeout = 30 * time.Second
	maxBacklog   = 16 << 20
)

// outbox sends messages to one reader, in order. A server's notices pass through it without
// waiting, so that a slow agent never holds up a connection that others may share.
type outbox struct {
	write func(message []byte) error
	// drop is called when the reader is given up on. It must not block.
	drop func()

	// writing is held for as long as write may be called.
	writing sync.Mutex

	mu       sync.Mutex
	queue    [][]byte
	backlog  int
	flushing bool
	closed   bool
}

// post queues a message.
func (o *outbox) post(message []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.closed:
		return
	case o.backlog > maxBacklog:
		o.giveUp()
		return
	}
	o.queue, o.backlog = append(o.queue, message), o.backlog+len(message)
	if !o.flushing {
		o.flushing = true
		go func() {
			o.writing.Lock()
			defer o.writing.Unlock()
			o.flush()
		}()
	}
}

// deliver writes a message after those that are queued, and returns when that is done.
func (o *outbox) deliver(message []byte) {
	o.writing.Lock()
	defer o.writing.Unlock()
	if o.flush() {
		o.send(message)
	}
}

// finish writes what is queued, and then nothing more. It reports whether the reader is still there.
func (o *outbox) finish() bool {
	o.writing.Lock()
	defer o.writing.Unlock()
	open := o.flush()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed, o.queue = true, nil
	return open
}

func (o *outbox) flush() (open bool) {
	for {
		o.mu.Lock()
		if open = !o.closed; len(o.queue) == 0 {
			o.queue, o.flushing = nil, false
			o.mu.Unlock()
			return open
		}
		message := o.queue[0]
		o.queue, o.backlog = o.queue[1:], o.backlog-len(message)
		o.mu.Unlock()
		o.send(message)
	}
}

func (o *outbox) send(message []byte) {
	if o.write(message) != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.giveUp()
	}
}

func (o *outbox) giveUp() {
	o.closed, o.queue = true, nil
	o.drop()
}
