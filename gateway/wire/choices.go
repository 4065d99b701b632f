package wire

import (
	"fmt"
	"slices"
	"strings"
)

// ChoiceKind names one way to answer a card.
type ChoiceKind string

// The kinds of choice.
const (
	ChooseOnce   ChoiceKind = "once"
	ChooseOffer  ChoiceKind = "offer"
	ChooseWindow ChoiceKind = "window"
	ChooseKeep   ChoiceKind = "keep"
	ChooseVerbs  ChoiceKind = "verbs"
	ChooseDeny   ChoiceKind = "deny"
	ChooseMute   ChoiceKind = "mute"
)

// Choice is one way to answer a card. The banner, the menu, the console and the CLI
// all offer these, so that they mean the same everywhere.
type Choice struct {
	Kind ChoiceKind
	// Title fits a button, and Words says all that it does.
	Title, Words string
	Answer       Answer
}

// Choices lists the ways to answer c, from the narrowest approval to denial.
func (c *Card) Choices() []Choice {
	deny := Choice{ChooseDeny, "Deny", "deny", Answer{Action: ActionDeny}}
	if c.Kind == CardChange {
		return []Choice{{ChooseOnce, "Confirm", "do this", Answer{Action: ActionApprove}}, deny}
	}
	if c.Kind == CardServer {
		deny.Words = "keep these from agents, and hear no more of this server for an hour"
		return []Choice{{ChooseOnce, "Accept", "accept these, with the verbs shown", Answer{Action: ActionApprove}}, deny}
	}
	mute := Choice{ChooseMute, "Deny and Mute for an Hour", "deny, and mute " + c.AgentID + " for an hour", Answer{Action: ActionDeny, Mute: true}}
	if c.Kind == CardExtension {
		return append(c.installChoices(), deny, mute)
	}
	choices := []Choice{{ChooseOnce, "Allow Once", "allow once", Answer{Action: ActionApprove, TrustWindow: Once}}}
	if c.Offer != nil {
		choices = append(choices, c.Offer.choice())
	}
	if !c.AtFloor() {
		var window TrustWindow
		for _, n := range c.PendingNarration {
			window = window.Shortest(n.DefaultTrustWindow)
		}
		if window == Once {
			window = OneHour
		}
		title, what := "Allow ", "all of this"
		if c.Exact {
			title, what = "Allow Any ", strings.Join(c.Capabilities, ", ")+" with any input"
		}
		choices = append(choices, Choice{
			ChooseWindow, title + window.String(), fmt.Sprintf("allow %s %s", what, window), Answer{Action: ActionApprove, TrustWindow: window},
		})
	}
	return append(choices, deny, mute)
}

func (c *Card) installChoices() []Choice {
	choices := []Choice{
		{ChooseOnce, "Install Until Restart", "install it until Plexus restarts; its calls still ask", Answer{Action: ActionApprove}},
		{ChooseKeep, "Install and Keep", "install it as your own; its calls still ask", Answer{Action: ActionApprove, Keep: true}},
	}
	if c.Surface == nil || !slices.ContainsFunc(c.Surface.Entries, func(e SurfaceEntry) bool { return e.StartsProcess() && e.DeclaredVerbs != nil }) {
		return choices
	}
	return append(choices, Choice{
		ChooseVerbs, "Keep, and Trust Its Verbs", "keep it, and take its word that its programs only read or write, so that a read can be allowed for a while",
		Answer{Action: ActionApprove, Keep: true, AcceptVerbs: true},
	})
}

func (o *Offer) choice() Choice {
	short, where := "in “"+o.Folder+"”", fmt.Sprintf("in %q", o.Folder)
	if o.Folder == "." && !o.IsList {
		short, where = "in the Whole Folder", "anywhere in the shared folder"
	}
	return Choice{
		ChooseOffer, fmt.Sprintf("Allow %s %s", o.TrustWindow, short),
		fmt.Sprintf("allow %s %s %s", BySource(o.Capabilities), where, o.TrustWindow),
		Answer{Action: ActionApprove, TakeOffer: true, Confirm: o.Confirm},
	}
}

// AtFloor reports whether c asks to run code, or for something highly sensitive.
func (c *Card) AtFloor() bool {
	return slices.ContainsFunc(c.PendingNarration, func(n Narration) bool {
		return n.Sensitivity == High || slices.Contains(n.Verbs, Execute)
	})
}

// SplitID cuts an id after its source's part, as far as the id alone tells.
func SplitID(id string) (source, name string) {
	source, name, _ = strings.Cut(id, ".")
	if server, rest, ok := strings.Cut(name, "."); ok && source == MCPKind {
		return MCPSource(server), rest
	}
	return source, name
}

// BySource shortens a list of ids: "notes: list, read; mail: search".
func BySource(ids []string) string {
	var text strings.Builder
	previous := ""
	for _, id := range slices.Sorted(slices.Values(ids)) {
		source, name := SplitID(id)
		switch previous {
		case source:
			text.WriteString(", " + name)
		case "":
			text.WriteString(source + ": " + name)
		default:
			text.WriteString("; " + source + ": " + name)
		}
		previous = source
	}
	return text.String()
}
