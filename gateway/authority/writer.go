package authority

import (
	"errors"
	"os"
	"time"

	"plexus/gateway/audit"
	"plexus/gateway/wire"
)

// retryDelay is how soon an unsaved revocation is tried again.
const retryDelay = 2 * time.Second

// ErrNeedsReview refuses what would build on state that fails its seal.
var ErrNeedsReview = wire.Errorf(wire.Conflict,
	"The stored state does not match its seal, so Plexus is paused: it was edited, restored from a copy, "+
		"or a revocation could not be saved. Nothing was removed. Look it over with: plexus review")

// NotSavedError reports a change that the disk refused.
type NotSavedError struct {
	// InForce is set for a revocation, which holds in memory all the same.
	InForce bool
	Err     error
}

func (e *NotSavedError) Error() string {
	if e.InForce {
		return "This is in force now, but it could not be saved (" + e.Err.Error() +
			"). Plexus keeps trying: free some disk space, and do not quit it until \"plexus status\" shows no problem."
	}
	return "Nothing was changed, because it could not be saved (" + e.Err.Error() + "). Free some disk space and try again."
}

func (e *NotSavedError) Unwrap() error { return e.Err }

// Widen makes a change that may give access. It is recorded, then stored, and
// only then in force.
func (a *Authority) Widen(change func(*Tx) error) error { return a.widen(audit.Synced, change) }

func (a *Authority) widen(urgency audit.Urgency, change func(*Tx) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer a.opts.Events.Owner.Raise()
	defer a.schedule()
	tx, err := a.run(change)
	switch {
	case err != nil:
		return err
	case tx.next.NeedsReview:
		return ErrNeedsReview
	case !tx.changed:
		return nil
	}
	for i, record := range tx.records {
		if err := a.opts.Audit.Write(tx.urgencyOf(i, urgency), record); err != nil {
			return a.abandon(tx.records[:i], err)
		}
	}
	if err := a.vault.save(tx.next); err != nil {
		return a.abandon(tx.records, err)
	}
	a.publish(tx)
	a.tidy(tx)
	return nil
}

// abandon says in the record that the changes announced there did not happen.
func (a *Authority) abandon(announced []*wire.Record, cause error) error {
	for _, record := range announced {
		a.opts.Audit.Note(audit.Batched, &wire.Record{
			Type: record.Type, AgentID: record.AgentID, CapabilityID: record.CapabilityID, Outcome: wire.OutcomeError,
			Detail: wire.RecordDetail{Target: record.ID, Reason: wire.ReasonStorage, Note: "this change was not saved, and never in force"},
		})
	}
	return &NotSavedError{Err: cause}
}

// Narrow makes a change that only takes access away. It is in force first and
// stored after, so it holds even if the disk refuses it.
func (a *Authority) Narrow(change func(*Tx) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer a.opts.Events.Owner.Raise()
	defer a.schedule()
	tx, err := a.run(change)
	if err != nil {
		return err
	}
	if tx.changed {
		a.publish(tx)
	}
	if state := a.State(); a.vault.behind(state) {
		if err = a.vault.save(state); err != nil {
			if tx.tookAway && a.vault.saved != state {
				err = errors.Join(err, a.vault.breakSeal())
			}
			err = &NotSavedError{InForce: true, Err: err}
		}
	}
	for i, record := range tx.records {
		a.opts.Audit.Note(tx.urgencyOf(i, audit.Synced), record)
	}
	a.tidy(tx)
	return err
}

func (a *Authority) run(change func(*Tx) error) (*Tx, error) {
	if a.closed {
		return nil, &NotSavedError{Err: os.ErrClosed}
	}
	a.generation++
	base := a.State()
	next := *base
	next.Generation, next.superseded = a.generation, make(chan struct{})
	tx := &Tx{authority: a, base: base, next: &next, now: a.opts.Now()}
	if err := change(tx); err != nil {
		return nil, err
	}
	tx.dropEndedBundles()
	tx.view()
	return tx, nil
}

func (a *Authority) publish(tx *Tx) {
	a.state.Store(tx.next)
	for _, t := range tx.tokens {
		a.endToken(t, "the owner revoked a grant that it carried")
	}
	if tx.tookAway {
		a.onRevoke()
	}
	for _, card := range tx.settled {
		a.opts.Events.Publish(card.Agent, wire.Event{Type: wire.EventGrantResolved, PendingID: card.ID, Decision: card.State})
	}
	for _, agent := range a.opts.Events.Listeners() {
		if tx.concerns(agent) {
			a.opts.Events.Publish(agent, wire.Event{Type: wire.EventManifestChanged, Revision: tx.next.Generation})
		}
	}
	close(tx.base.superseded)
}

// tidy releases what a change left behind.
func (a *Authority) tidy(tx *Tx) {
	a.eraseInputs(tx)
	for _, id := range tx.endedBundles {
		a.opts.Contexts.Delete(id)
	}
	for _, s := range tx.unmounted {
		if err := s.Close(); err != nil {
			a.opts.Log.Warn("cannot close a source", "source", s.Config.ID, "error", err)
		}
	}
}

// schedule sets the one timer, if anything will expire or is unsaved. Nothing
// depends on it for safety: every reader compares expiries with the clock.
func (a *Authority) schedule() {
	if a.timer != nil {
		a.timer.Stop()
	}
	state, now := a.State(), a.opts.Now()
	if a.closed {
		return
	}
	var due wire.Time
	if !state.NeedsReview {
		due = state.nextExpiry()
	}
	if a.vault.behind(state) {
		due = due.Earliest(now.Add(retryDelay))
	}
	if due.IsZero() {
		return
	}
	a.timer = time.AfterFunc(due.Sub(now), func() {
		if err := a.Expire(); err != nil {
			a.opts.Log.Debug("the state is still unsaved", "error", err)
		}
	})
}

// Expire settles the cards and tickets whose time is up.
func (a *Authority) Expire() error {
	return a.Narrow(func(tx *Tx) error { tx.expire(); return nil })
}

// Unsaved reports whether the disk is behind what is in force.
func (a *Authority) Unsaved() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.vault.behind(a.State())
}
