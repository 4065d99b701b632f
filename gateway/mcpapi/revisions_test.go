package mcpapi_test

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"plexus/gateway/wire"
)

func TestEveryRevisionIsServedThroughBothDoors(t *testing.T) {
	ways(t, mcp.SupportedProtocolVersions(), func(t *testing.T, by way) {
		w := newWorld(t)
		c := w.dial(w.ada, by, nil)
		require.Contains(t, c.InitializeResult().Instructions, wire.ToolWait)

		c.tools().is(`result.tools.#(name=="lab_echo").description`, "Say a text back.",
			`result.tools.#(name=="notes_read").annotations.readOnlyHint`, "true",
			`result.tools.#(name=="notes_read").outputSchema.type`, "object",
			`result.tools.#(name=="notes_write").annotations.destructiveHint`, "true")
		c.call("lab_echo", `{"text":"hi","region":"Zürich"}`).is(said, "hi")
		c.call("notes_read", `{"path":"a.md"}`).is("result.structuredContent.content", "old\n").has(said, `"content":"old\n"`)
		c.call("lab_fail", `{}`).is(said, "It went wrong.", "result.isError", "true")
		c.call("lab_refuse", `{}`).has("error.message", "not today")
		c.call("notes_read", `{"path":7}`).is("result.isError", "true").has(said, wire.ToolDescribe)

		c.answer(c.ListResources(t.Context(), nil)).is("result.resources.#.uri",
			`["plexus://skills/mcp.lab.how-to-use","test://readme","plexus://skills/notes.how-to-use"]`)
		c.answer(c.ListResourceTemplates(t.Context(), nil)).is("result.resourceTemplates.#.uriTemplate", `["test://notes/{id}"]`)
		c.read("test://readme").is("result.contents.0.text", "This is test://readme")
		c.read("test://notes/7").is("result.contents.0.text", "This is test://notes/7")
		c.read("plexus://skills/mcp.lab.how-to-use").has("result.contents.0.text", "Call echo to hear yourself.")

		c.answer(c.ListPrompts(t.Context(), nil)).is("result.prompts.#.name", `["lab_greet"]`)
		c.answer(c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "lab_greet", Arguments: map[string]string{"name": "Ada"}})).
			is("result.messages.0.content.text", "Greet Ada")
		for _, ref := range []*mcp.CompleteReference{{Type: "ref/prompt", Name: "lab_greet"}, {Type: "ref/resource", URI: "test://notes/{id}"}} {
			c.answer(c.Complete(t.Context(), &mcp.CompleteParams{Ref: ref, Argument: mcp.CompleteParamsArgument{Name: "name", Value: "A"}})).
				is("result.completion.values", `["Ada"]`)
		}

		written := later(func() answer { return c.call("notes_write", `{"path":"a.md","content":"new\n"}`) })
		w.Approve(w.card()).OK()
		written().is("result.structuredContent.ok", "true")
		require.Equal(t, "new\n", w.notes.Read("a.md"))
	})
}
