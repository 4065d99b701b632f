package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"plexus/gateway/plain"
	"plexus/gateway/secret"
	"plexus/gateway/source"
)

// flow is one sign-in, from the page that the owner opens to the tokens.
type flow struct {
	account         *Account
	to              target
	issuer          *oauthex.AuthServerMeta
	config          oauth2.Config
	grant           grant
	state, verifier string
}

// SignIn does what [source.Signer] says, for a server and options whose secrets are filled in.
func (a *Account) SignIn(ctx context.Context, server *url.URL, options Options) (source.SignIn, error) {
	f := &flow{account: a, to: targetOf(server, a.env.Self), state: rand.Text(), verifier: oauth2.GenerateVerifier()}
	asked, err := f.to.ask(ctx)
	if err != nil {
		return source.SignIn{}, fmt.Errorf("the server cannot be asked: %s", explain(err))
	}
	// A server may want nothing for a list, and have turned a call away.
	last := cmp.Or(a.asked.Load(), &challenge{})
	asked.metadataURL = cmp.Or(asked.metadataURL, last.metadataURL)
	resource, issuer, err := f.to.discover(ctx, asked)
	if err != nil {
		return source.SignIn{}, err
	}
	scopes := slices.Clone(options.Scopes)
	if len(scopes) == 0 {
		scopes = f.scopes(asked, *last, resource)
	}
	if len(scopes) > 0 && slices.Contains(issuer.ScopesSupported, "offline_access") {
		scopes = append(scopes, "offline_access") // alone, it would displace the server's default
	}
	slices.Sort(scopes)
	scopes = slices.Compact(scopes)

	back, err := listen(ctx, options.RedirectPort)
	if err != nil {
		return source.SignIn{}, err
	}
	c, err := f.to.register(ctx, issuer, options, back.url(), scopes)
	if err != nil {
		return source.SignIn{}, errors.Join(err, back.Close())
	}
	f.issuer, f.grant = issuer, grant{Server: f.to.fingerprint, Resource: resource.Resource, client: c, Scopes: scopes}
	f.config = oauth2.Config{
		ClientID: c.ClientID, ClientSecret: c.ClientSecret, RedirectURL: back.url(), Scopes: scopes,
		Endpoint: oauth2.Endpoint{AuthURL: issuer.AuthorizationEndpoint, TokenURL: c.TokenURL, AuthStyle: c.AuthStyle},
	}
	return source.SignIn{
		URL:  f.config.AuthCodeURL(f.state, oauth2.S256ChallengeOption(f.verifier), oauth2.SetAuthURLParam("resource", resource.Resource)),
		Wait: func(ctx context.Context) error { return back.await(ctx, f) },
	}, nil
}

// scopes returns what the server asks for. Asking for more keeps what was given before.
func (f *flow) scopes(asked, last challenge, resource *oauthex.ProtectedResourceMetadata) []string {
	scopes := slices.Concat(asked.scopes, last.scopes)
	if len(scopes) == 0 {
		scopes = resource.ScopesSupported
	}
	if old, _ := f.account.stored(f.to.fingerprint); old != nil { // one that cannot be read is replaced
		scopes = append(scopes, old.Scopes...)
	}
	return scopes
}

// finish turns the browser's answer into tokens, and stores them.
func (f *flow) finish(ctx context.Context, answer url.Values) error {
	// RFC 9207: another issuer's code must not be sent to this one, nor its error believed.
	if named := answer.Get("iss"); named != f.issuer.Issuer && (named != "" || f.issuer.AuthorizationResponseIssParameterSupported) {
		return fmt.Errorf("the answer names the issuer %.100q, and not %.100q", named, f.issuer.Issuer)
	}
	if answer.Get("code") == "" || answer.Has("error") {
		return fmt.Errorf("the authorization server said no (%s)",
			plain.Line(cmp.Or(answer.Get("error"), "it gave no code")+" "+answer.Get("error_description"), maxWords))
	}
	token, err := f.config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, f.to.client()), answer.Get("code"),
		oauth2.VerifierOption(f.verifier), oauth2.SetAuthURLParam("resource", f.grant.Resource))
	switch {
	case err != nil:
		return fmt.Errorf("no token was given: %s", explain(err, secret.Of(f.grant.ClientSecret)))
	case token.Type() == "DPoP":
		return errors.New("the server wants DPoP, and Plexus sends only bearer tokens")
	}
	if err := f.account.held.Set(f.grant.with(token, f.account.env.Now())); err != nil {
		return fmt.Errorf("the tokens could not be stored: %w", err)
	}
	f.account.asked.Store(nil)
	return nil
}

// maxWords bounds what is shown of a server's own words.
const maxWords = 300

// explain words an error for the owner. It leaves out the URL, which may hold a secret.
func explain(err error, secrets ...*secret.Value) string {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if refused, ok := errors.AsType[refusalError](err); ok {
		err = refused
	}
	text := err.Error()
	for _, value := range secrets {
		text = value.Scrub(text)
	}
	return plain.Line(text, maxWords)
}
