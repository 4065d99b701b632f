package mcpapi

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/child"
	"plexus/gateway/policy"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// feed tells one session or listen what has changed. It notes only that something has, so a
// slow or absent reader costs no memory, and hears of it when it is back.
type feed struct {
	client
	// caller only stands for the agent when its subset is worked out, so it may have ended.
	caller authority.Caller
	to     *mcp.ServerSession
	// meta goes with each notice.
	meta  mcp.Meta
	woken chan struct{}

	mu sync.Mutex
	// told holds, for each notice that the client wants, the subset that it last heard of.
	told    map[*listNotice]*subset
	watches map[string]*watch
	ended   bool
}

// listNotice is the notification that some lists have changed.
type listNotice struct {
	method string
	lists  []string
	params func() mcp.Params
}

var (
	toolsChanged = &listNotice{"notifications/tools/list_changed", []string{methodListTools},
		func() mcp.Params { return &mcp.ToolListChangedParams{} }}
	promptsChanged = &listNotice{"notifications/prompts/list_changed", []string{methodListPrompts},
		func() mcp.Params { return &mcp.PromptListChangedParams{} }}
	resourcesChanged = &listNotice{"notifications/resources/list_changed", []string{methodListResources, methodListTemplates},
		func() mcp.Params { return &mcp.ResourceListChangedParams{} }}
)

// watch is a subscription to one resource.
type watch struct {
	caller  authority.Caller
	entry   *catalog.Entry
	request wire.InvokeRequest
	input   policy.Input
	pass    authority.Pass
	// dropped is set when the source has given it up: its connection was lost, or the agent has lost
	// another of its capabilities.
	updated, dropped atomic.Bool
	ended            chan struct{}
	// since is when it was last asked for, and losses counts those in a row.
	since  atomic.Pointer[time.Time]
	losses atomic.Int32
}

func (c client) newFeed(caller authority.Caller, to *mcp.ServerSession, meta mcp.Meta) *feed {
	return &feed{
		client: c, caller: caller, to: to, meta: meta, woken: make(chan struct{}, 1),
		told: map[*listNotice]*subset{}, watches: map[string]*watch{},
	}
}

func (f *feed) wake() {
	select {
	case f.woken <- struct{}{}:
	default:
	}
}

// follow starts telling of changes to the lists, from how they are now.
func (f *feed) follow(wanted *mcp.NotificationSubscriptions) {
	now := f.subset(f.caller)
	f.mu.Lock()
	defer f.mu.Unlock()
	for notice, isWanted := range map[*listNotice]bool{
		toolsChanged: wanted.ToolsListChanged, promptsChanged: wanted.PromptsListChanged, resourcesChanged: wanted.ResourcesListChanged,
	} {
		if isWanted {
			f.told[notice] = now
		}
	}
	f.wake()
}

// run sends notices until ctx ends, the PAT does or the server closes.
func (f *feed) run(ctx context.Context) {
	defer f.unwatchAll()
	for state := f.Authority.State(); f.enrolled(state); state = f.Authority.State() {
		f.tellOfLists(ctx)
		f.tellOfResources(ctx)
		select {
		case <-state.Superseded():
		case <-f.woken:
		case <-f.closing:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (f *feed) notify(ctx context.Context, method string, params mcp.Params) (sent bool) {
	if !f.enrolled(f.Authority.State()) { // its end may be the very change
		return false
	}
	params.SetMeta(f.meta)
	_, err := f.sdk().send(ctx, method, &mcp.ServerRequest[mcp.Params]{Session: f.to, Params: params})
	return err == nil
}

func (f *feed) tellOfLists(ctx context.Context) {
	f.mu.Lock()
	told := maps.Clone(f.told)
	f.mu.Unlock()
	for notice, then := range told {
		now := f.subset(f.caller)
		differs := slices.ContainsFunc(notice.lists, func(list string) bool { return now.differs(then, list) })
		if !differs || f.notify(ctx, notice.method, notice.params()) {
			f.mu.Lock()
			f.told[notice] = now
			f.mu.Unlock()
		}
	}
}

func (f *feed) tellOfResources(ctx context.Context) {
	f.mu.Lock()
	watches := maps.Clone(f.watches)
	f.mu.Unlock()
	for uri, w := range watches {
		switch {
		case f.Authority.Stopped(w.pass):
			f.forget(uri, w)
		case w.dropped.Load() && f.mayRead(w):
			w.dropped.Store(false)
			go f.renew(ctx, uri, w) // a server may be slow to start
		case w.updated.Swap(false) && f.mayRead(w) &&
			!f.notify(ctx, "notifications/resources/updated", &mcp.ResourceUpdatedNotificationParams{URI: uri}):
			w.updated.Store(true)
		}
	}
}

// mayRead reports whether the agent could read the resource now, without asking.
func (f *feed) mayRead(w *watch) bool {
	state, now := f.Authority.State(), f.Now()
	entry, err := state.Resolve(w.caller, w.entry.ID, now)
	return err == nil && !state.Paused() && state.Decide(w.caller, entry, w.input, now).Verdict == policy.Allow
}

// watch subscribes to a resource.
func (f *feed) watch(ctx context.Context, caller authority.Caller, uri string) error {
	entry, input := f.subset(caller).resource(uri)
	if entry == nil || entry.IsSkill() {
		if err := f.Authority.Admit(caller); err != nil {
			return refusal(f.public(err))
		}
		if entry == nil {
			return noResource(uri, f.meta != nil)
		}
		return nil // a skill changes only with the list
	}
	in, err := entry.ParseInput(input)
	if err != nil {
		return refusal(f.public(err))
	}
	w := &watch{caller: caller, entry: entry, input: in, pass: f.Authority.State().Pass(caller, entry), ended: make(chan struct{})}
	if w.request = (wire.InvokeRequest{ID: entry.ID, Input: input, Aside: wire.AsideWatch}); !f.add(uri, w) {
		return refusal(overLimit("subscriptions in one session"))
	}
	if failure := f.subscribe(ctx, caller, w); failure != nil {
		f.forget(uri, w)
		return refusal(failure)
	}
	return nil
}

func (f *feed) subscribe(ctx context.Context, caller authority.Caller, w *watch) (failure *wire.Error) {
	w.since.Store(new(time.Now()))
	ctx = source.WithPeer(ctx, &source.Peer{Unwatched: w.ended, Updated: func() { f.raise(&w.updated) }, Dropped: func() { f.raise(&w.dropped) }})
	f.Pipeline.Invoke(ctx, caller, w.request, func(reply *wire.InvokeReply, _ bool) { failure = reply.Error })
	return failure
}

// renew subscribes again, and keeps trying for as long as the server is only away.
func (f *feed) renew(ctx context.Context, uri string, w *watch) {
	if time.Since(*w.since.Load()) > child.Steady {
		w.losses.Store(0)
	}
	select {
	case <-time.After(child.BackOff(int(w.losses.Add(1)))):
	case <-w.ended:
		return
	}
	caller, err := f.authenticate()
	if err != nil {
		return
	}
	switch failure := f.subscribe(ctx, caller, w); {
	case failure == nil:
		f.raise(&w.updated) // it may have changed meanwhile
	case failure.Code == wire.SourceUnavailable:
		f.raise(&w.dropped)
	default:
		f.forget(uri, w)
	}
}

func (f *feed) raise(flag *atomic.Bool) {
	flag.Store(true)
	f.wake()
}

func (f *feed) add(uri string, w *watch) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.drop(uri)
	if f.ended || len(f.watches) >= maxOpen {
		return false
	}
	f.watches[uri] = w
	return true
}

func (f *feed) unwatch(uri string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.drop(uri)
}

// forget ends w, and not one that has taken its place.
func (f *feed) forget(uri string, w *watch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.watches[uri] == w {
		f.drop(uri)
	}
}

func (f *feed) unwatchAll() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ended = true
	for uri := range f.watches {
		f.drop(uri)
	}
}

func (f *feed) drop(uri string) {
	if w := f.watches[uri]; w != nil {
		close(w.ended)
		delete(f.watches, uri)
	}
}

// listen serves subscriptions/listen. Its acknowledgement leaves out the resources that cannot be watched.
func (c client) listen(ctx context.Context, caller authority.Caller, req *mcp.SubscriptionsListenRequest) (mcp.Result, error) {
	wanted := req.Params.Notifications
	switch {
	case wanted == nil:
		return nil, invalidParams(`Say in "notifications" what you want to hear of.`)
	case len(wanted.ResourceSubscriptions) > maxOpen:
		return nil, refusal(overLimit("subscriptions in one listen"))
	case !c.agent.listens.take():
		return nil, refusal(overLimit("listens"))
	}
	defer c.agent.listens.release()
	f := c.newFeed(caller, req.Session, mcp.Meta{mcp.MetaKeySubscriptionID: req.ID.Raw()})
	defer f.unwatchAll()
	f.follow(wanted)
	wanted.ResourceSubscriptions = slices.DeleteFunc(wanted.ResourceSubscriptions, func(uri string) bool { return f.watch(ctx, caller, uri) != nil })
	if f.notify(ctx, "notifications/subscriptions/acknowledged", &mcp.SubscriptionsAcknowledgedParams{Notifications: *wanted}) {
		f.run(ctx)
	}
	return &mcp.SubscriptionsListenResult{Meta: maps.Clone(f.meta)}, nil
}
