package authority

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"plexus/gateway/keyring"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

// SessionLifetime is how long a session lasts. Only a PAT opens the next.
const SessionLifetime = time.Hour

// What one actor may hold. One more drops the oldest.
const (
	MaxSessions = 256
	MaxTokens   = 2048
)

// sessions holds what lives only in memory: sessions and their tokens.
type sessions struct {
	mu      sync.RWMutex
	byID    map[string]*session
	byText  map[string]*token
	byJTI   map[string]*token
	holders map[string]*holder
	// byPAT has, by its fingerprint, the session of each PAT that is used without a handshake.
	byPAT map[string]*session
}

func newSessions() sessions {
	return sessions{
		byID: map[string]*session{}, byText: map[string]*token{}, byJTI: map[string]*token{},
		holders: map[string]*holder{}, byPAT: map[string]*session{},
	}
}

// holder is what one actor holds, oldest first.
type holder struct {
	limiter  atomic.Pointer[rate.Limiter]
	costly   *rate.Limiter
	sessions []*session
	tokens   []*token
}

type session struct {
	id string
	// ref stands for the session in tokens and records, and cannot be used.
	ref       string
	caller    Caller
	chainText []string
	holder    *holder
	// key is the fingerprint of the connection-key that opened it, if one did.
	key        *string
	generation uint64
	expiresAt  wire.Time
	dropped    atomic.Bool
}

var errSessionExpired = wire.Errorf(wire.SessionExpired,
	"There is no live session. POST %s with your PAT as Bearer, then send its sessionId in %s.",
	wire.PathHandshake, wire.SessionHeader)

// Handshake opens a session for a PAT, or else for the connection-key in req.
// With the key, the session is the owner's, or that of the agent it names.
func (a *Authority) Handshake(pat string, req wire.HandshakeRequest) (Caller, error) {
	state, now := a.State(), a.opts.Now()
	s := &session{id: keyring.Credential("sess_"), generation: state.Generation, expiresAt: now.Add(SessionLifetime)}
	if pat == "" && req.ConnectionKey != "" {
		s.key = a.key.Load()
	}
	var err error
	if s.caller, err = a.identify(state, pat, req); err != nil {
		return Caller{}, err
	}
	if state.NeedsReview {
		return Caller{}, ErrPaused
	}
	s.ref, s.caller.session, s.chainText = keyring.Fingerprint(s.id)[:16], s, []string{s.caller.Actor().String()}
	if s.key != nil && !s.caller.IsOwner() {
		s.chainText = []string{Owner.String(), s.caller.Actor().String()}
	}
	record := &wire.Record{Type: "handshake", Outcome: wire.OutcomeOK}
	record.Detail.Note = plain.Line(req.Client.Name+" "+req.Client.Version, 60)
	s.caller.Sign(record)
	if err := a.hold(s, state, now); err != nil {
		record.Outcome = wire.OutcomeRateLimited
		a.opts.Audit.Refusal(record)
		return Caller{}, err
	}
	a.note(record)
	return s.caller, nil
}

func (a *Authority) identify(state *State, pat string, req wire.HandshakeRequest) (Caller, error) {
	if pat == "" && req.ConnectionKey == "" {
		return Caller{}, errSessionExpired
	}
	if agent := state.agentByPAT(pat); pat != "" && agent != nil {
		return agentCaller(agent.ID), nil
	}
	if pat != "" || !a.IsKey(req.ConnectionKey) {
		return Caller{}, a.badCredential("handshake", "", wire.Errorf(wire.SessionExpired,
			"This credential is not known, or was revoked. Ask the owner for a new code, and enroll again."))
	}
	switch named := req.Client.AgentID; {
	case named == "":
		return OwnerCaller(), nil
	case state.Agent(named) == nil:
		return Caller{}, wire.Errorf(wire.SchemaValidation, "There is no agent %.60q. Connect it first.", named)
	default:
		return agentCaller(named), nil
	}
}

func (a *Authority) hold(s *session, state *State, now wire.Time) error {
	a.sessions.mu.Lock()
	defer a.sessions.mu.Unlock()
	actor := s.caller.Actor().ID
	h := a.sessions.holders[actor]
	if h == nil {
		h = &holder{costly: rate.NewLimiter(costlyPerSecond, costlyBurst)}
		a.sessions.holders[actor] = h
	}
	if err := a.admit(h); err != nil {
		return err
	}
	for len(h.sessions) > 0 && (len(h.sessions) >= MaxSessions || !a.alive(h.sessions[0], state, now)) {
		h.sessions[0].dropped.Store(true)
		delete(a.sessions.byID, h.sessions[0].id)
		h.sessions = h.sessions[1:]
	}
	s.holder, h.sessions, a.sessions.byID[s.id] = h, append(h.sessions, s), s
	return nil
}

// revoked reports whether the owner ended s, as opposed to time.
func (a *Authority) revoked(s *session, state *State) bool {
	return (s.key != nil && s.key != a.key.Load()) || state.agentCutAfter(s.generation, s.caller.Actor().ID)
}

func (a *Authority) alive(s *session, state *State, now wire.Time) bool {
	return now.Before(s.expiresAt) && !s.dropped.Load() && !a.revoked(s, state)
}

// BySession returns the caller of a live session.
func (a *Authority) BySession(id string) (Caller, error) {
	a.sessions.mu.RLock()
	s := a.sessions.byID[strings.TrimSpace(id)]
	a.sessions.mu.RUnlock()
	if s == nil || !a.alive(s, a.State(), a.opts.Now()) {
		return Caller{}, errSessionExpired
	}
	return s.caller, nil
}

// ByPAT returns the caller for a client that sends its PAT with each request. It shakes hands
// on the client's behalf whenever the last such session has ended.
func (a *Authority) ByPAT(pat, clientName string) (Caller, error) {
	fingerprint := keyring.Fingerprint(pat)
	a.sessions.mu.RLock()
	s := a.sessions.byPAT[fingerprint]
	a.sessions.mu.RUnlock()
	if s != nil && a.alive(s, a.State(), a.opts.Now()) {
		return s.caller, nil
	}
	var req wire.HandshakeRequest
	req.Client.Name = clientName
	caller, err := a.Handshake(pat, req)
	a.sessions.mu.Lock()
	defer a.sessions.mu.Unlock()
	if a.sessions.byPAT[fingerprint] = caller.session; err != nil {
		delete(a.sessions.byPAT, fingerprint)
	}
	return caller, err
}

// CheckSession returns an error once c's session has ended.
func (a *Authority) CheckSession(c Caller) error {
	if c.session != nil && !a.alive(c.session, a.State(), a.opts.Now()) {
		return errSessionExpired
	}
	return nil
}
