package mcp

import (
	"io"
	"net/http"
	"sync"
	"time"

	"plexus/gateway/child"
)

// maxReopenings bounds the tries in a row at a stream that was there before.
const maxReopenings = 8

// stand opens the stream on which a legacy server speaks first, and keeps it open. The SDK's
// own would hold up the handshake for a server that sends its headers only with its first
// event, and would end the session once a proxy had closed a quiet stream a few times.
func (l *remote) stand() {
	tried := make(chan struct{})
	go l.keepStanding(sync.OnceFunc(func() { close(tried) }))
	select {
	case <-tried:
	case <-time.After(ackPatience):
	}
}

func (l *remote) keepStanding(tried func()) {
	defer tried()
	lastID, had := "", false
	for short, failures := 0, 0; pause(l.conn.life, child.BackOff(short)); short++ {
		since := time.Now()
		stream, status := l.openStanding(lastID)
		switch tried(); {
		case stream != nil:
			had, failures, stream.lastID = true, 0, lastID
			_, _ = io.Copy(io.Discard, stream) // it acts on what it reads
			_ = stream.Close()
			l.conn.missedChanges()
			if lastID = stream.lastID; time.Since(since) > child.Steady {
				short = 0
			}
		case !had:
			return // it has none, and lists are renewed by their age
		case status == http.StatusNotFound || failures == maxReopenings:
			l.greeter.broke(errSessionGone)
			return
		default:
			failures, lastID = failures+1, ""
		}
	}
}

func (l *remote) openStanding(lastID string) (_ *events, status int) {
	req, err := http.NewRequestWithContext(l.conn.life, http.MethodGet, l.route.URL, nil)
	if err != nil {
		return nil, 0
	}
	for name, value := range map[string]string{
		"Accept": "text/event-stream", "Mcp-Protocol-Version": l.conn.version, sessionHeader: l.session.SessionID(), "Last-Event-ID": lastID,
	} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	resp, err := l.client.Do(req)
	if err != nil {
		return nil, 0
	}
	stream, ok := resp.Body.(*events)
	if !ok {
		_ = resp.Body.Close()
	}
	return stream, resp.StatusCode
}
