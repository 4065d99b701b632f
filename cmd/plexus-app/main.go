//go:build linux || cgo

// Plexus-app is the menu-bar app, and the executable of Plexus.app. It alone may read
// the keys, so it takes no arguments: however it is started, it is only ever the app.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"plexus/app/desktop"
	"plexus/app/tray"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "plexus-app:", err)
		if !errors.Is(err, desktop.ErrRunning) {
			os.Exit(1)
		}
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	system, err := desktop.System()
	if err != nil {
		return err
	}
	if caveat := system.Caveat(); caveat != "" {
		fmt.Fprintln(os.Stderr, caveat)
	}
	app, ended := desktop.New(ctx, system), make(chan error, 1)
	defer app.Close()
	tray.Run(func(t desktop.Tray) { ended <- app.Run(t) }, app.Close)
	return <-ended
}
