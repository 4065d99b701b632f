package mcp

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// maxWatches bounds one actor's on one source.
const maxWatches = 256

// watch is one agent's wish to hear when a resource changes. It ends with its connection, since
// only a call through the gateway may start another.
type watch struct {
	actor, uri string
	updated    func()
	stop       context.CancelFunc
}

// subscription is a watch on one connection.
type subscription struct {
	// lost is closed if the server ends it.
	lost <-chan struct{}
	end  func()
}

func (o *offered) watch(ctx context.Context, input jsontext.Value) (any, error) {
	uri, err := o.uri(input)
	peer := source.PeerOf(ctx)
	if err != nil {
		return nil, err
	} else if peer.Updated == nil {
		return nil, source.Invalid("Only an MCP client can watch a resource.")
	}
	life, stop := context.WithCancel(o.closed)
	w := &watch{actor: source.Actor(ctx), uri: uri, updated: peer.Updated, stop: stop}
	context.AfterFunc(life, func() { o.pool.forget(w) })
	var held subscription
	if err = o.pool.remember(w); err == nil {
		held, err = o.subscribe(ctx, w)
	}
	if err != nil {
		stop()
		return nil, err
	}
	go func() {
		select {
		case <-life.Done():
		case <-held.lost:
		case <-peer.Unwatched:
		}
		stop()
		if held.end(); !isClosed(peer.Unwatched) && peer.Dropped != nil {
			peer.Dropped()
		}
	}()
	return source.Verbatim{Result: jsontext.Value("{}")}, nil
}

func (o *offered) subscribe(ctx context.Context, w *watch) (s subscription, err error) {
	err = o.using(ctx, w.actor, false, func(c *conn) (err error) {
		s, err = c.subscribe(ctx, w)
		return err
	})
	return s, err
}

func (c *conn) subscribe(ctx context.Context, w *watch) (subscription, error) {
	if c.can.Resources == nil || !c.can.Resources.Subscribe {
		return subscription{}, source.Fail(wire.ReasonFailed, "This server does not tell of changes to its resources.")
	}
	if !c.isModern() {
		return c.subscribeLegacy(ctx, w)
	}
	r, err := c.listen(ctx, append(appendQuoted([]byte(`"resourceSubscriptions":[`), w.uri), ']'), w.updated)
	if err != nil {
		return subscription{}, err
	}
	return subscription{r.done, func() { c.abandon(r) }}, nil
}

// subscribeLegacy shares one subscription among all the watchers of a URI.
func (c *conn) subscribeLegacy(ctx context.Context, w *watch) (subscription, error) {
	set := func(ctx context.Context, watching bool, method string) (err error) {
		ctx, cancel := context.WithTimeout(ctx, c.server.route.startLimit())
		defer cancel()
		c.subscribing.Lock()
		defer c.subscribing.Unlock()
		if others := c.setWatcher(w, watching); !others {
			_, err = c.ask(ctx, &request{method: method, members: appendQuoted([]byte(`"uri":`), w.uri)})
		}
		if err != nil {
			c.setWatcher(w, false)
		}
		return err
	}
	end := func() { _ = set(c.life, false, "resources/unsubscribe") } // no one hears it any more
	return subscription{c.gone, end}, set(ctx, true, "resources/subscribe")
}

// setWatcher reports whether others watch the same URI.
func (c *conn) setWatcher(w *watch, watching bool) (others bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.watchers, w)
	for other := range c.watchers {
		others = others || other.uri == w.uri
	}
	if watching {
		c.watchers[w] = struct{}{}
	}
	return others
}

// updated tells those who watch a legacy server's resource, or one that it is a part of.
func (c *conn) updated(uri string) {
	var tell []func()
	c.mu.Lock()
	for w := range c.watchers {
		if w.uri == uri || strings.HasPrefix(uri, strings.TrimSuffix(w.uri, "/")+"/") {
			tell = append(tell, w.updated)
		}
	}
	c.mu.Unlock()
	for _, updated := range tell {
		updated()
	}
}

func (p *pool) remember(w *watch) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := 0
	for other := range p.watches {
		if other.actor == w.actor {
			held++
		}
	}
	if held >= maxWatches {
		return source.Fail(wire.ReasonTooLarge, "An agent may watch at most %d resources of one server.", maxWatches)
	}
	p.watches[w] = struct{}{}
	return nil
}

func (p *pool) forget(w *watch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.watches, w)
}
