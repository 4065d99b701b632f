package rest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
	"time"

	"plexus/gateway/plain"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const connectTimeout = 10 * time.Second

// connectError is a failure before any of a request was sent.
type connectError struct {
	to    origin
	cause error
}

func (e *connectError) Error() string { return fmt.Sprintf("%s %s", e.to, e.problem()) }

const silent = "does not answer"

func (e *connectError) problem() string { return Problem(e.cause) }

// Problem words a failure to connect, to follow the name of the host.
func Problem(cause error) string {
	if forbidden, ok := errors.AsType[forbiddenError](cause); ok {
		return forbidden.Error()
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](cause); ok {
		return fmt.Sprintf("has a certificate that this machine does not trust (%s)", plain.Line(untrusted.Err.Error(), 120))
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](cause); ok {
		return "does not speak TLS, so its address may need http:// in place of https://"
	}
	if _, ok := errors.AsType[*net.DNSError](cause); ok {
		return "is not a host that this machine knows"
	}
	return silent
}

// unavailable words a failure to connect to the service itself.
func (c *Client) unavailable(failed *connectError) error {
	if worded, ok := errors.AsType[*wire.Error](failed.cause); ok {
		return worded
	}
	if failed.problem() == silent {
		return source.Unavailable("The service at %v. %s", failed, c.service.Fix)
	}
	return source.Unavailable("The service at %v. Nothing was sent; tell the owner.", failed)
}

func (g guard) dialer(to origin) *net.Dialer {
	return &net.Dialer{Timeout: connectTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		addr, err := netip.ParseAddrPort(address)
		if err != nil {
			return errSpecial
		}
		return g.checkAddress(to, addr)
	}}
}

// connect is the one way to a socket. It knows of no proxy.
func (c *Client) connect(ctx context.Context, to origin, verify func(tls.ConnectionState) error) (*conn, *connectError) {
	if err := c.guard.checkName(to); err != nil {
		return nil, &connectError{to, err}
	}
	dialer := c.guard.dialer(to)
	dial := dialer.DialContext
	if to.secure {
		dial = (&tls.Dialer{NetDialer: dialer, Config: &tls.Config{
			InsecureSkipVerify: verify != nil, //nolint:gosec // verify takes the place of the roots
			VerifyConnection:   verify,
		}}).DialContext
	}
	stream, err := dial(ctx, "tcp", to.String())
	if err != nil {
		return nil, &connectError{to, err}
	}
	return newConn(stream), nil
}

// Probe connects and sends no request, and checks that the secret is set.
func (c *Client) Probe(ctx context.Context) error {
	if err := c.greet(ctx, c.service.Verify); err != nil {
		return err
	}
	_, err := c.key()
	return err
}

// Certificates returns those that a service over TLS presents, its own first. It trusts
// none of them, and sends no request.
func (c *Client) Certificates(ctx context.Context) (chain []*x509.Certificate, err error) {
	err = c.greet(ctx, func(state tls.ConnectionState) error {
		chain = state.PeerCertificates
		return nil
	})
	return chain, err
}

func (c *Client) greet(ctx context.Context, verify func(tls.ConnectionState) error) error {
	reached, failed := c.connect(ctx, c.service.Base.origin, verify)
	if failed != nil {
		return c.unavailable(failed)
	}
	reached.close()
	return nil
}
