package httpapi

import (
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/authority"
	"plexus/gateway/invoke"
	"plexus/gateway/wire"
)

const (
	// A reply up to this size fits the socket's buffer, and needs no deadline.
	smallReply   = 32 << 10
	writeTimeout = 30 * time.Second
)

// The values are shared, as net/http only reads them.
var (
	jsonType = []string{"application/json"}
	noStore  = []string{"no-store"}
	noSniff  = []string{"nosniff"}
)

func write(w http.ResponseWriter, status int, body []byte) {
	h := w.Header()
	h["Content-Type"], h["Cache-Control"], h["X-Content-Type-Options"] = jsonType, noStore, noSniff
	h["Content-Length"] = []string{strconv.Itoa(len(body))}
	if status == http.StatusTooManyRequests {
		h.Set("Retry-After", "1")
	}
	if len(body) > smallReply {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // fails only once the client is gone
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // likewise
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	body, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		status, body = http.StatusBadRequest, []byte(`{"error":{"code":"internal_error","message":"The reply could not be encoded."}}`)
	}
	write(w, status, append(body, '\n'))
}

var replyBuffers = sync.Pool{New: func() any { return new([]byte) }}

func writeInvokeReply(w http.ResponseWriter, reply *wire.InvokeReply) {
	switch {
	case reply.Error != nil:
		writeJSON(w, reply.Error.HTTPStatus(), reply)
	case reply.Artifact != nil:
		writeJSON(w, http.StatusOK, reply)
	case reply.Run != nil:
		writeJSON(w, http.StatusAccepted, reply)
	default:
		// The output is JSON already, and the encoder would parse it once more.
		buffer, _ := replyBuffers.Get().(*[]byte)
		b, _ := jsontext.AppendQuote(append((*buffer)[:0], `{"id":`...), reply.ID)
		if reply.MCPResult != nil {
			b = append(append(b, `,"ok":true,"mcpResult":`...), reply.MCPResult...)
		} else {
			b = append(append(b, `,"ok":true,"output":`...), reply.Output...)
		}
		b = append(append(append(b, `,"auditId":"`...), reply.AuditID...), "\"}\n"...)
		write(w, http.StatusOK, b)
		if cap(b) <= smallReply {
			*buffer = b
			replyBuffers.Put(buffer)
		}
	}
}

// agentRoute serves what handle returns, or what an agent may know of its error.
func agentRoute[Reply any](s *server, handle func(*gin.Context) (Reply, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		reply, err := handle(c)
		if err != nil {
			s.refuseAgent(c, err)
			return
		}
		writeJSON(c.Writer, http.StatusOK, reply)
	}
}

func (s *server) refuseAgent(c *gin.Context, err error) {
	e, known := errors.AsType[*wire.Error](err)
	if _, unsaved := errors.AsType[*authority.NotSavedError](err); unsaved {
		e = invoke.ErrStorage
	} else if !known {
		s.Log.Error("a request failed", "path", c.FullPath(), "error", err)
		e = wire.Errorf(wire.InternalError, "Plexus failed. The owner can see why in the gateway's log.")
	}
	status := e.HTTPStatus()
	if status == http.StatusOK {
		status = http.StatusUnprocessableEntity // only /invoke reports a failure in a 200
	}
	writeJSON(c.Writer, status, wire.ErrorReply{Error: e})
}

// refuseOwner tells the owner the whole cause.
func refuseOwner(c *gin.Context, err error) {
	e, known := errors.AsType[*wire.Error](err)
	if _, unsaved := errors.AsType[*authority.NotSavedError](err); unsaved {
		e = wire.Errorf(wire.PersistFailed, "%v", err)
	} else if !known {
		e = wire.Errorf(wire.InternalError, "%v", err)
	}
	writeJSON(c.Writer, e.HTTPStatus(), wire.ErrorReply{Error: e, Reason: e.Message})
}
