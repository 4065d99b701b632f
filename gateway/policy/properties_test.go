package policy_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"plexus/gateway/policy"
	"plexus/gateway/wire"
)

// The runs are the same every time, unless -rapid.seed or -rapid.checks says otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var now = wire.At(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC))

// fields is an input of strings.
type fields map[string]string

func (f fields) Field(path string) (wire.Scalar, bool) {
	value, ok := f[path]
	return wire.Text(value), ok
}

// The generators draw from a small world, so that rules and requests often meet.

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "pick") }

// mostly returns the zero value, which restricts nothing, three times in four.
func mostly[T any](t *rapid.T, choices ...T) T {
	var zero T
	if rapid.IntRange(0, 3).Draw(t, "restrict") < 3 {
		return zero
	}
	return pick(t, choices...)
}

var paths = []string{"a", "a/b", "a/b/c", "ab", "b", "a/../b", "../a", "."}

func drawConstraint(t *rapid.T) *wire.Constraint {
	path := pick(t, "a", "a/b", "ab", "b", ".")
	return pick(t,
		wire.Under("path", path), wire.Under("path", path, "b"),
		&wire.Constraint{Allow: &wire.AllowList{Field: "path", Values: []string{path}}},
		&wire.Constraint{Match: []wire.Match{{Field: "path", Op: pick(t, wire.OpEq, wire.OpPrefix), Value: new(wire.Text(path))}}},
		&wire.Constraint{Match: []wire.Match{{Field: "path", Op: wire.OpIn, Values: []wire.Scalar{wire.Text(path), wire.Text("b")}}}},
		wire.Under("other", path),
	)
}

func drawRule(t *rapid.T, id int) *policy.Rule {
	return &policy.Rule{
		ID:           fmt.Sprint("rule", id),
		Origin:       pick(t, policy.FromSubset, policy.FromGrant, policy.FromPolicy),
		Effect:       pick(t, wire.Allow, wire.Allow, wire.Allow, wire.Allow, wire.Allow, wire.Deny),
		ActorKinds:   mostly(t, []policy.ActorKind{policy.Agent}, []policy.ActorKind{policy.Plugin}),
		ActorIDs:     pick(t, nil, []string{"x"}, []string{"x", "y"}),
		Entrypoints:  mostly(t, []policy.Entrypoint{policy.AgentTool}, []policy.Entrypoint{policy.REST}),
		Nodes:        mostly(t, []policy.Glob{"pi"}, []policy.Glob{"*"}),
		Capabilities: []policy.Glob{pick[policy.Glob](t, "n.read", "n.*", "**", "*.read", "n.re*", "n.*.read", "m.read")},
		Verbs:        mostly(t, []wire.Verb{wire.Read}, []wire.Verb{wire.Read, wire.Write}),
		Constraint:   mostly(t, drawConstraint(t)),
		SessionScope: mostly(t, policy.CurrentSession, policy.BoundNodes),
		Session:      "s",
		MaxRisk:      mostly(t, wire.Low, wire.Elevated),
		Approval:     pick(t, policy.Never, policy.WhenDeclared, policy.Always),
		LiftsFloor:   mostly(t, true),
		ExpiresAt:    mostly(t, now, now.Add(time.Hour), now.Add(wire.Day)),
		Descriptor:   mostly(t, "now", "now", "before"),
		Suspended:    mostly(t, false, false, true),
	}
}

func drawCase(t *rapid.T) ([]*policy.Rule, *policy.Request) {
	rules := make([]*policy.Rule, rapid.IntRange(1, 8).Draw(t, "rules"))
	for i := range rules {
		rules[i] = drawRule(t, i)
	}
	chain := []policy.Actor{{Kind: policy.Agent, ID: "x"}}
	return rules, &policy.Request{
		Chain: append(chain, mostly(t, []policy.Actor{{Kind: policy.Plugin, ID: "y"}})...), Entrypoint: policy.AgentTool,
		Session: pick(t, "s", "s", "other"), Now: now, Input: fields{"path": pick(t, paths...)},
		Target: policy.Target{
			Node: mostly(t, "pi"), Capability: pick(t, "n.read", "n.read", "n.sub.read"), Descriptor: "now",
			Verbs: []wire.Verb{pick(t, wire.Read, wire.Read, wire.Write, wire.Execute)},
			Risk:  pick(t, wire.Low, wire.Low, wire.Elevated, wire.High), AlwaysAsks: mostly(t, false, true),
		},
	}
}

func decide(rules []*policy.Rule, req *policy.Request) policy.Decision {
	return policy.Decide(policy.NewIndex(slices.Values(rules)), req)
}

// forAll checks a property, and that the cases met every verdict: a property that
// saw only denials would have shown little.
func forAll(t *testing.T, property func(t *rapid.T, rules []*policy.Rule, req *policy.Request, d policy.Decision)) {
	t.Helper()
	met := map[policy.Verdict]int{}
	rapid.Check(t, func(t *rapid.T) {
		rules, req := drawCase(t)
		d := decide(rules, req)
		met[d.Verdict]++
		property(t, rules, req, d)
	})
	for _, verdict := range []policy.Verdict{policy.Deny, policy.Ask, policy.Allow} {
		require.Greater(t, met[verdict], 50, verdict.String())
	}
}

func TestADenyAlwaysWins(t *testing.T) {
	forAll(t, func(t *rapid.T, rules []*policy.Rule, req *policy.Request, before policy.Decision) {
		deny := drawRule(t, len(rules))
		deny.Effect = wire.Deny
		after := decide(append(rules, deny), req)
		require.LessOrEqual(t, after.Verdict, before.Verdict)
		for _, actor := range req.Chain {
			if deny.Miss(actor, req) == "" && policy.Holds(deny.Constraint, req.Input) {
				require.Equal(t, policy.Deny, after.Verdict)
			}
		}
	})
}

func TestTheOrderOfRulesNeverMatters(t *testing.T) {
	forAll(t, func(t *rapid.T, rules []*policy.Rule, req *policy.Request, d policy.Decision) {
		require.Equal(t, d, decide(rapid.Permutation(rules).Draw(t, "order"), req))
	})
}

func TestAConstraintOnlyNarrows(t *testing.T) {
	forAll(t, func(t *rapid.T, rules []*policy.Rule, req *policy.Request, before policy.Decision) {
		for i, rule := range rules {
			if rule.Effect == wire.Allow && rule.Constraint == nil {
				narrowed := *rule
				narrowed.Constraint = drawConstraint(t)
				require.LessOrEqual(t, decide(slices.Replace(slices.Clone(rules), i, i+1, &narrowed), req).Verdict, before.Verdict)
			}
		}
	})
}

func TestOnlyALiveCoveringRuleAllowsAndTheFloorHolds(t *testing.T) {
	forAll(t, func(t *rapid.T, rules []*policy.Rule, req *policy.Request, d policy.Decision) {
		if d.Verdict == policy.Allow {
			require.False(t, d.Rule.Asks() || d.Rule.Suspended || d.Rule.Expired(now) || req.Target.AlwaysAsks)
			require.True(t, policy.Holds(d.Rule.Constraint, req.Input))
			require.True(t, d.Rule.LiftsFloor || !req.Target.AtFloor())
		}
		req.Target.Hidden = true
		require.Equal(t, policy.Deny, decide(rules, req).Verdict)
	})
}

func TestDelegationNeverWidens(t *testing.T) {
	forAll(t, func(t *rapid.T, rules []*policy.Rule, req *policy.Request, d policy.Decision) {
		for _, actor := range req.Chain {
			alone := *req
			alone.Chain = []policy.Actor{actor}
			require.LessOrEqual(t, d.Verdict, decide(rules, &alone).Verdict)
		}
	})
}

func TestTheIndexMissesNoRule(t *testing.T) {
	forAll(t, func(t *rapid.T, rules []*policy.Rule, req *policy.Request, _ policy.Decision) {
		found := slices.Collect(policy.NewIndex(slices.Values(rules)).Candidates(req.Chain[0], req.Target.Capability))
		for _, rule := range rules {
			if rule.Miss(req.Chain[0], req) == "" {
				require.Contains(t, found, rule)
			}
		}
	})
}

func TestWithinIsSure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inner, outer := drawConstraint(t), drawConstraint(t)
		require.True(t, policy.Within(inner, inner))
		for _, path := range paths {
			if in := (fields{"path": path}); policy.Within(inner, outer) && policy.Holds(inner, in) {
				require.True(t, policy.Holds(outer, in), path)
			}
		}
	})
}
