package mcpapi

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"plexus/gateway/authority"
	"plexus/gateway/keyring"
	"plexus/gateway/wire"
)

// sessionIdle is how long a session over HTTP lasts with no request and no open stream. It is
// long because a client that was left open overnight may not know to start another.
const sessionIdle = 24 * time.Hour

// Why a request's context ended.
var (
	errWithdrawn = errors.New("the client cancelled the request")
	errGone      = errors.New("the client is gone")
)

// session is one client's conversation: over HTTP from its initialize on, or an upgraded connection.
type session struct {
	client
	// These are set by hold.
	id    string
	feed  *feed
	end   context.CancelFunc
	ended <-chan struct{}

	mu sync.Mutex
	// version is the one that initialize asked for, and empty before that.
	version     string
	elicitation jsontext.Value
	level       string
	requests    map[jsonrpc.ID]context.CancelCauseFunc
	// asked holds the questions that the client has yet to answer.
	asked  map[jsonrpc.ID]chan *message
	busy   int
	usedAt wire.Time
}

type sessionKey struct{}

func (s *session) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, sessionKey{}, s)
}

// hold counts s among its agent's sessions, and keeps it until it is ended, its PAT ends or the
// server closes. After that it calls then. One session too many ends the one that was idle longest.
func (s *session) hold(caller authority.Caller, served *mcp.ServerSession, then func()) {
	ctx, end := context.WithCancel(context.Background())
	s.end, s.ended = end, ctx.Done()
	if s.id = served.ID(); s.id == "" {
		s.id = keyring.ID("")
	}
	s.feed = s.newFeed(caller, served, nil)
	s.mu.Lock()
	s.usedAt = s.Now()
	s.mu.Unlock()

	a := s.agent
	a.mu.Lock()
	if len(a.sessions) >= maxOpen {
		oldest := a.longestIdle()
		oldest.end()
		delete(a.sessions, oldest.id)
	}
	a.sessions[s.id] = s
	a.mu.Unlock()

	go func() {
		defer s.end()
		s.feed.run(ctx)
	}()
	go func() {
		s.awaitEnd()
		s.end()
		a.mu.Lock()
		delete(a.sessions, s.id)
		a.mu.Unlock()
		then()
	}()
}

func (a *agent) longestIdle() (oldest *session) {
	longest := time.Duration(-1)
	for _, s := range a.sessions {
		if idle := s.idleFor(); idle > longest {
			oldest, longest = s, idle
		}
	}
	return oldest
}

// awaitEnd does not count on the feed, which a slow reader may hold up.
func (s *session) awaitEnd() {
	for left := sessionIdle; left > 0; left = sessionIdle - s.idleFor() {
		select {
		case <-time.After(left):
		case <-s.ended:
			return
		case <-s.closing:
			return
		}
	}
}

// session returns c's live session of that id, or nil.
func (c client) session(id string) *session {
	c.agent.mu.Lock()
	s := c.agent.sessions[id]
	c.agent.mu.Unlock()
	switch {
	case s == nil || s.pat != c.pat || isClosed(s.ended):
		return nil
	case s.idleFor() >= sessionIdle: // no timer runs while a Mac sleeps
		s.end()
		return nil
	}
	return s
}

// enter marks s as in use until the matching leave.
func (s *session) enter() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy++
}

func (s *session) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy, s.usedAt = s.busy-1, s.Now()
}

func (s *session) idleFor() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy > 0 {
		return 0
	}
	return max(s.Now().Sub(s.usedAt), 0)
}

func (s *session) revision() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version
}

// overhear takes from a message for the SDK what the requests beside it need, and reports
// whether the SDK can do without it.
func (s *session) overhear(m *message) (taken bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch m.Method {
	case methodInitialize:
		if s.version == "" {
			s.version, s.elicitation = m.Params.ProtocolVersion, m.Params.Capabilities.Elicitation
		}
	case methodCancelled:
		if cancel := s.requests[idOf(m.Params.RequestID)]; cancel != nil {
			cancel(errWithdrawn)
		}
	case "":
		if answer := s.asked[idOf(m.ID)]; answer != nil {
			delete(s.asked, idOf(m.ID))
			answer <- m
			return true
		}
	}
	return false
}

// track registers a request, so that the client can cancel it.
func (s *session) track(id jsonrpc.ID, cancel context.CancelCauseFunc) *jsonrpc.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.requests[id] != nil:
		return rpcErrorf(jsonrpc.CodeInvalidRequest, "A request with this id is still under way. Give each request its own.")
	case len(s.requests) >= maxOpen:
		return refusal(overLimit("requests at once in one session"))
	case s.requests == nil:
		s.requests = map[jsonrpc.ID]context.CancelCauseFunc{}
	}
	s.requests[id] = cancel
	return nil
}

func (s *session) untrack(id jsonrpc.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.requests, id)
}

// cancelAll stops the requests of a session that has ended. At shutdown the pipeline has
// done that, and says so in their answers.
func (s *session) cancelAll() {
	if isClosed(s.closing) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cancel := range s.requests {
		cancel(errGone)
	}
}

// expect returns an id for a request to the client, and where its response will arrive.
func (s *session) expect() (id jsontext.Value, answer <-chan *message, forget func()) {
	id, arrived := quote(keyring.ID("ask_")), make(chan *message, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asked == nil {
		s.asked = map[jsonrpc.ID]chan *message{}
	}
	s.asked[idOf(id)] = arrived
	return id, arrived, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.asked, idOf(id))
	}
}
