package gateway_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"plexus/gateway/authority"
	"plexus/gateway/wire"
)

func TestDiscoveryPointsTheWayAndNamesNoCapability(t *testing.T) {
	w := newWorld(t)
	reply := w.Do("GET", "/.well-known/plexus", "").OK().Is(
		"gateway.protocol", "0.1", "capabilities", "[]", "auth.invokeUrl", w.URL.At("/invoke"),
		"auth.enrollment.url", w.URL.At("/agents/enroll"), "auth.sessionHeader", "X-Plexus-Session")
	require.NotContains(t, reply.Body, "notes")
	w.Do("GET", "/nowhere", "").Says("/.well-known/plexus")
}

func TestWebPagesAreKeptOut(t *testing.T) {
	w := newWorld(t)
	port := string(w.URL[strings.LastIndex(string(w.URL), ":"):])
	for _, header := range [][2]string{
		{"Host", "example.test" + port}, {"Host", "127.0.0.1"}, {"Host", "127.0.0.1.example.test" + port},
		{"Origin", "https://example.test"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
	} {
		for _, path := range []string{"/.well-known/plexus", "/invoke", "/admin/api/status", "/nowhere"} {
			w.Do("GET", path, "", header[0], header[1], wire.KeyHeader, w.Key).Refused(403, wire.HostForbidden)
		}
	}
	w.Do("GET", "/", "", "Host", "localhost"+port, "Origin", string(w.URL)).OK()
}

func TestACodeWorksOnceAndForFifteenMinutes(t *testing.T) {
	w := newWorld(t)
	code := func() string {
		return object("code", w.Admin("POST", "agents/connect", `{"agentId":"new"}`).OK().Get("code"))
	}
	first, redeemed := code(), 0
	for _, reply := range atOnce(8, func() reply { return w.Do("POST", "/agents/enroll", first) }) {
		if reply.Status == 200 {
			redeemed++
		} else {
			reply.Refused(401, wire.CodeConsumed)
		}
	}
	require.Equal(t, 1, redeemed)

	late := code()
	w.Sleep(authority.CodeLifetime)
	w.Do("POST", "/agents/enroll", late).Refused(401, wire.CodeExpired)
	w.Do("POST", "/agents/enroll", `{"code":"plx_enroll_0"}`).Refused(401, wire.UnknownCode)
	w.Do("POST", "/agents/enroll", `{"code":7}`).Refused(400, wire.Malformed)
}

func TestAPATLastsUntilANewCodeIsRedeemed(t *testing.T) {
	w := newWorld(t)
	code := w.Admin("POST", "agents/connect", `{"agentId":"helper"}`).OK().Get("code")
	w.helper.Call("notes.read", readA).OK()
	w.Do("POST", "/agents/enroll", object("code", code)).OK()
	w.helper.Call("notes.read", readA).Refused(401, wire.SessionExpired)
	w.helper.Handshake().Refused(401, wire.SessionExpired)
}

func TestTheManifestShowsOnlyTheSubset(t *testing.T) {
	w := newWorld(t)
	reader := w.Connect("reader", "notes.read", "notes.write")
	manifest := reader.Handshake().Is(
		"manifest.entries.#.id", `["notes.how-to-use","notes.read","notes.write"]`,
		"manifest.entries.1.standing", "true", "manifest.entries.2.standing", "", "manifest.entries.2.sensitivity", "elevated")
	require.NotContains(t, manifest.Body, w.notes.Dir)

	w.Admin("POST", "exposure/notes.append", `{"enabled":false}`).OK()
	unknown := reader.Call("notes.nope", noInput).Refused(404, wire.UnknownCapability).Get("error.message")
	for _, outside := range []string{"notes.list", "notes.append"} {
		reader.Call(outside, noInput).Refused(404, wire.UnknownCapability).Is("error.message", unknown)
		reader.Ask(outside, `"allow"`).OK().Is("scopes", "[]", "declined.0.reason", unknown)
	}
	w.Admin("GET", "pending", "").Is("pending", "[]")
}

func TestNoCredentialStandsInForAnother(t *testing.T) {
	w := newWorld(t)
	token := w.token("notes.read")
	for _, credential := range []string{w.helper.PAT, w.helper.Session, token} {
		w.Do("GET", "/admin/api/pending", "", wire.KeyHeader, credential).Refused(401, wire.Unauthorized)
	}
	for _, credential := range []string{w.helper.PAT, w.helper.Session, w.Key} {
		w.helper.CallWith(credential, "notes.read", readA).Refused(401, wire.GrantRequired)
	}
	w.Do("POST", "/invoke", `{"id":"notes.list"}`).Refused(401, wire.GrantRequired).Is("auditId", "", "error.sessionHeader", wire.SessionHeader)
	w.Do("POST", "/link/handshake", `{"client":{"agentId":"helper"}}`).Refused(401, wire.SessionExpired)

	parts := strings.Split(token, ".")
	claims, err := base64.RawURLEncoding.DecodeString(parts[1])
	require.NoError(t, err)
	require.NotContains(t, string(claims), w.helper.Session)
	wider := base64.RawURLEncoding.EncodeToString([]byte(strings.ReplaceAll(string(claims), "notes.read", "notes.list")))
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))
	for _, forged := range []string{parts[0] + "." + wider + "." + parts[2], unsigned + "." + wider + "."} {
		w.helper.CallWith(forged, "notes.list", noInput).Refused(401, wire.GrantRequired)
	}
}

func TestTheThreeClocks(t *testing.T) {
	w := newWorld(t)
	issued := w.helper.Ask("notes.read", `"allow"`).OK()
	refresh := func(r reply) reply {
		return w.Do("POST", "/grants/refresh", object("sessionId", w.helper.Session, "jti", r.Get("jti")), "Authorization", "Bearer "+r.Get("token"))
	}
	w.Sleep(16 * time.Minute)
	w.helper.CallWith(issued.Get("token"), "notes.read", readA).Refused(401, wire.TokenExpired)
	renewed := refresh(issued).OK()
	refresh(issued).Refused(401, wire.TokenRevoked)
	w.helper.CallWith(renewed.Get("token"), "notes.read", readA).OK()

	w.Sleep(21 * time.Minute)
	refresh(renewed).Refused(401, wire.TokenExpired)
	w.helper.Call("notes.read", readA).OK()

	w.Sleep(23 * time.Minute)
	w.helper.Call("notes.read", readA).Refused(401, wire.SessionExpired)
	w.helper.Handshake().OK()
	w.helper.Call("notes.read", readA).OK()
}

func TestATokenOnlyNarrowsAndNeverOutlivesItsWindow(t *testing.T) {
	w := newWorld(t)
	w.helper.CallWith(w.token("notes.read"), "notes.list", noInput).Refused(401, wire.GrantRequired)

	narrow := w.helper.Ask("notes.read", `{"decision":"allow","constraint":{"pathPrefix":{"field":"path","allow":["Work"]}}}`).Get("token")
	w.helper.CallWith(narrow, "notes.read", `{"path":"Work/b.md"}`).OK()
	w.helper.CallWith(narrow, "notes.read", readA).Refused(401, wire.GrantRequired)

	card := w.helper.Ask("notes.write", `"allow"`).Get("pendingId")
	w.Approve(card, `"trustWindow":{"kind":"custom","ms":60000}`).OK()
	status := w.helper.Status(card)
	status.Is("token.expiresAt", status.Get("token.grantExpiresAt"))
	w.Sleep(time.Minute)
	w.helper.CallWith(status.Get("token.token"), "notes.write", writeA).Refused(401, wire.TokenExpired)
	w.helper.Call("notes.write", writeA).Waits()
}

func TestTheOldestSessionIsDroppedPastTheLimit(t *testing.T) {
	w := newWorld(t)
	oldest := *w.helper
	for range authority.MaxSessions {
		w.helper.Handshake().OK()
	}
	oldest.Call("notes.read", readA).Refused(401, wire.SessionExpired)
	w.helper.Call("notes.read", readA).OK()
}

func TestFailedCredentialsAreThrottledAndGoodOnesAreNot(t *testing.T) {
	w := newWorld(t)
	for i := 0; w.Do("GET", "/admin/api/status", "", wire.KeyHeader, fmt.Sprint("guess", i)).Status != 429; i++ {
		require.Less(t, i, 1000)
	}
	w.Admin("GET", "status", "").OK()
	w.helper.Handshake().OK()
}

func TestRotatingTheKeyEndsOnlyTheOwnersSessions(t *testing.T) {
	w := newWorld(t)
	session := w.Do("POST", "/link/handshake", object("connectionKey", w.Key, "client", map[string]string{"agentId": "helper"})).Get("sessionId")
	w.Do("GET", "/manifest", "", wire.SessionHeader, session).OK()
	key := w.Admin("POST", "key/rotate", "").OK().Get("connectionKey")
	w.Admin("GET", "status", "").Refused(401, wire.Unauthorized)
	w.Do("GET", "/manifest", "", wire.SessionHeader, session).Refused(401, wire.SessionExpired)
	w.helper.Call("notes.read", readA).OK()
	w.restart()
	require.Equal(t, key, w.Key)
}
