package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"plexus/gateway/wire"
)

func (s *server) routeDiscovery(r *gin.Engine) {
	r.GET(wire.PathDiscovery, func(c *gin.Context) { writeJSON(c.Writer, http.StatusOK, discovery(s.BaseURL)) })
	r.GET("/", func(c *gin.Context) {
		writeJSON(c.Writer, http.StatusOK, struct {
			Gateway   wire.GatewayInfo `json:"gateway"`
			Discovery string           `json:"discovery"`
		}{s.BaseURL.Info(), s.BaseURL.At(wire.PathDiscovery)})
	})
}

func (s *server) noRoute(status int) gin.HandlerFunc {
	refusal := wire.Errorf(wire.UnknownCapability, "There is no such route, or not with this method. GET %s lists them.",
		s.BaseURL.At(wire.PathDiscovery)).Because(wire.ReasonNotFound)
	return func(c *gin.Context) { writeJSON(c.Writer, status, wire.ErrorReply{Error: refusal}) }
}

func discovery(base wire.BaseURL) wire.Discovery {
	withSession := map[string]string{wire.SessionHeader: "<sessionId>"}
	return wire.Discovery{
		Gateway: base.Info(),
		CapabilitiesVia: "Redeem the owner's one-time code at auth.enrollmentUrl, then POST auth.handshakeUrl with the PAT. " +
			"Its manifest lists what you may use. Call auth.invokeUrl with the session header; if the reply is " +
			"approval_required, GET its grantStatusUrl with &wait=60 until it is approved, then repeat the call.",
		Auth: wire.AuthInfo{
			EnrollmentURL: base.At(wire.PathEnroll), HandshakeURL: base.At(wire.PathHandshake),
			GrantsURL: base.At(wire.PathGrants), GrantRequestURL: base.At(wire.PathGrants), GrantsListURL: base.At(wire.PathGrants),
			GrantRequestMethod: http.MethodPut, SessionHeader: wire.SessionHeader,
			RefreshURL: base.At(wire.PathRefresh), RevokeURL: base.At(wire.PathRevoke), GrantStatusURL: base.At(wire.PathGrantStatus),
			InvokeURL: base.At(wire.PathInvoke), InvokeStatusURL: base.At(wire.PathInvokeStatus), InvokeCancelURL: base.At(wire.PathInvokeCancel),
			ManifestURL: base.At(wire.PathManifest), EventsURL: base.At(wire.PathEvents), ConsoleURL: base.At(wire.PathConsole),
			MCPURL:        base.At(wire.PathMCP),
			ExtensionsURL: base.At(wire.PathExtensions), ExtensionGuideURL: base.At(wire.PathExtensionGuide),
			TokenScheme: "plexus-scoped-jwt",
			Enrollment: wire.EnrollmentInfo{
				RequestShape: wire.RequestShape[wire.EnrollRequest]{
					URL: base.At(wire.PathEnroll), Method: http.MethodPost, Auth: "body.code",
					Body: wire.EnrollRequest{Code: "<the one-time code from the owner>"},
				},
				Success:    wire.Enrollment{PAT: "<your lasting credential>", AgentID: "<your id>"},
				ErrorCodes: []wire.Code{wire.Malformed, wire.UnknownCode, wire.CodeConsumed, wire.CodeExpired, wire.PersistFailed},
				PATStorage: "The PAT is shown once. Keep it in a file that only you can read, and send it as Bearer at each handshake.",
			},
			RequestShapes: wire.RequestShapes{
				Handshake: wire.RequestShape[struct{}]{
					URL: base.At(wire.PathHandshake), Method: http.MethodPost, Auth: "bearer(pat)",
					Headers: map[string]string{"Authorization": "Bearer <pat>"},
				},
				GrantRequest: wire.RequestShape[wire.GrantRequest]{
					URL: base.At(wire.PathGrants), Method: http.MethodPut, Auth: "session", Headers: withSession,
					Body: wire.GrantRequest{
						InSession: wire.InSession{SessionID: "<sessionId>"},
						Grants:    map[string]wire.GrantDecision{"<capabilityId>": {Decision: wire.Allow}},
					},
				},
				Invoke: wire.RequestShape[wire.InvokeRequest]{
					URL: base.At(wire.PathInvoke), Method: http.MethodPost, Auth: "bearer(token) or session", Headers: withSession,
					Body: wire.InvokeRequest{ID: "<capabilityId>", Input: []byte("{}")},
				},
				InvokeStatus: wire.RequestShape[struct{}]{
					URL: base.RunStatus("<runId>"), Method: http.MethodGet, Auth: "bearer(token) or session", Headers: withSession,
				},
			},
		},
	}
}
