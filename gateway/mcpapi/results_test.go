package mcpapi_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"plexus/gateway/gatewaytest"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// scripted is a server in shell that gives one result for all its lists and one for all calls, both to the letter.
func (w *world) scripted(lists, result string) []string {
	folder := gatewaytest.NewFolder(w.t, "lists", `"result":`+lists, "result", `"result":`+result)
	script := folder.Script("server", `while read -r line; do
id=$(printf '%s\n' "$line" | sed -n 's/^[^i]*"id":\([0-9]*\).*/\1/p')
case $line in
*'"initialize"'*) body='"result":{"protocolVersion":"2025-11-25","capabilities":{"prompts":{},"resources":{}},"serverInfo":{"name":"s","version":"1"}}';;
*'/list"'*) body=$(cat lists);;
*'"tools/call"'*) body=$(cat result);;
*) body='"error":{"code":-32601,"message":"no"}';;
esac
[ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$body"
done`)
	return w.AddMCP("s", object("command", script, "cwd", folder.Dir))
}

func TestAServersOwnJSONPassesUnchanged(t *testing.T) {
	const (
		schema = `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","definitions":{"n":{"type":"integer","maximum":9007199254740993}},` +
			`"properties":{"z":{"$ref":"#/definitions/n"},"a":{"default":1.10}}}`
		rest   = `"inputSchema":` + schema + `,"future":{"b":"<é>"},"annotations":{"title":"T","readOnlyHint":%t`
		result = `{"z":1.10,"content":[{"type":"hologram","id":9007199254740993}],"_meta":{"k":"<\u00e9>"}}`
	)
	w := emptyWorld(t)
	ids := w.scripted(fmt.Sprintf(`{"tools":[{"name":"t",`+rest+`}},`, true)+`{"name":"u","inputSchema":{"type":"object"},"outputSchema":{"type":"array"}}]}`, result)
	ada := w.Connect("ada", ids...)
	session := w.session(ada, legacy)
	list := w.Do("POST", wire.PathMCP, listTools, session...)
	list.Is("result.tools.4", fmt.Sprintf(`{"name":"s_t",`+rest+`,"destructiveHint":false}}`, true),
		"result.tools.5", `{"name":"s_u","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":false}}`)
	w.post(ada, "tools/list", `{}`).is("result.tools.5.outputSchema.type", "array")

	w.Do("POST", wire.PathMCP, rpc(1, "tools/call", calling("s_t", `{"z":1}`)), session...).Is("result", result)
	w.call(ada, "s_t", `{"z":1}`).is("result", gatewaytest.With(result, `"resultType":"complete"`))
	w.call(ada, "s_t", `{"z":"one"}`).is(refused+".reason", "invalid_arguments")

	w.Admin("POST", "sources/mcp:s/reconfigure", `{"verbs":{"t":"write"}}`).OK()
	w.post(ada, "tools/list", `{}`).is("result.tools.4", fmt.Sprintf(`{"name":"s_t",`+rest+`,"destructiveHint":true}}`, false))
}

func TestDigitsAndErrorsComeThroughAsTheyAre(t *testing.T) {
	w := newWorld(t)
	const arguments = `{"id":9007199254740993,"a":1.10}`
	w.call(w.ada, "lab_echo", arguments).is("result.structuredContent", arguments)
	w.call(w.ada, wire.ToolCall, calling("lab_echo", arguments)).is("result.structuredContent", arguments)
	w.call(w.ada, "lab_refuse", `{}`).is("error", `{"code":4711,"message":"not today","data":{"retry":9007199254740993}}`)
	p := w.pipe(w.ada, legacy)
	p.send(`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/list"}`).next().is("id", "9007199254740993")
}

// odd is a source with awkward schemas, large results and a call that ignores its end.
type odd struct{ entered, release chan struct{} }

type repeat struct {
	Text  string `json:"text"`
	Times int    `json:"times"`
}

func (o odd) Capabilities() []source.Capability {
	value := func(_ context.Context, in jsontext.Value) (any, error) {
		return jsontext.Value(gjson.GetBytes(in, "v").Raw), nil
	}
	reads := []wire.Verb{wire.Read}
	return []source.Capability{
		{Name: "any", Verbs: reads, Run: value},
		{Name: "choice", Verbs: reads, Run: value, Output: []byte(`{"type":"array"}`), Input: []byte(`{
			"properties":{"v":true},
			"oneOf":[{"properties":{"k":{"const":1}},"required":["k"]},{"properties":{"k":{"const":2}},"required":["k"]}]}`)},
		source.Read("repeat", "", func(_ context.Context, in repeat) (repeat, error) {
			return repeat{Text: strings.Repeat(in.Text, in.Times)}, nil
		}),
		source.Read("hang", "", func(context.Context, struct{}) (string, error) {
			o.entered <- struct{}{}
			<-o.release
			return "private", nil
		}),
		source.Read("chatter", "", func(ctx context.Context, in repeat) (string, error) {
			for ctx.Err() == nil {
				source.PeerOf(ctx).Log([]byte(object("level", "info", "data", strings.Repeat(in.Text, in.Times))))
			}
			o.entered <- struct{}{}
			return "", ctx.Err()
		}),
		source.Read("linger", "", func(ctx context.Context, _ struct{}) (string, error) {
			source.PeerOf(ctx).Log([]byte(`{"level":"info","data":"before"}`))
			<-ctx.Done()
			source.PeerOf(ctx).Log([]byte(`{"level":"info","data":"after"}`))
			return "private", nil
		}),
	}
}

func oddWorld(t *testing.T) (*world, odd) {
	t.Helper()
	o := odd{make(chan struct{}, 1), make(chan struct{})}
	w := emptyWorld(t, source.Connector{
		Kind: "odd", Provenance: wire.FirstParty, Transport: "ipc",
		Configure: func(route jsontext.Value, _ source.Env) (jsontext.Value, error) { return route, nil },
		Open:      func(jsontext.Value, source.Env) (source.Source, error) { return o, nil },
	})
	t.Cleanup(func() { close(o.release) })
	w.Admin("POST", "sources", `{"id":"odd","kind":"odd"}`).OK()
	w.ada = w.Connect("ada", "odd.any", "odd.choice", "odd.repeat", "odd.hang", "odd.chatter", "odd.linger")
	return w, o
}

func TestACapabilityIsATool(t *testing.T) {
	w, _ := oddWorld(t)
	tool := func(name string) string { return `result.tools.#(name=="` + name + `").` }
	w.pipe(w.ada, legacy).send(listTools).next().is(
		tool("odd_any")+"inputSchema", `{"type":"object","properties":{}}`,
		tool("odd_choice")+"inputSchema", `{"properties":{"v":{},"k":{"anyOf":[{"const":1},{"const":2}]}},"type":"object"}`,
		tool("odd_choice")+"outputSchema", "", tool("odd_repeat")+"outputSchema.required", `["text","times"]`)
	w.call(w.ada, "odd_choice", `{"v":[]}`).is(refused+".reason", "invalid_arguments")
	w.call(w.ada, wire.ToolDescribe, `{"name":"odd_choice"}`).is("result.structuredContent.inputSchema.oneOf.#", "2")

	for value, want := range map[string][2]string{
		`"a\nb"`: {"a\nb", `{"result":"a\nb"}`}, `[1]`: {`[1]`, `{"result":[1]}`}, `null`: {`null`, `{"result":null}`}, `{"a":1}`: {`{"a":1}`, `{"a":1}`},
	} {
		w.call(w.ada, "odd_any", `{"v":`+value+`}`).is(said, want[0], "result.structuredContent", want[1])
	}
}

func TestALargeResultIsReadInParts(t *testing.T) {
	w, _ := oddWorld(t)
	c := w.dial(w.ada, way{revision: legacy}, nil)
	w.call(w.ada, "odd_repeat", `{"text":"x","times":2100000}`).has(said, "structuredContent")

	const times = 3_000_000
	words := c.call("odd_repeat", object("text", "€", "times", times)).has(said, "The call ran; do not repeat it.").get(said)
	uriIn := regexp.MustCompile(`plexus://artifacts/\w+\?offset=\d+`).FindString
	first := uriIn(words)
	c.call(wire.ToolCall, object("name", first+"&length=13")).is(said, `{"text":"€`)
	c.read(first+"&length=99999999").has("error.message", `"length"`)
	var whole strings.Builder
	for uri := first; uri != ""; {
		part := w.post(w.ada, "resources/read", object("uri", uri+"&length=2000000"))
		whole.WriteString(part.get("result.contents.0.text"))
		uri = uriIn(part.get("result.contents.1.text"))
	}
	require.Equal(t, `{"text":"`+strings.Repeat("€", times)+`","times":0}`, whole.String())

	w.post(w.Connect("bob", "odd.repeat"), "resources/read", object("uri", first)).has("error.message", "no artifact")
	w.Admin("POST", "revoke-all", `{}`).OK()
	c.read(first).has("error.message", "no artifact")
}

func TestAStuckSourceIsAnsweredFor(t *testing.T) {
	bothEras(t, func(t *testing.T, by way) {
		w, o := oddWorld(t)
		c := w.dial(w.ada, by, nil)
		hung := later(func() answer { return c.call("odd_hang", `{}`) })
		<-o.entered
		w.Admin("POST", "revoke", `{"agentId":"ada","capabilityId":"odd.hang"}`).OK()
		hung().is(refused+".code", "token_revoked").has(said, "may have taken effect")
		c.call("odd_any", `{"v":1}`).is(said, "1")
	})
}

const wantsLogs = `"io.modelcontextprotocol/logLevel":"info"`

func TestAReaderThatFallsBehindIsDropped(t *testing.T) {
	w, o := oddWorld(t)
	chatter := calling("odd_chatter", `{"text":"x","times":100000}`)
	s := w.stream(w.ada, "tools/call", chatter, wantsLogs)
	<-o.entered
	require.NoError(t, s.Close())
	w.pipe(w.ada, modern).send(rpc(1, "tools/call", alone(chatter, wantsLogs)))
	<-o.entered
	w.call(w.ada, "odd_any", `{"v":1}`).is(said, "1")
}

func TestNothingIsRelayedAfterARevocation(t *testing.T) {
	w, _ := oddWorld(t)
	s := w.stream(w.ada, "tools/call", calling("odd_linger", `{}`), wantsLogs)
	s.next().is("params.data", "before")
	w.Admin("POST", "revoke-all", `{}`).OK()
	assert.Equal(t, "token_revoked", s.next().get(refused+".code"))
}
