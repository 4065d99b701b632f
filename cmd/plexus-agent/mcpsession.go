package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The methods that the bridge knows. It passes on any other.
const (
	methodInitialize   = "initialize"
	methodInitialized  = "notifications/initialized"
	methodSetLevel     = "logging/setLevel"
	methodSubscribe    = "resources/subscribe"
	methodUnsubscribe  = "resources/unsubscribe"
	methodListen       = "subscriptions/listen"
	methodAcknowledged = "notifications/subscriptions/acknowledged"
	methodCancelled    = "notifications/cancelled"
)

// interests are the changes of which a client is told.
type interests struct {
	Tools     bool     `json:"toolsListChanged"`
	Prompts   bool     `json:"promptsListChanged"`
	Resources bool     `json:"resourcesListChanged"`
	URIs      []string `json:"resourceSubscriptions"`
}

// changes returns the notifications that all of it may have changed. stream is the id of
// their subscriptions/listen, or nil before 2026-07-28.
func (i interests) changes(stream jsontext.Value) (notes []*message) {
	note := func(method string, params map[string]any) {
		if stream != nil {
			params["_meta"] = map[string]any{"io.modelcontextprotocol/subscriptionId": stream}
		}
		notes = append(notes, notification("notifications/"+method, params))
	}
	for n, wanted := range []bool{i.Tools, i.Prompts, i.Resources} {
		if wanted {
			note([]string{"tools", "prompts", "resources"}[n]+"/list_changed", map[string]any{})
		}
	}
	for _, uri := range i.URIs {
		note("resources/updated", map[string]any{"uri": uri})
	}
	return notes
}

// session is what the client has set up, and a new connection must be told again.
type session struct {
	initialize, initialized, level *message
	// lists are those of which initialize promised to announce changes.
	lists interests
	// subscribed is by URI, and streams by the key of the id.
	subscribed map[string]*message
	streams    map[string]*stream
	made       int
}

// stream is a subscriptions/listen, which lasts as long as the client wants it.
type stream struct {
	request *message
	// told is set once the client has the acknowledgement, and lasting if that promised anything.
	told, lasting bool
	// end is the gateway's answer while it is held back.
	end *message
}

func (s *session) exists() bool { return s.initialize != nil || len(s.streams) > 0 }

// sent notes what counts from when it is sent.
func (s *session) sent(m *message) {
	switch m.Method {
	case methodInitialized:
		s.initialized = m
	case methodUnsubscribe:
		delete(s.subscribed, m.params().URI)
	}
}

// granted notes a request that succeeded.
func (s *session) granted(request, answer *message) {
	switch request.Method {
	case methodInitialize:
		var result struct {
			Capabilities map[string]struct {
				ListChanged bool `json:"listChanged"`
			} `json:"capabilities"`
		}
		_ = json.Unmarshal(answer.Result, &result, lenient) // what cannot be read promises nothing
		offered := result.Capabilities
		s.initialize = request
		s.lists = interests{Tools: offered["tools"].ListChanged, Prompts: offered["prompts"].ListChanged, Resources: offered["resources"].ListChanged}
	case methodSetLevel:
		s.level = request
	case methodSubscribe:
		s.subscribed[request.params().URI] = request
	}
}

// newID returns an id that no client uses, and that no other connection has had.
func (s *session) newID() jsontext.Value {
	s.made++
	return fmt.Appendf(nil, `"plexus-bridge-%d"`, s.made)
}

// setUp returns what must be answered before any other request is sent.
func (s *session) setUp() []*message {
	if s.initialize == nil {
		return nil
	}
	return slices.DeleteFunc([]*message{s.initialize, s.initialized, s.level}, func(m *message) bool { return m == nil })
}

// subscriptions returns the rest. It may have to start a server, so nothing waits for it.
func (s *session) subscriptions() (requests []*message) {
	for _, uri := range slices.Sorted(maps.Keys(s.subscribed)) {
		again := s.subscribed[uri].withID(s.newID())
		again.own, again.batch = true, nil
		requests = append(requests, again)
	}
	for _, key := range slices.Sorted(maps.Keys(s.streams)) {
		again := *s.streams[key].request // under its own id, which each of its notifications names
		again.own = true
		requests = append(requests, &again)
	}
	return requests
}
