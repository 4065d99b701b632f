package rest

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"plexus/gateway/wire"
)

// origin is a scheme, a host and a port, each in one spelling.
type origin struct {
	secure bool
	host   string
	port   uint16
}

// hostName admits only ASCII, so that the name on a card cannot pass for another.
var hostName = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)

// hostOf returns the host and the port of u. The port is zero where u has none.
func hostOf(u *url.URL) (host string, port uint16, err error) {
	host = strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		host = addr.Unmap().String()
	} else if !hostName.MatchString(host) {
		return "", 0, errors.New("its host must be an IP address, or a name in ASCII")
	}
	if u.Port() == "" {
		return host, 0, nil
	}
	n, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil || n == 0 {
		return "", 0, errors.New("its port must be from 1 to 65535")
	}
	return host, uint16(n), nil
}

func originOf(u *url.URL) (o origin, err error) {
	switch {
	case u.Scheme != "http" && u.Scheme != "https":
		return o, errors.New("it must start with http:// or https://")
	case u.User != nil:
		return o, errors.New("it may not hold a name or a password")
	}
	o.secure = u.Scheme == "https"
	if o.host, o.port, err = hostOf(u); o.port == 0 && o.secure {
		o.port = 443
	} else if o.port == 0 {
		o.port = 80
	}
	return o, err
}

func (o origin) String() string { return net.JoinHostPort(o.host, strconv.Itoa(int(o.port))) }

func (o origin) isLoopback() bool {
	addr, err := netip.ParseAddr(o.host)
	return o.host == "localhost" || (err == nil && addr.IsLoopback())
}

// Base is where a service is: an origin, and a path that all of its paths start with.
type Base struct {
	origin
	url url.URL
}

// ParseBase reads a base URL. Its error completes "the URL is wrong:".
func ParseBase(text string) (Base, error) {
	if strings.ContainsAny(text, "{}?#") {
		return Base{}, errors.New("it may not hold a placeholder, a query or a fragment")
	}
	u, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil {
		return Base{}, errors.New("it must be like http://127.0.0.1:8080")
	}
	o, err := originOf(u)
	return Base{o, *u}, err
}

func (b Base) String() string { return b.url.String() }

// IsLoopback reports whether b names this machine.
func (b Base) IsLoopback() bool { return b.isLoopback() }

// IsSecure reports whether b is reached over TLS.
func (b Base) IsSecure() bool { return b.secure }

// SameOrigin reports whether b and other have one scheme, host and port.
func (b Base) SameOrigin(other Base) bool { return b.origin == other.origin }

// Is reports whether b names the gateway at self.
func (b Base) Is(self wire.BaseURL) bool { return guard{self: portOf(self)}.isSelf(b.origin) }

// Dialer returns one for b's host, which refuses the addresses that no source may call.
func (b Base) Dialer(self wire.BaseURL) *net.Dialer {
	return guard{self: portOf(self)}.dialer(b.origin)
}

// allowance is one entry of allowedHosts. With no port, it allows all.
type allowance struct {
	host string
	port uint16
}

func parseAllowance(text string) (a allowance, err error) {
	u, err := url.Parse("//" + text)
	if err != nil || u.Host != text {
		return a, errors.New(`it must be like "nas.local" or "nas.local:8443"`)
	}
	a.host, a.port, err = hostOf(u)
	return a, err
}

// guard says where requests may go.
type guard struct {
	allowed []allowance
	// self is the gateway's own port.
	self uint16
}

func portOf(self wire.BaseURL) uint16 {
	base, _ := ParseBase(string(self)) // there is no gateway where a manifest is only checked
	return base.port
}

// forbiddenError is the guard's refusal, in words that follow a host's name.
type forbiddenError string

func (e forbiddenError) Error() string { return string(e) }

const (
	errNotAllowed  forbiddenError = `is not on this machine, and not in "allowedHosts"`
	errSelf        forbiddenError = "is Plexus itself, which no source may call"
	errNotLoopback forbiddenError = "leads away from this machine"
	errSpecial     forbiddenError = "leads to an address that is link-local, multicast or unspecified"
)

// checkName judges a host before it is looked up.
func (g guard) checkName(o origin) error {
	if o.isLoopback() || slices.ContainsFunc(g.allowed, func(a allowance) bool {
		return a.host == o.host && (a.port == 0 || a.port == o.port)
	}) {
		return nil
	}
	return errNotAllowed
}

// checkAddress judges an address that a host has led to. It is asked for each socket
// that is about to connect, so no second look-up can change the answer.
func (g guard) checkAddress(o origin, to netip.AddrPort) error {
	addr := to.Addr().Unmap().WithZone("")
	switch {
	case to.Port() == g.self && isThisMachine(addr):
		return errSelf
	case addr.IsLoopback():
		return nil
	case o.isLoopback():
		return errNotLoopback
	case addr.IsGlobalUnicast(), addr.IsLinkLocalUnicast() && addr.String() == o.host:
		return nil
	}
	return errSpecial
}

// isSelf reports what checkAddress would find without a look-up.
func (g guard) isSelf(o origin) bool { return o.port == g.self && o.isLoopback() }

func isThisMachine(addr netip.Addr) bool {
	if addr.IsLoopback() || addr.IsUnspecified() {
		return true
	}
	own, err := net.InterfaceAddrs()
	return err != nil || slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), fmt.Sprint(addr, "/")) })
}
