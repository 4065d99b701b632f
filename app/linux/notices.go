package linux

import (
	"bytes"
	"context"
	"errors"
	"html"
	"image"
	"image/draw"
	"image/png"
	"maps"
	"slices"
	"sync"

	"github.com/esiqveland/notify"
	"github.com/godbus/dbus/v5"

	"plexus/assets"
	"plexus/gateway/platform"
)

const noticeService = "org.freedesktop.Notifications"

// notices shows notices through the session's notification service.
type notices struct {
	bus *dbus.Conn
	// deaf is why clicks would not be heard.
	deaf error

	mu sync.Mutex
	// numbers holds the service's own id of each notice.
	numbers map[string]uint32
}

// Listen implements [platform.Notifier]. Any program on the bus can send a signal that
// looks like a click, so only those of the service itself count.
func (n *notices) Listen(clicked func(noticeID, buttonID string)) {
	n.numbers = map[string]uint32{}
	n.deaf = n.bus.AddMatchSignal(dbus.WithMatchSender(noticeService), dbus.WithMatchInterface(noticeService), dbus.WithMatchMember("ActionInvoked"))
	signals := make(chan *dbus.Signal, 16)
	n.bus.Signal(signals)
	go func() {
		for signal := range signals {
			var click notify.ActionInvokedSignal
			var service string
			if signal.Name != noticeService+".ActionInvoked" || dbus.Store(signal.Body, &click.ID, &click.ActionKey) != nil ||
				n.bus.BusObject().Call("org.freedesktop.DBus.GetNameOwner", 0, noticeService).Store(&service) != nil || service != signal.Sender {
				continue
			}
			n.mu.Lock()
			for id, number := range n.numbers {
				if number == click.ID {
					go clicked(id, click.ActionKey)
				}
			}
			n.mu.Unlock()
		}
	}()
}

// AskToNotify implements [platform.Notifier]. Linux needs no leave.
func (*notices) AskToNotify(context.Context) {}

// CanNotify implements [platform.Notifier].
func (n *notices) CanNotify(context.Context) error {
	if can, err := notify.GetCapabilities(n.bus); err != nil || !slices.Contains(can, "actions") {
		return errors.New("this desktop has no notification service with buttons, such as dunst")
	}
	return n.deaf
}

var picture = sync.OnceValue(func() notify.Hint {
	icon, err := png.Decode(bytes.NewReader(assets.Icon("app")))
	if err != nil {
		panic(err)
	}
	pixels := image.NewRGBA(icon.Bounds())
	draw.Draw(pixels, pixels.Rect, icon, image.Point{}, draw.Src)
	return notify.HintImageDataRGBA(pixels)
})

// Notify implements [platform.Notifier].
func (n *notices) Notify(notice platform.Notice) error {
	note := notify.Notification{AppName: "Plexus", Summary: notice.Title, Body: notice.Body, ExpireTimeout: notify.ExpireTimeoutSetByNotificationServer}
	if can, err := notify.GetCapabilities(n.bus); err != nil {
		return err
	} else if slices.Contains(can, "body-markup") {
		note.Body = html.EscapeString(note.Body)
	}
	if len(notice.Buttons) > 0 {
		// With a default action of its own, a click on the body can never pick a button.
		note.ExpireTimeout, note.Actions = notify.ExpireTimeoutNever, []notify.Action{{Key: platform.ClickedBody, Label: "Details"}}
	}
	for _, button := range notice.Buttons {
		note.Actions = append(note.Actions, notify.Action{Key: button.ID, Label: button.Title})
	}
	note.AddHint(picture())
	note.AddHint(notify.Hint{ID: "suppress-sound", Variant: dbus.MakeVariant(notice.Silent)})

	n.mu.Lock()
	defer n.mu.Unlock()
	note.ReplacesID = n.numbers[notice.ID]
	number, err := notify.SendNotification(n.bus, note)
	if err != nil {
		return err
	}
	// A service that has restarted counts from one again.
	maps.DeleteFunc(n.numbers, func(_ string, other uint32) bool { return other == number })
	n.numbers[notice.ID] = number
	return nil
}

// Withdraw implements [platform.Notifier].
func (n *notices) Withdraw(noticeID string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if number, shown := n.numbers[noticeID]; shown {
		delete(n.numbers, noticeID)
		n.bus.Object(noticeService, "/org/freedesktop/Notifications").Call(noticeService+".CloseNotification", dbus.FlagNoReplyExpected, number)
	}
}
