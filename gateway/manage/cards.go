package manage

import (
	"plexus/gateway/authority"
	"plexus/gateway/wire"
)

const cardKind = "grant"

// Pending lists the cards that wait, oldest first. Brief ones leave out their
// inputs and previews, which can be large.
func (m *Manager) Pending(brief bool) wire.Cards {
	var list wire.Cards
	for _, card := range m.Authority.State().Waiting(m.Now()) {
		view := cardView(card)
		if !brief && m.addCalls(&view, card) != nil {
			view.Preview = &wire.Preview{Problem: errCardDamaged.Message}
		}
		list.Pending = append(list.Pending, view)
	}
	return list
}

// Card returns one waiting card whole.
func (m *Manager) Card(id string) (wire.Card, error) {
	card, err := m.Authority.State().WaitingCard(id, m.Now())
	if err != nil {
		return wire.Card{}, err
	}
	view := cardView(card)
	if m.addCalls(&view, card) != nil {
		if _, err := m.Authority.State().WaitingCard(id, m.Now()); err != nil {
			return wire.Card{}, err // it was settled meanwhile, and its input erased
		}
		return wire.Card{}, errCardDamaged
	}
	return view, nil
}

var errCardDamaged = wire.Errorf(wire.Conflict,
	"The stored input of this request cannot be read, so it cannot be approved. Deny it; the agent can ask again.")

func cardView(card *authority.Card) wire.Card {
	view := wire.Card{
		PendingID: card.ID, Kind: cardKind, State: card.State, CreatedAt: card.CreatedAt, ExpiresAt: card.ExpiresAt,
		AgentID: card.Agent, Capabilities: card.Capabilities(), AgentPurpose: card.Purpose, Offer: card.Offer,
	}
	for _, item := range card.Items {
		view.PendingNarration = append(view.PendingNarration, item.ForOwner)
	}
	return view
}

func (m *Manager) addCalls(view *wire.Card, card *authority.Card) error {
	calls, err := m.Authority.Calls(card)
	if len(calls) == 1 {
		view.Input, view.Preview = calls[0].Input, calls[0].Preview
	} else {
		view.Calls = calls
	}
	return err
}

// Answer approves or denies the card with that id, and no other.
func (m *Manager) Answer(id string, answer wire.Answer) (wire.Answered, error) {
	reply := wire.Answered{OK: true, Action: answer.Action, Kind: cardKind}
	gives := !answer.TrustWindow.IsZero() || answer.Constraint != nil || answer.TakeOffer || answer.Confirm != ""
	switch {
	case answer.Action == "":
		return reply, invalid(`An answer needs an "action" of "approve" or "deny".`)
	case answer.Action == wire.ActionDeny && gives:
		return reply, invalid("A denial takes only a reason and mute.")
	case answer.Action == wire.ActionDeny:
		return reply, m.Authority.Narrow(func(tx *authority.Tx) error { return tx.Deny(id, reason(answer.Reason), answer.Mute) })
	case answer.Mute:
		return reply, invalid(`"mute" goes with a denial.`)
	}
	// What cannot be shown cannot be approved.
	if _, err := m.Card(id); err != nil {
		return reply, err
	}
	err := m.Authority.Widen(func(tx *authority.Tx) (err error) {
		reply.Granted, err = tx.Approve(id, answer)
		return err
	})
	return reply, err
}
