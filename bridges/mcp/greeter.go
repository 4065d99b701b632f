package mcp

import (
	"context"
	"sync"
	"time"
)

// What a source has learnt of how its server takes server/discover.
const (
	// eraUnknown is asked, and has a short while once it has read that.
	eraUnknown int32 = iota
	// eraLegacy ignores it, or dies of it, and is not asked again.
	eraLegacy
	// eraModern answers it, however slowly.
	eraModern
)

const methodDiscover = "server/discover"

// How long a server that has read server/discover has to answer it. One behind a URL may have
// to be woken first.
const (
	discoverPatience = 2 * time.Second
	remotePatience   = 10 * time.Second
)

// greeter follows the handshake on one link. Until that has succeeded, a link that breaks
// ends only the attempt, since another way of greeting the server may work.
type greeter struct {
	conn *conn
	era  int32
	fail context.CancelCauseFunc

	mu sync.Mutex
	// asked, gaveUp and answered are about server/discover.
	asked, gaveUp, answered bool
	// modern is set if the server has shown that it should have been waited for.
	modern            bool
	broken, succeeded bool
	// refusal is the link's own wording of why the latest request failed.
	refusal error
}

func (g *greeter) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

// broke reports that the link is of no more use.
func (g *greeter) broke(cause error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.broken = true; g.succeeded {
		g.conn.end(cause)
	} else {
		g.fail(cause)
	}
}

// succeed reports whether the link is still whole, and makes it the connection's for good.
func (g *greeter) succeed() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.succeeded = !g.broken
	return g.succeeded
}

// ask notes that server/discover is sent, and reports whether the wait for its answer is to be bounded.
func (g *greeter) ask() (bounded bool) {
	g.update(func() { g.asked, bounded = true, !g.asked && g.era == eraUnknown })
	return bounded
}

// giveUp reports whether server/discover is still unanswered, and now counts as refused.
func (g *greeter) giveUp() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.gaveUp = !g.answered && !g.broken && !g.succeeded
	return g.gaveUp
}

// discovered takes the answer to server/discover, and reports whether it is still wanted. A
// yes that comes too late was held up by a slow start, and the server has by now been greeted
// in both ways, so it is started again.
func (g *greeter) discovered(yes bool) (wanted bool) {
	g.update(func() { g.answered, g.modern, wanted = true, g.gaveUp && yes, !g.gaveUp })
	if yes && !wanted {
		g.conn.server.era.Store(eraModern)
		g.broke(errBroken)
	}
	return wanted
}

func (g *greeter) refused() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.refusal
}

// suggests returns the era in which to greet the server next.
func (g *greeter) suggests(succeeded bool) int32 {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.modern:
		return eraModern
	case g.asked && !g.answered, g.asked && !succeeded && g.broken:
		return eraLegacy
	}
	return g.era
}
