// Package memory trades memory for speed only while there is load.
//
// The gateway's live heap is a few megabytes, so by default the collector would
// run hundreds of times a second under load, and would then sit on what it freed.
package memory

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// headroom is how much further the heap may grow between collections.
	headroom = 32 << 20
	// busyAt is how many requests without a quiet spell count as load.
	busyAt = 500
	quiet  = 2 * time.Second
)

// Pacer is told of each request. Its zero value is ready, and it has no timer
// running while there are no requests.
type Pacer struct {
	requests atomic.Int64

	mu sync.Mutex
	// ballast is never touched, so it takes address space and counts as live
	// heap. Unlike a higher GOGC, it does not multiply a heap that is large.
	ballast []byte
}

// Request notes that a request has arrived.
func (p *Pacer) Request() {
	switch p.requests.Add(1) {
	case 1:
		p.watch(1)
	case busyAt:
		p.hold(make([]byte, headroom))
	}
}

func (p *Pacer) hold(ballast []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ballast = ballast
}

// watch gives the memory back once the count of requests has stayed at seen.
func (p *Pacer) watch(seen int64) {
	time.AfterFunc(quiet, func() {
		if !p.requests.CompareAndSwap(seen, 0) {
			p.watch(p.requests.Load())
			return
		}
		p.hold(nil)
		debug.FreeOSMemory() // the first collection only retires what pools hold
		debug.FreeOSMemory()
	})
}
