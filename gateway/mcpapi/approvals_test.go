package mcpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"plexus/gateway/wire"
)

const appendLine = `{"path":"a.md","content":"more\n"}`

// waiting makes a call, and returns once it has said that it waits.
func (w *world) waiting(name, arguments string) stream {
	w.t.Helper()
	s := w.stream(w.ada, "tools/call", calling(name, arguments))
	s.next().is("params.progressToken", "p").has("params.message", "Waiting for the owner")
	return s
}

// pending makes a call that the owner leaves unanswered for too long, and returns its card.
func (w *world) pending(name, arguments string) string {
	w.t.Helper()
	s := w.waiting(name, arguments)
	w.pass(46 * time.Second)
	a := s.last().is("result.isError", "true", refused+".code", "approval_required").has(said, wire.ToolWait)
	return a.has(said, a.get(refused+".pendingId")).get(refused + ".pendingId")
}

// pass moves the clock on, and wakes whatever waits for a change.
func (w *world) pass(d time.Duration) {
	w.Sleep(d)
	w.Admin("POST", "agents/connect", object("agentId", "bystander")).OK()
}

func forCard(id string) string { return object("pendingId", id) }

func TestAnApprovedCallRunsOnceForAllWhoWait(t *testing.T) {
	w := newWorld(t)
	id := w.pending("notes_append", appendLine)
	gaveUp := w.waiting("notes_append", appendLine)
	require.NoError(t, gaveUp.Close())
	waiters := []stream{
		w.waiting("notes_append", `{"content":"more\n","path":"a.md"}`),
		w.waiting(wire.ToolCall, calling("notes.append", appendLine)),
		w.waiting(wire.ToolWait, forCard(id)), w.waiting(wire.ToolWait, forCard(id)),
	}
	w.Admin("GET", "pending", "").Is("pending.#", "1")
	require.Equal(t, "old\n", w.notes.Read("a.md"))

	w.Approve(id).OK()
	for _, s := range waiters {
		s.last().is("result.structuredContent.ok", "true")
	}
	w.call(w.ada, wire.ToolWait, forCard(id)).is("result.structuredContent.ok", "true")
	require.Equal(t, "old\nmore\n", w.notes.Read("a.md"))
}

func TestACardIsResumedOrRetriedAfterItsApproval(t *testing.T) {
	w := newWorld(t)
	id := w.pending("lab_count", `{}`)
	w.Restart()
	w.Approve(id).OK()
	bob := w.Connect("bob", w.ids...)
	require.Equal(t, w.call(bob, wire.ToolWait, forCard("pend_none")).JSON, w.call(bob, wire.ToolWait, forCard(id)).JSON)
	w.call(w.ada, wire.ToolWait, forCard(id)).is(said, "1")

	id = w.pending("lab_count", `{}`)
	w.Approve(id).OK()
	w.call(w.ada, "lab_count", `{}`).is(said, "2")
	w.call(w.ada, wire.ToolWait, forCard(id)).is(said, "2")
}

func TestADenialAndAnExpiryReachTheAgent(t *testing.T) {
	w := newWorld(t)
	s := w.waiting("notes_append", appendLine)
	w.Admin("POST", "pending/"+w.card(), `{"action":"deny","reason":"Not that note."}`).OK()
	s.last().is("result.isError", "true", refused+".reason", "capability_denied").has(said, "Not that note.")
	w.call(w.ada, "notes_append", appendLine).has(said, "Not that note.")

	a := w.pending("lab_count", `{}`)
	w.Sleep(30 * time.Minute)
	b := w.waiting("notes_write", appendLine)
	require.NotEqual(t, 200, w.Approve(a).Status)
	w.call(w.ada, wire.ToolWait, forCard(a)).is(refused+".reason", "stale")
	w.Approve(w.card()).OK()
	b.last().is("result.structuredContent.ok", "true")
}

func TestOneCardAllowsAFolderForAWhile(t *testing.T) {
	w := newWorld(t)
	write := func(i int) string { return object("path", fmt.Sprintf("Work/%d.md", i), "content", "x") }
	first := w.waiting("notes_write", write(0))
	id := w.card()
	second := w.waiting("notes_write", write(1))
	w.Approve(id, `"takeOffer":true`).OK()
	first.last().is("result.structuredContent.ok", "true")
	second.last().is("result.structuredContent.ok", "true")
	for i := 2; i < 40; i++ {
		w.call(w.ada, "notes_write", write(i)).is("result.structuredContent.ok", "true")
	}
}

func TestAReadGoesOnOnceItsGrantIsRenewed(t *testing.T) {
	w := newWorld(t)
	w.Sleep(8 * 24 * time.Hour)
	id := w.pending("notes_read", `{"path":"a.md"}`)
	read := w.stream(w.ada, "resources/read", `{"uri":"test://readme"}`)
	read.next().has("params.message", id)
	w.Approve(id).OK()
	read.last().is("result.contents.0.text", "This is test://readme")
	w.call(w.ada, wire.ToolWait, forCard(id)).is(refused+".reason", "not_found")
	w.call(w.ada, "notes_read", `{"path":"a.md"}`).is("result.structuredContent.content", "old\n")
}

func TestRevokeAllLeavesAClientToAskAgain(t *testing.T) {
	bothEras(t, func(t *testing.T, by way) {
		w := newWorld(t)
		c := w.dial(w.ada, by, nil)
		held := later(func() answer { return c.call("lab_hold", `{}`) })
		c.call("lab_held", `{}`).is(said, "done")
		waits := later(func() answer { return c.call("notes_append", appendLine) })
		w.card()
		w.Admin("POST", "revoke-all", `{}`).OK()
		held().is(refused+".code", "token_revoked").has(said, "will ask them again")
		waits().is("result.isError", "true")

		c.tools().is(`result.tools.#(name=="lab_echo").name`, "lab_echo")
		again := later(func() answer { return c.call("lab_echo", `{"text":"hi"}`) })
		w.Approve(w.card()).OK()
		again().is(said, "hi")
		require.Equal(t, "old\n", w.notes.Read("a.md"))
	})
}

func TestAResourceThatWaitsIsResumedByTheWaitTool(t *testing.T) {
	w := newWorld(t)
	w.Admin("POST", "revoke-all", `{}`).OK()
	w.post(w.ada, "completion/complete", `{"ref":{"type":"ref/prompt","name":"lab_greet"},"argument":{"name":"name","value":"A"}}`).
		is("result.completion.values", "[]")
	w.Admin("GET", "pending", "").Is("pending.#", "0")

	s := w.stream(w.ada, "resources/read", `{"uri":"test://notes/7"}`)
	s.next()
	w.pass(time.Minute)
	id := s.last().has("error.message", wire.ToolWait).get("error.data.pendingId")
	w.Approve(id).OK()
	w.call(w.ada, wire.ToolWait, forCard(id)).is("result.content.0.resource.text", "This is test://notes/7")
}

func TestTheOwnerSeesAnAgentsPurpose(t *testing.T) {
	w := newWorld(t)
	w.waiting(wire.ToolCall, `{"name":"lab_count","purpose":"To count sheep."}`)
	w.Card(w.card()).Is("agentPurpose", "To count sheep.")
}
