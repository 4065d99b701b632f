// Package headless joins the gateway, the bridges and the stub platform into the
// Plexus that runs without a menu bar, and finds it again for the owner's CLI.
package headless

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"plexus/app/memory"
	"plexus/bridges"
	"plexus/gateway"
	"plexus/gateway/authority"
	"plexus/gateway/client"
	"plexus/gateway/platform"
	"plexus/gateway/platform/stub"
	"plexus/gateway/wire"
)

// Open opens a gateway on home. Port zero picks a free one. No source can reach
// home, the launchers' credentials or anything in private.
func Open(ctx context.Context, home gateway.Home, port int, log *slog.Logger, private ...string) (*gateway.Gateway, error) {
	if wallet, err := client.FindWallet(); err == nil {
		private = append(private, string(wallet))
	}
	return gateway.New(ctx, gateway.Config{
		Home: home, Port: port, Platform: platformOf(home), Connectors: bridges.All(), Private: private,
		Log: log, OnRequest: new(memory.Pacer).Request,
	})
}

func platformOf(home gateway.Home) platform.Platform { return stub.Platform(home) }

// Owner returns the owner's client of the gateway that runs on home. If none does,
// the error is [gateway.ErrNotRunning].
func Owner(home gateway.Home) (client.Owner, error) {
	url, err := home.Address()
	if err != nil {
		return client.Owner{}, err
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

// Briefly runs a gateway on home, on a free port, for as long as work takes.
func Briefly(ctx context.Context, home gateway.Home, work func(client.Owner) error, private ...string) error {
	g, err := Open(ctx, home, 0, slog.New(slog.DiscardHandler), private...)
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
	return home.VerifyAudit(platformOf(home))
}
