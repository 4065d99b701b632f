package desktop

import (
	"errors"
	"slices"
	"sync"

	"plexus/gateway/plain"
	"plexus/gateway/platform"
	"plexus/gateway/wire"
)

// The notices that are not a card's, whose id is that of the card.
const (
	burstNotice   = "burst"
	messageNotice = "message"
	consoleNotice = "console"
	// detailsButton opens the full card, as a click on the body does.
	detailsButton = "details"
)

// shownNotices is how many cards get a notice of their own at a time.
const shownNotices = 3

// quickChoices returns the answers that may be given without the full card. What
// cannot be judged from one line can only be denied.
func quickChoices(card *wire.Card) []wire.Choice {
	return slices.DeleteFunc(card.Choices(), func(c wire.Choice) bool {
		wide := c.Kind == wire.ChooseWindow && card.Exact // any input, where one was shown
		return c.Answer.Action == wire.ActionApprove && (!card.OneLine || wide)
	})
}

func buttonTitle(choice wire.Choice) string { return plain.Path(choice.Title, 60) }

// Notices returns the notices for the cards that wait: one each for the oldest few,
// and one for all the rest.
func Notices(cards []wire.Card) []platform.Notice {
	var notices []platform.Notice
	for i := range cards[:min(len(cards), shownNotices)] {
		card := &cards[i]
		n := platform.Notice{
			ID: card.PendingID, Thread: card.AgentID, Title: card.AgentID + " is asking", Body: card.PendingNarration[0].NotificationLine,
			Silent: i > 0,
		}
		switch card.Kind {
		case wire.CardChange:
			n.Title = "Was this you?"
		case wire.CardServer:
			n.Title = "A server has changed"
		}
		if !card.OneLine {
			n.Buttons = []platform.Button{{ID: detailsButton, Title: "Review…"}}
		}
		for _, c := range quickChoices(card) {
			if c.Kind != wire.ChooseMute {
				n.Buttons = append(n.Buttons, platform.Button{ID: string(c.Kind), Title: buttonTitle(c), Allows: c.Answer.Action == wire.ActionApprove})
			}
		}
		notices = append(notices, n)
	}
	if len(cards) > shownNotices {
		notices = append(notices, platform.Notice{
			ID: burstNotice, Title: "More requests are waiting", Body: "The Plexus menu has them all.", Silent: true,
			Buttons: []platform.Button{{ID: detailsButton, Title: "Review…"}},
		})
	}
	return notices
}

// board keeps the notices on screen in step with the cards. It shows each once, so
// one that the owner has dismissed stays away.
type board struct {
	notifier platform.Notifier

	mu     sync.Mutex
	shown  map[string]bool
	closed bool
}

func newBoard(notifier platform.Notifier) *board {
	return &board{notifier: notifier, shown: map[string]bool{}}
}

func (b *board) show(notices []platform.Notice) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id := range b.shown {
		if !slices.ContainsFunc(notices, func(n platform.Notice) bool { return n.ID == id }) {
			b.notifier.Withdraw(id)
			delete(b.shown, id)
		}
	}
	for _, n := range notices {
		if !b.shown[n.ID] && !b.closed {
			b.shown[n.ID] = true
			err = errors.Join(err, b.notifier.Notify(n))
		}
	}
	return err
}

func (b *board) close() {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	_ = b.show(nil) // withdrawing cannot fail
}
