package source

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
)

// LogLevels are MCP's, from the least to the most severe.
var LogLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// Peer is the way back to an agent that called over MCP. What it lacks is nil. Its functions
// may be used from any goroutine, and do not wait for a slow agent, except Elicit. Once the
// call has ended or was stopped, only Updated and Dropped have an effect.
type Peer struct {
	// Progress takes the params of notifications/progress, and replaces their token.
	Progress func(params jsontext.Value)
	// Log takes the params of notifications/message. LogLevel is the least that the agent wants.
	Log      func(params jsontext.Value)
	LogLevel string
	// Elicit puts questions to the agent's user, and waits. It takes the params of
	// elicitation/create, and returns a result under each key. Elicitation is the client's
	// capability of that name, to whose modes the source keeps.
	Elicit      func(ctx context.Context, questions map[string]jsontext.Value) (map[string]jsontext.Value, error)
	Elicitation jsontext.Value
	// Visited takes the params of notifications/elicitation/complete.
	Visited func(params jsontext.Value)
	// Updated is set for [wire.AsideWatch], and is told of each change until Unwatched is closed.
	// Dropped is told if the source gives the watch up before that.
	Updated, Dropped func()
	Unwatched        <-chan struct{}
}

type peerKey struct{}

// WithPeer returns the context in which to invoke a call for p.
func WithPeer(ctx context.Context, p *Peer) context.Context {
	return context.WithValue(ctx, peerKey{}, p)
}

// PeerOf returns the peer of a call. It is empty for one that came by another door.
func PeerOf(ctx context.Context) *Peer {
	if p, ok := ctx.Value(peerKey{}).(*Peer); ok {
		return p
	}
	return &Peer{}
}
