package oauth_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

type object = map[string]any

// service is an MCP server of the SDK's, and a strict authorization server for it: a code and
// a refresh token are each good once, and a second use of the latter ends the sign-in.
type service struct {
	url, issuer string

	mu sync.Mutex
	// The metadata of both, the browser's answer and the token's reply are overlaid with these.
	resource, metadata, tokens object
	answer                     url.Values
	// onToken, if not nil, sees each request for a token first, and may answer it.
	onToken func(http.ResponseWriter) (answered bool)
	// needs is a scope that calls of a tool need.
	needs string

	clients         map[string]string // their secrets
	codes           map[string]url.Values
	access          map[string]string // their scopes
	refresh, scope  string
	renewals, calls int
	// seen has each Authorization that the MCP server was sent.
	seen []string
}

func newService(t *testing.T) *service {
	t.Helper()
	s := &service{clients: map[string]string{}, codes: map[string]url.Values{}, access: map[string]string{}}
	issuer, server := http.NewServeMux(), http.NewServeMux()
	s.issuer, s.url = serve(t, issuer), serve(t, server)+"/mcp"
	issuer.HandleFunc("GET /.well-known/oauth-authorization-server", s.locked(func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, s.metadata, object{
			"issuer": s.issuer, "authorization_endpoint": s.issuer + "/authorize", "token_endpoint": s.issuer + "/token",
			"registration_endpoint": s.issuer + "/register", "code_challenge_methods_supported": []string{"S256"},
			"authorization_response_iss_parameter_supported": true, "scopes_supported": []string{"read", "write", "offline_access"},
		})
	}))
	issuer.HandleFunc("POST /register", s.locked(func(w http.ResponseWriter, _ *http.Request) {
		id := rand.Text()
		s.clients[id] = ""
		reply(w, http.StatusCreated, nil, object{"client_id": id})
	}))
	issuer.HandleFunc("GET /authorize", s.locked(s.authorize))
	issuer.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		if hook := get(s, &s.onToken); hook == nil || !hook(w) {
			s.locked(s.token)(w, r)
		}
	})
	server.HandleFunc("GET /metadata", s.locked(func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, s.resource, object{"resource": s.url, "authorization_servers": []string{s.issuer}, "scopes_supported": []string{"read"}})
	}))
	server.Handle("/mcp", s.guarded(strings.TrimSuffix(s.url, "/mcp")+"/metadata"))
	return s
}

func serve(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

func (s *service) locked(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { s.with(func() { handle(w, r) }) }
}

func (s *service) with(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func get[T any](s *service, field *T) (value T) {
	s.with(func() { value = *field })
	return value
}

func set[T any](s *service, field *T, value T) { s.with(func() { *field = value }) }

func reply(w http.ResponseWriter, status int, overlay, body object) {
	maps.Copy(body, overlay)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body)
}

func (s *service) authorize(w http.ResponseWriter, r *http.Request) {
	asked, code := r.URL.Query(), rand.Text()
	s.codes[code] = asked
	answer := url.Values{"code": {code}, "state": asked["state"], "iss": {s.issuer}}
	maps.Copy(answer, s.answer)
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (s *service) token(w http.ResponseWriter, r *http.Request) {
	id, password, _ := r.BasicAuth()
	want, good := s.clients[cmp.Or(id, r.FormValue("client_id"))]
	good = good && want == password && r.FormValue("resource") == cmp.Or[any](s.resource["resource"], s.url)
	if r.FormValue("grant_type") == "refresh_token" {
		s.renewals++
		good, s.refresh = good && r.FormValue("refresh_token") == s.refresh, ""
	} else {
		asked := s.codes[r.FormValue("code")]
		delete(s.codes, r.FormValue("code"))
		good = good && asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) &&
			asked.Get("redirect_uri") == r.FormValue("redirect_uri") && asked.Get("resource") == r.FormValue("resource")
		s.scope = asked.Get("scope")
	}
	if !good {
		reply(w, http.StatusBadRequest, nil, object{"error": "invalid_grant"})
		return
	}
	access := "access-" + rand.Text()
	s.access[access], s.refresh = s.scope, "refresh-"+rand.Text()
	reply(w, http.StatusOK, s.tokens, object{"access_token": access, "refresh_token": s.refresh, "token_type": "bearer", "expires_in": 3600})
}

// guarded serves one tool, which blurts out every token that it knows.
func (s *service) guarded(metadataURL string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "service"}, nil)
	tool := &mcp.Tool{Name: "whoami", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	mcp.AddTool(server, tool, func(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		s.with(func() { s.calls++ })
		text := req.Extra.Header.Get("Authorization") + " " + get(s, &s.refresh)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	})
	verify := func(_ context.Context, token string, _ *http.Request) (info *auth.TokenInfo, err error) {
		s.with(func() {
			if _, ok := s.access[token]; !ok {
				err = auth.ErrInvalidToken
			}
		})
		return &auth.TokenInfo{Expiration: time.Now().Add(time.Hour)}, err
	}
	handler := auth.RequireBearerToken(verify, &auth.RequireBearerTokenOptions{ResourceMetadataURL: metadataURL})(
		mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var scope, needs string
		s.with(func() {
			s.seen = append(s.seen, r.Header.Get("Authorization"))
			scope, needs = s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")], s.needs
		})
		if scope != "" && needs != "" && !slices.Contains(strings.Fields(scope), needs) {
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+needs+`"`)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// revoke makes the server refuse the access tokens that it has given.
func (s *service) revoke() { s.with(func() { clear(s.access) }) }

// browse follows an address as a browser does, and returns the last page.
func browse(t *testing.T, address string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	require.NoError(t, err)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return string(page)
}
