package invoke

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"plexus/gateway/authority"
	"plexus/gateway/blob"
	"plexus/gateway/keyring"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// MaxArtifactBytes bounds one result.
const MaxArtifactBytes = 256 << 20

// ArtifactLimits bound all artifacts together.
var ArtifactLimits = blob.Limits{Age: ResultLifetime, Bytes: 2 << 30}

// maxWriting bounds the artifacts that are still being written, which the shelf does not count.
const maxWriting = 4 * MaxArtifactBytes

var (
	errTooLarge = source.Fail(wire.ReasonTooLarge,
		"The result is over the limit of %d MiB, so the call was stopped. Ask for less at a time.", MaxArtifactBytes>>20)
	errTooMany = source.Fail(wire.ReasonTooLarge,
		"The large results under way are over the limit of %d MiB together, so the call was stopped. Try again later.", maxWriting>>20)
	errNoArtifact = wire.Errorf(wire.GrantRequired,
		"You have no artifact with this id. One is kept for %s, until it is revoked, and until Plexus restarts.", wire.Span(ResultLifetime)).
		Because(wire.ReasonForbidden)
)

// artifacts knows whose each stored result is. It lives in memory, so a restart ends them.
type artifacts struct {
	writing atomic.Int64

	mu   sync.Mutex
	byID map[string]*artifact
}

type artifact struct {
	wire.Artifact
	actor string
	pass  authority.Pass
	// call is the id of the record of the call that made it.
	call string
}

// limited is a reader that fails past the limit of an artifact, and remembers whether
// a failure was its own rather than the disk's.
type limited struct {
	from  io.Reader
	read  int64
	inAll *atomic.Int64
	err   error
}

func (l *limited) Read(p []byte) (n int, err error) {
	n, err = l.from.Read(p)
	if l.inAll.Add(int64(n)) > maxWriting {
		err = errTooMany
	}
	if l.read += int64(n); l.read > MaxArtifactBytes {
		err = errTooLarge
	}
	if !errors.Is(err, io.EOF) {
		l.err = err
	}
	return n, err
}

// spill stores a result as an artifact of c's.
func (c *call) spill(from io.Reader, media string) (result, error) {
	id, content := keyring.ID(wire.ArtifactPrefix), &limited{from: from, inAll: &c.p.artifacts.writing}
	defer func() { content.inAll.Add(-content.read) }()
	switch err := c.p.opts.Artifacts.Stream(id, content); {
	case content.err != nil:
		return result{}, content.err
	case err != nil:
		c.p.opts.Log.Error("cannot store a large result", "error", err)
		return result{}, source.Fail(wire.ReasonStorage, "The call ran, but its result is too large for a reply and the disk would not take it. Tell the owner.")
	}
	a := &artifact{actor: c.caller.Actor().ID, pass: c.access.Pass, call: c.auditID, Artifact: wire.Artifact{
		ID: id, URL: c.p.opts.BaseURL.At(wire.PathArtifacts + "/" + id), MediaType: media, Bytes: content.read,
		ExpiresAt: c.p.opts.Now().Add(ResultLifetime),
	}}
	c.spilled.Store(true)
	c.p.artifacts.mu.Lock()
	c.p.artifacts.byID[id] = a
	c.p.artifacts.mu.Unlock()
	c.p.dropEndedArtifacts()
	output, err := json.Marshal(a.Artifact)
	return result{output: output, artifact: &a.Artifact}, err
}

func (p *Pipeline) dropEndedArtifacts() {
	now := p.opts.Now()
	p.dropArtifacts(func(a *artifact) bool { return p.opts.Authority.Stopped(a.pass) || !now.Before(a.ExpiresAt) })
}

func (p *Pipeline) dropArtifacts(unwanted func(*artifact) bool) {
	var ids []string
	p.artifacts.mu.Lock()
	for id, a := range p.artifacts.byID {
		if unwanted(a) {
			ids = append(ids, id)
			delete(p.artifacts.byID, id)
		}
	}
	p.artifacts.mu.Unlock()
	for _, id := range ids {
		p.opts.Artifacts.Delete(id)
	}
}

// Artifact opens a result of the caller's, or any for the owner. A revocation cuts off
// the reading too.
func (p *Pipeline) Artifact(caller authority.Caller, id string) (wire.Artifact, io.ReadCloser, error) {
	p.dropEndedArtifacts()
	p.artifacts.mu.Lock()
	a := p.artifacts.byID[id]
	p.artifacts.mu.Unlock()
	if a == nil || (a.actor != caller.Actor().ID && !caller.IsOwner()) {
		return wire.Artifact{}, nil, errNoArtifact
	}
	content, err := p.opts.Artifacts.Open(id)
	if err != nil {
		return wire.Artifact{}, nil, errNoArtifact // newer ones took its room
	}
	return a.Artifact, &revocable{content, func() bool { return p.opts.Authority.Stopped(a.pass) }}, nil
}

type revocable struct {
	io.ReadCloser
	stopped func() bool
}

func (r *revocable) Read(p []byte) (int, error) {
	if r.stopped() {
		return 0, errRevoked
	}
	return r.ReadCloser.Read(p)
}
