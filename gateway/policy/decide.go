package policy

import (
	"cmp"
	"slices"

	"plexus/gateway/wire"
)

// Request is a call, as far as rules care.
type Request struct {
	// Chain is the caller, then each actor that it acts for.
	Chain      []Actor
	Entrypoint Entrypoint
	Session    string
	BoundNodes []string
	Target     Target
	// Input is nil to ask whether any input at all could pass.
	Input Input
	Now   wire.Time
}

// Verdict is what happens to a call.
type Verdict int

// The verdicts, from strict to lenient.
const (
	Deny Verdict = iota
	Ask
	Allow
)

func (v Verdict) String() string { return [...]string{"deny", "ask", "allow"}[v] }

// Cause is the step of [Decide] that settled a call.
type Cause int

// The causes.
const (
	Incomplete Cause = iota
	Hidden
	Denied
	NoRule
	RuleAsks
	Floor
	Allowed
)

// Decision is a verdict with its evidence.
type Decision struct {
	Verdict Verdict
	Cause   Cause
	// Rule is nil where no rule took part.
	Rule *Rule
}

// Decide judges a call. The order of the rules never matters.
//
// A hidden target is refused. Then every actor of the chain must pass, and the
// strictest of their decisions stands.
func Decide(rules *Index, req *Request) Decision {
	if len(req.Chain) == 0 || req.Entrypoint == "" || req.Target.Capability == "" {
		return Decision{Deny, Incomplete, nil}
	}
	if req.Target.Hidden {
		return Decision{Deny, Hidden, nil}
	}
	strictest := decideFor(req.Chain[0], rules, req)
	for _, actor := range req.Chain[1:] {
		if d := decideFor(actor, rules, req); d.Verdict < strictest.Verdict {
			strictest = d
		}
	}
	return strictest
}

// decideFor judges one actor: any deny refuses; no allow refuses; the most
// specific allow wins, a tie going to the stricter; then the floor.
func decideFor(actor Actor, rules *Index, req *Request) Decision {
	if actor.Kind == "" || actor.ID == "" {
		return Decision{Deny, Incomplete, nil}
	}
	var deny, asker, opener *Rule
	covered := false
	for r := range rules.Candidates(actor, req.Target.Capability) {
		if r.Miss(actor, req) != "" {
			continue
		}
		if r.Effect != wire.Allow {
			if r.Constraint == nil || (req.Input != nil && !excludes(r.Constraint, req.Input)) {
				deny = winner(deny, r, req)
			}
			continue
		}
		holds := req.Input == nil || Holds(r.Constraint, req.Input)
		covered = covered || holds
		switch {
		case r.asksFor(&req.Target):
			// It keeps its say where its constraint misses. Otherwise adding a
			// constraint could uncover a laxer rule, and so widen.
			asker = winner(asker, r, req)
		case holds:
			opener = winner(opener, r, req)
		}
	}
	switch {
	case deny != nil:
		return Decision{Deny, Denied, deny}
	case !covered:
		return Decision{Deny, NoRule, nil}
	case opener != nil && (asker == nil || specificity(opener, req) > specificity(asker, req)):
		return Decision{Allow, Allowed, opener}
	case req.Target.AtFloor():
		return Decision{Ask, Floor, asker}
	default:
		return Decision{Ask, RuleAsks, asker}
	}
}

func (r *Rule) asksFor(t *Target) bool {
	return r.Asks() || t.AlwaysAsks || (t.AtFloor() && !r.LiftsFloor)
}

// winner picks the more specific rule. Between equals it picks the one that
// lasts longer, and then by id, so that the choice is stable.
func winner(best, r *Rule, req *Request) *Rule {
	if best == nil {
		return r
	}
	order := cmp.Or(
		cmp.Compare(specificity(r, req), specificity(best, req)),
		cmp.Or(r.ExpiresAt, wire.Forever).Compare(cmp.Or(best.ExpiresAt, wire.Forever)),
		cmp.Compare(best.ID, r.ID),
	)
	if order > 0 {
		return r
	}
	return best
}

// specificity ranks a matching rule. A subset rule ranks below every other, so
// that a grant answers its ask. Then an exact actor counts most, then an exact
// node, an exact capability and a narrow session scope.
func specificity(r *Rule, req *Request) int {
	score := 0
	for _, specific := range [...]bool{
		r.Origin != FromSubset,
		len(r.ActorIDs) > 0,
		slices.Contains(r.Nodes, Glob(req.Target.Node)),
		slices.Contains(r.Capabilities, Glob(req.Target.Capability)),
		r.SessionScope == CurrentSession,
		r.SessionScope != AnySession,
	} {
		score <<= 1
		if specific {
			score |= 1
		}
	}
	return score
}

// Standing returns the allows under which the caller could call without asking,
// each for the inputs that its constraint admits.
func Standing(rules *Index, req *Request) []*Rule {
	anyInput := *req
	anyInput.Input = nil
	if Decide(rules, &anyInput).Verdict != Allow {
		return nil
	}
	var standing []*Rule
	for _, r := range rules.Naming(req.Chain[0], req.Target.Capability) {
		if r.Effect == wire.Allow && r.Miss(req.Chain[0], req) == "" && !r.asksFor(&req.Target) {
			standing = append(standing, r)
		}
	}
	return standing
}
