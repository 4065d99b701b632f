package authority

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"plexus/gateway/keyring"
	"plexus/gateway/policy"
	"plexus/gateway/wire"
)

// refreshGrace is how long after its expiry a token can still be refreshed.
const refreshGrace = 5 * time.Minute

// MaxTokenBytes keeps a token within what a request's headers may hold.
const MaxTokenBytes = 96 << 10

// token is a minted JWT. Every live token is in memory under its exact text, so
// a call finds it with one lookup and parses nothing. Only a text that is not
// there is verified, to tell its bearer what went wrong.
type token struct {
	text, jti  string
	session    *session
	scopes     []Scope
	generation uint64
	expiresAt  wire.Time
	// revoked is shared along a line of refreshes, so that revoking the newest
	// token stops the runs that its forerunners began.
	revoked   *atomic.Bool
	refreshed atomic.Bool
}

// Scope is one thing that a caller holds, and that a token can carry.
type Scope struct {
	wire.Scope
	ends   wire.Time
	window wire.TrustWindow
	// ticket is set where the scope is good for that one call alone.
	ticket *Ticket
}

type claims struct {
	jwt.RegisteredClaims
	SessionRef  string       `json:"sid"`
	Generation  uint64       `json:"gen"`
	GrantExpiry int64        `json:"gexp,omitzero"`
	Scopes      []wire.Scope `json:"scopes"`
}

// Refusals of a token.
var (
	ErrRevoked = wire.Errorf(wire.TokenRevoked,
		"This access was revoked. If you still need it, ask again with PUT %s.", wire.PathGrants)
	errTokenExpired = wire.Errorf(wire.TokenExpired,
		"The token has expired. POST %s, or ask again with PUT %s.", wire.PathRefresh, wire.PathGrants)
	errNotAToken = wire.Errorf(wire.GrantRequired,
		"The Bearer is not a token of this gateway; a PAT only opens a session. Get one with PUT %s.", wire.PathGrants)
)

// Mint returns a token for scopes, which state gave to c. It ends with its
// session and with the first of its grants.
func (a *Authority) Mint(state *State, c Caller, scopes []Scope) (*wire.Token, error) {
	return a.mint(state, c, scopes, new(atomic.Bool))
}

func (a *Authority) mint(state *State, c Caller, scopes []Scope, revoked *atomic.Bool) (*wire.Token, error) {
	if c.session == nil {
		return nil, errSessionExpired
	}
	now := a.opts.Now()
	reply := &wire.Token{JTI: keyring.ID("tok_"), Scopes: []wire.Scope{}}
	for _, s := range scopes {
		reply.GrantExpiresAt = reply.GrantExpiresAt.Earliest(s.ends)
		reply.TrustWindow = reply.TrustWindow.Shortest(s.window)
		reply.Scopes = append(reply.Scopes, s.Scope)
		state.synthesize(reply, s.ID)
	}
	reply.ExpiresAt = now.Add(state.Settings().TokenLifetime()).Earliest(reply.GrantExpiresAt).Earliest(c.session.expiresAt)
	body := claims{
		RegisteredClaims: jwt.RegisteredClaims{
			Issuer: "plexus", Subject: c.Actor().ID, ID: reply.JTI,
			IssuedAt: jwt.NewNumericDate(now.Std()), ExpiresAt: jwt.NewNumericDate(reply.ExpiresAt.Std()),
		},
		SessionRef: c.session.ref, Generation: state.Generation, Scopes: reply.Scopes,
		GrantExpiry: max(0, reply.GrantExpiresAt.Std().Unix()),
	}
	var err error
	if reply.Token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, body).SignedString(a.opts.Keys.Token); err != nil {
		return nil, err
	}
	if len(reply.Token) > MaxTokenBytes {
		return nil, wire.Errorf(wire.SchemaValidation,
			"A token for all this would pass the limit of %d KiB. Ask for fewer capabilities at a time.", MaxTokenBytes>>10).
			Because(wire.ReasonTooLarge)
	}
	a.keep(&token{
		text: reply.Token, jti: reply.JTI, session: c.session, scopes: scopes,
		generation: state.Generation, expiresAt: reply.ExpiresAt, revoked: revoked,
	}, now)
	record := &wire.Record{Type: "token.issue", Outcome: wire.OutcomeOK, Detail: wire.RecordDetail{Count: int64(len(scopes))}}
	c.Sign(record)
	record.JTI = reply.JTI
	a.note(record)
	return reply, nil
}

func (a *Authority) keep(t *token, now wire.Time) {
	a.sessions.mu.Lock()
	defer a.sessions.mu.Unlock()
	h := t.session.holder
	for len(h.tokens) > 0 && (len(h.tokens) >= MaxTokens || h.tokens[0].expiresAt.Add(refreshGrace).Before(now)) {
		delete(a.sessions.byText, h.tokens[0].text)
		delete(a.sessions.byJTI, h.tokens[0].jti)
		h.tokens = h.tokens[1:]
	}
	h.tokens, a.sessions.byText[t.text], a.sessions.byJTI[t.jti] = append(h.tokens, t), t, t
}

// ByToken returns the caller of a live token.
func (a *Authority) ByToken(text string) (Caller, error) { return a.byToken(text, 0) }

// ByLapsingToken is [Authority.ByToken] for refreshing a token or handing it
// back: it may have expired a few minutes ago.
func (a *Authority) ByLapsingToken(text string) (Caller, error) { return a.byToken(text, refreshGrace) }

func (a *Authority) byToken(text string, grace time.Duration) (Caller, error) {
	a.sessions.mu.RLock()
	t := a.sessions.byText[text]
	a.sessions.mu.RUnlock()
	state, now := a.State(), a.opts.Now()
	if t == nil {
		return Caller{}, a.diagnose(text, state)
	}
	c := t.session.caller
	c.token = t
	var refusal *wire.Error
	switch {
	case t.revoked.Load() || t.refreshed.Load() || a.revoked(t.session, state):
		refusal = ErrRevoked
	case !a.alive(t.session, state, now):
		refusal = errSessionExpired
	case now.Sub(t.expiresAt) >= grace:
		refusal = errTokenExpired
	default:
		return c, nil
	}
	return Caller{}, &DeadTokenError{Refusal: refusal, Caller: c}
}

// DeadTokenError refuses a token that was once good. Its Caller is for the
// record alone, and has no authority.
type DeadTokenError struct {
	Refusal *wire.Error
	Caller  interface{ Sign(*wire.Record) }
}

func (e *DeadTokenError) Error() string { return e.Refusal.Message }
func (e *DeadTokenError) Unwrap() error { return e.Refusal }

// diagnose says why a text that is not a live token is refused.
func (a *Authority) diagnose(text string, state *State) error {
	var body claims
	_, err := jwt.ParseWithClaims(text, &body, func(*jwt.Token) (any, error) { return a.opts.Keys.Token, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}),
		jwt.WithTimeFunc(func() time.Time { return a.opts.Now().Std() }))
	if err != nil && !errors.Is(err, jwt.ErrTokenExpired) {
		return a.badCredential("token.auth", "", errNotAToken)
	}
	if state.agentCutAfter(body.Generation, body.Subject) {
		return ErrRevoked
	}
	a.sessions.mu.RLock()
	defer a.sessions.mu.RUnlock()
	if h := a.sessions.holders[body.Subject]; h != nil &&
		slices.ContainsFunc(h.sessions, func(s *session) bool { return s.ref == body.SessionRef }) {
		return errTokenExpired
	}
	return errSessionExpired
}

// Refresh trades c's token for one that carries what is left of its standing
// grants. An approval of one call never refreshes.
func (a *Authority) Refresh(c Caller, req wire.RefreshRequest) (*wire.Token, error) {
	old := c.token
	switch {
	case old == nil:
		return nil, errNotAToken
	case req.SessionID != old.session.id:
		return nil, wire.Errorf(wire.SessionExpired, "Send the sessionId of the session that this token was issued in.")
	case req.JTI != old.jti:
		return nil, wire.Errorf(wire.SchemaValidation, `"jti" must be that of the token presented.`).Because(wire.ReasonMalformed)
	}
	state, now := a.State(), a.opts.Now()
	var scopes []Scope
	for _, s := range old.scopes {
		entry, err := state.Resolve(c, s.ID, now)
		if err == nil && s.ticket == nil && !state.cutAfter(old.generation, c.Actor().ID, s.ID) {
			scopes = appendNew(scopes, state.standing(c, entry, s.Constraint, now)...)
		}
	}
	if len(scopes) == 0 {
		return nil, wire.Errorf(wire.GrantRequired, "No standing grant is left behind this token. Ask again with PUT %s.", wire.PathGrants)
	}
	if !old.refreshed.CompareAndSwap(false, true) {
		return nil, ErrRevoked
	}
	return a.mint(state, c, scopes, old.revoked)
}

// RevokeToken ends one token, the runs that it began and any approval that it
// carries. The owner may name any token; an agent only the one it presents.
func (a *Authority) RevokeToken(c Caller, jti, reason string) (wire.Revoked, error) {
	a.sessions.mu.RLock()
	t := a.sessions.byJTI[jti]
	a.sessions.mu.RUnlock()
	switch {
	case !c.IsOwner() && (t == nil || t != c.token):
		return wire.Revoked{}, wire.Errorf(wire.GrantRequired, `A token can hand back only itself: send its own "jti".`).
			Because(wire.ReasonForbidden)
	case t == nil:
		return wire.Revoked{}, wire.Errorf(wire.NotFound, "There is no live token %.60q.", jti)
	}
	for _, s := range t.scopes {
		if s.ticket != nil {
			a.Spend(s.ticket)
		}
	}
	a.endToken(t, reason)
	a.onRevoke()
	id := a.note(&wire.Record{
		Type: "token.revoke", AgentID: t.session.caller.Actor().ID, JTI: jti, Outcome: wire.OutcomeOK,
		Detail: wire.RecordDetail{Chain: []string{c.Actor().String()}},
	})
	return wire.Revoked{OK: true, RevokedJTIs: []string{jti}, AuditID: id}, nil
}

func (a *Authority) endToken(t *token, reason string) {
	if t.revoked.CompareAndSwap(false, true) {
		a.opts.Events.Publish(t.session.caller.Actor().ID, wire.Event{Type: wire.EventTokenRevoked, JTI: t.jti, Reason: reason})
	}
}

func (a *Authority) heldTokens(actor policy.Actor, keep func(*token) bool) []*token {
	a.sessions.mu.RLock()
	defer a.sessions.mu.RUnlock()
	var tokens []*token
	if h := a.sessions.holders[actor.ID]; h != nil {
		for _, t := range h.tokens {
			if !t.revoked.Load() && !t.refreshed.Load() && keep(t) {
				tokens = append(tokens, t)
			}
		}
	}
	return tokens
}

func (a *Authority) tokensCarrying(agent, capability string, now wire.Time) []*token {
	state := a.State()
	return a.heldTokens(agentActor(agent), func(t *token) bool {
		return a.alive(t.session, state, now) && slices.ContainsFunc(t.scopes, func(s Scope) bool { return s.ID == capability })
	})
}

// RevokedWithSession lists the tokens that ended because the owner ended c's
// session. A stream asks as it closes, which keeps that work out of revoke-all.
func (a *Authority) RevokedWithSession(c Caller) []string {
	if c.session == nil || !a.revoked(c.session, a.State()) {
		return nil
	}
	var ids []string
	for _, t := range a.heldTokens(c.Actor(), func(t *token) bool { return t.session == c.session }) {
		ids = append(ids, t.jti)
	}
	return ids
}
