package main

import (
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"time"

	"github.com/go-json-experiment/json"

	"plexus/bridges/workspace"
	"plexus/gateway/client"
	"plexus/gateway/wire"
)

const (
	loadRounds    = 7
	commandRounds = 101
	slowRounds    = 11
)

func (b *bench) read() {
	r := b.rig()
	bare, ungoverned := r.baseline("bare"), r.baseline("ungoverned")
	b.compare("read 2 KB, 32 connections", loadRounds, r.load(32, r.reading()...), "bare", r.load(32, bare), goal{least: 0.45})
	b.compare("  its file work alone, ungoverned", loadRounds, r.load(32, ungoverned), "bare", r.load(32, bare), goal{})
	b.compare("read 2 KB, 1 connection, median", loadRounds, r.load(1, r.reading()...), "bare", r.load(1, bare), goal{most: 1.6})
	b.compare("  its file work alone, ungoverned", loadRounds, r.load(1, ungoverned), "bare", r.load(1, bare), goal{})

	// A failed call can have the status 200, so ask the record.
	if len(must(r.owner.Audit(b.ctx, url.Values{"outcome": {"error"}})).Events) > 0 {
		check(errors.New("calls failed under load"))
	}
	chain := must(r.owner.VerifyAudit(b.ctx))
	if !chain.OK {
		check(fmt.Errorf("the record is broken: %s", chain.Faults))
	}
	records := fmt.Sprintf(", %.1fM records", float64(chain.Records)/1e6)
	b.compare("plexus audit"+records, slowRounds, r.whole("bin/plexus", "audit"), "curl", r.curl(), goal{})
	b.compare("plexus audit, no match"+records, slowRounds, r.whole("bin/plexus", "audit", "--agent", "nobody"), "curl", r.curl(), goal{})
}

// rules gives all the rules to the agent that calls, which is the hard case.
func (b *bench) rules() {
	const rulesPerFolder = 9 // six in the subset, and three grants
	few, many := b.rig(), b.rig()
	var ids []string
	for i := range 10_000 / rulesPerFolder {
		added := must(many.owner.AddSource(b.ctx, wire.SourceRequest{SourceConfig: wire.SourceConfig{
			ID: fmt.Sprint("f", i), Kind: workspace.DirConnector.Kind, Route: must(json.Marshal(workspace.Route{Path: many.path("Notes")})),
		}}))
		ids = append(ids, added.Registered...)
	}
	must(many.owner.Connect(b.ctx, wire.ConnectRequest{AgentID: "helper", Capabilities: ids, Extend: true}))
	b.compare("read at 10,008 rules, 1 connection, median", loadRounds,
		many.load(1, many.reading()...), "9 rules", few.load(1, few.reading()...), goal{most: 1.1})
	b.compare("read at 10,008 rules, 32 connections", loadRounds,
		many.load(32, many.reading()...), "9 rules", few.load(32, few.reading()...), goal{least: 0.9})
}

func (b *bench) revokeAll() {
	const agents = 10
	r := b.rig()
	withTokens := func(tokens int) func() sample {
		return func() sample {
			var agent *client.Agent
			for i := range agents {
				code := must(r.owner.Connect(b.ctx, wire.ConnectRequest{AgentID: fmt.Sprint("a", i), Capabilities: []string{"workspace.read"}})).Code
				agent = &client.Agent{Credential: must(client.Enroll(b.ctx, r.owner.URL, code))}
				for range tokens / agents {
					must(agent.Token(b.ctx, "workspace.read"))
				}
			}
			s := timed(func() { must(r.owner.RevokeAll(b.ctx)) })()
			if _, err := agent.Token(b.ctx, "workspace.read"); err == nil {
				check(errors.New("a grant outlived revoke-all"))
			}
			return s
		}
	}
	large := b.compare("revoke-all, 10,000 tokens", 5, withTokens(10_000), "1,000 tokens", withTokens(1000), goal{})
	b.compare("  beside its 4 disk flushes", slowRounds, known(large), "flushes", r.flushes(4), goal{})
	b.budget(large, 50*time.Millisecond)
}

func (b *bench) commands() {
	r := b.rig()
	b.compare("plexus-helper workspace.read", commandRounds,
		r.whole(r.path("plexus-helper"), "workspace.read", "note.md"), "curl", r.curl(), goal{most: 1.5})
	b.compare("plexus-helper list", commandRounds, r.whole(r.path("plexus-helper"), "list"), "curl", r.curl(), goal{})
	b.compare("plexus status", commandRounds, r.whole("bin/plexus", "status"), "curl", r.curl(), goal{})
	b.compare("plexus demo", slowRounds, r.whole("bin/plexus", "demo"), "curl", r.curl(), goal{})
}

// files times each operation at two sizes, to show how it grows.
func (b *bench) files() {
	r := b.rig()
	for i := range 5500 {
		r.write(fmt.Sprintf("Notes/list%d/%d.md", i/5000, i), nil)
	}
	calling := func(id string, input map[string]any) func() sample {
		return timed(func() { r.call("workspace."+id, input) })
	}
	b.compare("list 5,000 files", slowRounds, calling("list", map[string]any{"path": "list0"}),
		"500 files", calling("list", map[string]any{"path": "list1"}), goal{})

	r.write("Notes/large.md", prose(1, 4<<20))
	r.write("Notes/small.md", prose(1, 4<<20/10))
	read := func(path string) func() sample {
		return calling("read", map[string]any{"path": path, "maxBytes": 4 << 20})
	}
	b.compare("read 4 MiB", slowRounds, read("large.md"), "a tenth", read("small.md"), goal{})
	card := func(path string, size int) func() sample {
		seed := 1
		return func() sample {
			seed++ // a new text, which shares no line with the old: the hard case for a diff
			call := wire.InvokeRequest{ID: "workspace.write", Input: must(json.Marshal(workspace.WriteInput{Path: path, Content: string(prose(seed, size))}))}
			return timed(func() {
				if _, err := r.agent.Invoke(b.ctx, call); !wire.HasCode(err, wire.ApprovalRequired) {
					check(errors.Join(errors.New("the write did not wait"), err))
				}
			})()
		}
	}
	b.compare("card with a diff of 4 MiB", slowRounds, card("large.md", 4<<20), "a tenth", card("small.md", 4<<20/10), goal{})

	r.run("bin/plexus", "grants", "give", "helper", "workspace.append")
	appending := func(path string) func() sample {
		return calling("append", map[string]any{"path": path, "content": "a line\n"})
	}
	b.compare("append to 4 MiB", slowRounds, appending("large.md"), "a tenth", appending("small.md"), goal{})
	b.compare("append to 2 KB", commandRounds, appending("note.md"), "its 5 flushes", r.flushes(5), goal{})
}

func (b *bench) startUp() {
	r := b.rig()
	b.compare("start to first answer", slowRounds, r.restart(), "curl", func() sample { return r.curl()() }, goal{})
	if runtime.GOOS != "linux" {
		return
	}
	<-time.After(5 * time.Second)
	b.row("idle anonymous memory", fmt.Sprintf("%.1f MB", r.megabytes("RssAnon")), "", "", "")
}
