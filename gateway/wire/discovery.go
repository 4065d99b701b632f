package wire

// GatewayInfo identifies a gateway.
type GatewayInfo struct {
	Name     string  `json:"name"`
	Version  string  `json:"version"`
	Protocol string  `json:"protocol"`
	BaseURL  BaseURL `json:"baseUrl"`
}

// Info returns the identity of the gateway at b.
func (b BaseURL) Info() GatewayInfo {
	return GatewayInfo{Name: "plexus", Version: Version, Protocol: Protocol, BaseURL: b}
}

// Discovery is the public document from which an agent that holds only a code
// can finish the whole loop. It names no capability.
type Discovery struct {
	Gateway         GatewayInfo `json:"gateway"`
	Capabilities    []Entry     `json:"capabilities"`
	CapabilitiesVia string      `json:"capabilitiesVia"`
	Auth            AuthInfo    `json:"auth"`
}

// AuthInfo lists the agent plane's URLs and how to use them.
type AuthInfo struct {
	EnrollmentURL      string         `json:"enrollmentUrl"`
	HandshakeURL       string         `json:"handshakeUrl"`
	GrantsURL          string         `json:"grantsUrl"`
	GrantRequestURL    string         `json:"grantRequestUrl"`
	GrantsListURL      string         `json:"grantsListUrl"`
	GrantRequestMethod string         `json:"grantRequestMethod"`
	SessionHeader      string         `json:"sessionHeader"`
	RefreshURL         string         `json:"refreshUrl"`
	RevokeURL          string         `json:"revokeUrl"`
	GrantStatusURL     string         `json:"grantStatusUrl"`
	InvokeURL          string         `json:"invokeUrl"`
	InvokeStatusURL    string         `json:"invokeStatusUrl"`
	InvokeCancelURL    string         `json:"invokeCancelUrl"`
	ManifestURL        string         `json:"manifestUrl"`
	MCPURL             string         `json:"mcpUrl"`
	EventsURL          string         `json:"eventsUrl"`
	ExtensionsURL      string         `json:"extensionsUrl"`
	ExtensionGuideURL  string         `json:"extensionGuideUrl"`
	ConsoleURL         string         `json:"consoleUrl"`
	TokenScheme        string         `json:"tokenScheme"`
	Enrollment         EnrollmentInfo `json:"enrollment"`
	RequestShapes      RequestShapes  `json:"requestShapes"`
}

// EnrollmentInfo explains how a code becomes a PAT.
type EnrollmentInfo struct {
	RequestShape[EnrollRequest]
	Success    Enrollment `json:"success"`
	ErrorCodes []Code     `json:"errorCodes"`
	PATStorage string     `json:"patStorage"`
}

// RequestShapes gives an example of each request of the loop.
type RequestShapes struct {
	Handshake    RequestShape[struct{}]      `json:"handshake"`
	GrantRequest RequestShape[GrantRequest]  `json:"grantRequest"`
	Invoke       RequestShape[InvokeRequest] `json:"invoke"`
	InvokeStatus RequestShape[struct{}]      `json:"invokeStatus"`
}

// RequestShape is an example of one request.
type RequestShape[Body any] struct {
	URL     string            `json:"url"`
	Method  string            `json:"method"`
	Auth    string            `json:"auth"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    Body              `json:"body"`
}

// EnrollRequest redeems a one-time code.
type EnrollRequest struct {
	Code string `json:"code"`
	// AgentID, if set, has another agent's code refused, and left unspent.
	AgentID string `json:"agentId,omitzero"`
}

// Enrollment is the only reply that ever holds an agent's PAT.
type Enrollment struct {
	PAT     string `json:"pat"`
	AgentID string `json:"agentId"`
}

// HandshakeRequest opens a session.
type HandshakeRequest struct {
	// ConnectionKey opens the owner's session, in place of a PAT.
	ConnectionKey string     `json:"connectionKey,omitzero"`
	Client        ClientInfo `json:"client,omitzero"`
	// Only limits the manifest in the reply to these ids.
	Only []string `json:"only,omitzero"`
}

// ClientInfo is what a client says of itself. AgentID counts only beside the
// connection-key.
type ClientInfo struct {
	Name    string `json:"name,omitzero"`
	Version string `json:"version,omitzero"`
	AgentID string `json:"agentId,omitzero"`
}

// Handshake is an open session. It carries knowledge, and no right to call.
type Handshake struct {
	SessionID string   `json:"sessionId"`
	ExpiresAt Time     `json:"expiresAt"`
	GrantsURL string   `json:"grantsUrl"`
	Manifest  Manifest `json:"manifest"`
}
