package console_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"plexus/bridges"
	"plexus/gateway/console"
	"plexus/gateway/gatewaytest"
)

const (
	header  = "X-Plexus-Console"
	hostile = `<img src=x onerror="document.title='owned'">`
)

func TestMain(m *testing.M) { gatewaytest.Main(m) }

type owner struct {
	*gatewaytest.Gateway
	notes  gatewaytest.Folder
	helper *gatewaytest.Agent
}

func newOwner(t *testing.T) *owner {
	t.Helper()
	t.Parallel()
	o := &owner{Gateway: gatewaytest.New(t, bridges.All()...)}
	o.Transports = bridges.Transports()
	o.Restart()
	o.notes = o.Share("notes", "Projects/plan.md", "# Plan\n\nShip soon.\nTell the team.\n")
	o.helper = o.Connect("helper", "notes.read", "notes.edit", "notes.write")
	return o
}

func (o *owner) link() string { return o.Admin("POST", "console", "").OK().Get("url") }

func (o *owner) enter(link string) gatewaytest.Reply {
	_, secret, _ := strings.Cut(link, "#")
	return o.Do("POST", "/admin/enter", "", header, secret)
}

func (o *owner) post(credential, page string, form url.Values) gatewaytest.Reply {
	return o.Do("POST", "/admin/view/"+page, form.Encode(), header, credential, "Content-Type", "application/x-www-form-urlencoded")
}

func TestALinkWorksOnceAndBriefly(t *testing.T) {
	o := newOwner(t)
	link, late := o.link(), o.link()
	_, secret, _ := strings.Cut(link, "#")
	require.Equal(t, 401, o.Do("GET", "/admin/view/approvals", "", header, secret).Status)
	credential := o.enter(link).OK().Body
	require.Equal(t, 401, o.enter(link).Status)
	require.Equal(t, 401, o.enter("#"+credential).Status)
	o.Sleep(console.LinkLifetime)
	require.Equal(t, 401, o.enter(late).Status)

	o.Do("GET", "/admin/view/approvals", "", header, credential).OK()
	o.Admin("POST", "key/rotate", "").OK()
	require.Equal(t, 401, o.Do("GET", "/admin/view/approvals", "", header, credential).Status)
}

func TestAnApprovalURLGivesAnAgentNothing(t *testing.T) {
	o := newOwner(t)
	refusal := o.helper.Call("notes.write", `{"path":"a.md","content":"x"}`)
	card := refusal.Waits()
	page, err := o.Request("GET", strings.TrimPrefix(refusal.Get("error.approvalUrl"), string(o.URL)), "")
	require.NoError(t, err)
	require.NoError(t, page.Body.Close())
	require.Contains(t, page.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	require.Empty(t, page.Cookies())
	require.Equal(t, o.Do("GET", "/admin", "").OK().Body, o.Do("GET", "/admin/approvals/"+card, "").Body)
	for _, credential := range []string{"", o.helper.PAT, o.helper.Session, card} {
		require.Equal(t, 401, o.post(credential, "approvals/"+card, url.Values{"choice": {"once"}}).Status)
	}
	o.helper.Status(card).Is("state", "pending")
}

func TestAnAgentsTextStaysText(t *testing.T) {
	o := newOwner(t)
	credential := o.enter(o.link()).Body
	card := o.helper.Call("notes.write", gatewaytest.JSON("path", hostile, "content", hostile+"\u202e"), `"purpose":"<img>"`).Waits()
	for _, page := range []string{"approvals", "approvals/" + card} {
		shown := o.Do("GET", "/admin/view/"+page, "", header, credential).OK().Body
		require.Contains(t, shown, "&lt;img")
		require.NotRegexp(t, "<img|\u202e", shown)
	}
}

func TestARefusedFormKeepsWhatWasTypedAndNamesTheField(t *testing.T) {
	o := newOwner(t)
	shown := o.post(o.enter(o.link()).Body, "connect", url.Values{"name": {"My Agent"}, "source": {"notes"}, "window": {"1d"}}).Body
	require.Regexp(t, `value="My Agent"[^>]*aria-invalid`, shown)
	require.Regexp(t, `(?s)value="notes" checked.*value="1d" checked`, shown)
	o.Admin("GET", "agents", "").Is("agents.#", "1")
}

func TestAnExtensionsAndABundlesWordsStayTextToo(t *testing.T) {
	o := newOwner(t)
	credential := o.enter(o.link()).Body
	manifest := gatewaytest.Manifest("mine", "cli", `"name":"a.run","grants":["read"],"label":"<img>","route":{"bin":"echo","args":["<img>"]}`)
	extension := o.helper.Send("POST", "/extensions", `{"manifest":`+manifest+`}`).Get("pendingId")
	bundle := o.helper.Send("PUT", "/grants",
		`{"grants":{"notes.write":"allow"},"bundle":{"name":"<img>","context":[{"kind":"inline","markdown":"<img>"}]}}`).Get("pendingId")
	for _, card := range []string{extension, bundle} {
		shown := o.Do("GET", "/admin/view/approvals/"+card, "", header, credential).OK().Body
		require.Contains(t, shown, "&lt;img")
		require.NotContains(t, shown, "<img")
	}
	o.post(credential, "approvals/"+extension, url.Values{"choice": {"keep"}}).OK()
	o.Admin("GET", "extensions", "").Is("extensions.0.source", "mine", "extensions.0.agent", "")
}

func TestAServersCardTakesAVerbForAToolOfAnyName(t *testing.T) {
	o := newOwner(t)
	o.AddMCP("x", gatewaytest.JSON("url", gatewaytest.Serve(t, gatewaytest.MCPHandler())))
	o.Connect("other", "mcp.x.define").Call("mcp.x.define", gatewaytest.JSON("name", "two\nlines", "description", hostile)).OK()
	page, credential := "approvals/"+o.Admin("POST", "sources/x/scan", "").Get("source.pendingId"), o.enter(o.link()).Body
	shown := o.Do("GET", "/admin/view/"+page, "", header, credential).OK().Body
	require.NotContains(t, shown, "<img")
	field := regexp.MustCompile(`<select name="(\w+)">`).FindStringSubmatch(shown)
	require.NotNil(t, field, "a browser would rewrite the line break")
	o.post(credential, page, url.Values{"choice": {"once"}, field[1]: {"execute"}}).OK()
	o.Admin("GET", "capabilities", "").Is(`entries.#(id%"mcp.x.two*").grants.0`, "execute")
}
