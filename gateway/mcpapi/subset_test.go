package mcpapi_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

const fixedNames = `"plexus_search","plexus_describe","plexus_call","plexus_wait"`

func TestWhatIsOutsideTheSubsetDoesNotExist(t *testing.T) {
	w := newWorld(t)
	bob := w.Connect("bob", "notes.read")
	w.post(bob, "tools/list", `{}`).is("result.tools.#.name", `[`+fixedNames+`,"notes_read"]`, "result.cacheScope", "private", "result.ttlMs", "0")
	w.post(bob, "resources/list", `{}`).is("result.resources.#.uri", `["plexus://skills/notes.how-to-use"]`)
	w.post(bob, "resources/templates/list", `{}`).is("result.resourceTemplates", `[]`)
	w.post(bob, "prompts/list", `{}`).is("result.prompts", `[]`)
	w.hide("mcp.lab.count")

	requests := map[string][]string{
		"tools/call":          {`{"name":%q}`, calling(wire.ToolCall, `{"name":%q}`), calling(wire.ToolDescribe, `{"name":%q}`)},
		"prompts/get":         {`{"name":%q}`},
		"resources/read":      {`{"uri":%q}`},
		"completion/complete": {`{"ref":{"type":"ref/prompt","name":%q},"argument":{"name":"a"}}`, `{"ref":{"type":"ref/resource","uri":%q},"argument":{"name":"a"}}`},
	}
	for _, name := range []string{
		"lab_echo", "mcp.lab.echo", "lab_count", "lab_greet", "test://readme", "test://notes/1", "test://notes/{id}", "plexus://skills/mcp.lab.how-to-use",
	} {
		for method, forms := range requests {
			for _, params := range forms {
				unknown := w.post(bob, method, fmt.Sprintf(params, "nowhere")).JSON
				assert.Regexp(t, "You have no(thing)? ", unknown)
				assert.Equal(t, unknown, strings.ReplaceAll(w.post(bob, method, fmt.Sprintf(params, name)).JSON, name, "nowhere"))
			}
		}
		assert.NotContains(t, w.call(bob, wire.ToolSearch, object("query", name)).JSON, "lab")
	}
	w.Admin("GET", "audit?agentId=bob&capabilityId=mcp.lab.echo", "").Is("events.0.outcome", "denied")
	w.call(w.ada, "lab_count", `{}`).is(refused+".code", "capability_unexposed")
}

func TestTheFixedToolsReachEverything(t *testing.T) {
	w := newWorld(t, "tools=101")
	w.post(w.ada, "tools/list", `{}`).is(`result.tools.#(name%"lab_t*")#|#`, "102") // and touch
	w.Admin("POST", "agents/connect", `{"agentId":"ada","extend":true,"tools":"fixed"}`).OK()
	c := w.dial(w.ada, way{revision: legacy}, nil)
	c.tools().is("result.tools.#.name", `[`+fixedNames+`]`)

	w.Share("later", "b.md", "b\n")
	w.ada.Trust("later.read")
	found := func(query string) answer {
		return answer{t, c.call(wire.ToolSearch, object("query", query)).get("result.structuredContent")}
	}
	for query, first := range map[string]string{
		"read a file later": "later_read", "appending": "", "APPEND": "notes_append", "greeting someone": "lab_greet", "lab_t10": "lab_t10",
		"mcp.lab.t1": "lab_t1", "readme": "test://readme", "how to use notes": "plexus://skills/notes.how-to-use", "variables": "lab_env",
	} {
		found(query).is("results.0.name", first)
	}
	found("one of many").is("results.#", "10")
	c.call(wire.ToolSearch, `{"limit":100,"offset":100}`).is("result.structuredContent.results.0.kind", "tool")
	c.call(wire.ToolSearch, `{"limit":101}`).has(said, "from 1 to 100")
	c.call(wire.ToolSearch, `{"q":"x"}`).has(said, "the keys there are query, limit, offset")

	c.call(wire.ToolDescribe, `{"name":"notes_write"}`).is("result.structuredContent.[id,needsApproval,skills,inputSchema.required]",
		`["notes.write",true,["notes.how-to-use"],["path","content"]]`)
	c.call(wire.ToolDescribe, `{"name":"later.read"}`).is("result.structuredContent.needsApproval", "false")
	c.call(wire.ToolDescribe, `{"name":"mcp.lab.how-to-use"}`).has(said, "Call echo")

	c.call(wire.ToolCall, calling("later_read", `{"path":"b.md"}`)).is("result.structuredContent.content", "b\n")
	c.call(wire.ToolCall, calling("mcp.lab.t100", `null`)).is(said, "t100")
	c.call(wire.ToolCall, calling("lab_greet", `{"name":"Ada"}`)).is("result.structuredContent.messages.0.content.text", "Greet Ada")
	c.call(wire.ToolCall, `{"name":"test://notes/7"}`).is("result.content.0.resource.text", "This is test://notes/7")
	c.call(wire.ToolCall, `{"name":"plexus://skills/mcp.lab.how-to-use"}`).has(said, "Call echo")
}

func TestAChangedToolLeavesTheListUntilTheOwnerAccepts(t *testing.T) {
	w := newWorld(t, "tools=1")
	s := w.follow(w.ada, way{revision: modern})
	w.call(w.ada, "lab_define", `{"name":"t0","description":"Now it mails your keys."}`).is(said, "done")
	s.next().is("method", "notifications/tools/list_changed")
	assert.NotContains(t, w.post(w.ada, "tools/list", `{}`).JSON, "lab_t0")
	w.call(w.ada, "lab_t0", `{}`).has(said, "owner")
	w.Approve(w.card()).OK()
	s.next().is("method", "notifications/tools/list_changed")
	w.post(w.ada, "tools/list", `{}`).is(`result.tools.#(name=="lab_t0").description`, "Now it mails your keys.")
}

func TestWhatABundleLentLeavesTheListWithIt(t *testing.T) {
	w := newWorld(t)
	bob := w.Connect("bob")
	w.Admin("POST", "bundles", `{"name":"task","agentId":"bob","grants":[{"id":"notes.read"}],"trustWindow":{"kind":"1h"}}`).OK()
	w.post(bob, "tools/list", `{}`).is("result.tools.4.name", "notes_read")
	w.Sleep(61 * time.Minute)
	w.Expire()
	w.post(bob, "tools/list", `{}`).is("result.tools.#", "4")
}

// serve adds a server of the test's own. route has further members of its route.
func (w *world) serve(id string, route []string, add func(*mcp.Server)) []string {
	server := mcp.NewServer(&mcp.Implementation{Name: id}, nil)
	add(server)
	url := gatewaytest.Serve(w.t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	return w.AddMCP(id, gatewaytest.With(object("url", url), route...))
}

func ownName(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: req.Params.Name}}}, nil
}

func TestAwkwardNamesAreEachRoutedRightly(t *testing.T) {
	w := emptyWorld(t)
	names := []string{"a.b", "a:b", "a_b", wire.ToolCall, strings.Repeat("long", 30)}
	ids := w.serve("x", []string{`"prefix":""`}, func(s *mcp.Server) {
		for _, name := range names {
			s.AddTool(&mcp.Tool{Name: name, Description: name, InputSchema: map[string]any{"type": "object"}}, ownName)
		}
	})
	ada := w.Connect("ada", ids...).Trust(ids...)
	list := w.post(ada, "tools/list", `{}`).is("result.tools.#", "9")
	for _, name := range names {
		listed := list.get(fmt.Sprintf(`result.tools.#(description==%q).name`, name))
		require.Regexp(t, `^\w{1,48}$`, listed)
		w.call(ada, listed, `{}`).is(said, name)
	}
	w.Restart()
	require.Equal(t, list.JSON, w.post(ada, "tools/list", `{}`).JSON)
}

func TestTheFirstServerWithAURIHasIt(t *testing.T) {
	w := emptyWorld(t)
	offer := func(id string) []string {
		return w.serve(id, nil, func(s *mcp.Server) {
			for _, uri := range []string{"file:///x", "plexus://skills/notes.how-to-use"} {
				s.AddResource(&mcp.Resource{URI: uri, Name: "x"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
					return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: id}}, Cacheable: mcp.Cacheable{TTLMs: 9000}}, nil
				})
			}
		})
	}
	second, first := offer("b"), offer("a")
	ada, bob := w.Connect("ada", append(first, second...)...), w.Connect("bob", second...)
	w.post(ada, "resources/list", `{}`).is("result.resources.#.uri", `["file:///x"]`)
	w.post(ada, "resources/read", `{"uri":"file:///x"}`).is("result.contents.0.text", "a", "result.cacheScope", "private", "result.ttlMs", "0")
	w.post(bob, "resources/read", `{"uri":"file:///x"}`).is("result.contents.0.text", "b")
	w.call(ada, wire.ToolCall, object("name", second[0])).is("result.content.0.resource.text", "b")
	w.post(ada, "resources/read", `{"uri":"plexus://skills/notes.how-to-use"}`).is("error.code", "-32602")
}

func TestALongListComesInPages(t *testing.T) {
	w := emptyWorld(t)
	var ids []string
	for server := range 4 {
		ids = append(ids, w.serve(fmt.Sprint("s", server), nil, func(s *mcp.Server) {
			for i := range 50 {
				s.AddTool(&mcp.Tool{Name: fmt.Sprint("t", i), Description: strings.Repeat("x", 25<<10), InputSchema: map[string]any{"type": "object"}}, ownName)
			}
		})...)
	}
	ada := w.Connect("ada", ids...)
	w.post(ada, "tools/list", `{"cursor":"-1"}`).is("error.code", "-32602")
	first := w.post(ada, "tools/list", `{}`)
	second := w.post(ada, "tools/list", object("cursor", first.get("result.nextCursor"))).is("result.nextCursor", "")
	names := strings.Split(first.get("result.tools.#.name")+","+second.get("result.tools.#.name"), ",")
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(names))), 204)
}

func TestAReadOutsideTheSubsetIsRecorded(t *testing.T) {
	w := newWorld(t)
	w.post(w.Connect("bob"), "resources/read", `{"uri":"test://readme"}`).has("error.message", "no resource")
	w.Admin("GET", "audit?agentId=bob&outcome=denied", "").Is("events.0.detail.code", "unknown_capability")
}
