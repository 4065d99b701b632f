// Package headless runs Plexus without a menu bar, on the stub platform, and finds
// a running gateway for the owner's CLI.
package headless

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"plexus/app"
	"plexus/gateway"
	"plexus/gateway/authority"
	"plexus/gateway/client"
	"plexus/gateway/platform"
	"plexus/gateway/platform/stub"
	"plexus/gateway/wire"
)

// ErrDesktop refuses a state folder whose keys are in the app's secret store.
var ErrDesktop = errors.New("this state folder belongs to the Plexus app, which alone has its keys. " +
	"Open the app, or set PLEXUS_HOME to another folder")

// Open opens a gateway on home. Port zero picks a free one.
func Open(ctx context.Context, home gateway.Home, port int, log *slog.Logger) (*gateway.Gateway, error) {
	return open(ctx, gateway.Config{Home: home, Port: port, Log: log})
}

func open(ctx context.Context, config gateway.Config) (*gateway.Gateway, error) {
	if IsDesktop(config.Home) {
		return nil, ErrDesktop
	}
	config.Platform = platformOf(config.Home)
	return gateway.New(ctx, app.Complete(config))
}

// IsDesktop reports whether the app keeps home.
func IsDesktop(home gateway.Home) bool {
	_, err := home.Pass()
	return err == nil
}

func platformOf(home gateway.Home) platform.Platform { return stub.Platform(home) }

// Owner returns the owner's client of the gateway that runs on home. If none does,
// the error is [gateway.ErrNotRunning].
func Owner(home gateway.Home) (client.Owner, error) {
	url, err := home.Address()
	if err != nil {
		return client.Owner{}, err
	}
	if pass, err := home.Pass(); err == nil {
		return client.Owner{URL: url, Key: pass}, nil
	}
	key, err := platformOf(home).Secrets().Get(authority.KeyName)
	if errors.Is(err, platform.ErrNoSecret) {
		err = fmt.Errorf("%s has no %s; restart the gateway, and it makes a new one", home, authority.KeyName)
	}
	return client.Owner{URL: url, Key: key}, err
}

// HasState reports whether a gateway has ever run on home.
func HasState(home gateway.Home) bool {
	_, err := platformOf(home).Secrets().Get(authority.KeyName)
	return err == nil
}

// Briefly runs a gateway on home, on a free port, for as long as work takes. No source
// can reach anything in private.
func Briefly(ctx context.Context, home gateway.Home, work func(client.Owner) error, private ...string) error {
	g, err := open(ctx, gateway.Config{Home: home, Log: slog.New(slog.DiscardHandler), Private: private, KeepSettings: true})
	if err != nil {
		return err
	}
	stopped := make(chan error, 1)
	go func() { stopped <- g.Run(ctx) }()
	owner, err := Owner(home)
	if err == nil {
		err = work(owner)
	}
	_ = g.Close() // Run returns the same error
	return errors.Join(err, <-stopped)
}

// VerifyAudit checks the record of a gateway that is not running.
func VerifyAudit(home gateway.Home) (wire.ChainReport, error) {
	if IsDesktop(home) {
		return wire.ChainReport{}, ErrDesktop
	}
	return home.VerifyAudit(platformOf(home))
}
