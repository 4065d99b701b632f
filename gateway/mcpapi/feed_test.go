package mcpapi_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

const (
	everyList = `"toolsListChanged":true,"promptsListChanged":true,"resourcesListChanged":true`
	updated   = "notifications/resources/updated"
)

// follow returns the stream on which a client hears of its lists and of test://readme.
func (w *world) follow(a *gatewaytest.Agent, by way) stream {
	w.t.Helper()
	subscribe := rpc(1, "resources/subscribe", `{"uri":"test://readme"}`)
	listen := `{"notifications":{` + everyList + `,"resourceSubscriptions":["test://none","test://readme"]}}`
	var s stream
	switch by {
	case way{legacy, false}:
		session := w.session(a, legacy)
		w.Do("POST", wire.PathMCP, subscribe, session...).Is("result", "{}")
		return w.open("GET", "", session...)
	case way{legacy, true}:
		p := w.pipe(a, legacy)
		p.send(subscribe).next().is("result", "{}")
		return p.stream
	case way{modern, false}:
		s = w.stream(a, "subscriptions/listen", listen)
	default:
		s = w.pipe(a, modern).send(rpc(1, "subscriptions/listen", alone(listen))).stream
	}
	s.next().is("method", "notifications/subscriptions/acknowledged", "params.notifications.resourceSubscriptions", `["test://readme"]`,
		`params._meta.io\.modelcontextprotocol/subscriptionId`, "1")
	return s
}

func (w *world) touch(a *gatewaytest.Agent) {
	w.t.Helper()
	w.call(a, "lab_touch", `{"uri":"test://readme"}`).is(said, "true")
}

func (w *world) hide(id string) {
	w.t.Helper()
	w.Admin("POST", "exposure/"+id, `{"enabled":false}`).OK()
}

func (w *world) idOf(uri string) string {
	return w.call(w.ada, wire.ToolDescribe, object("name", uri)).get("result.structuredContent.id")
}

func TestOnlyAListThatChangedIsToldOf(t *testing.T) {
	bothEras(t, func(t *testing.T, by way) {
		w := newWorld(t)
		bob := w.Connect("bob", w.idOf("test://readme"), "mcp.lab.prompt.greet", "mcp.lab.echo")
		ada, bobs := w.follow(w.ada, by), w.follow(bob, by)

		w.hide("notes.write")
		ada.next().is("method", "notifications/tools/list_changed")
		w.Share("other")
		w.touch(w.ada)
		ada.next().is("method", updated, "params.uri", "test://readme")

		w.hide("mcp.lab.prompt.greet")
		ada.next().is("method", "notifications/prompts/list_changed")
		bobs.next().is("method", "notifications/prompts/list_changed")
		w.hide(w.idOf("test://notes/{id}"))
		ada.next().is("method", "notifications/resources/list_changed")
	})
}

func TestAChangeWaitsForTheSessionsStream(t *testing.T) {
	w := newWorld(t)
	session := w.session(w.ada, legacy)
	w.hide("notes.write")
	w.open("GET", "", session...).next().is("method", "notifications/tools/list_changed")
}

func TestNoNoticeFollowsARevocation(t *testing.T) {
	bothEras(t, func(t *testing.T, by way) {
		w := newWorld(t)
		readme := w.idOf("test://readme")
		s := w.follow(w.ada, by)
		w.Admin("POST", "revoke", object("agentId", "ada", "capabilityId", readme)).OK()
		w.touch(w.ada)
		w.hide("notes.write")
		s.next().is("method", "notifications/tools/list_changed")

		w.Do("POST", wire.PathMCP, rpc(1, "resources/subscribe", `{"uri":"test://readme"}`), w.session(w.ada, legacy)...).
			Is("error.data.code", "grant_required")
		w.Admin("GET", "pending", "").Is("pending.#", "0")

		w.Admin("POST", "agents/revoke", `{"agentId":"ada"}`).OK()
		for a := s.next(); a.JSON != ""; a = s.next() {
			require.Empty(t, a.get("method"))
		}
	})
}

func TestASubscriptionOutlastsTheRevocationOfAnotherCapability(t *testing.T) {
	bothEras(t, func(t *testing.T, by way) {
		w := newWorld(t)
		s := w.follow(w.ada, by)
		w.call(w.ada, "lab_echo", `{}`)
		w.Admin("POST", "revoke", `{"agentId":"ada","capabilityId":"mcp.lab.echo"}`).OK()
		s.next().is("method", updated) // it may have changed meanwhile
		w.touch(w.ada)
		s.next().is("method", updated)
	})
}

func TestASubscriptionIsRenewedOnRecordAfterItsServerCrashes(t *testing.T) {
	for _, era := range []string{"modern", gatewaytest.MCPLegacy} {
		t.Run(era, func(t *testing.T) {
			w := newWorld(t, era)
			s := w.follow(w.ada.Trust("mcp.lab.crash"), way{piped: true, revision: legacy})
			w.call(w.ada, "lab_crash", `{}`)
			s.next().is("method", updated) // it may have changed meanwhile
			w.touch(w.ada)
			s.next().is("method", updated)
			w.Admin("GET", "audit?outcome=running", "").Is(`events.#(detail.note=="watch")#|#`, "2")
		})
	}
}
