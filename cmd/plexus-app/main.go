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
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	system, err := desktop.System()
	if err != nil {
		exit(err)
	}
	if caveat := system.Caveat(); caveat != "" {
		fmt.Fprintln(os.Stderr, caveat)
	}
	app := desktop.New(ctx, system)
	tray.Run(func(t desktop.Tray) { exit(app.Run(t)) }, app.Close)
}

// exit does not wait for the tray's loop to end: with a dialog open, it would not.
func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "plexus-app:", err)
	}
	if err != nil && !errors.Is(err, desktop.ErrRunning) {
		os.Exit(1)
	}
	os.Exit(0)
}
