// Package mcpapi is the gateway's face as an MCP server, over Streamable HTTP and over an
// upgraded connection. It authenticates, decodes and encodes, and decides nothing.
//
// The SDK serves the protocol's frame: the handshake of each revision, sessions, standing
// streams, and the refusal of what is malformed. Lists and calls are answered beside it, as
// raw JSON, because its types would alter what a server and an agent say to each other.
package mcpapi

import (
	"log/slog"
	"sync"
	"time"

	"plexus/gateway/authority"
	"plexus/gateway/body"
	"plexus/gateway/invoke"
	"plexus/gateway/wire"
)

// closeGrace is how long an upgraded connection has for its last answers.
const closeGrace = 2 * time.Second

// Options are the parts behind the server.
type Options struct {
	Authority *authority.Authority
	Pipeline  *invoke.Pipeline
	Bodies    body.Reader
	Now       wire.Clock
	Log       *slog.Logger
}

// Server is the handler of [wire.PathMCP]. It belongs behind the Host and Origin guard.
type Server struct {
	Options
	// sdk is built for the first client, so that start-up does not pay for it.
	sdk      func() *frame
	closing  chan struct{}
	upgraded sync.WaitGroup

	mu     sync.RWMutex
	agents map[string]*agent
}

// New returns a server.
func New(opts Options) *Server {
	s := &Server{
		Options: opts, closing: make(chan struct{}), agents: map[string]*agent{},
	}
	s.sdk = sync.OnceValue(s.newFrame)
	return s
}

// Close ends every session. It follows the pipeline's Close, and returns once the answers
// of the calls that this cut off are written to the upgraded connections, which an
// http.Server does not know of.
func (s *Server) Close() {
	s.mu.Lock()
	close(s.closing)
	s.mu.Unlock()
	s.upgraded.Wait()
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
