package httpapi

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"plexus/gateway/authority"
	"plexus/gateway/wire"
)

// accepts is the set of credentials that a route takes.
type accepts int

const (
	bySession accepts = 1 << iota
	byToken
	byKey
)

// fromHeaders authenticates a request by the first accepted credential that it
// carries, and reports whether it carried any.
func (s *server) fromHeaders(r *http.Request, accepted accepts) (caller authority.Caller, presented bool, err error) {
	token, session, key := wire.Bearer(r), r.Header.Get(wire.SessionHeader), r.Header.Get(wire.KeyHeader)
	// A client that sends its PAT on every request means the session beside it.
	patBesideSession := session != "" && strings.HasPrefix(token, wire.PATPrefix)
	switch {
	case accepted&byToken != 0 && token != "" && !patBesideSession:
		caller, err = s.Authority.ByToken(token)
	case accepted&bySession != 0 && session != "":
		caller, err = s.Authority.BySession(session)
	case accepted&byKey != 0 && key != "":
		caller, err = s.Authority.OwnerByKey(key)
	default:
		return caller, false, nil
	}
	return caller, true, err
}

// caller authenticates a request that has no body.
func (s *server) caller(c *gin.Context, accepted accepts) (authority.Caller, error) {
	caller, presented, err := s.fromHeaders(c.Request, accepted)
	if !presented {
		return s.Authority.BySession("")
	}
	return caller, err
}

// admitted is [server.caller] for a request that counts towards the caller's rate.
func (s *server) admitted(c *gin.Context, accepted accepts) (authority.Caller, error) {
	caller, err := s.caller(c, accepted)
	if err == nil {
		err = s.Authority.Admit(caller)
	}
	return caller, err
}

// callerAndBody authenticates a request and decodes its body, which may name the
// session. Only a good credential in a header lifts the small limit on the body.
func (s *server) callerAndBody(c *gin.Context, accepted accepts, body sessionBody) (authority.Caller, error) {
	return s.callerAndBodyUpTo(c, accepted, body, maxPublicBody, maxBody)
}

type sessionBody interface{ Session() string }

func (s *server) callerAndBodyUpTo(c *gin.Context, accepted accepts, body sessionBody, publicLimit, limit int64) (authority.Caller, error) {
	caller, presented, err := s.fromHeaders(c.Request, accepted)
	switch {
	case presented && err == nil:
		return caller, s.decode(c, limit, body, wire.Decode)
	case presented && c.Request.ContentLength > maxPublicBody:
		discardBody(c.Request)
		return caller, err
	case presented:
		_ = s.decode(c, maxPublicBody, body, wire.Decode) // only so that the refusal can name what was asked
		return caller, err
	}
	if err := s.decode(c, publicLimit, body, wire.Decode); err != nil {
		return caller, err
	}
	return s.Authority.BySession(body.Session())
}
