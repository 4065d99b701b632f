package oauth_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plexus/bridges/mcp/oauth"
	"plexus/gateway/platform"
	"plexus/gateway/platform/stub"
	"plexus/gateway/secret"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// store is a real one, on a disk that can be full.
type store struct {
	platform.SecretStore
	full atomic.Bool
}

func (s *store) Set(name, value string) error {
	if s.full.Load() {
		return errors.New("the disk is full")
	}
	return s.SecretStore.Set(name, value)
}

// owner has a source on a service.
type owner struct {
	*service
	t       *testing.T
	store   *store
	env     source.Env
	account *oauth.Account
	options oauth.Options
	slept   atomic.Int64
}

func newOwner(t *testing.T) *owner {
	t.Helper()
	t.Parallel()
	o := &owner{service: newService(t), t: t, store: &store{SecretStore: stub.Platform(t.TempDir()).Secrets()}}
	o.env = source.Env{
		ID: "mcp:notes", Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		Now: func() wire.Time { return wire.SystemClock().Add(time.Duration(o.slept.Load())) },
	}
	o.restart()
	return o
}

func (o *owner) restart() {
	o.env.Secrets = secret.In(o.store)
	o.account = oauth.Open(o.env)
}

func (o *owner) sleep(d time.Duration) { o.slept.Add(int64(d)) }

func parse(address string) *url.URL {
	u, _ := url.Parse(address)
	return u
}

// begin starts a sign-in, and returns its page and what will tell its outcome.
func (o *owner) begin() (string, <-chan error, error) {
	signIn, err := o.account.SignIn(o.t.Context(), parse(o.url), o.options)
	outcome := make(chan error, 1)
	if err == nil {
		go func() { outcome <- signIn.Wait(o.t.Context()) }()
	}
	return signIn.URL, outcome, err
}

func (o *owner) trySignIn() error {
	page, outcome, err := o.begin()
	if err != nil {
		return err
	}
	shown := browse(o.t, page)
	if err = <-outcome; err == nil {
		require.Contains(o.t, shown, "Plexus is signed in to mcp:notes")
	} else {
		require.Contains(o.t, shown, err.Error())
	}
	return err
}

func (o *owner) signIn() *owner {
	o.t.Helper()
	require.NoError(o.t, o.trySignIn())
	return o
}

func call(ctx context.Context, account *oauth.Account, server string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, server,
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"whoami"}}`))
	if err != nil {
		return "", err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := account.Transport(parse(server), http.DefaultTransport).RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

const scrubbed = `"Bearer [secret] [secret]"`

func (o *owner) works() {
	o.t.Helper()
	said, err := call(o.t.Context(), o.account, o.url)
	require.NoError(o.t, err)
	require.Contains(o.t, said, scrubbed)
}

func (o *owner) fails(words string) error {
	o.t.Helper()
	_, err := call(o.t.Context(), o.account, o.url)
	require.ErrorContains(o.t, err, words)
	return err
}

func (o *owner) mustSignIn(words string) {
	o.t.Helper()
	err := o.fails(words)
	require.True(o.t, wire.HasReason(err, wire.ReasonSignIn))
	require.ErrorContains(o.t, err, "plexus sources login mcp:notes")
}

func TestACallNeverStartsASignIn(t *testing.T) {
	o := newOwner(t)
	o.mustSignIn("wants a sign-in")
	require.Empty(t, get(o.service, &o.clients))

	o.signIn().works()
	require.Equal(t, "offline_access read", get(o.service, &o.scope))
	o.restart()
	o.works()
	require.Zero(t, get(o.service, &o.renewals))
}

func TestTheOwnersOwnClient(t *testing.T) {
	o := newOwner(t)
	set(o.service, &o.metadata, object{"registration_endpoint": ""})
	require.ErrorContains(t, o.trySignIn(), `"clientId"`)

	set(o.service, &o.clients, map[string]string{"mine": "its-secret"})
	o.options = oauth.Options{ClientID: "mine", ClientSecret: "its-secret", Scopes: []string{"write"}}
	o.signIn().sleep(2 * time.Hour)
	o.works()
	require.Equal(t, "offline_access write", get(o.service, &o.scope))

	_, _ = fmt.Sscan(parse(o.issuer).Port(), &o.options.RedirectPort)
	require.ErrorContains(t, o.trySignIn(), `change "redirectPort"`)
}

func TestASignInThatFailsACheckStoresNothing(t *testing.T) {
	for words, spoil := range map[string]func(o *owner){
		"that of another server":  func(o *owner) { o.resource = object{"resource": o.issuer + "/mcp"} },
		`/mc"`:                    func(o *owner) { o.resource = object{"resource": strings.TrimSuffix(o.url, "p")} },
		"no authorization server": func(o *owner) { o.resource = object{"authorization_servers": nil} },
		"does not match issuer":   func(o *owner) { o.metadata = object{"issuer": o.issuer + "/other"} },
		"PKCE":                    func(o *owner) { o.metadata = object{"code_challenge_methods_supported": []string{"plain"}} },
		"neither https nor":       func(o *owner) { o.metadata = object{"authorization_endpoint": "file://localhost/page"} },
		`/other", and not`:        func(o *owner) { o.answer = url.Values{"iss": {o.issuer + "/other"}} },
		`names the issuer ""`:     func(o *owner) { o.answer = url.Values{"iss": nil} },
		"(access_denied Not you)": func(o *owner) {
			o.answer = url.Values{"error": {"access_denied"}, "error_description": {"Not\x1b you"}}
		},
		"invalid_grant":       func(o *owner) { o.answer = url.Values{"code": {"stale"}} },
		"could not be stored": func(o *owner) { o.store.full.Store(true) },
		"is Plexus itself":    func(o *owner) { o.env.Self = wire.BaseURL(o.issuer); o.restart() },
		"may hold a credential": func(o *owner) {
			o.onToken = func(w http.ResponseWriter) bool {
				w.Header().Set("Location", o.url)
				w.WriteHeader(http.StatusTemporaryRedirect)
				return true
			}
		},
	} {
		t.Run(words, func(t *testing.T) {
			o := newOwner(t)
			o.with(func() { spoil(o) })
			require.ErrorContains(t, o.trySignIn(), words)
			o.mustSignIn("wants a sign-in")
		})
	}
}

func TestAResourceMayBeTheServersWholeOrigin(t *testing.T) {
	o := newOwner(t)
	set(o.service, &o.resource, object{"resource": strings.TrimSuffix(o.url, "mcp")})
	o.signIn().works()
}

func TestOnlyTheRightStateEndsASignIn(t *testing.T) {
	o := newOwner(t)
	page, outcome, err := o.begin()
	require.NoError(t, err)
	back := parse(page).Query().Get("redirect_uri")
	for _, query := range []string{"", "?code=x&state=guess", "?error=access_denied"} {
		require.Contains(t, browse(t, back+query), "not the sign-in")
	}
	browse(t, page)
	require.NoError(t, <-outcome)

	_, outcome, err = o.begin()
	require.NoError(t, err)
	o.account.Close()
	require.ErrorContains(t, <-outcome, "closed")
}

func TestOneRenewalServesEveryConnectionAfterSleep(t *testing.T) {
	o := newOwner(t).signIn()
	for night := 1; night <= 3; night++ {
		o.sleep(8 * time.Hour)
		var calls sync.WaitGroup
		for range 16 {
			calls.Go(func() {
				said, err := call(t.Context(), oauth.Open(o.env), o.url)
				assert.NoError(t, err)
				assert.Contains(t, said, scrubbed)
			})
		}
		calls.Wait()
		require.Equal(t, night, get(o.service, &o.renewals))
		o.restart() // the rotated token must be on the disk
	}
}

func TestARequestIsRepeatedOnceAfterA401(t *testing.T) {
	o := newOwner(t).signIn()
	o.revoke()
	o.works()
	require.Equal(t, 1, get(o.service, &o.calls))

	o.revoke()
	o.with(func() { o.seen, o.tokens = nil, object{"access_token": "never-good"} })
	o.mustSignIn("no longer accepts")
	require.Len(t, get(o.service, &o.seen), 2)
}

func TestARefusedRenewalEndsTheSignIn(t *testing.T) {
	o := newOwner(t).signIn()
	set(o.service, &o.refresh, "another")
	o.sleep(2 * time.Hour)
	o.mustSignIn("has ended")
	o.restart()
	o.mustSignIn("has ended")
	require.Equal(t, 1, get(o.service, &o.renewals))
	o.signIn().works()
}

func TestATokenWithoutRenewalEnds(t *testing.T) {
	o := newOwner(t)
	set(o.service, &o.tokens, object{"refresh_token": ""})
	o.signIn().sleep(2 * time.Hour)
	o.mustSignIn("has ended")
}

func TestAFailedRenewalKeepsTheSignIn(t *testing.T) {
	for name, fail := range map[string]func(http.ResponseWriter){
		"cut off":  func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"down":     func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) },
		"firewall": func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) },
		"busy": func(w http.ResponseWriter) {
			reply(w, http.StatusBadRequest, nil, object{"error": "temporarily_unavailable"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOwner(t).signIn()
			set(o.service, &o.onToken, func(w http.ResponseWriter) bool { fail(w); return true })
			o.sleep(time.Hour - time.Minute)
			o.works() // due, but still good
			o.sleep(time.Hour)
			require.False(t, wire.HasReason(o.fails("Try again"), wire.ReasonSignIn))
			set(o.service, &o.onToken, nil)
			o.works()
		})
	}
}

func TestANewTokenIsNotUsedUntilItIsStored(t *testing.T) {
	o := newOwner(t).signIn()
	o.sleep(2 * time.Hour)
	o.store.full.Store(true)
	require.True(t, wire.HasCode(o.fails("cannot be read or stored"), wire.SourceUnavailable))
	require.Zero(t, get(o.service, &o.calls))

	o.store.full.Store(false)
	o.works()
	o.restart()
	o.sleep(2 * time.Hour)
	o.works()
	require.Equal(t, 2, get(o.service, &o.renewals))
}

func TestARenewalOutlivesItsCallerButNotASignOut(t *testing.T) {
	o := newOwner(t).signIn()
	o.sleep(2 * time.Hour)
	ctx, giveUp := context.WithCancel(t.Context())
	gone := make(chan struct{})
	set(o.service, &o.onToken, func(http.ResponseWriter) bool { giveUp(); <-gone; return false })
	_, err := call(ctx, o.account, o.url)
	require.ErrorIs(t, err, context.Canceled)
	close(gone)
	o.works()
	require.Equal(t, 1, get(o.service, &o.renewals))

	o.sleep(2 * time.Hour)
	set(o.service, &o.onToken, func(http.ResponseWriter) bool { return o.env.Secrets.SignIn(o.env.ID).Erase() != nil })
	o.mustSignIn("wants a sign-in")
	o.restart()
	o.mustSignIn("wants a sign-in")
}

func TestTheNextSignInAsksForWhatWasMissing(t *testing.T) {
	o := newOwner(t).signIn()
	set(o.service, &o.needs, "write")
	o.mustSignIn("more rights")
	o.signIn().works()
	require.Equal(t, "offline_access read write", get(o.service, &o.scope))
}

func TestATokenGoesOnlyToItsURL(t *testing.T) {
	o := newOwner(t).signIn()
	other := newService(t)
	set(o.service, &o.seen, nil)
	for _, server := range []string{other.url, o.url + "?tenant=another"} {
		_, err := call(t.Context(), o.account, server)
		require.True(t, wire.HasReason(err, wire.ReasonSignIn))
	}
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, other.url, nil) // as after a redirect
	require.NoError(t, err)
	resp, err := o.account.Transport(parse(o.url), http.DefaultTransport).RoundTrip(req)
	require.NoError(t, err)
	resp.Body.Close()
	require.Equal(t, []string{"", ""}, get(other, &other.seen))
	require.Equal(t, []string{""}, get(o.service, &o.seen))
}
