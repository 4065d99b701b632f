package desktop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

// rows returns an item for each of the first few things, and then counts the rest.
func rows[T any](things []T, most int, ifNone, command string, item func(T) Item) []Item {
	if len(things) == 0 {
		return []Item{{Title: ifNone}}
	}
	var items []Item
	for _, thing := range things[:min(len(things), most)] {
		items = append(items, item(thing))
	}
	if len(things) > most {
		items = append(items, Item{Title: fmt.Sprintf("%d more: plexus %s lists all", len(things)-most, command)})
	}
	return items
}

// grantGroup is an agent's grants of one source that have the same terms.
type grantGroup struct {
	wire.StandingGrant
	ids []string
}

// grouped takes grants by agent and capability, as the ledger has them.
func grouped(grants []wire.StandingGrant) []*grantGroup {
	type terms struct {
		agent, source, constraint string
		ends                      wire.Time
	}
	var groups []*grantGroup
	byTerms := map[terms]*grantGroup{}
	for _, g := range grants {
		source, _ := wire.SplitID(g.CapabilityID)
		key := terms{g.AgentID, source, g.Constraint.Key(), g.ExpiresAt}
		if byTerms[key] == nil {
			byTerms[key] = &grantGroup{StandingGrant: g}
			groups = append(groups, byTerms[key])
		}
		byTerms[key].ids = append(byTerms[key].ids, g.CapabilityID)
	}
	return groups
}

func (g *grantGroup) item(prefix string, now wire.Time) Item {
	what, left := prefix+wire.BySource(g.ids), "until revoked"
	if g.Constraint != nil {
		what += ", " + g.Constraint.String()
	}
	if g.TrustWindow != wire.UntilRevoked {
		left = wire.Span(max(time.Minute, g.ExpiresAt.Sub(now).Round(time.Minute))) + " left"
	}
	revoke := Item{Title: "Revoke", Action: Action{Revoke, g.AgentID, strings.Join(g.ids, " ")}}
	return Item{Title: plain.Line(what, lineWidth) + " (" + left + ")", Items: []Item{revoke}}
}

func grantsWhere(v View, keep func(*wire.StandingGrant) bool) []*grantGroup {
	var kept []wire.StandingGrant
	for i := range v.Grants {
		if keep(&v.Grants[i]) {
			kept = append(kept, v.Grants[i])
		}
	}
	return grouped(kept)
}

func approvedItem(v View) Item {
	unused := grantsWhere(v, func(g *wire.StandingGrant) bool { return !g.Standing })
	return only(len(unused) > 0, Item{
		Title: fmt.Sprintf("Approved, Not Yet Run (%d)", len(unused)),
		Items: rows(unused, shownRows, "", "grants", func(g *grantGroup) Item { return g.item(g.AgentID+", ", v.Now) }),
	})
}

func agentsItem(v View) Item {
	return Item{Title: "Agents", Items: rows(v.Agents, shownAgents, "None yet", "agents", func(agent wire.Agent) Item {
		groups := grantsWhere(v, func(g *wire.StandingGrant) bool { return g.Standing && g.AgentID == agent.AgentID })
		return Item{Title: agent.AgentID, Items: append(
			[]Item{
				{Title: "Revoke Its Grants", Action: Action{Verb: Revoke, ID: agent.AgentID}},
				{Title: "Disconnect It", Action: Action{Verb: Disconnect, ID: agent.AgentID}},
			},
			rows(groups, shownRows, "It asks for everything", "grants", func(g *grantGroup) Item { return g.item("", v.Now) })...,
		)}
	})}
}

// activityItem lists the writes that can be undone apart, so that no flood of reads
// can push them out.
func activityItem(v View) Item {
	line := func(at wire.Time, agent, capability, target string) string {
		return plain.Line(fmt.Sprintf("%s %s: %s %s", at.Std().Local().Format("15:04"), cmp.Or(agent, "someone"), capability, plain.Path(target, 40)), 2*lineWidth)
	}
	var items []Item
	for _, w := range v.Undoable {
		undo := Item{Title: "Undo", Action: Action{Verb: Undo, ID: w.AuditID}}
		items = append(items, Item{Title: line(w.At, w.AgentID, w.CapabilityID, w.Target), Items: []Item{undo}})
	}
	ended := map[string]bool{}
	calls := slices.DeleteFunc(slices.Clone(v.Calls), func(r wire.Record) bool {
		shown := ended[r.AuditID] || r.Detail.Undo == "kept" || r.Outcome == wire.OutcomePending
		ended[r.AuditID] = r.AuditID != ""
		return shown
	})
	for _, r := range calls[:min(len(calls), shownCalls)] {
		title := line(r.At, r.AgentID, r.CapabilityID, r.Detail.Target)
		if r.Outcome != wire.OutcomeOK {
			title += " (" + strings.ReplaceAll(string(r.Outcome), "_", " ") + ")"
		}
		items = append(items, Item{Title: title})
	}
	return Item{Title: "Recent Activity", Items: rows(items, len(items), "Nothing yet", "", func(item Item) Item { return item })}
}

func sourcesItem(v View) Item {
	return Item{Title: "Sources", Items: rows(v.Sources, shownAgents, "None yet", "sources", func(s wire.Source) Item {
		state, turn := string(s.Health.Status), Item{Title: "Stop Sharing", Action: Action{Verb: DisableSource, ID: s.ID}}
		if !s.Enabled {
			state, turn = "not shared", Item{Title: "Share Again", Action: Action{Verb: EnableSource, ID: s.ID}}
		}
		return Item{Title: s.Label + ": " + state, Items: append(paragraph(s.Health.Detail), turn)}
	})}
}
