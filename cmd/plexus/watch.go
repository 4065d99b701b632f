package main

import (
	"context"
	"errors"
	"io"
	"slices"

	"plexus/gateway/client"
	"plexus/gateway/wire"
)

// watcher follows the queue of cards.
type watcher struct {
	*cli
	owner client.Owner
	// changed has a signal whenever the queue may have changed.
	changed chan struct{}
	// seen holds the waiting cards that need not be shown again.
	seen map[string]bool
	// interrupted is set when a card went away under the owner's hands.
	interrupted bool
}

func (c *cli) watch(ctx context.Context, owner client.Owner) error {
	w := &watcher{cli: c, owner: owner, changed: make(chan struct{}, 1), seen: map[string]bool{}}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(owner.Watch(ctx, w.signal)) }()

	present := w.print
	if p := newPrompt(c.screen); p != nil && !c.json && owner.HasKey() {
		c.say("Waiting for requests. Ctrl-C stops watching, and leaves them as they are.")
		present = func(ctx context.Context, card wire.Card) error { return w.put(ctx, p, card) }
	}
	err := w.follow(ctx, present)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if _, gone := errors.AsType[*client.UnreachableError](err); gone {
		c.say("The gateway has stopped, or its key was replaced.")
	} else if errors.Is(err, context.Canceled) || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (w *watcher) signal() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *watcher) follow(ctx context.Context, present func(context.Context, wire.Card) error) error {
	for w.err == nil {
		list, err := w.owner.Pending(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(list.Pending, func(card wire.Card) bool { return !w.seen[card.PendingID] })
		if i < 0 {
			select {
			case <-w.changed:
				continue
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		id := list.Pending[i].PendingID
		w.seen[id] = true
		card, err := w.owner.Card(ctx, id)
		if err == nil {
			err = present(ctx, card)
		}
		if refusal, ok := errors.AsType[*wire.Error](err); ok && !w.json {
			w.sayIn(red, "%s: %s", id, refusal.Message)
		} else if err != nil && !ok {
			return err
		}
	}
	return w.err
}

func (w *watcher) print(_ context.Context, card wire.Card) error {
	return show(w.cli, card, nil, func() {
		w.showWithCommands(w.owner, card)
		w.say("")
	})
}

// put asks the owner about one card. Whatever they type counts for that card alone.
func (w *watcher) put(ctx context.Context, p *prompt, card wire.Card) error {
	w.write("\a\n")
	if w.interrupted {
		// An answer that was on its way to the last card ends here.
		if _, err := p.ask(ctx, "Another request is waiting. Press Enter to see it.", nil); err != nil {
			return err
		}
		w.interrupted = false
	}
	asking, answered := context.WithCancel(ctx)
	withdrawn, watching := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watching)
		if w.awaitEnd(asking, card.PendingID) {
			close(withdrawn)
		}
	}()
	answer, err := p.decide(ctx, card, withdrawn)
	answered()
	<-watching
	if errors.Is(err, errWithdrawn) {
		w.interrupted = true
		w.say("This request is no longer waiting: it expired, or was answered elsewhere.")
		return nil
	}
	if err != nil {
		return err
	}
	result, err := w.owner.Answer(ctx, card.PendingID, answer)
	return show(w.cli, result, err, func() { w.showAnswered(result) })
}

// awaitEnd reports whether the card left the queue before ctx ended.
func (w *watcher) awaitEnd(ctx context.Context, id string) bool {
	for {
		list, err := w.owner.Pending(ctx)
		if err == nil && !slices.ContainsFunc(list.Pending, func(card wire.Card) bool { return card.PendingID == id }) {
			return true
		}
		select {
		case <-w.changed:
		case <-ctx.Done():
			return false
		}
	}
}
