package mcpapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// listing returns what an agent is shown of a server that has these lists.
func (w *world) listing(lists string) func(method string) answer {
	ada := w.Connect("ada", w.scripted(lists, `{}`)...)
	return func(method string) answer { return w.post(ada, method, `{}`) }
}

func TestWhatWouldSpoilAClientsListIsLeftOut(t *testing.T) {
	list := emptyWorld(t).listing(`{"tools":[{"name":"t","description":null,"_meta":null,"future":null,"outputSchema":null,` +
		`"inputSchema":{"type":"object","properties":{"any":true,"none":false}},"execution":{"taskSupport":"maybe"},` +
		`"icons":[{"src":"a","sizes":"48x48"},{"theme":"dark"}],"annotations":{"idempotentHint":"yes","openWorldHint":false}}],` +
		`"prompts":[{"name":"p","arguments":null},{"name":"q","arguments":[{"name":"a","description":null,"required":true}]}],` +
		`"resources":[{"uri":"s://a","size":"1","annotations":{"priority":5,"lastModified":"2025-01-01 10:00","audience":["user","me"]}},` +
		`{"uri":"s://b","name":"b","annotations":{"priority":0.50,"lastModified":"2025-01-01T10:00:00+01:00"}}],` +
		`"resourceTemplates":[{"uriTemplate":"s://c/{id}","mimeType":null}]}`)
	list("tools/list").is("result.tools.4", `{"name":"s_t","future":null,"inputSchema":{"type":"object","properties":{"any":{},"none":{"not":{}}}},`+
		`"execution":{},"icons":[{"src":"a"}],"annotations":{"openWorldHint":false,"readOnlyHint":false}}`)
	list("prompts/list").is("result.prompts", `[{"name":"s_p"},{"name":"s_q","arguments":[{"name":"a","required":true}]}]`)
	list("resources/list").is("result.resources", `[{"uri":"s://a","annotations":{"audience":["user"]},"name":"s://a"},`+
		`{"uri":"s://b","name":"b","annotations":{"priority":0.50,"lastModified":"2025-01-01T10:00:00+01:00"}}]`)
	list("resources/templates/list").is("result.resourceTemplates", `[{"uriTemplate":"s://c/{id}","name":"s://c/{id}"}]`)
}

func TestAnOutputSchemaIsListedOnlyIfClientsCanCompileIt(t *testing.T) {
	like := func(pattern string) string { return object("pattern", pattern) }
	listed := map[string]bool{
		`{"properties":{"id":{},"pattern":{}},"default":{"id":1},"enum":[{"id":1}]}`: true, `{"type":"string","nullable":true}`: true,
		like(`^(?!\.)([A-Za-z0-9_'+\-\.]*)[\w+-]@(?:[a-z0-9-_]+\.)+?\p{L}{2,}$`): true,

		`{"nullable":true}`: false, `{"items":{"id":"x"}}`: false, `{"anyOf":[{"enum":[]}]}`: false, `{"patternProperties":{"(?i)a":{}}}`: false,
		like(`(?P<n>a)`): false, like(`a\-b`): false, like(`[\w-.]`): false, like(`a{`): false, like(`[[:alpha:]]`): false,
	}
	var tools []string
	for schema := range listed {
		tools = append(tools, fmt.Sprintf(`{"name":"t%d","title":%q,"inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"a":%[2]s}}}`, len(tools), schema))
	}
	list := emptyWorld(t).listing(`{"tools":[` + strings.Join(tools, ",") + `]}`)("tools/list")
	for i := range tools {
		tool := answer{t, list.get(fmt.Sprint("result.tools.", 4+i))}.has("name", "s_t")
		assert.Equal(t, listed[tool.get("title")], tool.get("outputSchema") != "", tool.JSON)
	}
}
