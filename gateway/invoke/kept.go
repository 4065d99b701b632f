package invoke

import (
	"slices"
	"sync"
	"time"

	"plexus/gateway/authority"
	"plexus/gateway/keyring"
	"plexus/gateway/wire"
)

// What is kept of one agent's finished runs. Past a bound the oldest go first.
const (
	ResultLifetime = time.Hour
	maxKeptRuns    = 256
	maxKeptBytes   = 64 << 20
)

// keptRun is a call that someone can come back for, by run id or by key.
type keptRun struct {
	id, key, actor, capability, digest string
	pass                               authority.Pass
	startedAt                          wire.Time

	// started is closed once the call is dispatched, or is refused after all, in
	// which case auditID stays empty.
	started chan struct{}
	auditID string
	// done is closed once reply is set.
	done       chan struct{}
	reply      wire.InvokeReply
	finishedAt wire.Time

	// Under the lock of kept.
	stop   func(*wire.Error)
	expiry *time.Timer
}

func (r *keptRun) finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// kept holds the runs that are async, have an idempotency key, or can be resumed.
type kept struct {
	mu       sync.Mutex
	byID     map[string]*keptRun
	byKey    map[string]*keptRun
	finished map[string][]*keptRun // by actor, oldest first
}

// claim makes c the run of key, unless another is, which it then returns.
func (k *kept) claim(c *call, key string) *keptRun {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.byID == nil {
		k.byID, k.byKey, k.finished = map[string]*keptRun{}, map[string]*keptRun{}, map[string][]*keptRun{}
	}
	if other := k.byKey[key]; other != nil {
		return other
	}
	c.keeping = &keptRun{
		id: keyring.ID("run_"), key: key, actor: c.caller.Actor().ID, capability: c.entry.ID, digest: c.digest,
		pass: c.access.Pass, startedAt: c.now, started: make(chan struct{}), done: make(chan struct{}),
	}
	if key != "" {
		k.byKey[key] = c.keeping
	}
	return nil
}

// abandon frees the key of a call that was not dispatched.
func (k *kept) abandon(c *call) {
	if c.keeping == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.byKey, c.keeping.key)
	close(c.keeping.started)
}

func (k *kept) start(c *call) {
	if c.keeping == nil && c.req.Async {
		k.claim(c, "")
	}
	if c.keeping == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	c.keeping.auditID, c.keeping.stop, k.byID[c.keeping.id] = c.auditID, c.stop, c.keeping
	close(c.keeping.started)
}

func (k *kept) finish(c *call) {
	r := c.keeping
	if r == nil {
		return
	}
	r.reply, r.finishedAt = c.reply, c.p.opts.Now()
	close(r.done)
	if c.req.Async {
		c.p.opts.Events.Publish(r.actor, wire.Event{Type: wire.EventInvokeResolved, RunID: r.id, ID: r.capability, Status: stateOf(r.reply)})
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	r.stop, k.finished[r.actor] = nil, append(k.finished[r.actor], r)
	r.expiry = time.AfterFunc(ResultLifetime, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.forget(r)
	})
	size := 0
	for _, other := range k.finished[r.actor] {
		size += other.reply.Size()
	}
	for size > maxKeptBytes || len(k.finished[r.actor]) > maxKeptRuns {
		oldest := k.finished[r.actor][0]
		size -= oldest.reply.Size()
		k.forget(oldest)
	}
}

func (k *kept) forget(r *keptRun) {
	r.expiry.Stop()
	delete(k.byID, r.id)
	if k.byKey[r.key] == r {
		delete(k.byKey, r.key)
	}
	k.finished[r.actor] = slices.DeleteFunc(k.finished[r.actor], func(other *keptRun) bool { return other == r })
}

func (k *kept) holding(key string) *keptRun {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.byKey[key]
}

func (k *kept) find(id string) (r *keptRun, stop func(*wire.Error)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if r = k.byID[id]; r != nil {
		stop = r.stop
	}
	return r, stop
}

func (k *kept) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, runs := range k.finished {
		for _, r := range runs {
			r.expiry.Stop()
		}
	}
}
