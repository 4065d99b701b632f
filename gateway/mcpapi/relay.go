package mcpapi

import (
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/authority"
	"plexus/gateway/source"
)

// relay passes what a server says during a call on to the one request that waits for it.
type relay struct {
	authority *authority.Authority

	mu sync.Mutex
	// to is nil once the call has ended, and while a client is away answering questions.
	to   *request
	pass authority.Pass
	// Progress must rise. waited counts the notices sent while the owner was asked, and
	// the server's own figures are moved up past them.
	waited, last float64
	progressed   bool
}

func (l *relay) peer() *source.Peer {
	peer := &source.Peer{}
	if isID(l.to.Params.Meta.ProgressToken) {
		peer.Progress = l.progress
	}
	if slices.Contains(source.LogLevels, l.to.logLevel) {
		peer.Log, peer.LogLevel = l.log, l.to.logLevel
	}
	return peer
}

func (l *relay) attach(to *request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.to = to
}

// detach is for a request that leaves, and may have been followed by another.
func (l *relay) detach(from *request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.to == from {
		l.to = nil
	}
}

// hold ties the relay to an access. Once that is taken away, nothing more passes.
func (l *relay) hold(pass authority.Pass) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pass = pass
}

func (l *relay) stopped() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.authority.Stopped(l.pass)
}

// send posts what compose returns, unless that is nil, and reports whether it did.
func (l *relay) send(compose func(to *request) []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.to == nil || l.authority.Stopped(l.pass) {
		return false
	}
	message := compose(l.to)
	if message != nil {
		l.to.post(message)
	}
	return message != nil
}

func (l *relay) waiting(pendingID string) {
	l.send(func(to *request) []byte {
		l.waited++
		return l.advance(to, l.waited-1, nil,
			member{"progress", number(l.waited - 1)}, member{"message", quote("Waiting for the owner to approve " + pendingID + " in Plexus.")})
	})
}

func (l *relay) progress(params jsontext.Value) {
	done, err := strconv.ParseFloat(string(field(params, "progress")), 64)
	if err != nil {
		return
	}
	l.send(func(to *request) []byte {
		if l.waited == 0 {
			return l.advance(to, done, params)
		}
		moved := []member{{"progress", number(done + l.waited)}}
		if total, err := strconv.ParseFloat(string(field(params, "total")), 64); err == nil {
			moved = append(moved, member{"total", number(total + l.waited)})
		}
		return l.advance(to, done+l.waited, params, moved...)
	})
}

func (l *relay) advance(to *request, done float64, params jsontext.Value, changes ...member) []byte {
	token := to.Params.Meta.ProgressToken
	if !isID(token) || (l.progressed && done <= l.last) {
		return nil
	}
	l.progressed, l.last = true, done
	return notification("notifications/progress", with(params, append(changes, member{"progressToken", token})...))
}

func number(n float64) jsontext.Value { return strconv.AppendFloat(nil, n, 'f', -1, 64) }

func (l *relay) log(params jsontext.Value) {
	level := slices.Index(source.LogLevels, textOf(field(params, "level")))
	l.send(func(to *request) []byte {
		if least := slices.Index(source.LogLevels, to.logLevel); least < 0 || level < least {
			return nil
		}
		return notification("notifications/message", params)
	})
}

func (l *relay) visited(params jsontext.Value) {
	l.send(func(*request) []byte { return notification("notifications/elicitation/complete", params) })
}
