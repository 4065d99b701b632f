package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/wire"
)

// showCard prints all of a card. Each line of an agent's own text stands behind a
// bar, so that none can pass for one of Plexus.
func (s *screen) showCard(card wire.Card) {
	waits := "until you answer"
	if !card.ExpiresAt.IsZero() {
		waits = "for another " + timeLeft(card.ExpiresAt)
	}
	s.sayIn(faint, "%s, asked at %s, waits %s", card.PendingID, when(card.CreatedAt), waits)
	for _, n := range card.PendingNarration {
		s.sayIn(bold, "%s", n.Summary)
		if n.ID != "" {
			s.sayIn(faint, "%s: %s, %s sensitivity, %s", n.ID, join(n.Verbs, " and "), n.Sensitivity, n.Provenance)
		}
	}
	s.quote(strings.Join(card.Terms, "\n"), plainLine)
	for _, revision := range card.Revisions {
		s.say("%s", revision)
		s.quote(revision.Diff, diffLine)
	}
	if card.AgentPurpose != "" {
		s.say("Why, in its own words:")
		s.quote(card.AgentPurpose, plainLine)
	}
	if card.Bundle != nil {
		s.say("It asks for these as one task, which it calls %q.", card.Bundle.Name)
		for _, piece := range card.Bundle.Context {
			s.say("Context for it, %q:", piece.Label)
			s.quote(piece.Markdown, plainLine)
		}
	}
	for _, call := range card.AllCalls() {
		s.showCall(call)
	}
}

func (s *screen) showCall(call wire.Call) {
	var preview wire.Preview
	if call.Preview != nil {
		preview = *call.Preview
	}
	of := ""
	if call.ID != "" {
		of = " of " + call.ID
	}
	if call.Input == nil {
		s.say("%s would reach %q.", call.ID, preview.Target)
	}
	if preview.Diff != "" {
		s.say("The change%s:", of)
		s.quote(preview.Diff, diffLine)
	} else if call.Input != nil {
		s.say("The input%s:", of)
		input := slices.Clone(call.Input)
		_ = input.Indent(jsontext.WithIndent("  ")) // on a failure it stays as it was
		s.quote(string(input), plainLine)
	}
	if preview.Note != "" {
		s.say("%s", preview.Note)
	}
	if preview.Problem != "" {
		s.sayIn(red, "It would fail: %s", preview.Problem)
	}
}

func (s *screen) quote(text string, styleOf func(line string) style) {
	for line := range strings.Lines(text) {
		s.sayIn(styleOf(line), "  │ %s", strings.TrimSuffix(line, "\n"))
	}
}

func plainLine(string) style { return normal }

func diffLine(line string) style {
	return map[byte]style{'+': green, '-': red, '@': faint}[line[0]]
}

// keyOf picks each choice at a prompt.
var keyOf = map[wire.ChoiceKind]string{
	wire.ChooseOnce: "y", wire.ChooseOffer: "f", wire.ChooseWindow: "w", wire.ChooseDeny: "n", wire.ChooseMute: "m",
	wire.ChooseKeep: "k", wire.ChooseVerbs: "v",
}

// choicesFor leaves out a choice that lifts the floor: that takes more than one key.
func choicesFor(card wire.Card) []wire.Choice {
	return slices.DeleteFunc(card.Choices(), func(ch wire.Choice) bool { return ch.Answer.Confirm != "" })
}

// commandFor returns the command that gives an answer.
func commandFor(id string, answer wire.Answer) string {
	command := fmt.Sprintf("plexus %s %s", answer.Action, id)
	switch {
	case answer.Mute:
		return command + " --mute"
	case answer.AcceptVerbs:
		return command + " --keep --accept-verbs"
	case answer.Keep:
		return command + " --keep"
	case answer.TakeOffer:
		return command + " --folder"
	case answer.TrustWindow == wire.Once:
		return command + " --once"
	case !answer.TrustWindow.IsZero():
		return command + " --for " + flagText(answer.TrustWindow)
	}
	return command
}

func (s *screen) showAnswered(answered wire.Answered) {
	if answered.Action == wire.ActionDeny {
		s.say("Denied.")
		return
	}
	s.say("Approved.")
	s.showGranted(answered.Granted)
	if len(answered.Registered) > 0 {
		s.say("  %s: %s", map[bool]string{false: "installed", true: "accepted"}[answered.Kind == wire.CardServer], join(answered.Registered, ", "))
	}
	if answered.BundleID != "" {
		s.say("  End it all with: plexus bundle revoke %s", answered.BundleID)
	}
}
