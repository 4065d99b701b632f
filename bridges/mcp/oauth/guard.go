package oauth

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"plexus/gateway/wire"
)

const (
	requestTimeout = 30 * time.Second
	maxRedirects   = 5
)

// target is a server, and the judge of the addresses that its sign-in may lead to. The owner
// named only the server; the others are its word.
type target struct {
	server      *url.URL
	fingerprint string
	selfPort    string
}

func targetOf(server *url.URL, self wire.BaseURL) target {
	return target{server, fingerprint(server), string(self[strings.LastIndexByte(string(self), ':')+1:])}
}

func hostOf(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".") }

func portOf(u *url.URL) string {
	return strings.TrimLeft(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]), "0")
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && hostOf(a) == hostOf(b) && portOf(a) == portOf(b)
}

func isLoopback(u *url.URL) bool {
	addr, _ := netip.ParseAddr(hostOf(u)) // a name gives the zero address
	return addr.IsLoopback() || hostOf(u) == "localhost" || strings.HasSuffix(hostOf(u), ".localhost")
}

// hostName admits only ASCII, and no name that a browser reads as a number, such as 0x7f.1.
var hostName = regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z][a-z0-9_-]*$`)

// refusalError is the guard's no, in words that follow a host's name.
type refusalError struct{ host, why string }

func (r refusalError) Error() string {
	return fmt.Sprintf("it leads to %.80q, which %s", r.host, r.why)
}

// check judges an address that is to be opened or fetched, before any look-up.
func (t target) check(u *url.URL) error {
	addr, notAddr := netip.ParseAddr(hostOf(u))
	switch {
	case u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u)):
		return refusalError{u.Scheme + "://" + u.Host, "is neither https nor on this machine"}
	case u.User != nil || (notAddr != nil && !hostName.MatchString(hostOf(u))):
		return refusalError{u.Host, "is not a plain host name or address"}
	case isLoopback(u):
		return t.checkAddress(u, netip.IPv6Loopback(), portOf(u))
	case notAddr == nil:
		return t.checkAddress(u, addr, portOf(u))
	}
	return nil
}

// checkAddress judges where u has led. It is asked for each socket that is about to connect,
// so no second look-up can change the answer.
func (t target) checkAddress(u *url.URL, addr netip.Addr, port string) error {
	addr = addr.Unmap()
	switch {
	case addr.IsLoopback() && port == t.selfPort:
		return refusalError{u.Host, "is Plexus itself"}
	case addr.IsLoopback() && !isLoopback(t.server) && !sameOrigin(u, t.server):
		return refusalError{u.Host, "is on this machine, while the server is not"}
	case !addr.IsLoopback() && isLoopback(u):
		return refusalError{u.Host, "is not on this machine after all"}
	case !addr.IsLoopback() && !addr.IsGlobalUnicast():
		return refusalError{u.Host, "is link-local, multicast or unspecified"}
	}
	return nil
}

// client returns what fetches all of a sign-in: metadata, registration and tokens.
func (t target) client() *http.Client {
	return &http.Client{Transport: t, Timeout: requestTimeout, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		switch {
		case len(via) > maxRedirects:
			return fmt.Errorf("it redirects more than %d times", maxRedirects)
		case via[0].Method != http.MethodGet && (req.Method != via[0].Method || !sameOrigin(req.URL, via[0].URL)):
			return errors.New("it redirects a request that may hold a credential")
		}
		return nil
	}}
}

// RoundTrip sends a request on a connection of its own, as there are few.
func (t target) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := t.check(req.URL); err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		return cmp.Or(err, t.checkAddress(req.URL, to.Addr(), strconv.Itoa(int(to.Port()))))
	}}
	return (&http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}).RoundTrip(req)
}
