// Package authority knows who may do what: agents and their credentials, rules,
// sessions, tokens and cards.
//
// Calls read an immutable [State]. It has one writer, which stores each change
// under a keyed seal. Only this package can make a [Caller].
package authority

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"plexus/gateway/audit"
	"plexus/gateway/blob"
	"plexus/gateway/catalog"
	"plexus/gateway/events"
	"plexus/gateway/keyring"
	"plexus/gateway/platform"
	"plexus/gateway/settings"
	"plexus/gateway/store"
	"plexus/gateway/wire"
)

// Options are the parts that an [Authority] is built from.
type Options struct {
	DB         *store.DB
	Secrets    platform.SecretStore
	Keys       *keyring.Keys
	Audit      *audit.Log
	Events     *events.Bus
	Connectors *catalog.Connectors
	// CardContent holds the inputs and previews of waiting cards.
	CardContent *blob.Shelf
	// Contexts holds the context of each bundle.
	Contexts *blob.Shelf
	// Settings is the file's content. If Guarded, it can only narrow what was
	// accepted before.
	Settings settings.Settings
	// Guarded is set where agents may have the state folder, but not the secrets.
	Guarded bool
	Now     wire.Clock
	Log     *slog.Logger
}

// Authority is the gateway's one source of truth on access.
type Authority struct {
	opts  Options
	state atomic.Pointer[State]
	key   atomic.Pointer[string] // the connection-key's fingerprint
	// pass is the CLI's credential in a guarded gateway, and otherwise empty.
	pass     string
	sessions sessions
	failures *rate.Limiter
	onRevoke func()

	// mu makes its holder the one writer.
	mu         sync.Mutex
	generation uint64
	vault      vault
	timer      *time.Timer
	closed     bool
	// approved lists the cards whose input is kept for a call that is still to be made.
	approved []string
}

// Open loads the stored state and checks it against its seal. If they disagree,
// the state is kept and [State.NeedsReview] is set.
func Open(ctx context.Context, opts Options) (*Authority, error) {
	a := &Authority{
		opts:     opts,
		sessions: newSessions(),
		failures: rate.NewLimiter(failuresPerSecond, failureBurst),
		onRevoke: func() {},
		vault:    vault{db: opts.DB, secrets: opts.Secrets, mac: opts.Keys.Seal},
	}
	if opts.Guarded {
		a.pass = keyring.Credential(wire.PassPrefix)
	}
	state, err := a.vault.load(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.loadKey(); err != nil {
		return nil, err
	}
	state.mountSources(opts.Connectors)
	a.generation = state.Generation
	a.state.Store(state)
	if state.NeedsReview {
		opts.Log.Error(ErrNeedsReview.Message)
		opts.Audit.Note(audit.Written, &wire.Record{Type: "seal.mismatch", Outcome: wire.OutcomeError})
		return a, nil
	}
	if err := a.Widen(func(tx *Tx) error {
		tx.loadSettings(state.Settings())
		tx.removeAuthored("")
		tx.expire()
		return nil
	}); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	for _, item := range opts.CardContent.Items() {
		if card := a.State().cards.get(item.Name); card == nil || card.State != wire.StatePending {
			opts.CardContent.Delete(item.Name)
		}
	}
	for _, item := range opts.Contexts.Items() {
		if a.State().bundles.get(item.Name) == nil {
			opts.Contexts.Delete(item.Name)
		}
	}
	return a, nil
}

// State returns the current snapshot.
func (a *Authority) State() *State { return a.state.Load() }

// OnRevoke sets the function that stops running work. It is called whenever
// something is taken away, once that is in force and before it is stored.
func (a *Authority) OnRevoke(stop func()) { a.onRevoke = stop }

// Close makes a last try at storing what is unsaved, and closes the sources.
func (a *Authority) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
	if a.timer != nil {
		a.timer.Stop()
	}
	state := a.State()
	var errs []error
	if a.vault.behind(state) {
		errs = append(errs, a.vault.save(state))
	}
	for _, s := range state.Catalog.Sources() {
		errs = append(errs, s.Close())
	}
	return errors.Join(errs...)
}
