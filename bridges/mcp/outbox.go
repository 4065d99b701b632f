package mcp

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"plexus/gateway/source"
)

const (
	// maxUnsent bounds the notices and responses that wait for a server to read. Requests are
	// bounded by the calls in flight.
	maxUnsent = 4096
	// keptBuffer is the most that is kept between writes.
	keptBuffer = 64 << 10
)

var errDeaf = source.Unavailable("The server does not read what it is sent, and was stopped.")

// outbox writes to a program, so that no caller waits on one that does not read. What gathers
// during a write goes in the next.
type outbox struct {
	to    io.WriteCloser
	broke func(error)
	wake  chan struct{}
	// written counts the bytes that went out.
	written atomic.Int64
	done    chan struct{}

	mu     sync.Mutex
	queue  []outgoing
	closed bool
}

// outgoing is a request of ours, or else a whole message.
type outgoing struct {
	request *request
	message []byte
}

func newOutbox(to io.WriteCloser, broke func(error)) *outbox {
	o := &outbox{to: to, broke: broke, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go o.run()
	return o
}

func (o *outbox) send(r *request)     { o.add(outgoing{request: r}) }
func (o *outbox) tell(message []byte) { o.add(outgoing{message: message}) }

func (o *outbox) add(item outgoing) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.closed:
	case len(o.queue) >= maxUnsent:
		o.broke(errDeaf)
	default:
		o.queue = append(o.queue, item)
		select {
		case o.wake <- struct{}{}:
		default:
		}
	}
}

// cancel takes back a request that has not gone out.
func (o *outbox) cancel(r *request) {
	o.mu.Lock()
	o.queue = slices.DeleteFunc(o.queue, func(item outgoing) bool { return item.request == r })
	written := r.written
	o.mu.Unlock()
	if written {
		o.tell(r.cancellation())
	}
}

func (o *outbox) run() {
	defer close(o.done)
	defer o.to.Close()
	var batch []byte
	for range o.wake {
		if batch = o.gather(batch[:0]); len(batch) == 0 {
			continue
		}
		n, err := o.to.Write(batch)
		if o.written.Add(int64(n)); err != nil {
			return // the program has ended, which its reader reports
		}
		if cap(batch) > keptBuffer {
			batch = nil
		}
	}
}

func (o *outbox) gather(batch []byte) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, item := range o.queue {
		if r := item.request; r != nil {
			r.offset, r.written = o.written.Load()+int64(len(batch)), true
			batch = append(appendID(append(batch, `{"jsonrpc":"2.0","id":`...), r.id), `,"method":"`...)
			batch = append(append(append(append(batch, r.method...), `","params":`...), r.params...), '}')
		}
		batch = append(append(batch, item.message...), '\n')
	}
	clear(o.queue)
	o.queue = o.queue[:0]
	return batch
}

// close returns how much was written. The program must have been killed, or a write may never end.
func (o *outbox) close() int64 {
	o.mu.Lock()
	o.closed = true
	close(o.wake)
	o.mu.Unlock()
	<-o.done
	return o.written.Load()
}
