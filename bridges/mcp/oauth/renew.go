package oauth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"plexus/gateway/source"
)

// renew replaces old with new tokens, or with none if they are refused. An error leaves it as it was.
// A caller may give up, but the exchange goes on: its answer may hold the only good refresh token.
func (a *Account) renew(ctx context.Context, to target, old *grant) error {
	renewal := a.held.Renewal.DoChan(old.text, func() (any, error) {
		if current, err := a.stored(to.fingerprint); current == nil || current.text != old.text {
			return nil, err
		}
		// An oauth2.Config cannot name the resource when it refreshes, as MCP requires.
		request := clientcredentials.Config{
			ClientID: old.ClientID, ClientSecret: old.ClientSecret, TokenURL: old.TokenURL, AuthStyle: old.AuthStyle,
			EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {old.Refresh}, "resource": {old.Resource}},
		}
		token, err := request.Token(context.WithValue(context.Background(), oauth2.HTTPClient, to.client()))
		if err != nil {
			a.env.Log.Warn("a sign-in was not renewed", "source", a.env.ID, "error", explain(err, old.secrets...))
			if token = (&oauth2.Token{}); !isRefusal(err) {
				return nil, source.Unavailable(
					"The sign-in to %s could not be renewed just now, so the call was not made. Try again in a moment.", a.env.ID)
			}
		}
		a.held.Renew(old.text, old.with(token, a.env.Now()))
		return nil, nil
	})
	select {
	case result := <-renewal:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isRefusal tells an authorization server's no from its being away, busy or behind a firewall.
func isRefusal(err error) bool {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok || slices.Contains([]string{"server_error", "temporarily_unavailable", "slow_down"}, answer.ErrorCode) {
		return false
	}
	switch answer.Response.StatusCode {
	case http.StatusBadRequest, http.StatusUnauthorized:
		return true
	case http.StatusOK, http.StatusForbidden:
		return answer.ErrorCode != ""
	}
	return false
}
