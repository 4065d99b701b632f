package httpapi

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"plexus/gateway/integration"
	"plexus/gateway/wire"
)

func (s *server) routeIntegration(r *gin.RouterGroup) {
	r.GET("", looks(s, func(c call) (wire.Integration, error) { return s.Manager.Integration(c.id(), c.Query("client")) }, "client"))
	r.GET(wire.PartPlugin, agentRoute(s, s.plugin))
	// These two are public, and so never look at the agents.
	r.GET(wire.PartInstaller, s.installer)
	r.GET(wire.PartEngine, s.engine)
}

func (s *server) installer(c *gin.Context) {
	script, err := integration.Installer(discovery(s.BaseURL), c.Param("id"), s.Engine)
	if err != nil {
		s.refuseAgent(c, err)
		return
	}
	h := c.Writer.Header()
	h["Cache-Control"], h["X-Content-Type-Options"] = noStore, noSniff
	c.Data(http.StatusOK, "text/plain; charset=utf-8", script)
}

func (s *server) engine(c *gin.Context) {
	file, err := s.Engine.Open()
	if err != nil {
		s.refuseAgent(c, err)
		return
	}
	defer file.Close()
	h := c.Writer.Header()
	h["Cache-Control"], h["X-Content-Type-Options"] = noStore, noSniff
	h.Set("Content-Type", "application/octet-stream")
	_ = http.NewResponseController(c.Writer).SetWriteDeadline(time.Now().Add(writeTimeout)) // fails only once the client is gone
	http.ServeContent(c.Writer, c.Request, "", time.Time{}, file)
}

func (s *server) plugin(c *gin.Context) (wire.Plugin, error) {
	caller, err := s.admitted(c, bySession)
	if err != nil {
		return wire.Plugin{}, err
	}
	if caller.IsOwner() || caller.Actor().ID != c.Param("id") {
		return wire.Plugin{}, wire.Errorf(wire.GrantRequired, "An agent can fetch only its own plugin.").Because(wire.ReasonForbidden)
	}
	return integration.Compile(discovery(s.BaseURL), c.Param("id"), s.Authority.State().Visible(caller, nil, s.Now()), c.Query("engine"))
}
