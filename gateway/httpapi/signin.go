package httpapi

import (
	"github.com/gin-gonic/gin"

	"plexus/gateway/wire"
)

func (s *server) routeSignIn(r *gin.RouterGroup) {
	m := s.Manager
	r.POST("sources/:id/login", changes(s, byID(m.SignIn)))
	r.GET("sources/:id/login", looks(s, func(c call) (wire.SourceChanged, error) { return m.AwaitSignIn(c.ctx(), c.id()) }))
	r.POST("sources/:id/logout", narrows(s, byID(m.SignOut)))
}
