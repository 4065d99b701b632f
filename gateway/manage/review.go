package manage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/keyring"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

// review is the one card of a server that lists what the owner has not accepted. It is
// worked out from the pins, so it outlasts a restart. Its id is a hash of all that accepting
// would do, so an answer never counts for anything that was not shown.
type review struct {
	id      string
	record  *authority.SourceRecord
	mounted *catalog.Source
	heirs   []string
	state   *authority.State
}

// declineQuiet is how long after a denial a server raises no card by itself.
const declineQuiet = time.Hour

// reviewOf returns nil for a source that has no card.
func reviewOf(state *authority.State, record *authority.SourceRecord) *review {
	mounted := state.Catalog.Source(record.ID)
	if record.Pins == nil || !record.Pins.Asking || mounted == nil || mounted.Lister() == nil {
		return nil
	}
	r := &review{record: record, mounted: mounted, heirs: state.Heirs(mounted), state: state}
	var shown strings.Builder
	fmt.Fprintln(&shown, record.ID, mounted.Pin(), record.Pins.Since, r.heirs)
	for _, diff := range record.Pins.Differences() {
		pin := cmp.Or(diff.New, diff.Old)
		fmt.Fprintf(&shown, "%t %q %s\n", diff.New == nil, pin.Verb, []byte(pin.Raw))
	}
	r.id = "pend_" + keyring.Fingerprint(shown.String())[:24]
	return r
}

func reviews(state *authority.State) (all []*review) {
	for _, record := range state.Sources() {
		if r := reviewOf(state, record); r != nil {
			all = append(all, r)
		}
	}
	return all
}

func (m *Manager) findReview(id string) *review {
	for _, r := range reviews(m.Authority.State()) {
		if r.id == id {
			return r
		}
	}
	return nil
}

func changeOf(diff catalog.Difference) string {
	switch {
	case diff.Old == nil:
		return "new"
	case diff.New == nil:
		return "gone"
	}
	return "changed"
}

func countChanges(pins *catalog.Pins) map[string]int {
	counts := map[string]int{}
	for _, diff := range pins.Differences() {
		counts[changeOf(diff)]++
	}
	return counts
}

// summary counts a server's differences: "1 new, 2 changed".
func summary(pins *catalog.Pins) string {
	counts := countChanges(pins)
	var parts []string
	for _, change := range []string{"new", "changed", "gone"} {
		if counts[change] > 0 {
			parts = append(parts, fmt.Sprint(counts[change], " ", change))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "as accepted")
}

func (r *review) card(sight Sight) wire.Card {
	line := fmt.Sprintf("The server %s has changed what it offers: %s", r.record.ID, summary(r.record.Pins))
	card := wire.Card{
		PendingID: r.id, Kind: wire.CardServer, State: wire.StatePending, CreatedAt: r.record.Pins.Since,
		PendingNarration: []wire.Narration{{Summary: line + ".", NotificationLine: plain.Line(line, wire.MaxLine)}},
	}
	if sight != Whole {
		return card
	}
	card.Terms = r.terms()
	diffs := r.record.Pins.Differences()
	for i, id := range r.ids(diffs) {
		diff, pin := diffs[i], cmp.Or(diffs[i].New, diffs[i].Old)
		revision := wire.Revision{ID: id, Primitive: pin.Primitive, Name: pin.Name, Change: changeOf(diff)}
		if diff.New != nil {
			revision.Verb, revision.Diff = pin.Verb, udiff.Unified("accepted", "listed", readable(diff.Old), readable(diff.New))
		}
		if diff.Old != nil && diff.Old.Verb != pin.Verb {
			revision.OldVerb = diff.Old.Verb
		}
		revision.Off = diff.New != nil && r.state.Hidden(id)
		card.Revisions = append(card.Revisions, revision)
	}
	return card
}

func (r *review) terms() (terms []string) {
	counts := countChanges(r.record.Pins)
	if counts["new"]+counts["changed"] > 0 {
		terms = append(terms, "No agent can see or call what is new or changed until you accept it.")
	}
	if counts["new"] > 0 && len(r.heirs) > 0 {
		terms = append(terms, "Agents that have all of this server may then ask you for what is new: "+strings.Join(r.heirs, ", ")+".")
	} else if counts["new"] > 0 {
		terms = append(terms, "What is new goes to no agent.")
	}
	if counts["changed"] > 0 {
		terms = append(terms, "What has changed loses its grants, and asks again.")
	}
	if counts["gone"] > 0 {
		terms = append(terms, "What is gone leaves every agent, and counts as new if it comes back.")
	}
	return terms
}

// ids returns that of the entry which each difference is about.
func (r *review) ids(diffs []catalog.Difference) []string {
	definitions := make([]wire.Definition, len(diffs))
	for i, diff := range diffs {
		definitions[i] = cmp.Or(diff.New, diff.Old).Definition
	}
	ids := make([]string, len(diffs))
	for i, c := range r.mounted.Lister().Offer(definitions) {
		ids[i] = catalog.Prefix(r.record.ID) + c.Name
	}
	return ids
}

// maxIndented is the depth past which indenting could make a card many times the size of its listing.
const maxIndented = 16

// readable sorts a definition's keys, so that only real changes show in a diff.
func readable(pin *catalog.Pin) string {
	if pin == nil {
		return ""
	}
	indent := "  "
	if wire.DeeperThan(pin.Raw, maxIndented) {
		indent = ""
	}
	text, _ := jsontext.AppendFormat(nil, pin.Raw, jsontext.ReorderRawObjects(true), jsontext.WithIndent(indent)) // it was checked
	return string(text) + "\n"
}

// answerReview accepts all of a card, or puts it away until the server is scanned, or changes
// again once it has been quiet.
func (m *Manager) answerReview(r *review, answer wire.Answer) (registered []string, err error) {
	if answer.Action == wire.ActionDeny {
		return nil, m.notePins(r.record, r.record.Pins.Declined(m.Now().Add(declineQuiet)), r.mounted, "source.decline")
	}
	pins, err := r.record.Pins.Accepting().Correcting(answer.Verbs)
	if err != nil {
		return nil, invalid("Nothing was accepted: %v.", err)
	}
	diffs := r.record.Pins.Differences()
	ids := r.ids(diffs)
	err = m.repin(r.record, pins, func(tx *authority.Tx) error {
		if !slices.Equal(tx.Base().Heirs(r.mounted), r.heirs) {
			return changedMeanwhile(r.record.ID)
		}
		for i, diff := range diffs {
			if diff.New != nil {
				registered = append(registered, ids[i])
			}
			for _, agent := range r.heirs {
				if diff.Old == nil && diff.New.Primitive != wire.Instructions {
					tx.Admit(agent, ids[i])
				}
			}
		}
		return nil
	})
	return registered, err
}
