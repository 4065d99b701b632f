package wire

import "github.com/go-json-experiment/json/jsontext"

// InvokeRequest is the body of POST /invoke. It cannot name its caller.
type InvokeRequest struct {
	InSession
	ID             string         `json:"id"`
	Input          jsontext.Value `json:"input,omitzero"`
	Async          bool           `json:"async,omitzero"`
	IdempotencyKey string         `json:"idempotencyKey,omitzero"`
	TimeoutMS      int64          `json:"timeoutMs,omitzero"`
	Purpose        string         `json:"purpose,omitzero"`

	// Aside makes this a request about the capability, rather than a call.
	Aside Aside `json:"-"`
	// Resumable keeps the reply to a call that the owner approved, for whoever waits on its card.
	Resumable bool `json:"-"`
}

// InvokeReply is every answer of /invoke, refusals included.
type InvokeReply struct {
	ID     string         `json:"id"`
	OK     bool           `json:"ok"`
	Output jsontext.Value `json:"output,omitzero"`
	// MCPResult takes the place of Output for an MCP server, and is its own result.
	MCPResult jsontext.Value `json:"mcpResult,omitzero"`
	Error     *Error         `json:"error,omitzero"`
	AuditID   string         `json:"auditId"`
	Run       *Run           `json:"run,omitzero"`
	// Artifact is set where the result is not in the reply. Output then repeats it.
	Artifact *Artifact `json:"artifact,omitzero"`
}

// Size returns the bytes of the result that r holds.
func (r *InvokeReply) Size() int { return len(r.Output) + len(r.MCPResult) }

// The media types of artifacts.
const (
	MediaJSON  = "application/json"
	MediaText  = "text/plain; charset=utf-8"
	MediaBytes = "application/octet-stream"
)

// ArtifactPrefix starts the id of an artifact.
const ArtifactPrefix = "art_"

// Artifact is a result that is fetched apart from its reply.
type Artifact struct {
	ID        string `json:"artifactId"`
	URL       string `json:"url"`
	MediaType string `json:"mediaType"`
	Bytes     int64  `json:"bytes"`
	ExpiresAt Time   `json:"expiresAt"`
}

// WorkflowOutput is the result of a workflow, or as much of it as ran.
type WorkflowOutput struct {
	Workflow string        `json:"workflow"`
	Members  []InvokeReply `json:"members"`
}

// RunState is how far an async run has come.
type RunState string

// The states of a run.
const (
	RunRunning   RunState = "running"
	RunSucceeded RunState = "succeeded"
	RunFailed    RunState = "failed"
)

// Run is the handle of an async call.
type Run struct {
	RunID     string   `json:"runId"`
	Status    RunState `json:"status"`
	StatusURL string   `json:"statusUrl"`
	StartedAt Time     `json:"startedAt"`
	ExpiresAt Time     `json:"expiresAt"`
}

// RunStatus answers GET /invoke/status and POST /invoke/cancel.
type RunStatus struct {
	Run
	ID         string       `json:"id"`
	FinishedAt Time         `json:"finishedAt,omitzero"`
	Result     *InvokeReply `json:"result,omitzero"`
}

// CancelRequest stops an async run.
type CancelRequest struct {
	InSession
	RunID string `json:"runId"`
}

// EventType names an [Event].
type EventType string

// The events of GET /events, and the one of the owner's feed.
const (
	EventManifestChanged EventType = "manifest_changed"
	EventGrantResolved   EventType = "grant_resolved"
	EventTokenRevoked    EventType = "token_revoked"
	EventInvokeResolved  EventType = "invoke_resolved"
	EventSourceStatus    EventType = "source_status"
	EventStateChanged    EventType = "state_changed"
)

// Event is one message of a feed. Its type says which fields are set.
type Event struct {
	Type      EventType `json:"type"`
	Revision  uint64    `json:"revision,omitzero"`
	PendingID string    `json:"pendingId,omitzero"`
	Decision  CardState `json:"decision,omitzero"`
	Token     *Token    `json:"token,omitzero"`
	JTI       string    `json:"jti,omitzero"`
	Reason    string    `json:"reason,omitzero"`
	RunID     string    `json:"runId,omitzero"`
	ID        string    `json:"id,omitzero"`
	Status    RunState  `json:"status,omitzero"`
	Source    string    `json:"source,omitzero"`
	Available *bool     `json:"available,omitzero"`
}
