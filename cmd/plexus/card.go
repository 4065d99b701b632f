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
	s.sayIn(faint, "%s, asked at %s, waits for another %s", card.PendingID, when(card.CreatedAt), timeLeft(card.ExpiresAt))
	for _, n := range card.PendingNarration {
		s.sayIn(bold, "%s", n.Summary)
		s.sayIn(faint, "%s: %s, %s sensitivity, %s", n.ID, join(n.Verbs, " and "), n.Sensitivity, n.Provenance)
	}
	if card.AgentPurpose != "" {
		s.say("Why, in its own words:")
		s.quote(card.AgentPurpose, plainLine)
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
	if preview.Diff != "" {
		s.say("The change%s:", of)
		s.quote(preview.Diff, diffLine)
	} else {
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

// choice is one way to answer a card.
type choice struct {
	// key picks it at a prompt, and command does the same from a shell.
	key, command string
	words        string
	answer       wire.Answer
}

// choicesFor lists the ways to answer a card, from the narrowest approval to denial.
func choicesFor(card wire.Card) []choice {
	approve := "plexus approve " + card.PendingID
	choices := []choice{{"y", approve + " --once", "allow once", wire.Answer{TrustWindow: wire.Once}}}
	window, atFloor := card.PendingNarration[0].DefaultTrustWindow, false
	for _, n := range card.PendingNarration {
		window, atFloor = window.Shortest(n.DefaultTrustWindow), atFloor || n.Sensitivity == wire.High || slices.Contains(n.Verbs, wire.Execute)
	}
	if window == wire.Once {
		choices[0].command, window = approve, wire.OneHour
	}
	if offer := card.Offer; offer != nil && offer.Confirm == "" {
		where := fmt.Sprintf("in %q", offer.Folder)
		if offer.Folder == "." {
			where = "anywhere in the shared folder"
		}
		choices = append(choices, choice{
			"f", approve + " --folder", fmt.Sprintf("allow %s %s %s", bySource(slices.Sorted(slices.Values(offer.Capabilities))), where, offer.TrustWindow),
			wire.Answer{TakeOffer: true},
		})
	}
	if !atFloor {
		what := "all of this"
		if card.Input != nil {
			what = card.Capabilities[0] + " with any input"
		}
		choices = append(choices, choice{
			"w", approve + " --for " + flagText(window), fmt.Sprintf("allow %s %s", what, window), wire.Answer{TrustWindow: window},
		})
	}
	for i := range choices {
		choices[i].answer.Action = wire.ActionApprove
	}
	deny := "plexus deny " + card.PendingID
	return append(choices,
		choice{"n", deny, "deny", wire.Answer{Action: wire.ActionDeny}},
		choice{"m", deny + " --mute", "deny, and mute " + card.AgentID + " for an hour", wire.Answer{Action: wire.ActionDeny, Mute: true}},
	)
}

func (s *screen) showAnswered(answered wire.Answered) {
	if answered.Action == wire.ActionDeny {
		s.say("Denied.")
		return
	}
	s.say("Approved.")
	s.showGranted(answered.Granted)
}
