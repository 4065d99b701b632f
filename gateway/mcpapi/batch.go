package mcpapi

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"plexus/gateway/wire"
)

// batches gathers the responses to each batch on a pipe, as they go back on one line.
type batches struct {
	mu      sync.Mutex
	waiting map[jsonrpc.ID]*batch
}

type batch struct {
	missing   int
	responses [][]byte
}

func (p *pipe) takeBatch(ctx context.Context, line []byte) {
	var members []jsontext.Value
	if err := wire.Decode(line, &members); err != nil {
		p.reply(nil, nil, notParsed(err))
		return
	}
	if revision := p.revision(); revision == "" || revision >= firstWithoutBatches {
		p.reply(nil, nil, rpcErrorf(jsonrpc.CodeInvalidRequest, "Only revisions before %s have batches. Send one message a line.", firstWithoutBatches))
		return
	}
	var ids []jsonrpc.ID
	for _, m := range members {
		if id := idOf(field(m, "id")); id.IsValid() && field(m, "method") != nil {
			ids = append(ids, id)
		}
	}
	if len(members) == 0 || len(members) > maxOpen || !p.batches.open(ids) {
		p.reply(nil, nil, rpcErrorf(jsonrpc.CodeInvalidRequest, "A batch needs 1 to %d messages, and each request an id of its own.", maxOpen))
		return
	}
	for _, m := range members {
		p.take(ctx, m)
	}
}

func (b *batches) open(ids []jsonrpc.ID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, id := range ids {
		if b.waiting[id] != nil || slices.Contains(ids[:i], id) {
			return false
		}
	}
	if b.waiting == nil {
		b.waiting = map[jsonrpc.ID]*batch{}
	}
	opened := &batch{missing: len(ids)}
	for _, id := range ids {
		b.waiting[id] = opened
	}
	return true
}

func (b *batches) has(id jsonrpc.ID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.waiting[id] != nil
}

// complete takes a response, and returns the line that is now due, if any.
func (b *batches) complete(id jsonrpc.ID, response []byte) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	in := b.waiting[id]
	if in == nil {
		return response
	}
	delete(b.waiting, id)
	if in.responses, in.missing = append(in.responses, response), in.missing-1; in.missing > 0 {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(in.responses, []byte(",")), []byte("]"))
}
