package desktop

import (
	"context"
	"errors"

	"github.com/gen2brain/beeep"

	"plexus/darwin"
	"plexus/gateway/platform"
)

// System returns the desktop that this program runs on.
func System() (platform.Desktop, error) { return darwin.New(plainNotices{}) }

// plainNotices is for an executable outside its bundle. They have no buttons and cannot
// be withdrawn, so the owner answers in the menu.
type plainNotices struct{}

func (plainNotices) Listen(func(noticeID, buttonID string)) {}
func (plainNotices) AskToNotify(context.Context)            {}
func (plainNotices) Withdraw(string)                        {}

func (plainNotices) CanNotify(context.Context) error {
	return errors.New(`outside Plexus.app they have no buttons; "make app" builds it`)
}

func (plainNotices) Notify(n platform.Notice) error { return beeep.Notify(n.Title, n.Body, "") }
