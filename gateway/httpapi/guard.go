package httpapi

import (
	"net/http"
	"slices"
	"strings"

	"plexus/gateway/wire"
)

// guard keeps web pages out. A page can reach a loopback port, under its own host
// name too by rebinding it, but it cannot choose its Host or Origin header.
func guard(base wire.BaseURL, next http.Handler) http.Handler {
	origins := []string{string(base), strings.Replace(string(base), "127.0.0.1", "localhost", 1)}
	var hosts []string
	for _, origin := range origins {
		hosts = append(hosts, strings.TrimPrefix(origin, "http://"))
	}
	refusal := wire.ErrorReply{Error: wire.Errorf(wire.HostForbidden,
		"Plexus answers only at %s, and not to web pages. Use that address, and send no Origin header.", base)}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin, fromPage := r.Header["Origin"]
		if slices.Contains(hosts, strings.ToLower(r.Host)) && (!fromPage || (len(origin) == 1 && slices.Contains(origins, origin[0]))) {
			next.ServeHTTP(w, r)
			return
		}
		if r.URL.Path == wire.PathInvoke {
			writeInvokeReply(w, &wire.InvokeReply{Error: refusal.Error})
			return
		}
		writeJSON(w, http.StatusForbidden, refusal)
	})
}
