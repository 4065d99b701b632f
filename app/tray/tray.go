//go:build linux || cgo

// Package tray shows a [desktop.Menu] in the menu bar, through fyne.io/systray.
package tray

import (
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"fyne.io/systray"

	"plexus/app/desktop"
	"plexus/assets"
)

// Run takes over the main goroutine, and runs work beside it, which ends the process.
// If the system ends it first, stop is called, which must not wait for the tray.
func Run(work func(desktop.Tray), stop func()) {
	systray.Run(func() { go work(&tray{}) }, stop)
}

type tray struct {
	icon  desktop.Icon
	badge string
	top   []*line
}

// line is one item on show.
type line struct {
	item     *systray.MenuItem
	shown    desktop.Item
	children []*line
	click    atomic.Pointer[click]
}

// click is what a line does, and since when.
type click struct {
	action desktop.Action
	since  time.Time
}

// armingDelay keeps a click that was on its way to an item from giving access through
// the one that has just taken its place.
const armingDelay = 500 * time.Millisecond

// Opened implements [desktop.Tray].
func (*tray) Opened() <-chan struct{} { return systray.TrayOpenedCh }

// Show implements [desktop.Tray]. It touches only what has changed.
func (t *tray) Show(menu desktop.Menu, clicked func(desktop.Action)) {
	if t.icon != menu.Icon {
		systray.SetTemplateIcon(assets.Icon(string(menu.Icon)+"-template"), assets.Icon(string(menu.Icon)))
	}
	if t.badge != menu.Badge {
		systray.SetTitle(menu.Badge)
	}
	t.icon, t.badge = menu.Icon, menu.Badge
	if t.top == nil {
		systray.SetTooltip("Plexus")
		for _, item := range menu.Items {
			t.top = append(t.top, addTop(item, clicked))
		}
	}
	for i, item := range menu.Items {
		if !item.Separator {
			t.top[i].show(item, clicked)
		}
	}
}

func addTop(item desktop.Item, clicked func(desktop.Action)) *line {
	switch {
	case item.Separator:
		systray.AddSeparator()
		return nil
	case item.Checked != nil:
		return newLine(systray.AddMenuItemCheckbox("", "", false), clicked)
	default:
		return newLine(systray.AddMenuItem("", ""), clicked)
	}
}

func newLine(item *systray.MenuItem, clicked func(desktop.Action)) *line {
	l := &line{item: item, shown: desktop.Item{Title: "\x00"}} // unlike any title, so that all of the first is shown
	l.click.Store(&click{})
	go func() {
		// Removing an item closes its channel, which ends this loop and is no click.
		for range item.ClickedCh {
			if c := l.click.Load(); c.action.Verb != "" && (!c.action.Gives() || time.Since(c.since) >= armingDelay) {
				go clicked(c.action)
			}
		}
	}()
	return l
}

func (l *line) show(item desktop.Item, clicked func(desktop.Action)) {
	if item.Action != l.shown.Action {
		l.click.Store(&click{item.Action, time.Now()})
	}
	if item.Title != l.shown.Title {
		l.item.SetTitle(label(item.Title))
		choose(item.Title == "", l.item.Hide, l.item.Show)
	}
	if isText := item.Action.Verb == "" && len(item.Items) == 0; isText != l.item.Disabled() {
		choose(isText, l.item.Disable, l.item.Enable)
	}
	if item.Checked != nil && *item.Checked != l.item.Checked() {
		choose(*item.Checked, l.item.Check, l.item.Uncheck)
	}
	l.shown = item

	// A line stays for as long as it does the same thing. A click on one that has gone
	// then reaches nothing, rather than what came in its place.
	kept := 0
	for kept < min(len(l.children), len(item.Items)) && doesTheSame(l.children[kept].shown, item.Items[kept]) {
		kept++
	}
	for _, child := range slices.Backward(l.children[kept:]) {
		child.item.Remove()
	}
	l.children = l.children[:kept]
	for i, child := range item.Items {
		if i >= kept {
			l.children = append(l.children, newLine(l.item.AddSubMenuItem("", ""), clicked))
		}
		l.children[i].show(child, clicked)
	}
}

func doesTheSame(a, b desktop.Item) bool {
	return a.Action == b.Action && (len(a.Items) == 0) == (len(b.Items) == 0)
}

func choose(first bool, a, b func()) {
	if first {
		a()
	} else {
		b()
	}
}

// label keeps a D-Bus menu from taking an underscore for the mark of a shortcut.
func label(title string) string {
	if runtime.GOOS == "linux" {
		return strings.ReplaceAll(title, "_", "__")
	}
	return title
}
