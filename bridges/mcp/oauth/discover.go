package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

const maxMetadata = 1 << 20

// ask has the server say what it wants of a request that has no token.
func (t target) ask(ctx context.Context) (challenge, error) {
	body := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.server.String(), body)
	if err != nil {
		return challenge{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := t.client().Do(req)
	if err != nil {
		return challenge{}, err
	}
	defer resp.Body.Close()
	return challengeOf(resp), nil
}

func (t target) origin() string { return t.server.Scheme + "://" + t.server.Host }

// resource returns the server's metadata (RFC 9728), or nil if it has none. The SDK's own
// search takes a wrong document for a missing one, and a trailing slash for a wrong one.
func (t target) resource(ctx context.Context, named string) (*oauthex.ProtectedResourceMetadata, error) {
	atRoot := t.origin() + "/.well-known/oauth-protected-resource"
	places := []string{named, atRoot + strings.TrimSuffix(t.server.EscapedPath(), "/"), atRoot}
	for _, place := range slices.Compact(slices.DeleteFunc(places, func(p string) bool { return p == "" })) {
		found, err := t.resourceAt(ctx, place)
		switch {
		case err != nil:
			return nil, err
		case found == nil:
			continue
		case !t.isPartOf(found.Resource):
			return nil, fmt.Errorf("it is that of another server, %.100q", found.Resource)
		case len(found.AuthorizationServers) == 0:
			return nil, errors.New("it names no authorization server")
		}
		return found, nil
	}
	return nil, nil
}

func (t target) resourceAt(ctx context.Context, place string) (*oauthex.ProtectedResourceMetadata, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, place, nil)
	if err != nil {
		return nil, err
	}
	resp, err := t.client().Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusInternalServerError {
		return nil, fmt.Errorf("the server answers with the status %d", resp.StatusCode)
	}
	var found oauthex.ProtectedResourceMetadata
	if resp.StatusCode == http.StatusOK && json.UnmarshalRead(io.LimitReader(resp.Body, maxMetadata), &found) == nil && found.Resource != "" {
		return &found, nil
	}
	return nil, nil // many sites answer any path with a page
}

// isPartOf reports whether a token for the resource is one for this server, and for no other host.
func (t target) isPartOf(resource string) bool {
	u, err := url.Parse(resource)
	return err == nil && sameOrigin(u, t.server) && strings.HasPrefix(t.server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

// discover finds the resource to ask for, and who issues its tokens.
func (t target) discover(ctx context.Context, asked challenge) (*oauthex.ProtectedResourceMetadata, *oauthex.AuthServerMeta, error) {
	resource, err := t.resource(ctx, asked.metadataURL)
	if err != nil {
		return nil, nil, fmt.Errorf("the server's metadata cannot be used: %s", explain(err))
	}
	// A server of the revision 2025-03-26 issues its own tokens, and need not say where.
	isOld := resource == nil
	if isOld {
		resource = &oauthex.ProtectedResourceMetadata{Resource: t.origin() + t.server.EscapedPath(), AuthorizationServers: []string{t.origin()}}
	}
	name := resource.AuthorizationServers[0]
	issuer, err := auth.GetAuthServerMetadata(ctx, name, t.client())
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("the metadata of the authorization server cannot be used: %s", explain(err))
	case issuer == nil && isOld:
		issuer = &oauthex.AuthServerMeta{
			Issuer: name, AuthorizationEndpoint: name + "/authorize", TokenEndpoint: name + "/token", RegistrationEndpoint: name + "/register",
		}
	case issuer == nil:
		return nil, nil, fmt.Errorf("the authorization server %.100q has no metadata", name)
	case !slices.Contains(issuer.CodeChallengeMethodsSupported, "S256"):
		return nil, nil, fmt.Errorf("the authorization server %.100q does not offer PKCE with S256, without which a code can be stolen", name)
	}
	for _, endpoint := range []string{issuer.AuthorizationEndpoint, issuer.TokenEndpoint} {
		u, err := url.Parse(endpoint)
		if err == nil {
			err = t.check(u)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("the metadata of the authorization server cannot be used: %s", explain(err))
		}
	}
	return resource, issuer, nil
}

const useOwnClient = `Register a client with it yourself and give the source its "clientId", or give the source a key in a header`

// register returns the owner's own client, or else a new one. An earlier one would not do, as
// it is tied to another port.
func (t target) register(ctx context.Context, issuer *oauthex.AuthServerMeta, own Options, redirect string, scopes []string) (client, error) {
	c := client{TokenURL: issuer.TokenEndpoint, ClientID: own.ClientID, ClientSecret: own.ClientSecret, AuthStyle: oauth2.AuthStyleInParams}
	methods := issuer.TokenEndpointAuthMethodsSupported
	method := preferred(methods, "client_secret_post", "client_secret_basic")
	if c.ClientID == "" {
		if issuer.RegistrationEndpoint == "" {
			return c, errors.New("the authorization server does not register new clients. " + useOwnClient)
		}
		method = cmp.Or(preferred(methods, "none"), method, "none")
		given, err := oauthex.RegisterClient(ctx, issuer.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
			ClientName: "Plexus", ApplicationType: "native", RedirectURIs: []string{redirect}, Scope: strings.Join(scopes, " "),
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, TokenEndpointAuthMethod: method,
		}, t.client())
		if err != nil {
			return c, fmt.Errorf("the server did not register Plexus as a client (%s). %s", explain(err), useOwnClient)
		}
		c.ClientID, c.ClientSecret, method = given.ClientID, given.ClientSecret, cmp.Or(given.TokenEndpointAuthMethod, method)
	}
	if c.ClientSecret != "" && method != "client_secret_post" && method != "none" {
		c.AuthStyle = oauth2.AuthStyleInHeader
	}
	return c, nil
}

// preferred returns the first of wanted that is offered, or "".
func preferred(offered []string, wanted ...string) string {
	for _, method := range wanted {
		if slices.Contains(offered, method) {
			return method
		}
	}
	return ""
}
