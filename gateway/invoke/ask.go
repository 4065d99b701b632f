package invoke

import (
	"cmp"
	"context"
	"path"
	"slices"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/input"
	"plexus/gateway/policy"
	"plexus/gateway/wire"
)

// ask is one thing to put to the owner.
type ask struct {
	authority.Want
	in *input.Value
	// window is what the agent proposes. It can only shorten.
	window  wire.TrustWindow
	renewal bool
}

// asker writes the cards of one caller.
type asker struct {
	p      *Pipeline
	caller authority.Caller
	state  *authority.State
	now    wire.Time
	// bundle is set where all that is asked is for one task.
	bundle       *wire.BundleContext
	bundleDigest string
}

// park puts a call on a card, and returns the refusal that says where it waits.
func (c *call) park(ctx context.Context) error {
	want := authority.Want{Entry: c.entry, Input: c.in, Digest: c.digest}
	card, err := asker{p: c.p, caller: c.caller, state: c.state, now: c.now}.card(ctx, []ask{{Want: want, in: c.in}}, c.req.Purpose)
	if err != nil {
		return err
	}
	return card.Waiting(c.p.opts.BaseURL)
}

// draft returns as much of the card for asks as tells it from another.
func (a asker) draft(asks []ask) *authority.Card {
	card := &authority.Card{Items: make([]authority.Item, len(asks)), Bundle: a.bundleDigest}
	for i, ask := range asks {
		card.Items[i] = authority.Item{
			Capability: ask.Entry.ID, Descriptor: ask.Entry.Target.Descriptor, Constraint: ask.Constraint, Digest: ask.Digest,
		}
	}
	return card
}

// card returns the card on which asks wait, raising one if there is none.
func (a asker) card(ctx context.Context, asks []ask, purpose string) (*authority.Card, error) {
	if a.bundle == nil {
		asks = a.withRenewals(asks)
	}
	card := a.draft(asks)
	queued, err := a.state.Queued(a.caller, card.Fingerprint(), a.state.Generation, a.now)
	if queued != nil || err != nil {
		return queued, err
	}
	content := authority.Content{Purpose: purpose, Bundle: a.bundle}
	for i, ask := range asks {
		var seen sighting
		if ask.in != nil {
			if seen, err = a.look(ctx, ask); err != nil {
				return nil, err
			}
			card.Items[i].Named, card.Items[i].Target, card.Items[i].Basis = shorten(seen.named), seen.target, seen.basis
			card.Items[i].HasGist = seen.Gist != ""
			content.Calls = append(content.Calls, wire.Call{ID: ask.Entry.ID, Input: ask.Entry.Argument(ask.in), Preview: seen.preview(ask.Entry)})
			var previews []wire.Call
			if card.Items[i].Steps, previews, err = a.lookAtSteps(ctx, ask); err != nil {
				return nil, err
			}
			content.Steps = append(content.Steps, previews...)
		}
		card.Items[i].Narration = narrate(a.caller.Actor().ID, ask, seen, a.defaultWindow(ask))
		card.Items[i].ForOwner = narrateForOwner(card.Items[i].Narration, a.caller.Actor().ID, ask, seen)
	}
	if len(asks) == 1 && a.bundle == nil {
		card.Offer = a.offer(asks[0].Entry, card.Items[0])
	}
	return a.p.opts.Authority.Enqueue(a.caller, a.state.Generation, card, content)
}

// defaultWindow is what an approval that names no window gives: one call for a
// write that carries its input, and otherwise the recommended window or the
// agent's shorter one.
func (a asker) defaultWindow(ask ask) wire.TrustWindow {
	if ask.in != nil && !ask.Entry.Target.OnlyReads() {
		return wire.Once
	}
	return a.p.opts.Authority.Cap(ask.Entry.Target.RecommendedWindow().Shortest(ask.window))
}

// withRenewals turns a request for a read whose grant has run out into one for
// all such reads, each with the constraint that it had. A week's end then costs
// the owner one card.
func (a asker) withRenewals(asks []ask) []ask {
	expired := a.state.ExpiredReads(a.caller, a.now)
	rest := slices.DeleteFunc(slices.Clone(asks), func(ask ask) bool {
		return slices.ContainsFunc(expired, func(rule *policy.Rule) bool {
			return rule.Capabilities[0].Match(ask.Entry.ID) &&
				(ask.Constraint == nil || policy.Within(ask.Constraint, rule.Constraint)) &&
				(ask.in == nil || policy.Holds(rule.Constraint, ask.in))
		})
	})
	if len(rest) == len(asks) {
		return asks
	}
	for _, rule := range expired {
		want := authority.Want{Entry: a.state.Catalog.Entry(string(rule.Capabilities[0])), Constraint: rule.Constraint}
		rest = append(rest, ask{Want: want, window: rule.Window, renewal: true})
	}
	slices.SortStableFunc(rest, func(x, y ask) int { return cmp.Compare(x.Entry.ID, y.Entry.ID) })
	return rest
}

// offer names the folder or list of a call's target, and the capabilities like it.
// A call that names no list gets none, as no constraint would admit its like.
func (a asker) offer(entry *catalog.Entry, item authority.Item) *wire.Offer {
	if item.Named == "" || item.Target == "" || entry.Target.AlwaysAsks {
		return nil
	}
	kind := entry.Capability.Target
	offer := &wire.Offer{Folder: item.Target, IsList: kind.IsList, TrustWindow: entry.Target.RecommendedWindow()}
	// Taking a file for a folder only makes the offer narrower.
	isFolder := kind.IsFolder || (kind.MayBeFolder && path.Ext(item.Target) == "")
	if !isFolder && !kind.IsList {
		offer.Folder = path.Dir(item.Target)
	}
	if entry.Target.AtFloor() {
		offer.TrustWindow, offer.Confirm = wire.WindowOf(authority.MaxFloorOffer), entry.Source.Config.ID
	}
	offer.TrustWindow = a.p.opts.Authority.Cap(offer.TrustWindow)
	for _, other := range entry.Source.Entries {
		if _, err := a.state.Resolve(a.caller, other.ID, a.now); err == nil && entry.IsLike(other) {
			offer.Capabilities = append(offer.Capabilities, other.ID)
		}
	}
	return offer
}
