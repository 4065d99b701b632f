package httpapi

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"plexus/gateway/authority"
	"plexus/gateway/wire"
)

// maxWait bounds how long a status request is held open.
const maxWait = 5 * time.Minute

func (s *server) routeAgents(r *gin.Engine) {
	r.POST(wire.PathEnroll, agentRoute(s, s.enroll))
	r.POST(wire.PathHandshake, agentRoute(s, s.handshake))
	r.GET(wire.PathManifest, agentRoute(s, s.manifest))
	r.PUT(wire.PathGrants, s.requestGrants)
	r.GET(wire.PathGrants, agentRoute(s, s.ledger))
	r.GET(wire.PathGrantStatus, agentRoute(s, s.grantStatus))
	r.GET(wire.PathBundles, agentRoute(s, s.bundles))
	r.GET(wire.PathContext, agentRoute(s, s.bundleContext))
	r.POST(wire.PathRefresh, agentRoute(s, s.refresh))
	r.POST(wire.PathRevoke, s.revoke)
	r.GET(wire.PathEvents, s.agentEvents)
	r.POST(wire.PathInvoke, s.invoke)
	r.GET(wire.PathInvokeStatus, agentRoute(s, s.runStatus))
	r.POST(wire.PathInvokeCancel, agentRoute(s, s.cancelRun))
	r.GET(wire.PathArtifacts+"/:id", s.artifact)
}

func (s *server) enroll(c *gin.Context) (wire.Enrollment, error) {
	var req wire.EnrollRequest
	if refusal, ok := errors.AsType[*wire.Error](s.decode(c, maxPublicBody, &req, wire.Decode)); ok {
		refusal.Code = wire.Malformed
		return wire.Enrollment{}, refusal
	}
	if owner := s.Authority.AgentOfCode(req.Code); req.AgentID != "" && owner != "" && owner != req.AgentID {
		return wire.Enrollment{}, wire.Errorf(wire.UnknownCode, "This code is for the agent %s, and was not spent. Ask the owner for your own.", owner)
	}
	enrollment, err := s.Authority.Enroll(req.Code)
	if _, unsaved := errors.AsType[*authority.NotSavedError](err); unsaved || errors.Is(err, authority.ErrNeedsReview) {
		err = wire.Errorf(wire.PersistFailed, "Plexus could not store the enrollment. The code is still good: tell the owner, then try again.")
	}
	return enrollment, err
}

func (s *server) handshake(c *gin.Context) (*wire.Handshake, error) {
	var req wire.HandshakeRequest
	if err := s.decode(c, maxPublicBody, &req, wire.Decode); err != nil {
		return nil, err
	}
	caller, err := s.Authority.Handshake(wire.Bearer(c.Request), req)
	if err != nil {
		return nil, err
	}
	manifest := s.manifestOf(c, caller, req.Only)
	return &wire.Handshake{
		SessionID: manifest.SessionID, ExpiresAt: manifest.ExpiresAt, GrantsURL: s.BaseURL.At(wire.PathGrants), Manifest: manifest,
	}, nil
}

func (s *server) manifest(c *gin.Context) (*wire.ManifestReply, error) {
	caller, err := s.admitted(c, bySession)
	if err != nil {
		return nil, err
	}
	return &wire.ManifestReply{Manifest: s.manifestOf(c, caller, nil)}, nil
}

func (s *server) manifestOf(c *gin.Context, caller authority.Caller, only []string) wire.Manifest {
	state := s.Authority.State()
	manifest := wire.Manifest{Gateway: s.BaseURL.Info(), Revision: state.Generation, Entries: state.Visible(caller, only, s.Now())}
	manifest.SessionID, manifest.ExpiresAt = caller.Session()
	s.Pipeline.Refresh(c.Request.Context(), manifest.Entries)
	return manifest
}

func (s *server) requestGrants(c *gin.Context) {
	var req wire.GrantRequest
	caller, err := s.callerAndBody(c, bySession, &req)
	if err != nil {
		s.refuseAgent(c, err)
		return
	}
	switch token, pending, err := s.Pipeline.Request(c.Request.Context(), caller, req); {
	case err != nil:
		s.refuseAgent(c, err)
	case pending != nil:
		writeJSON(c.Writer, http.StatusOK, pending)
	default:
		writeJSON(c.Writer, http.StatusOK, token)
	}
}

func (s *server) ledger(c *gin.Context) (wire.Ledger, error) {
	caller, err := s.caller(c, bySession)
	if err != nil {
		return wire.Ledger{}, err
	}
	if caller.IsOwner() {
		return s.Manager.Grants("")
	}
	return wire.Ledger{Grants: s.Authority.State().Ledger(caller.Actor().ID, s.Now())}, nil
}

func (s *server) bundles(c *gin.Context) (wire.Bundles, error) {
	caller, err := s.admitted(c, bySession)
	switch {
	case err != nil:
		return wire.Bundles{}, err
	case caller.IsOwner():
		return s.Manager.Bundles(""), nil
	}
	return s.Manager.Bundles(caller.Actor().ID), nil
}

func (s *server) bundleContext(c *gin.Context) (wire.BundleContext, error) {
	caller, err := s.admitted(c, bySession|byKey)
	if err != nil {
		return wire.BundleContext{}, err
	}
	return s.Manager.BundleContext(caller, c.Query("bundle"))
}

func waitOf(c *gin.Context) (time.Duration, error) {
	seconds, err := strconv.ParseFloat(c.DefaultQuery("wait", "0"), 64)
	if err != nil || !(seconds >= 0) {
		return 0, malformed(`"wait" must be a number of seconds.`)
	}
	return time.Duration(min(seconds, maxWait.Seconds()) * float64(time.Second)), nil
}

func (s *server) grantStatus(c *gin.Context) (*wire.GrantStatus, error) {
	caller, err := s.admitted(c, bySession|byKey)
	if err != nil {
		return nil, err
	}
	wait, err := waitOf(c)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), wait)
	defer cancel()
	for {
		state := s.Authority.State()
		if err := s.Authority.CheckSession(caller); err != nil {
			return nil, err
		}
		status, err := s.Authority.Status(state, caller, c.Query("pendingId"))
		if err != nil || status.State != wire.StatePending || ctx.Err() != nil {
			return status, err
		}
		select {
		case <-state.Superseded():
		case <-ctx.Done():
		}
	}
}

func (s *server) refresh(c *gin.Context) (*wire.Token, error) {
	caller, err := s.Authority.ByLapsingToken(wire.Bearer(c.Request))
	if err == nil {
		err = s.Authority.Admit(caller)
	}
	var req wire.RefreshRequest
	if err == nil {
		err = s.decode(c, maxPublicBody, &req, wire.Decode)
	}
	if err != nil {
		return nil, err
	}
	if session := c.GetHeader(wire.SessionHeader); session != "" {
		req.SessionID = session
	}
	return s.Authority.Refresh(caller, req)
}

// revoke serves both the owner, and an agent that hands its own token back.
func (s *server) revoke(c *gin.Context) {
	if c.GetHeader(wire.KeyHeader) != "" {
		narrows(s, byBody(s.Manager.Revoke))(c)
		return
	}
	agentRoute(s, func(c *gin.Context) (wire.Revoked, error) {
		caller, err := s.Authority.ByLapsingToken(wire.Bearer(c.Request))
		var req wire.RevokeRequest
		if err == nil {
			err = s.decode(c, maxPublicBody, &req, wire.Decode)
		}
		if err != nil {
			return wire.Revoked{}, err
		}
		return s.Authority.RevokeToken(caller, req.JTI, "it was handed back")
	})(c)
}

var errNoCredential = wire.Errorf(wire.GrantRequired,
	"Send a token as Bearer (PUT %s gives one), or your session in %s.", wire.PathGrants, wire.SessionHeader)

func (s *server) invoke(c *gin.Context) {
	var req wire.InvokeRequest
	caller, err := s.callerAndBody(c, bySession|byToken, &req)
	if err != nil {
		if wire.HasCode(err, wire.SessionExpired) && req.SessionID == "" && c.GetHeader(wire.SessionHeader) == "" && wire.Bearer(c.Request) == "" {
			err = errNoCredential
		}
		writeInvokeReply(c.Writer, new(s.Pipeline.Refuse(req.ID, err)))
		return
	}
	s.Pipeline.Invoke(c.Request.Context(), caller, req, func(reply *wire.InvokeReply, stuck bool) {
		if !stuck {
			writeInvokeReply(c.Writer, reply)
			return
		}
		// This handler cannot return yet, so its connection can take no other request.
		c.Header("Connection", "close")
		writeInvokeReply(c.Writer, reply)
		c.Writer.Flush()
	})
}

func (s *server) runStatus(c *gin.Context) (*wire.RunStatus, error) {
	caller, err := s.caller(c, bySession|byToken|byKey)
	if err != nil {
		return nil, err
	}
	wait, err := waitOf(c)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), wait)
	defer cancel()
	return s.Pipeline.Await(ctx, caller, c.Query("runId"))
}

func (s *server) cancelRun(c *gin.Context) (*wire.RunStatus, error) {
	var req wire.CancelRequest
	caller, err := s.callerAndBody(c, bySession|byToken|byKey, &req)
	if err != nil {
		return nil, err
	}
	return s.Pipeline.Cancel(c.Request.Context(), caller, req.RunID)
}
