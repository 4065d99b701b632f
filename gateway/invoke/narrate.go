package invoke

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

// The most that a source's label and a target take up, so that the line always
// has room for who asks and for what.
const (
	maxLineLabel     = 24
	maxQuotedLabel   = 120
	minLineTarget    = 16
	maxSummaryTarget = 300
)

// narrate writes the gateway's account of one request. None of it is the agent's
// own wording, except the target and the label of an extension or a server, which are quoted.
func narrate(agent string, ask ask, seen sighting, window wire.TrustWindow) wire.Narration {
	view := ask.Entry.View()
	n := wire.Narration{
		ID: view.ID, Verbs: view.Grants, Provenance: view.Provenance, Sensitivity: view.Sensitivity, DefaultTrustWindow: window,
	}
	label := ask.Entry.Source.Config.Label
	if view.Provenance == wire.Extension || view.MCP != nil {
		view.Label = "“" + unquotable.Replace(plain.Line(view.Label, maxQuotedLabel)) + "”"
	}
	switch {
	case seen.named != "":
		// The agent sees this too, so it says nothing that the source found out:
		// not where the path leads, whether the file exists, or the size of the change.
		n.Summary, n.NotificationLine = callOnTarget(agent, ask.Entry.Capability.Target.Action, seen.named, label, "")
	case ask.in != nil:
		n.Summary = fmt.Sprintf("%s wants to call %s (%s) in %s.", agent, view.ID, view.Label, label)
		n.NotificationLine = plain.Line(strings.TrimSuffix(n.Summary, "."), wire.MaxLine)
	default:
		verb, reach := "asks for", ask.Constraint.String()
		if ask.renewal {
			verb = "asks to renew"
		}
		if window == wire.Once {
			reach = "one call, " + reach
		}
		n.Summary = fmt.Sprintf("%s %s %s (%s) in %s: %s.", agent, verb, view.ID, view.Label, label, reach)
		n.NotificationLine = plain.Line(fmt.Sprintf("%s %s %s: %s", agent, verb, view.ID, reach), wire.MaxLine)
	}
	if n.Members = ask.Entry.AllMembers(); len(n.Members) > 0 {
		n.Summary += " That runs " + wire.InOrder(n.Members) + "."
	}
	return n
}

// narrateForOwner returns n with what the source found out: the real target, and
// the kind and size of the change.
func narrateForOwner(n wire.Narration, agent string, ask ask, seen sighting) wire.Narration {
	if seen.named == "" && seen.target == "" {
		return n
	}
	aside := seen.Size
	switch {
	case seen.problem != "":
		aside = "would fail"
	case !seen.undoable && !ask.Entry.Target.OnlyReads():
		aside = strings.TrimPrefix(aside+", no undo", ", ")
	}
	action := cmp.Or(seen.Action, ask.Entry.Capability.Target.Action)
	n.Summary, n.NotificationLine = callOnTarget(agent, action, cmp.Or(seen.target, seen.named), ask.Entry.Source.Config.Label, aside)
	return n
}

// unquotable keeps a name from closing its own quotation and going on as if it
// were the gateway's words.
var unquotable = strings.NewReplacer("“", "'", "”", "'", `"`, "'")

func callOnTarget(agent, action, target, label, aside string) (summary, line string) {
	if aside != "" {
		aside = " (" + aside + ")"
	}
	sentence := func(label string, room int) string {
		if target == "." {
			return fmt.Sprintf("%s wants to %s %s%s", agent, action, label, aside)
		}
		return fmt.Sprintf("%s wants to %s “%s” in %s%s", agent, action, plain.Path(unquotable.Replace(target), room), label, aside)
	}
	short := plain.Line(label, maxLineLabel)
	rest := utf8.RuneCountInString(fmt.Sprintf("%s wants to %s “” in %s%s", agent, action, short, aside))
	return sentence(label, maxSummaryTarget) + ".", plain.Line(sentence(short, max(minLineTarget, wire.MaxLine-rest)), wire.MaxLine)
}
