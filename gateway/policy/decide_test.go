package policy_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"plexus/gateway/policy"
	"plexus/gateway/wire"
)

func TestTheMostSpecificAllowDecides(t *testing.T) {
	allow := func(origin policy.Origin, actor string, glob policy.Glob, approval policy.Approval) *policy.Rule {
		r := &policy.Rule{
			ID: fmt.Sprint(origin, actor, glob, approval), Origin: origin, Effect: wire.Allow, Capabilities: []policy.Glob{glob}, Approval: approval,
		}
		if actor != "" {
			r.ActorIDs = []string{actor}
		}
		return r
	}
	const open, asks, written = policy.Never, policy.Always, policy.FromPolicy
	subset := allow(policy.FromSubset, "x", "n.write", asks)
	denyPrivate := &policy.Rule{Effect: wire.Deny, Capabilities: []policy.Glob{"**"}, Constraint: wire.Under("folder", "Private")}
	for name, c := range map[string]struct {
		rules []*policy.Rule
		want  policy.Verdict
	}{
		"no rule":                       {nil, policy.Deny},
		"a subset asks":                 {[]*policy.Rule{subset}, policy.Ask},
		"any allow outranks a subset":   {[]*policy.Rule{subset, allow(written, "", "**", open)}, policy.Allow},
		"an exact actor outranks an id": {[]*policy.Rule{allow(written, "x", "n.*", asks), allow(written, "", "n.write", open)}, policy.Ask},
		"an exact id outranks a glob":   {[]*policy.Rule{allow(written, "x", "n.*", asks), allow(written, "x", "n.write", open)}, policy.Allow},
		"a tie goes to the stricter":    {[]*policy.Rule{allow(written, "x", "n.*", asks), allow(written, "x", "*.write", open)}, policy.Ask},
		"an unknown mode asks":          {[]*policy.Rule{allow(written, "x", "n.write", "sometimes")}, policy.Ask},
		"no field, no way round a deny": {[]*policy.Rule{allow(written, "x", "n.write", open), denyPrivate}, policy.Deny},
	} {
		req := &policy.Request{
			Chain: []policy.Actor{{Kind: policy.Agent, ID: "x"}}, Entrypoint: policy.AgentTool, Now: now, Input: fields{},
			Target: policy.Target{Capability: "n.write", Verbs: []wire.Verb{wire.Write}, Risk: wire.Elevated},
		}
		assert.Equal(t, c.want, decide(c.rules, req).Verdict, name)
	}
	assert.Equal(t, policy.Deny, decide([]*policy.Rule{allow(written, "", "**", open)}, &policy.Request{}).Verdict)
}

func TestAStarStaysInsideOneSegment(t *testing.T) {
	for _, c := range []struct {
		glob policy.Glob
		id   string
		want bool
	}{
		{"n.*", "n.read", true}, {"n.*", "n.sub.read", false}, {"n.*", "n/read", false}, {"*", "n.read", false},
		{"local/*/n.re*", "local/pi/n.read", true}, {"n.r?ad*", "n.read", false}, {"n.[r]*", "n.read", false}, {"**", "a/b.c", true},
	} {
		assert.Equal(t, c.want, c.glob.Match(c.id), "%s on %s", c.glob, c.id)
	}
}

func TestAPathPrefixMatchesWholeSegments(t *testing.T) {
	for path, want := range map[string]bool{
		"Work": true, "Work/a.md": true, "./Work//a.md": true,
		"Workshop/a.md": false, "Work/../a.md": false, "/Work/a.md": false, "../Work/a.md": false, "": false,
	} {
		assert.Equal(t, want, policy.Holds(wire.Under("path", "Work/"), fields{"path": path}), path)
	}
	assert.False(t, policy.Holds(wire.Under("path", "."), fields{}))
}
