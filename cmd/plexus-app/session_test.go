//go:build desktop && linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
)

const (
	notifications = "org.freedesktop.Notifications"
	noticePath    = "/org/freedesktop/Notifications"
	watcher       = "org.kde.StatusNotifierWatcher"
)

// session is the desktop that "make test-desktop" provides: a private bus and screen.
// On it run dunst, and this test as the panel that shows tray icons.
type session struct {
	t     *testing.T
	home  gatewaytest.Folder
	bus   *dbus.Conn
	trays chan dbus.Sender
	menu  dbus.BusObject
	// sent has each notice on its way to dunst.
	sent chan *dbus.Message
}

// dunst draws no buttons. It hands them to a menu program, and ours picks the one in a file.
const dunstConfig = `[global]
dmenu = /bin/sh %s
font = DejaVu Sans 10
width = 420
max_icon_size = 48
frame_color = "#9a9aa5"
[urgency_normal]
background = "#f6f6f8"
foreground = "#1d1d20"
`

func newDesktop(t *testing.T) *session {
	t.Helper()
	require.NotEmpty(t, os.Getenv("DBUS_SESSION_BUS_ADDRESS"), `run this through "make test-desktop"`)
	d := &session{t: t, home: gatewaytest.NewFolder(t), trays: make(chan dbus.Sender, 8), sent: make(chan *dbus.Message, 256)}
	var err error
	d.bus, err = dbus.ConnectSessionBus()
	require.NoError(t, err)
	require.NoError(t, d.bus.ExportMethodTable(map[string]any{
		"RegisterStatusNotifierItem": func(from dbus.Sender, _ string) *dbus.Error { d.trays <- from; return nil },
	}, "/StatusNotifierWatcher", watcher))
	owned, err := d.bus.RequestName(watcher, dbus.NameFlagDoNotQueue)
	require.NoError(t, err)
	require.Equal(t, dbus.RequestNameReplyPrimaryOwner, owned, "this is not a private bus")

	d.home.Write("pick.sh", `/bin/grep -F -m 1 "#$(/bin/cat `+d.home.Path("button")+`) ("`)
	d.home.Write("dunstrc", fmt.Sprintf(dunstConfig, d.home.Path("pick.sh")))
	d.start("dunst", "-config", d.home.Path("dunstrc"))
	d.eventually("dunst", func() (there bool) {
		return d.bus.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, notifications).Store(&there) == nil && there
	})

	monitor, err := dbus.ConnectSessionBus()
	require.NoError(t, err)
	rule := "type=method_call,interface=" + notifications + ",member=Notify"
	require.NoError(t, monitor.BusObject().Call("org.freedesktop.DBus.Monitoring.BecomeMonitor", 0, []string{rule}, uint32(0)).Err)
	monitor.Eavesdrop(d.sent)
	return d
}

// eventually polls, as a panel does.
func (d *session) eventually(what string, holds func() bool) {
	d.t.Helper()
	tick, deadline := time.Tick(20*time.Millisecond), time.After(30*time.Second)
	for !holds() {
		select {
		case <-tick:
		case <-deadline:
			require.FailNow(d.t, "never saw "+what)
		}
	}
}

func (d *session) findTray() {
	d.eventually("the tray icon", func() bool { return len(d.trays) > 0 })
	d.menu = d.bus.Object(string(<-d.trays), "/StatusNotifierItem/menu")
}

// item is a node of a com.canonical.dbusmenu layout.
type item struct {
	ID         int32
	Properties map[string]dbus.Variant
	Children   []dbus.Variant
}

// item returns the visible item at a path of parts of labels, or nil.
func (d *session) item(path ...string) *item {
	var revision uint32
	found := &item{}
	require.NoError(d.t, d.menu.Call("com.canonical.dbusmenu.GetLayout", 0, int32(0), int32(-1), []string{}).Store(&revision, found))
	for _, part := range path {
		children := found.Children
		found = nil
		for _, child := range children {
			var candidate item
			require.NoError(d.t, child.Store(&candidate))
			label, _ := candidate.Properties["label"].Value().(string)
			if found == nil && strings.Contains(label, part) && candidate.Properties["visible"].Value() != false {
				found = &candidate
			}
		}
		if found == nil {
			break
		}
	}
	return found
}

func (d *session) click(i *item) {
	if i != nil {
		require.NoError(d.t, d.menu.Call("com.canonical.dbusmenu.Event", 0, i.ID, "clicked", dbus.MakeVariant(""), uint32(0)).Err)
	}
}

func (d *session) shownNotices() string {
	shown, err := d.bus.Object(notifications, noticePath).GetProperty("org.dunstproject.cmd0.displayedLength")
	require.NoError(d.t, err)
	return fmt.Sprint(shown.Value())
}

func (d *session) awaitNotice(text string) {
	d.t.Helper()
	d.eventually("a notice of "+text, func() bool { return len(d.sent) > 0 && strings.Contains(fmt.Sprint((<-d.sent).Body...), text) })
	d.eventually("it on screen", func() bool { return d.shownNotices() != "0" })
}

// press has dunst invoke a button of the notice on show.
func (d *session) press(button string) {
	d.home.Write("button", button)
	require.NoError(d.t, d.bus.Object(notifications, noticePath).Call("org.dunstproject.cmd0.ContextMenuCall", 0).Err)
}

// forgeClicks sends what a click on each notice would, but not as the service.
func (d *session) forgeClicks(button string) {
	for number := range uint32(50) {
		for _, to := range []string{"", "local.plexus.app"} {
			signal := &dbus.Message{Type: dbus.TypeSignal, Body: []any{number, button}, Headers: map[dbus.HeaderField]dbus.Variant{
				dbus.FieldPath: dbus.MakeVariant(dbus.ObjectPath(noticePath)), dbus.FieldInterface: dbus.MakeVariant(notifications),
				dbus.FieldMember: dbus.MakeVariant("ActionInvoked"), dbus.FieldSignature: dbus.MakeVariant(dbus.SignatureOf(number, button)),
			}}
			if to != "" {
				signal.Headers[dbus.FieldDestination] = dbus.MakeVariant(to)
			}
			require.NoError(d.t, d.bus.Send(signal, nil).Err)
		}
	}
}

// screenshot saves the screen to the file that SCREENSHOT names, with ImageMagick.
func (d *session) screenshot() {
	if path := os.Getenv("SCREENSHOT"); path != "" {
		require.NoError(d.t, exec.CommandContext(d.t.Context(), "import", "-window", "root", path).Run())
	}
}
