package manage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/plain"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// firstPins accepts all of a listing, as adding its server does.
func (m *Manager) firstPins(mounted *catalog.Source, listing wire.Listing, verbs map[string]wire.Verb) (*catalog.Pins, error) {
	pins, err := new(catalog.Pins).Seeing(mounted.Lister(), listing, m.Now()).Accepting().Correcting(verbs)
	if err != nil {
		err = invalid("The source was not saved: %v.", err)
	}
	return pins, err
}

// list asks a server what it has. One that needs a sign-in first gives nothing, and no error.
func list(ctx context.Context, mounted *catalog.Source) (*wire.Listing, error) {
	listing, err := mounted.Lister().List(ctx)
	if mounted.Observe(err); wire.HasReason(err, wire.ReasonSignIn) {
		return nil, nil
	}
	return &listing, err
}

// relist has a server that is about to be saved say what it has. Only what a new one lists
// is accepted with that.
func (m *Manager) relist(ctx context.Context, record *authority.SourceRecord, mounted *catalog.Source, verbs map[string]wire.Verb) error {
	listing, err := list(ctx, mounted)
	switch {
	case err != nil:
		return invalid("The source was not saved: %v", err)
	case listing == nil && len(verbs) > 0:
		return invalid("The source was not saved: its tools are not known until you sign in, so give their verbs after that.")
	case listing == nil:
	case record.Pins == nil:
		record.Pins, err = m.firstPins(mounted, *listing, verbs)
	default:
		record.Pins = record.Pins.Seeing(mounted.Lister(), *listing, m.Now())
	}
	return err
}

func (m *Manager) findServer(id string) (*authority.SourceRecord, *catalog.Source, error) {
	record, err := m.findSource(id)
	if err != nil {
		return nil, nil, err
	}
	switch mounted := m.Authority.State().Catalog.Source(record.ID); {
	case m.Authority.State().NeedsReview:
		return nil, nil, authority.ErrNeedsReview
	case mounted == nil:
		return nil, nil, invalid("The source %s is disabled. Enable it first.", record.ID)
	case mounted.Lister() == nil:
		return nil, nil, cmp.Or(mounted.Broken, invalid("The source %s is no MCP server.", record.ID))
	default:
		return record, mounted, nil
	}
}

// Scan asks a server what it has now. The first listing is accepted, and any later
// difference is put on a card.
func (m *Manager) Scan(ctx context.Context, id string) (wire.SourceChanged, error) {
	old, mounted, err := m.findServer(id)
	if err != nil {
		return wire.SourceChanged{}, err
	}
	listing, err := list(ctx, mounted)
	switch {
	case err != nil:
		err = invalid("The server could not be asked: %v", err)
	case listing == nil:
	case old.Pins != nil:
		m.intakes.of(old.ID).now(func() { _, err = m.see(mounted, *listing, true) })
	default:
		pins, _ := m.firstPins(mounted, *listing, nil) // there is no verb to be wrong
		err = m.repin(old, pins, nothingMore)
	}
	state := m.Authority.State()
	return m.changed(*cmp.Or(state.Source(old.ID), old), state.Catalog.Source(old.ID)), err
}

// repin stores the owner's decision on a server as it was in old, and does more in the same change.
func (m *Manager) repin(old *authority.SourceRecord, pins *catalog.Pins, more func(*authority.Tx) error) error {
	mounted := m.Authority.State().Catalog.Source(old.ID)
	if mounted == nil {
		return changedMeanwhile(old.ID)
	}
	mounted = mounted.Repinned(pins)
	return m.Authority.Widen(func(tx *authority.Tx) error {
		if tx.Base().Source(old.ID) != old {
			return changedMeanwhile(old.ID)
		}
		tx.Repin(pins, mounted, "source.pin", plain.Count(len(pins.Accepted), "definition"))
		return more(tx)
	})
}

// Rescan is [Manager.Scan] as a change, since it starts a program.
func (m *Manager) Rescan(id string) (*Change[wire.SourceChanged], error) {
	record, _, err := m.findServer(id)
	if err != nil {
		return nil, err
	}
	terms := []string{"Start or call " + describeSource(record.SourceConfig) + "."}
	if record.Pins == nil {
		terms = append(terms, "It has never been asked, so what it lists is accepted. This gives it to no agent.")
	}
	return &Change[wire.SourceChanged]{
		Title: "ask the server " + record.ID + " what it has", Terms: terms,
		Do: func(ctx context.Context) (wire.SourceChanged, error) { return m.Scan(ctx, id) },
	}, nil
}

// SourceLog is a change too: a log may hold what other agents have sent, so a command that
// could be an agent's does not get it unasked.
func (m *Manager) SourceLog(id string) (*Change[wire.SourceLog], error) {
	record, mounted, err := m.findServer(id)
	if err != nil {
		return nil, err
	}
	return atOnce(func() (log wire.SourceLog, _ error) {
		if logger, ok := mounted.Impl.(source.Logger); ok {
			log.Lines = logger.Log()
		}
		return log, nil
	}).titled("read the log of "+record.ID, "It may hold what any agent has sent to this server, or was told by it."), nil
}

// pinTerms words what pinning gives: each tool under its verb, and how many others there are.
func pinTerms(pins *catalog.Pins) (terms []string) {
	if pins == nil {
		return nil
	}
	tools, others := map[wire.Verb][]string{}, map[wire.Primitive]int{}
	for _, pin := range pins.Accepted {
		if others[pin.Primitive]++; pin.Primitive == wire.Tool {
			tools[pin.Verb] = append(tools[pin.Verb], plain.Line(pin.Name, 128))
		}
	}
	for _, verb := range slices.Backward(wire.Verbs) {
		if names := tools[verb]; names != nil {
			terms = append(terms, fmt.Sprintf("Its tools that count as %s: %s.", verb, strings.Join(names, ", ")))
		}
	}
	if prompts, resources := others[wire.Prompt], others[wire.Resource]+others[wire.Template]; prompts+resources > 0 {
		terms = append(terms, fmt.Sprintf("It has %s and %s to read.", plain.Count(prompts, "prompt"), plain.Count(resources, "resource")))
	}
	for _, w := range pins.Withheld {
		terms = append(terms, w.String())
	}
	return terms
}
