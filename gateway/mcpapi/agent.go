package mcpapi

import (
	"maps"
	"sync"
	"sync/atomic"

	"plexus/gateway/authority"
	"plexus/gateway/keyring"
	"plexus/gateway/wire"
)

// maxOpen bounds, each by itself, an agent's sessions, its listens, its calls that wait for the
// owner, the requests under way in one session, and the subscriptions of one session or listen.
const maxOpen = authority.MaxSessions

// agent is all that is kept for one agent. Nothing in it is ever looked up for another.
type agent struct {
	id               string
	listens, waiters quota

	viewing sync.Mutex
	view    view

	mu       sync.Mutex
	sessions map[string]*session
	// parked holds, by requestState, the calls that wait for a client's answers.
	parked map[string]*flight
}

// quota counts what is open, up to [maxOpen].
type quota struct{ open atomic.Int32 }

func (q *quota) take() bool {
	if q.open.Add(1) > maxOpen {
		q.release()
		return false
	}
	return true
}

func (q *quota) release() { q.open.Add(-1) }

func (s *Server) agent(id string) *agent {
	s.mu.RLock()
	a := s.agents[id]
	s.mu.RUnlock()
	if a != nil {
		return a
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	state := s.Authority.State()
	maps.DeleteFunc(s.agents, func(id string, _ *agent) bool { return state.Agent(id) == nil })
	if s.agents[id] == nil {
		s.agents[id] = &agent{id: id, sessions: map[string]*session{}, parked: map[string]*flight{}}
	}
	return s.agents[id]
}

// client is one who has shown an agent's PAT. It keeps the PAT rather than a caller, since
// Revoke All ends every caller and leaves the agent enrolled.
type client struct {
	*Server
	agent     *agent
	pat, name string
}

func (c client) authenticate() (authority.Caller, error) { return c.Authority.ByPAT(c.pat, c.name) }

// enrolled reports whether the PAT still holds. Unlike authenticate, it leaves no record.
func (c client) enrolled(state *authority.State) bool {
	a := state.Agent(c.agent.id)
	return a != nil && a.PAT == keyring.Fingerprint(c.pat)
}

func overLimit(what string) *wire.Error {
	return wire.Errorf(wire.RateLimited, "You have reached the limit of %d %s. End one, then try again.", maxOpen, what)
}
