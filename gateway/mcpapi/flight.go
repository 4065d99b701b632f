package mcpapi

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"plexus/gateway/authority"
	"plexus/gateway/input"
	"plexus/gateway/invoke"
	"plexus/gateway/keyring"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// answerWait is how long a call is kept for a client that went away with its questions.
const answerWait = 10 * time.Minute

// flight is a call that may outlive its request. A client without a session cannot be sent
// a question: it gets input_required, and repeats the request with the answers. The call goes
// on meanwhile, so that it is approved, recorded and run only once.
type flight struct {
	*call
	cancel context.CancelFunc
	asking chan *round
	// reply is set when done is closed.
	reply *wire.InvokeReply
	done  chan struct{}

	// The rest belongs to the request that attends, or is guarded by the agent's lock while none does.
	open *round
	// given holds the answers that no question has taken yet.
	given questions
	// signature is that of the request to be repeated.
	signature string
	expiresAt wire.Time
	expiry    *time.Timer
}

// round is one set of questions.
type round struct {
	asked    questions
	answered chan questions
}

func (r *request) launch(ctx context.Context, c *call, peer *source.Peer) (jsontext.Value, *jsonrpc.Error) {
	f := &flight{call: c, asking: make(chan *round), done: make(chan struct{})}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	f.cancel, peer.Elicit = cancel, f.ask
	var once sync.Once
	land := func(reply *wire.InvokeReply) {
		once.Do(func() {
			f.reply = reply
			close(f.done)
		})
	}
	go func() {
		defer cancel()
		defer func() {
			if cause := recover(); cause != nil {
				land(&wire.InvokeReply{Error: c.panicked(cause)})
			}
		}()
		land(c.run(source.WithPeer(running, peer), land))
	}()
	return r.attend(ctx, f)
}

// ask is the Elicit of a client without a session.
func (f *flight) ask(ctx context.Context, asked questions) (questions, error) {
	next := &round{asked: questions{}, answered: make(chan questions, 1)}
	for key, question := range asked {
		next.asked[key] = f.label(question)
	}
	for asking := f.asking; ; asking = nil {
		select {
		case asking <- next:
		case answers := <-next.answered:
			return answers, nil
		case <-ctx.Done():
			return nil, errCallEnded
		case <-f.done:
			return nil, errCallEnded
		}
	}
}

// attend waits for the flight's reply, or for questions that the request has no answers to.
func (r *request) attend(ctx context.Context, f *flight) (jsontext.Value, *jsonrpc.Error) {
	if f.given == nil {
		f.given = r.Params.InputResponses
	} else {
		maps.Copy(f.given, r.Params.InputResponses)
	}
	for gone := ctx.Done(); ; {
		switch {
		case isClosed(f.done) && f.relay.stopped():
			return f.shape(r, f.call, &wire.InvokeReply{Error: authority.ErrRevoked})
		case isClosed(f.done):
			return f.shape(r, f.call, f.reply)
		case f.open == nil:
		case gone == nil || f.relay.stopped():
			f.open = nil
			f.cancel()
		default:
			if unanswered := f.answer(); len(unanswered) > 0 {
				return r.park(f, unanswered)
			}
		}
		select {
		case f.open = <-f.asking:
		case <-f.done:
		case <-gone:
			gone = nil
			f.cancel()
		}
	}
}

// answer closes the open round if all its answers are in, and otherwise returns what is left to ask.
func (f *flight) answer() (unanswered questions) {
	unanswered, answers := questions{}, questions{}
	for key, question := range f.open.asked {
		if isAnswer(f.given[key]) {
			answers[key] = f.given[key]
		} else {
			unanswered[key] = with(nil, member{"method", quote(methodElicit)}, member{"params", question})
		}
	}
	if f.given = answers; len(unanswered) == 0 {
		f.open.answered <- answers
		f.open, f.given = nil, nil
	}
	return unanswered
}

func (r *request) park(f *flight, unanswered questions) (jsontext.Value, *jsonrpc.Error) {
	f.relay.attach(nil)
	a, state := r.agent, keyring.Credential("req_")
	f.signature, f.expiresAt = r.signature(), r.Now().Add(answerWait)
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.parked) >= invoke.MaxPerActor { // the pipeline bounds those that are still running
		maps.DeleteFunc(a.parked, func(_ string, old *flight) bool {
			if isClosed(old.done) {
				old.expiry.Stop()
			}
			return isClosed(old.done)
		})
	}
	a.parked[state] = f
	f.expiry = time.AfterFunc(answerWait, func() {
		if a.unpark(state, "") != nil {
			f.cancel()
		}
	})
	e := r.envelope()
	e.ResultType = "input_required"
	return encode(struct {
		InputRequests questions `json:"inputRequests"`
		RequestState  string    `json:"requestState"`
		envelope
	}{unanswered, state, e}), nil
}

// unpark takes the flight that waits under a requestState, if it has that signature. "" fits any.
func (a *agent) unpark(state, signature string) *flight {
	a.mu.Lock()
	defer a.mu.Unlock()
	f := a.parked[state]
	if f == nil || (signature != "" && signature != f.signature) {
		return nil
	}
	delete(a.parked, state)
	f.expiry.Stop()
	return f
}

// signature is equal for a request and its repeat.
func (r *request) signature() string {
	arguments := r.Params.Arguments
	if in, err := input.Parse(arguments); err == nil {
		arguments = in.Canonical()
	}
	return keyring.Fingerprint(string(encode([]string{r.pat, r.Method, r.Params.Name, r.Params.URI, string(arguments)})))
}

// carryOn serves a request that comes back with answers.
func (r *request) carryOn(ctx context.Context) (jsontext.Value, *jsonrpc.Error) {
	if e := r.admit(); e != nil {
		return nil, refusal(e)
	}
	f := r.agent.unpark(r.Params.RequestState, r.signature())
	if f != nil && !r.Now().Before(f.expiresAt) {
		f.cancel()
		f = nil
	}
	if f == nil {
		return nil, invalidParams("This requestState is not for this request, was used, or is older than %s. "+
			"Check what the call did before you make it again.", wire.Span(answerWait))
	}
	if !isClosed(f.done) {
		f.relay.attach(r)
		defer f.relay.detach(r)
	}
	return r.attend(ctx, f)
}
