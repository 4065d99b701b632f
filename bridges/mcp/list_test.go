package mcp_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"plexus/bridges/mcp"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/secret"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

func TestListsArePagedToTheirEnd(t *testing.T) {
	t.Parallel()
	l := start(t, gatewaytest.MCPRoute(t, "tools=101"))
	for i := range 101 {
		assert.Contains(t, l.ids, fmt.Sprint("mcp.lab.t", i))
	}
	l.call("t99", `{}`).Is(text, "t99")
}

func TestAListThatCannotBeFinishedIsRefused(t *testing.T) {
	t.Parallel()
	var n atomic.Int64
	for says, page := range map[string]func() string{
		"never end": func() string { return `{"tools":[],"nextCursor":"again"}` },
		"limit of 5000": func() string {
			return fmt.Sprintf(`{"tools":[%s{}],"nextCursor":"%d"}`, strings.Repeat("{},", 99), n.Add(1))
		},
		"8 MiB":                    func() string { return `{"tools":[{"description":"` + strings.Repeat("x", 9<<20) + `"}]}` },
		`has no list of "tools"`:   func() string { return `{"tools":7}` },
		"is not a JSON object":     func() string { return `[]` },
		"tools/list: Out of order": func() string { return `null,"error":{"code":1,"message":"out of order"}` },
	} {
		assert.Contains(t, refusal(t, newPuppet(t, func(c cue) bool { return c.is("tools/list") && c.answer(page()) }).route), says)
	}
}

func TestAListThatFailsDoesNotTakeTheToolsWithIt(t *testing.T) {
	t.Parallel()
	l := start(t, newPuppet(t, func(c cue) bool {
		return c.is("server/discover") && c.answer(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{},"prompts":{},"resources":{}}}`) ||
			c.is("prompts/list") && c.say(c.response("error", `{"code":-32603,"message":"no folder"}`)) ||
			c.is("resources/list") && c.answer(`{"resources":[`+strings.Repeat(`{"uri":"a:b"},`, 5000)+`{}]}`)
	}, tool("a")).route)
	assert.Equal(t, []string{"mcp.lab.a"}, l.ids)
	assert.Regexp(t, "No folder.*limit of 5000", l.Admin("GET", "sources", "").Is("sources.0.withheld.#", "2").Body)
}

func TestABadDefinitionSpoilsNoOther(t *testing.T) {
	t.Parallel()
	const draft7 = `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","definitions":{"n":{"type":"integer"}},"properties":{"n":{"$ref":"#/definitions/n"}}}`
	p := newPuppet(t, nil, tool("good"), `{"name":"old","inputSchema":`+draft7+`}`,
		`{"name":"int","inputSchema":{"type":"object","properties":{"n":{"type":"int"}}}}`,
		gatewaytest.With(tool("good"), `"description":"An impostor."`), `{"name":"bare"}`, `7`, `null`, `{"name":7}`,
		gatewaytest.With(tool("typed"), `"description":7`), gatewaytest.With(tool("twice"), `"name":"good"`), tool(strings.Repeat("n", 3000)),
		gatewaytest.With(tool("deep"), `"x":`+strings.Repeat("[", 200)+strings.Repeat("]", 200)),
		`{"name":"header","inputSchema":{"type":"object","properties":{"n":{"type":"string","x-mcp-header":"a b"}}}}`)
	l := start(t, p.route)
	assert.ElementsMatch(t, []string{"mcp.lab.good", "mcp.lab.old"}, l.ids)
	l.call("good", `{}`).Is(text, "good")
	l.call("old", `{"n":1}`).Is(text, "old")
	l.call("old", `{"n":"one"}`).Is("error.code", string(wire.SchemaValidation))
	assert.Contains(t, l.agent.Handshake().Body, `"input":`+draft7)
	l.Restart()
	sources := l.Admin("GET", "sources", "").Is("sources.0.withheld.#", "11").Body
	for _, why := range []string{"lists another tool of this name", `\"inputSchema\" must be an object`, "must be a string", "is given twice", "nests deeper", "x-mcp-header"} {
		assert.Contains(t, sources, why)
	}
}

func TestAlikeNamesAreKeptApart(t *testing.T) {
	t.Parallel()
	names := []string{"a.b", "a:b", "a_b", "a/b", "a*b", "a b", "prompt.greet", "how-to-use", "日本語", "中文", ".", strings.Repeat("long", 100)}
	var tools, called []string
	for _, name := range names {
		tools = append(tools, tool(name))
	}
	l := start(t, newPuppet(t, nil, tools...).route)
	assert.Subset(t, l.ids, []string{"mcp.lab.a.b", "mcp.lab.a:b", "mcp.lab.a_b"})
	for _, id := range l.ids {
		called = append(called, l.agent.Call(id, `{}`).OK().Get(text))
	}
	assert.ElementsMatch(t, names, called)
}

// unreached opens a source that is never started.
func unreached(t require.TestingT, route string) source.Lister {
	opened, err := mcp.Connector.Open(jsontext.Value(route), source.Env{ID: "mcp:lab", Secrets: secret.In(nil)})
	require.NoError(t, err)
	return opened.(source.Lister)
}

func TestNoTwoDefinitionsShareAName(t *testing.T) {
	t.Parallel()
	lister := unreached(t, `{"command":"x"}`)
	name := func(primitive wire.Primitive, name string) string {
		return lister.Offer([]wire.Definition{{Primitive: primitive, Name: name, Raw: jsontext.Value("{}")}})[0].Name
	}
	primitives := rapid.SampledFrom([]wire.Primitive{wire.Tool, wire.Prompt, wire.Resource, wire.Template})
	rapid.Check(t, func(t *rapid.T) {
		primitive, own := primitives.Draw(t, "primitive"), rapid.OneOf(rapid.String(), rapid.StringMatching(`[ab./*-]{1,5}`)).Draw(t, "name")
		given := name(primitive, own)
		require.Regexp(t, `^[A-Za-z0-9_:-][A-Za-z0-9_.:-]{0,140}$`, given)
		// A server may list the very name that another definition was given.
		other, copied := primitives.Draw(t, "other"), rapid.SampledFrom([]string{given, strings.TrimPrefix(given, "prompt.")}).Draw(t, "copy")
		require.Equal(t, other == primitive && copied == own, name(other, copied) == given)
	})
}

func TestAFingerprintSeesOnlyWhatTheOwnerShould(t *testing.T) {
	t.Parallel()
	of := func(route string, primitive wire.Primitive, raw string) string {
		return unreached(t, route).Fingerprint(wire.Definition{Primitive: primitive, Name: "n", Raw: jsontext.Value(raw)})
	}
	const route, raw = `{"command":"x"}`, `{"a":9007199254740993,"size":1,"annotations":{"lastModified":"1"}}`
	const grown = `{"a":9007199254740993,"size":2}`
	assert.Equal(t, of(route, wire.Tool, raw), of(route, wire.Tool, `{"size":1, "annotations":{"lastModified":"\u0031"},"a":9007199254740993}`))
	assert.Equal(t, of(route, wire.Tool, raw), of(`{"command":"x","prefix":"","shared":true,"timeoutMs":5}`, wire.Tool, raw))
	assert.Equal(t, of(route, wire.Resource, raw), of(route, wire.Resource, grown))
	assert.NotEqual(t, of(route, wire.Tool, raw), of(route, wire.Tool, grown))
	assert.NotEqual(t, of(route, wire.Tool, raw), of(route, wire.Tool, strings.Replace(raw, "993", "992", 1)))
	assert.NotEqual(t, of(route, wire.Tool, raw), of(`{"command":"x","args":["/"]}`, wire.Tool, raw))
}

func TestATemplateReachesNoResourceThatIsPinnedByItself(t *testing.T) {
	t.Parallel()
	check := unreached(t, `{"command":"x"}`).Offer([]wire.Definition{
		{Primitive: wire.Template, Name: "file:///docs/{+path}", Raw: jsontext.Value("{}")},
		{Primitive: wire.Resource, Name: "file:///docs/pay.md", Raw: jsontext.Value("{}")},
	})[0].Check
	assert.NoError(t, check(jsontext.Value(`{"uri":"file:///docs/a/b%20c..md"}`)))
	for _, uri := range []string{"docs/pay.md", "docs/PAY.md", "docs/./pay.md", "docs//pay.md", "docs/p%61y.md", "docs/pay.md#x", "docs/pay.md?x=1", "docs/../etc", "docs/%2e%2e/etc", "etc/passwd"} {
		assert.True(t, wire.HasReason(check(jsontext.Value(`{"uri":"file:///`+uri+`"}`)), wire.ReasonInvalidArguments), uri)
	}
}

func TestAToolThatRunsOnlyAsATaskIsWithheld(t *testing.T) {
	t.Parallel()
	task := func(name string) string {
		return gatewaytest.With(tool(name), `"execution":{"taskSupport":"`+name+`"}`)
	}
	l := start(t, newPuppet(t, nil, task("optional"), task("required")).route)
	assert.Equal(t, []string{"mcp.lab.optional"}, l.ids)
	assert.Contains(t, l.Admin("GET", "sources", "").Body, "only as an MCP task")
}
