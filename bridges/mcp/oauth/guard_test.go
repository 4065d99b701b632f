package oauth

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var remote = targetOf(&url.URL{Scheme: "https", Host: "mcp.example", Path: "/mcp"}, "http://127.0.0.1:7077")

func TestWhereASignInMayLead(t *testing.T) {
	local := targetOf(&url.URL{Scheme: "http", Host: "localhost:3000"}, "http://127.0.0.1:7077")
	for address, want := range map[string][2]bool{ // from a remote server, and from a local one
		"https://login.example/authorize":  {true, true},
		"http://127.0.0.1:9000/authorize":  {false, true},
		"https://LocalHost./authorize":     {false, true},
		"https://a.localhost/authorize":    {false, true},
		"https://[::ffff:127.0.0.1]/":      {false, true},
		"http://localhost:7077/console":    {},
		"http://127.0.0.1:07077/console":   {},
		"http://login.example/authorize":   {},
		"https://0.0.0.0/":                 {},
		"https://2130706433/":              {},
		"https://0x7f.0x1/":                {},
		"https://ｌocalhost/":               {},
		"https://bank.example@a.example/":  {},
		"file:///Applications/Example.app": {},
		"vscode://localhost/run":           {},
		"-a":                               {},
		"":                                 {},
	} {
		u, err := url.Parse(address)
		require.NoError(t, err)
		assert.Equal(t, want, [2]bool{remote.check(u) == nil, local.check(u) == nil}, address)
	}
	assert.ErrorContains(t, remote.checkAddress(&url.URL{Scheme: "https", Host: "login.example"}, netip.IPv6Loopback(), "443"),
		"is on this machine", "a name that resolves to loopback")
}

func TestARemoteServerCannotPointAtThisMachine(t *testing.T) {
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was fetched") }))
	defer private.Close()
	_, _, err := remote.discover(t.Context(), challenge{metadataURL: private.URL})
	require.ErrorContains(t, err, "is on this machine, while the server is not")
}
