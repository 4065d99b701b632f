package gateway_test

import (
	"bufio"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"plexus/gateway/wire"
)

// Each way to take lab.wait away from helper.
var revocations = map[string][3]string{
	"all":      {"POST", "revoke-all", ""},
	"grant":    {"POST", "revoke", `{"agentId":"helper","capabilityId":"lab.wait"}`},
	"grants":   {"POST", "revoke", `{"agentId":"helper","allCapabilities":true}`},
	"agent":    {"POST", "agents/revoke", `{"agentId":"helper"}`},
	"subset":   {"POST", "agents/connect", `{"agentId":"helper","capabilities":[]}`},
	"exposure": {"POST", "exposure/lab.wait", `{"enabled":false}`},
	"disable":  {"POST", "sources/lab/disable", ""},
	"remove":   {"DELETE", "sources/lab", ""},
}

func TestRevokedMeansStopped(t *testing.T) {
	for name, how := range revocations {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			token := w.token("lab.wait")
			running := inBackground(func() reply { return w.helper.CallWith(token, "lab.wait", noInput) })
			<-w.lab.entered
			w.Admin(how[0], how[1], how[2]).OK()
			running().Refused(401, wire.TokenRevoked)

			close(w.lab.release)
			w.helper.CallWith(token, "lab.wait", noInput).Is("ok", "false")
			w.Restart()
			w.helper.Handshake()
			w.helper.Call("lab.wait", noInput).Is("ok", "false")
			require.EqualValues(t, 1, w.lab.runs.Load())
			w.Admin("GET", "audit?capabilityId=lab.wait&outcome=cancelled", "").Is("events.#", "1")
		})
	}
}

func TestRevokingWithholdsAKeptResult(t *testing.T) {
	for name, how := range revocations {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			close(w.lab.release)
			const key = `"idempotencyKey":"k"`
			status := "/invoke/status?runId=" + w.helper.Call("lab.wait", noInput, async, key).OK().Get("run.runId")
			w.helper.Call("lab.wait", noInput, key).Is("output", "private result")
			w.Admin(how[0], how[1], how[2]).OK()
			w.helper.Handshake()
			require.NotContains(t, w.helper.Send("GET", status, "").Body, "private result")
			require.NotContains(t, w.helper.Call("lab.wait", noInput, key).Body, "private result")
		})
	}
}

func TestRevokeAllEndsEverythingButEnrollment(t *testing.T) {
	w := newWorld(t)
	w.helper.Trust("lab.run")
	w.Approve(w.helper.Call("notes.write", writeA).Waits()).OK()
	waiting := w.helper.Call("notes.append", writeA).Waits()
	w.Admin("POST", "revoke-all", "{}").OK()

	w.helper.Call("notes.read", readA).Refused(401, wire.SessionExpired)
	w.Approve(waiting).Refused(404, wire.NotFound)
	w.Admin("GET", "grants", "").Is("grants", "[]")
	w.helper.Handshake().OK()
	w.helper.Call("notes.read", readA).Waits()
	w.helper.Call("notes.write", writeA).Waits()
	w.helper.Call("lab.run", noInput).Waits()
}

func TestATokenStaysDeadWhenItsGrantIsGivenAgain(t *testing.T) {
	w := newWorld(t)
	issued := w.helper.Ask("notes.read", `"allow"`)
	w.Admin("POST", "revoke", `{"agentId":"helper","capabilityId":"notes.read"}`).Is("revokedJtis.0", issued.Get("jti"), "grantRemoved", "true")
	w.helper.Trust("notes.read")
	w.helper.CallWith(issued.Get("token"), "notes.read", readA).Refused(401, wire.TokenRevoked)
}

func TestAnAgentCanHandBackOnlyItsOwnToken(t *testing.T) {
	w := newWorld(t)
	mine, other := w.helper.Ask("notes.read", `"allow"`), w.helper.Ask("notes.list", `"allow"`)
	handBack := func(body string) reply {
		return w.Do("POST", "/grants/revoke", body, "Authorization", "Bearer "+mine.Get("token"))
	}
	handBack(object("jti", other.Get("jti"))).Refused(403, wire.GrantRequired)
	handBack(`{"agentId":"helper","capabilityId":"notes.list"}`).Refused(403, wire.GrantRequired)
	handBack(object("jti", mine.Get("jti"))).OK()
	w.helper.CallWith(mine.Get("token"), "notes.read", readA).Refused(401, wire.TokenRevoked)
	w.helper.CallWith(other.Get("token"), "notes.list", noInput).OK()
}

func TestNoCallStartsAfterRevokeAllReturns(t *testing.T) {
	w := newWorld(t)
	token := w.helper.Trust("lab.run").Ask("lab.run", `"allow"`).Get("token")
	underWay := make(chan struct{}, 8)
	callers := inBackground(func() reply {
		return atOnce(8, func() reply {
			for {
				r := w.helper.CallWith(token, "lab.run", noInput)
				if r.Status == 401 {
					return r
				}
				select {
				case underWay <- struct{}{}:
				default:
				}
			}
		})[0]
	})
	<-underWay
	id := w.Admin("POST", "revoke-all", "").OK().Get("auditId")
	callers().Refused(401, wire.TokenRevoked)
	revokedAt := w.Admin("GET", "audit?auditId="+id, "").Get("events.0.at")
	require.LessOrEqual(t, w.Admin("GET", "audit?outcome=running&limit=1", "").Get("events.0.at"), revokedAt)
}

func TestPauseRefusesAllAndLosesNothing(t *testing.T) {
	w := newWorld(t)
	card := w.helper.Call("notes.append", writeA).Waits()
	w.Approve(w.helper.Call("notes.write", writeA).Waits()).OK()
	w.Admin("POST", "pause", "").OK()
	w.helper.Call("notes.read", readA).Refused(503, wire.SourceUnavailable).Because(wire.ReasonPaused)
	w.helper.Call("notes.write", writeA).Because(wire.ReasonPaused)
	w.Admin("POST", "resume", "").OK()
	w.helper.Call("notes.write", writeA).OK()
	w.helper.Status(card).Is("state", "pending")

	w.Admin("POST", "pause", "").OK()
	w.restart()
	w.helper.Call("notes.read", readA).Because(wire.ReasonPaused)
}

func TestHidingKeepsGrantsAndANewTargetEndsThem(t *testing.T) {
	w := newWorld(t)
	w.Admin("POST", "exposure/notes.read", `{"enabled":false}`).OK()
	w.helper.Call("notes.read", readA).Refused(403, wire.CapabilityUnexposed)
	w.Admin("POST", "exposure/notes.read", `{"enabled":true}`).OK()
	w.Admin("POST", "sources/notes/reconfigure", `{"label":"Mine"}`).OK()
	w.helper.Call("notes.read", readA).OK()

	w.Admin("POST", "sources/notes/reconfigure", object("route", map[string]string{"path": w.notes.Path("Work")})).OK()
	w.helper.Call("notes.list", noInput).Waits()
	w.Admin("DELETE", "sources/notes", "").OK()
	w.Share("notes")
	w.helper.Call("notes.list", noInput).Refused(404, wire.UnknownCapability)
}

func TestAnAgentHearsOnlyItsOwnEvents(t *testing.T) {
	w := newWorld(t)
	other := w.Connect("other", "lab.run")
	stream, err := w.Request("GET", "/events", "", wire.SessionHeader, w.helper.Session)
	require.NoError(t, err)
	defer stream.Body.Close()
	lines := bufio.NewScanner(stream.Body)
	next := func() string {
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				return data
			}
		}
		return "the end"
	}

	w.Approve(other.Call("lab.run", noInput).Waits()).OK()
	card := w.helper.Call("notes.write", writeA).Waits()
	w.Approve(card).OK()
	require.Regexp(t, `^{"type":"grant_resolved","pendingId":"`+card+`","decision":"approved","token":`, next())
	w.Admin("POST", "exposure/notes.list", `{"enabled":false}`).OK()
	require.Contains(t, next(), `"manifest_changed"`)
	w.helper.Call("lab.echo", noInput, async).OK()
	require.Regexp(t, `"invoke_resolved".*"succeeded"`, next())
	w.Admin("POST", "revoke-all", "").OK()
	require.Contains(t, next(), `"token_revoked"`)
	require.Equal(t, "the end", next())
}
