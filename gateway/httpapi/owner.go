package httpapi

import (
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"

	"plexus/gateway/audit"
	"plexus/gateway/authority"
	"plexus/gateway/wire"
)

// call is an authenticated request of the owner.
type call struct {
	*gin.Context
	owner authority.Caller
}

func (c call) id() string { return c.Param("id") }

func (s *server) routeOwner(r *gin.RouterGroup) {
	m := s.Manager
	r.GET("status", ownerRoute(s, func(c call) (wire.Status, error) { return m.Status(c.Request.Context()), nil }))
	r.GET("events", s.ownerEvents)
	r.POST("pause", action(s, m.Pause))
	r.POST("resume", action(s, m.Resume))
	r.POST("revoke-all", action(s, m.RevokeAll))
	r.POST("review/accept", action(s, m.AcceptReview))
	r.POST("key/rotate", action(s, m.RotateKey))

	r.GET("agents", listing(s, m.Agents))
	r.POST("agents/connect", command(s, m.Connect))
	r.POST("agents/revoke", command(s, m.RevokeAgent))

	r.GET("pending", ownerRoute(s, func(c call) (wire.Cards, error) { return m.Pending(c.Query("brief") != ""), nil }, "brief"))
	r.GET("pending/:id", ownerRoute(s, func(c call) (wire.Card, error) { return m.Card(c.id()) }))
	r.POST("pending/:id", ownerBodyRoute(s, func(c call, a wire.Answer) (wire.Answered, error) { return m.Answer(c.id(), a) }))

	r.GET("grants", ownerRoute(s, func(c call) (wire.Ledger, error) { return m.Grants(c.Query("agentId")) }, "agentId"))
	r.PUT("grants", command(s, m.Grant))
	r.POST("revoke", ownerBodyRoute(s, s.ownerRevoke))
	r.POST("explain", command(s, m.Explain))

	r.GET("capabilities", listing(s, m.Capabilities))
	r.GET("exposure", listing(s, m.Exposure))
	r.POST("exposure/:id", ownerBodyRoute(s, func(c call, req wire.ExposureRequest) (wire.ExposureSet, error) {
		return m.Expose(c.id(), req)
	}))

	r.GET("audit", ownerRoute(s, s.activity, "limit", "before", "auditId", "agentId", "capabilityId", "type", "outcome"))
	r.GET("audit/verify", ownerRoute(s, func(call) (wire.ChainReport, error) { return m.VerifyAudit() }))
	r.GET("undo", listing(s, m.Undoables))
	r.POST("undo", ownerBodyRoute(s, func(c call, req wire.UndoRequest) (wire.Undone, error) {
		return m.Undo(c.Request.Context(), req)
	}))
	s.routeSources(r)
}

func (s *server) routeSources(r *gin.RouterGroup) {
	type changed = wire.SourceChanged
	m := s.Manager
	r.GET("connectors", listing(s, m.ListConnectors))
	r.GET("sources", ownerRoute(s, func(c call) (wire.Sources, error) { return m.Sources(c.Request.Context()), nil }))
	r.POST("sources", ownerBodyRoute(s, func(c call, config wire.SourceConfig) (changed, error) {
		return m.AddSource(c.Request.Context(), config)
	}))
	r.POST("sources/:id/reconfigure", ownerBodyRoute(s, func(c call, change wire.SourceChange) (changed, error) {
		return m.ReconfigureSource(c.Request.Context(), c.id(), change)
	}))
	r.POST("sources/:id/enable", ownerBodyRoute(s, func(c call, _ struct{}) (changed, error) {
		return m.EnableSource(c.Request.Context(), c.id())
	}))
	r.POST("sources/:id/disable", ownerBodyRoute(s, func(c call, _ struct{}) (changed, error) { return m.DisableSource(c.id()) }))
	r.DELETE("sources/:id", ownerRoute(s, func(c call) (changed, error) { return m.RemoveSource(c.id()) }))
}

func (s *server) ownerRevoke(c call, req wire.RevokeRequest) (wire.Revoked, error) {
	return s.Manager.Revoke(c.owner, req)
}

func (s *server) activity(c call) (wire.Records, error) {
	limit, err := strconv.Atoi(c.DefaultQuery("limit", "0"))
	if err != nil {
		return wire.Records{}, wire.Errorf(wire.InvalidRequest, `"limit" must be a whole number.`)
	}
	return s.Manager.Activity(c.Request.Context(), audit.Query{
		Limit: limit, Before: c.Query("before"), AuditID: c.Query("auditId"), AgentID: c.Query("agentId"),
		CapabilityID: c.Query("capabilityId"), Type: c.Query("type"), Outcome: wire.Outcome(c.Query("outcome")),
	})
}

// ownerRoute is the only way that a route of the owner is made, so none can lack
// the check of the key. A query parameter that is not among params is refused.
func ownerRoute[Reply any](s *server, handle func(call) (Reply, error), params ...string) gin.HandlerFunc {
	return func(c *gin.Context) {
		owner, err := s.Authority.OwnerByKey(c.GetHeader(wire.KeyHeader))
		for name := range c.Request.URL.Query() {
			if err == nil && !slices.Contains(params, name) {
				err = wire.Errorf(wire.InvalidRequest, "%.60q is not a parameter of this route; it has %q.", name, params)
			}
		}
		var reply Reply
		if err == nil {
			reply, err = handle(call{c, owner})
		}
		if err != nil {
			refuseOwner(c, err)
			return
		}
		writeJSON(c.Writer, http.StatusOK, reply)
	}
}

func ownerBodyRoute[Req, Reply any](s *server, handle func(call, Req) (Reply, error)) gin.HandlerFunc {
	return ownerRoute(s, func(c call) (reply Reply, err error) {
		var req Req
		if refusal, ok := errors.AsType[*wire.Error](s.decode(c.Context, maxBody, &req, wire.DecodeStrict)); ok {
			refusal.Code = wire.InvalidRequest
			return reply, refusal
		}
		return handle(c, req)
	})
}

func listing[Reply any](s *server, list func() Reply) gin.HandlerFunc {
	return ownerRoute(s, func(call) (Reply, error) { return list(), nil })
}

func command[Req, Reply any](s *server, do func(Req) (Reply, error)) gin.HandlerFunc {
	return ownerBodyRoute(s, func(_ call, req Req) (Reply, error) { return do(req) })
}

func action[Reply any](s *server, do func() (Reply, error)) gin.HandlerFunc {
	return command(s, func(struct{}) (Reply, error) { return do() })
}
