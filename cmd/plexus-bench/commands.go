package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"runtime"

	"github.com/go-json-experiment/json"

	"plexus/gateway/wire"
)

// programs times the transports that start a program.
func (b *bench) programs() {
	const runs = 501
	r := b.rig()
	echo := must(exec.LookPath("echo"))
	// Loading a locale is a good part of echo's time, so both sides run with none.
	cli := r.wrap("cli", "cli", map[string]any{"bin": "echo", "args": []string{"{text}"}, "env": map[string]string{"LANG": "C"}})
	stdio := r.wrap("stdio", "stdio", map[string]any{"command": "cat"})
	directly := func() sample {
		var times []float64
		for range runs {
			times = append(times, timed(func() { must(r.command(echo, "hello").Output()) })().value)
		}
		return sample{value: median(times)}
	}
	b.compare("cli read of echo, median", loadRounds, r.load(1, r.calling(cli, "hello")...), "echo directly", directly, goal{most: 1.5})
	bare := r.baseline("bare")
	b.compare("stdio call of cat, 2 KB, median", loadRounds,
		r.load(1, r.calling(stdio, string(bytes.Repeat([]byte("x"), noteBytes)))...), "bare", r.load(1, bare), goal{most: 5})
	// A failed call can have the status 200, so ask the record.
	if len(must(r.owner.Audit(b.ctx, url.Values{"outcome": {"error"}})).Events) > 0 {
		check(errors.New("calls failed under load"))
	}
	b.largeResult(4)
	b.largeResult(100)
}

// largeResult has a gateway of its own, so that the peak of memory is this result's.
func (b *bench) largeResult(mebibytes int) {
	r := b.rig()
	r.write("large.md", bytes.Repeat(prose(1, 1<<20)[:1<<20], mebibytes))
	id := r.wrap("large", "cli", map[string]any{"bin": "cat", "args": []string{"{text}"}})
	token := must(r.agent.Token(b.ctx, id)).Token
	var reply wire.InvokeReply
	directly := timed(func() {
		cat := r.command("cat", r.path("large.md"))
		cat.Stdout = io.Discard
		check(cat.Run())
	})
	b.compare(fmt.Sprintf("cli result of %d MiB", mebibytes), 5,
		timed(func() { reply = r.call(id, map[string]any{"text": r.path("large.md")}) }), "cat directly", directly, goal{})
	if reply.Artifact != nil {
		b.compare("  fetching its artifact", 5, timed(func() {
			if r.send("GET", reply.Artifact.URL, nil, "Authorization", "Bearer "+token) != int64(mebibytes)<<20 {
				check(errors.New("the artifact is not whole"))
			}
		}), "cat directly", directly, goal{})
	}
	if runtime.GOOS == "linux" {
		b.row("  the gateway's peak resident memory", fmt.Sprintf("%.0f MB", r.megabytes("VmHWM")), "", "", "")
	}
}

// wrap installs a route as a read with the field "text", gives it to the agent and returns its id.
func (r *rig) wrap(source, transport string, route map[string]any) string {
	type object = map[string]any
	r.send("POST", r.owner.URL.At(wire.PathOwnerAPI+"/extensions"), must(json.Marshal(object{"agents": []string{"helper"}, "manifest": object{
		"manifest": wire.ManifestFormat, "source": source, "label": source, "transport": transport,
		"capabilities": []object{{
			"name": "text.read", "kind": "capability", "label": "Read", "describe": "Read a text.", "grants": []string{"read"}, "route": route,
			"io": object{"input": object{"type": "object", "properties": object{"text": object{"type": "string"}}, "required": []string{"text"}}},
		}},
	}})), wire.KeyHeader, r.owner.Key)
	return source + ".text.read"
}

// send returns the size of a request's answer.
func (r *rig) send(method, url string, body []byte, header, credential string) int64 {
	req := must(http.NewRequestWithContext(r.ctx, method, url, bytes.NewReader(body)))
	req.Header.Set(header, credential)
	resp, err := http.DefaultClient.Do(req)
	check(err)
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		check(fmt.Errorf("%s: %.300s", url, must(io.ReadAll(resp.Body))))
	}
	return must(io.Copy(io.Discard, resp.Body))
}

// calling returns wrk's arguments for a governed call of what [rig.wrap] installed.
func (r *rig) calling(id, text string) []string {
	r.write(id+".lua", fmt.Appendf(nil, `wrk.method = "POST"; wrk.body = '{"id":%q,"input":{"text":%q}}'`, id, text))
	token := must(r.agent.Token(r.ctx, id)).Token
	return []string{"-s", r.path(id + ".lua"), "-H", "Authorization: Bearer " + token, r.owner.URL.At(wire.PathInvoke)}
}
