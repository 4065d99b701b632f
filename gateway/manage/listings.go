package manage

import (
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// The pace at which a server's changes are taken in. Each costs a record, a write of all its
// pins and perhaps a banner. No call depends on it: the source holds each one to its pin.
const (
	ChangeBurst = 20
	changeEvery = time.Minute
)

// Listed takes in what a server is seen to list. What is gone or changed leaves the catalog,
// and nothing enters it that the owner has not accepted.
func (m *Manager) Listed(from source.Lister, listing wire.Listing) {
	for _, mounted := range m.Authority.State().Catalog.Sources() {
		if mounted.Lister() != from {
			continue
		}
		m.intakes.of(mounted.Config.ID).paced(listing.Only, func() bool {
			changed, err := m.see(mounted, listing, false)
			if err != nil && !errors.Is(err, os.ErrClosed) {
				m.Connectors.Env.Log.Warn("cannot store what a server lists", "source", mounted.Config.ID, "error", err)
			}
			return changed
		})
	}
}

// see does the comparing before it becomes the authority's writer, so that a revocation never
// waits for a server's schemas to compile.
func (m *Manager) see(mounted *catalog.Source, listing wire.Listing, ask bool) (changed bool, _ error) {
	id := mounted.Config.ID
	for {
		state := m.Authority.State()
		old, current := state.Source(id), state.Catalog.Source(id)
		if current == nil || current.Impl != mounted.Impl || old.Pins == nil {
			return false, nil
		}
		pins := old.Pins.Seeing(mounted.Lister(), listing, m.Now())
		if ask {
			pins = pins.Asked(m.Now())
		}
		if pins == old.Pins {
			return false, nil
		}
		if !old.Pins.OffersAlike(pins) {
			current = current.Repinned(pins)
		}
		if err := m.notePins(old, pins, current, "source.list"); !wire.HasCode(err, wire.Conflict) {
			return true, err
		}
	}
}

// notePins stores pins that accept nothing more than those of old.
func (m *Manager) notePins(old *authority.SourceRecord, pins *catalog.Pins, mounted *catalog.Source, recordType string) error {
	note := summary(pins)
	return m.Authority.Narrow(func(tx *authority.Tx) error {
		if tx.Base().Source(old.ID) != old {
			return changedMeanwhile(old.ID)
		}
		tx.Repin(pins, mounted, recordType, note)
		return nil
	})
}

// intakes has each server's.
type intakes struct{ bySource sync.Map }

func (is *intakes) of(id string) *intake {
	in, _ := is.bySource.LoadOrStore(id, &intake{pace: rate.NewLimiter(rate.Every(changeEvery), ChangeBurst)})
	return in.(*intake)
}

// intake takes in one server's listings in their order, and holds back those that come too fast.
type intake struct {
	mu    sync.Mutex
	pace  *rate.Limiter
	held  []heldListing
	timer *time.Timer
}

type heldListing struct {
	only wire.Primitive
	// take reports whether the listing changed anything.
	take func() bool
}

// paced takes a listing in now or later, unless a newer one of the same things comes first.
func (in *intake) paced(only wire.Primitive, take func() bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.held = slices.DeleteFunc(in.held, func(h heldListing) bool { return only == "" || h.only == only })
	in.held = append(in.held, heldListing{only, take})
	in.drain()
}

func (in *intake) drain() {
	for ; len(in.held) > 0 && in.pace.Tokens() >= 1; in.held = slices.Delete(in.held, 0, 1) {
		if in.held[0].take() {
			in.pace.Allow()
		}
	}
	if len(in.held) > 0 && in.timer == nil {
		in.timer = time.AfterFunc(changeEvery, func() {
			in.mu.Lock()
			defer in.mu.Unlock()
			in.timer = nil
			in.drain()
		})
	}
}

// now takes in a whole listing that the owner has asked for.
func (in *intake) now(take func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.held = nil
	take()
}
