package gateway_test

import "testing"

func TestAServerCannotHandOverTheGatewaysCredentials(t *testing.T) {
	s := newShelf(t)
	s.add("x", "x", tool("echo", readOnly))
	helper, other := s.Connect("helper", "mcp.x.echo"), s.Connect("other")
	helper.Call("mcp.x.echo", object("found", "key: "+s.Key+", "+other.PAT+" and plx_agent_…")).
		Is("mcpResult.found", "key: [secret], [secret] and plx_agent_…")
}
