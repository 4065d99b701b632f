package mcpapi

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/policy"
	"plexus/gateway/wire"
)

// maxPageBytes is far above what a model can be shown, as some clients read only a first page.
const maxPageBytes = 4 << 20

// view is an agent's subset under one snapshot, until the next of its rules runs out.
type view struct {
	generation uint64
	until      wire.Time
	subset     *subset
}

// subset is all that one agent may know of. It is never changed, and outlives the snapshots that leave it as it is.
type subset struct {
	catalog *catalog.Catalog
	entries []*catalog.Entry
	fixed   bool

	listed    func() map[string][]listed
	resources func() resources
	index     func() *index
}

func (c client) subset(caller authority.Caller) *subset {
	a := c.agent
	a.viewing.Lock()
	defer a.viewing.Unlock()
	state, now := c.Authority.State(), c.Now()
	last := a.view.subset
	if last != nil && a.view.generation == state.Generation && (a.view.until.IsZero() || now.Before(a.view.until)) {
		return last
	}
	record := state.Agent(a.id)
	next := &subset{catalog: state.Catalog, entries: state.Reachable(caller, now), fixed: record != nil && record.FixedTools}
	if last != nil && last.catalog == next.catalog && last.fixed == next.fixed && slices.Equal(last.entries, next.entries) {
		next = last
	} else {
		next.listed, next.resources, next.index = sync.OnceValue(next.render), sync.OnceValue(next.findResources), sync.OnceValue(next.newIndex)
	}
	a.view = view{state.Generation, nextExpiry(state, caller.Actor(), now), next}
	return next
}

// nextExpiry returns when the first rule that may bear on an actor runs out, or the zero time.
func nextExpiry(state *authority.State, actor policy.Actor, now wire.Time) (first wire.Time) {
	for _, rule := range slices.Concat(state.Rules.Of(actor), state.Rules.Of(policy.Actor{Kind: actor.Kind})) {
		if now.Before(rule.ExpiresAt) {
			first = first.Earliest(rule.ExpiresAt)
		}
	}
	return first
}

// render returns the items of each list, by its method.
func (s *subset) render() map[string][]listed {
	lists := map[string][]listed{methodListTools: slices.Clone(fixedTools())}
	for _, e := range s.entries {
		method := listOf(e)
		shown := true
		switch method {
		case methodListTools:
			shown = !s.fixed
		case methodListResources, methodListTemplates:
			shown = s.resources().byURI[uriOf(e)] == e
		}
		if shown {
			lists[method] = append(lists[method], define(e, s.catalog.MCPName(e.ID)))
		}
	}
	return lists
}

func (s *subset) differs(other *subset, list string) bool {
	return s != other && !slices.EqualFunc(s.listed()[list], other.listed()[list], func(a, b listed) bool { return bytes.Equal(a.json, b.json) })
}

func (r *request) list() (jsontext.Value, *jsonrpc.Error) {
	items, next := r.subset(r.caller).listed()[r.Method], 0
	if r.Params.Cursor != "" {
		var err error
		if next, err = strconv.Atoi(r.Params.Cursor); err != nil || next < 1 || next >= len(items) {
			return nil, invalidParams("This cursor is not known, or the list has changed. List again without one.")
		}
	}
	key, _, _ := strings.Cut(r.Method, "/")
	if r.Method == methodListTemplates {
		key = "resourceTemplates"
	}
	tail, end, size := encode(r.uncached()), next, 0
	for ; end < len(items) && size < maxPageBytes; end++ {
		size += len(items[end].json) + 1
	}
	if end < len(items) {
		tail = with(tail, member{"nextCursor", quote(strconv.Itoa(end))})
	}
	page := append(make([]byte, 0, size+len(tail)+32), `{"`+key+`":[`...)
	for i, item := range items[next:end] {
		if i > 0 {
			page = append(page, ',')
		}
		page = append(page, item.in(r.modern)...)
	}
	if page = append(page, ']'); len(tail) > len(emptyObject) {
		page = append(page, ',')
	}
	return append(page, tail[1:]...), nil
}
