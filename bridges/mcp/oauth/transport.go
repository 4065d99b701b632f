package oauth

import (
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"plexus/gateway/source"
)

// Transport returns next with the owner's token on each request to server, and no token in what
// comes back. A request that fails with a [*wire.Error] has not run.
func (a *Account) Transport(server *url.URL, next http.RoundTripper) http.RoundTripper {
	return &bearer{account: a, to: targetOf(server, a.env.Self), next: next}
}

type bearer struct {
	account *Account
	to      target
	next    http.RoundTripper
}

func (b *bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	if !sameOrigin(req.URL, b.to.server) {
		return b.next.RoundTrip(req)
	}
	g, err := b.account.usable(req.Context(), b.to, nil)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	resp, err := b.send(req, req.Body, g)
	if err == nil && resp.StatusCode == http.StatusUnauthorized && g != nil {
		_ = resp.Body.Close()
		resp, err = b.sendAgain(req, g)
	}
	if err != nil {
		return nil, err
	}
	if err := b.demand(resp, g != nil); err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

// sendAgain repeats a request under a new token. The server turned it away before it ran.
func (b *bearer) sendAgain(req *http.Request, refused *grant) (*http.Response, error) {
	g, err := b.account.usable(req.Context(), b.to, refused)
	switch {
	case err != nil:
		return nil, err
	case g == nil:
		return nil, b.account.mustSignIn("The sign-in to %s has ended.")
	case req.Body == nil || req.Body == http.NoBody:
		return b.send(req, req.Body, g)
	case req.GetBody == nil:
		return nil, source.Unavailable("The sign-in to %s had to be renewed, so the call was not made. Repeat it.", b.account.env.ID)
	}
	body, err := req.GetBody()
	if err != nil {
		return nil, err
	}
	return b.send(req, body, g)
}

func (b *bearer) send(req *http.Request, body io.ReadCloser, g *grant) (*http.Response, error) {
	if g == nil {
		return b.next.RoundTrip(req)
	}
	req = req.Clone(req.Context())
	req.Body = body
	req.Header.Set("Authorization", "Bearer "+g.Access)
	resp, err := b.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	clean := io.Reader(resp.Body)
	for _, value := range g.secrets {
		clean = value.Scrubbed(clean)
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{clean, resp.Body}
	resp.ContentLength = -1
	resp.Header.Del("Content-Length")
	return resp, nil
}

// demand returns an error for a reply that only the owner's signing in can mend.
func (b *bearer) demand(resp *http.Response, signedIn bool) error {
	if resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
		return nil
	}
	asked, why := challengeOf(resp), "The server of %s wants a sign-in."
	switch {
	case asked.needsMore:
		why = "The server of %s wants more rights for this than the sign-in gave."
	case resp.StatusCode == http.StatusForbidden:
		return nil
	case signedIn:
		why = "The server of %s no longer accepts the sign-in."
	case asked.metadataURL == "":
		why = "The server of %s wants a sign-in, or else a valid key in a header."
	}
	b.account.asked.Store(&asked)
	return b.account.mustSignIn(why)
}

// challenge is what a server asks of a request that it turns away.
type challenge struct {
	metadataURL string
	scopes      []string
	needsMore   bool
}

func challengeOf(resp *http.Response) challenge {
	offered, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate")) // the well-known paths remain
	for _, c := range offered {
		if c.Scheme == "bearer" {
			return challenge{c.Params["resource_metadata"], strings.Fields(c.Params["scope"]), c.Params["error"] == "insufficient_scope"}
		}
	}
	return challenge{}
}
