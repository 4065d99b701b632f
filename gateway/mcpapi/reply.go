package mcpapi

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// A reply up to this size fits the socket's buffer, and needs no deadline.
	smallReply = 32 << 10
	// heartbeat is the longest silence on a call, as some clients wait only a minute for its first byte.
	heartbeat = 20 * time.Second
)

// The values are shared, as net/http only reads them.
var (
	jsonType = []string{"application/json"}
	noStore  = []string{"no-store"}
)

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	h := w.Header()
	h["Content-Type"], h["Cache-Control"], h["Content-Length"] = jsonType, noStore, []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	if len(body) > smallReply {
		w = &paced{ResponseWriter: w}
	}
	_, _ = w.Write(body) //nolint:gosec,nolintlint // JSON, which gosec on some runs takes for a page; it fails only once the client is gone
}

// httpReply answers a POST: in plain JSON, unless something is sent ahead of the answer.
type httpReply struct {
	w         http.ResponseWriter
	to        *request
	out       outbox
	beat      *time.Timer
	streaming bool
}

func newHTTPReply(w http.ResponseWriter, to *request, drop func()) *httpReply {
	h := &httpReply{w: w, to: to}
	h.out.write, h.out.drop = h.event, drop
	h.out.writing.Lock()
	defer h.out.writing.Unlock()
	h.beat = time.AfterFunc(heartbeat, func() { h.out.post(nil) })
	return h
}

// event writes a message to the stream, or for nil a sign of life.
func (h *httpReply) event(message []byte) error {
	if !h.streaming {
		h.streaming = true
		h.w.Header().Set("Content-Type", "text/event-stream")
		h.w.Header()["Cache-Control"] = noStore
	}
	text := []byte(": alive\n\n")
	if message == nil {
		h.beat.Reset(heartbeat)
	} else {
		text = slices.Concat([]byte("event: message\ndata: "), message, []byte("\n\n"))
	}
	w := &paced{ResponseWriter: h.w}
	if _, err := w.Write(text); err != nil {
		return err
	}
	return w.FlushError()
}

func (h *httpReply) answer(result jsontext.Value, failure *jsonrpc.Error, stuck bool) {
	message := response(h.to.ID, result, failure)
	switch open := h.out.finish(); {
	case !open:
	case h.streaming:
		_ = h.event(message) // fails only once the client is gone
	case stuck:
		// The handler cannot return yet, so its connection can take no other request.
		h.w.Header().Set("Connection", "close")
		writeJSON(h.w, h.status(failure), message)
		_ = http.NewResponseController(h.w).Flush() // likewise
	default:
		writeJSON(h.w, h.status(failure), message)
	}
}

// abandon ends all use of the ResponseWriter.
func (h *httpReply) abandon() {
	h.out.finish()
	h.beat.Stop()
}

func (h *httpReply) status(failure *jsonrpc.Error) int {
	if failure == nil || !h.to.modern {
		return http.StatusOK
	}
	switch failure.Code {
	case jsonrpc.CodeMethodNotFound:
		return http.StatusNotFound
	case jsonrpc.CodeInvalidParams, mcp.CodeHeaderMismatch, mcp.CodeMissingRequiredClientCapabilities:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// paced gives each write a deadline, which ends the request of a reader that has stalled.
type paced struct {
	http.ResponseWriter
	// opened, if not nil, is called once a stream has begun.
	opened func()
}

func (p *paced) Write(data []byte) (n int, err error) {
	err = p.inTime(func() error {
		n, err = p.ResponseWriter.Write(data) //nolint:gosec,nolintlint // JSON or events, which gosec on some runs takes for a page
		return err
	})
	return n, err
}

// FlushError is what [http.ResponseController] calls.
func (p *paced) FlushError() error {
	if opened := p.opened; opened != nil {
		p.opened = nil
		defer opened()
	}
	return p.inTime(http.NewResponseController(p.ResponseWriter).Flush)
}

func (p *paced) inTime(write func() error) error {
	control := http.NewResponseController(p.ResponseWriter)
	if err := control.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return control.SetWriteDeadline(time.Time{})
}
