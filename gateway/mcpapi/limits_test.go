package mcpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"plexus/gateway/authority"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/invoke"
	"plexus/gateway/wire"
)

const maxOpen = authority.MaxSessions

func TestAnAgentsListensAreBounded(t *testing.T) {
	w := newWorld(t)
	listen := func(id int) string {
		return rpc(id, "subscriptions/listen", alone(`{"notifications":{`+everyList+`}}`))
	}
	const acknowledged = "notifications/subscriptions/acknowledged"
	p := w.pipe(w.ada, modern)
	for id := range maxOpen {
		p.send(listen(id)).next().is("method", acknowledged)
	}
	w.pipe(w.ada, modern).send(listen(1)).next().has("error.message", "limit of 256 listens")
	w.pipe(w.Connect("bob"), modern).send(listen(1)).next().is("method", acknowledged)
}

func TestWaitingCallsAndASessionsRequestsAreBounded(t *testing.T) {
	w := newWorld(t)
	write := func(id int) string {
		return rpc(id, "tools/call", alone(calling("notes_append", appendLine), `"progressToken":"p"`))
	}
	p := w.pipe(w.ada, modern)
	for id := range maxOpen {
		p.send(write(id)).next().has("params.message", "Waiting for the owner")
	}
	p.send(write(maxOpen)).last().has("error.message", "limit of 256 requests at once")
	w.pipe(w.ada, modern).send(write(1)).next().is(refused+".pendingId", w.card())
	w.stream(w.Connect("bob", w.ids...), "tools/call", calling("notes_append", appendLine)).next().has("params.message", "Waiting for the owner")
}

func TestSubscriptionsAreBounded(t *testing.T) {
	w := newWorld(t, gatewaytest.MCPLegacy)
	note := func(n int) string { return object("uri", fmt.Sprint("test://notes/", n)) }
	p := w.pipe(w.ada, legacy)
	for n := range maxOpen {
		p.send(rpc(n, "resources/subscribe", note(n))).next().is("result", "{}")
	}
	another := rpc(maxOpen, "resources/subscribe", note(maxOpen))
	p.send(another).next().has("error.message", "limit of 256 subscriptions in one session")
	w.pipe(w.ada, legacy).send(another).next().has("error.message", "at most 256 resources of one server")
	w.pipe(w.Connect("bob", w.ids...), legacy).send(another).next().is("result", "{}")
}

func TestCallsThatWaitForAnswersAreBounded(t *testing.T) {
	w := newWorld(t)
	ask := calling("lab_ask", `{}`)
	for range invoke.MaxPerActor {
		w.questioned(ask)
	}
	w.post(w.ada, "tools/call", ask).is(refused+".code", string(wire.RateLimited))
	w.call(w.Connect("bob", w.ids...), "lab_ask", `{}`).is("result.resultType", "input_required")

	w.Admin("POST", "revoke", `{"agentId":"ada","capabilityId":"mcp.lab.ask"}`).OK()
	w.ada.Trust("mcp.lab.ask")
	require.Eventually(t, func() bool { // the stopped calls take a moment to end
		return w.post(w.ada, "tools/call", ask).get("result.resultType") == "input_required"
	}, 30*time.Second, 10*time.Millisecond)
}
