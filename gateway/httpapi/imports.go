package httpapi

import (
	"github.com/gin-gonic/gin"

	"plexus/gateway/wire"
)

func (s *server) routeImports(r *gin.RouterGroup) {
	m := s.Manager
	r.POST("imports", changes(s, byBody(m.Import)))
	r.POST("imports/preview", narrows(s, func(c call, req wire.ImportRequest) (wire.Import, error) { return m.PreviewImport(req, c.sight()) }))
	r.POST("imports/undo", changes(s, byBody(m.UndoImports)))
	r.POST("imports/undo/preview", narrows(s, byBody(m.PreviewImportUndo)))
}
