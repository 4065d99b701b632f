package oauth_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"plexus/bridges/mcp"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/platform"
	"plexus/gateway/secret"
	"plexus/gateway/wire"
)

const whoami = "mcp.notes.whoami"

func add(g *gatewaytest.Gateway, route object) gatewaytest.Reply {
	return g.Admin("POST", "sources", gatewaytest.JSON("id", "notes", "kind", "mcp", "route", route))
}

func logIn(t *testing.T, g *gatewaytest.Gateway) {
	t.Helper()
	browse(t, g.Admin("POST", "sources/notes/login", "").OK().Get("url"))
	g.Admin("GET", "sources/notes/login", "").OK().Is("registered.0", whoami, "source.health.status", "ok")
}

// signedIn returns a gateway, and an agent of it that may call a service.
func signedIn(t *testing.T) (*gatewaytest.Gateway, *service, *gatewaytest.Agent) {
	t.Helper()
	t.Parallel()
	s, g := newService(t), gatewaytest.Start(t, mcp.Connector)
	require.Contains(t, add(g, object{"url": s.url}).OK().Is("registered.#", "0").Get("source.health.detail"), "plexus sources login")
	logIn(t, g)
	return g, s, g.Connect("helper", whoami)
}

func works(t *testing.T, agent *gatewaytest.Agent) {
	t.Helper()
	require.Contains(t, agent.Call(whoami, "{}").OK().Body, scrubbed)
}

func TestFromSigningInToSigningOut(t *testing.T) {
	g, s, agent := signedIn(t)
	works(t, agent)
	g.Sleep(8 * time.Hour)
	agent.Handshake()
	works(t, agent)
	s.revoke()
	works(t, agent)
	g.Restart()
	agent.Handshake()
	works(t, agent)
	require.Equal(t, []int{2, 4}, []int{get(s, &s.renewals), get(s, &s.calls)})

	token := get(s, &s.refresh)
	require.Equal(t, []string{g.Path(secret.SignInPrefix + "mcp.notes")}, g.Holding(token))
	g.Admin("POST", "sources/notes/logout", "").OK()
	require.Empty(t, g.Holding(token))
	for range 8 { // more than would count as a crash loop
		agent.Call(whoami, "{}").Refused(http.StatusServiceUnavailable, wire.SourceUnavailable).Because(wire.ReasonSignIn).
			Says("plexus sources login mcp:notes")
	}
	require.Len(t, get(s, &s.clients), 1)
	logIn(t, g)
	works(t, agent)
	g.Admin("GET", "audit?type=source.login&outcome=ok", "").Is("events.#", "2")
	g.Admin("GET", "audit?type=source.logout", "").Is("events.0.detail.target", "mcp:notes")
}

func TestAnAgentLearnsWhetherToAskTheOwnerOrToWait(t *testing.T) {
	_, s, agent := signedIn(t)
	works(t, agent)
	s.revoke()
	set(s, &s.onToken, func(http.ResponseWriter) bool { panic(http.ErrAbortHandler) })
	agent.Call(whoami, "{}").Says("was not made").Because("")
	set(s, &s.onToken, nil)
	works(t, agent)

	s.revoke()
	set(s, &s.refresh, "another")
	agent.Call(whoami, "{}").Because(wire.ReasonSignIn)
}

func TestAnotherURLGetsNoTokenAndARemovalErasesIt(t *testing.T) {
	g, s, _ := signedIn(t)
	other := newService(t)
	g.Admin("POST", "sources/notes/reconfigure", gatewaytest.JSON("route", object{"url": other.url})).OK()
	require.NotEmpty(t, get(other, &other.seen))
	require.Subset(t, []string{""}, get(other, &other.seen))

	g.Admin("POST", "sources/notes/login", "").OK()
	g.Admin("DELETE", "sources/notes", "").OK()
	require.Empty(t, g.Holding(get(s, &s.refresh)))
	add(g, object{"url": s.url}).OK().Is("registered.#", "0")
	g.Admin("GET", "sources/notes/login", "").Refused(http.StatusNotFound, wire.NotFound)
}

func TestWhatTakesNoSignIn(t *testing.T) {
	s, g := newService(t), gatewaytest.Start(t, mcp.Connector)
	add(g, object{"url": s.url, "oauth": object{"clientSecret": "its-secret"}}).Says(`no "clientId"`)
	add(g, object{"url": s.url, "oauth": object{"scopes": []string{"read write"}}}).Says("one word")
	add(g, object{"url": s.url, "headers": object{"authorization": "Bearer a-key"}}).Says("does not accept the credential")

	s.with(func() { s.access["a-key"] = "read" })
	add(g, object{"url": s.url, "headers": object{"authorization": "Bearer a-key"}}).OK()
	g.Admin("POST", "sources/notes/login", "").Says("nothing to sign in to")
	g.Admin("POST", "sources/other/login", "").Refused(http.StatusNotFound, wire.NotFound)
}

func TestANewSignInTakesThePlaceOfTheLast(t *testing.T) {
	s, g := newService(t), gatewaytest.Start(t, mcp.Connector)
	set(s, &s.clients, map[string]string{"mine": "its-secret"})
	add(g, object{"url": s.url, "oauth": object{"clientId": "mine", "clientSecret": "its-secret"}}).OK()
	first := parse(g.Admin("POST", "sources/notes/login", "").OK().Get("url")).Query()
	second := g.Admin("POST", "sources/notes/login", "").OK().Get("url")
	require.Contains(t, browse(t, parse(second).Query().Get("redirect_uri")+"?code=x&state="+first.Get("state")), "not the sign-in")
	browse(t, second)
	g.Admin("GET", "sources/notes/login", "").OK()
}

// app is the desktop, as far as a sign-in uses it.
type app struct {
	platform.Attendant
	opened chan string
}

func (a app) OpenURL(url string) error {
	a.opened <- url
	return nil
}

func TestThePassNeedsTheOwnerAndNeverSeesThePage(t *testing.T) {
	s, g, desktop := newService(t), gatewaytest.New(t, mcp.Connector), app{opened: make(chan string, 1)}
	g.Desktop = desktop
	g.Restart()
	add(g, object{"url": s.url}).OK()
	pass, err := g.Home.Pass()
	require.NoError(t, err)
	cli := g.Owner()
	cli.Key = pass

	// try starts a sign-in with the pass, and has the owner answer its card.
	try := func(action string) (started wire.SignInStarted, err error) {
		ctx, done := context.WithCancel(t.Context())
		go func() {
			defer done()
			started, err = cli.SignIn(t.Context(), "notes")
		}()
		var card gatewaytest.Reply
		_ = g.Owner().Watch(ctx, func() {
			if card = g.Admin("GET", "pending", ""); card.Get("pending.#") == "1" {
				require.Contains(t, card.Get("pending.0.terms.0"), s.url)
				require.Empty(t, get(s, &s.clients))
				g.Admin("POST", "pending/"+card.Get("pending.0.pendingId"), gatewaytest.JSON("action", action)).OK()
			}
		})
		<-ctx.Done()
		return started, err
	}
	_, err = try("deny")
	require.ErrorContains(t, err, "said no")
	require.Empty(t, desktop.opened)

	g.Sleep(time.Minute)
	started, err := try("approve")
	require.NoError(t, err)
	require.Empty(t, started.URL)
	browse(t, <-desktop.opened)
	changed, err := cli.AwaitSignIn(t.Context(), "notes")
	require.NoError(t, err)
	require.Equal(t, []string{whoami}, changed.Registered)
}
