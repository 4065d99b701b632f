package client

import (
	"context"
	"net/http"
	"net/url"

	"plexus/gateway/wire"
)

// Discover returns what a gateway says of itself to anyone.
func Discover(ctx context.Context, base wire.BaseURL) (wire.Discovery, error) {
	return send[wire.Discovery](ctx, request{base: base, method: http.MethodGet, path: wire.PathDiscovery})
}

// Plugin returns the agent's plugin, for a launcher whose SHA-256 is engine.
func (a *Agent) Plugin(ctx context.Context, engine string) (wire.Plugin, error) {
	return ask[wire.Plugin](ctx, a, http.MethodGet, wire.IntegrationPath(a.AgentID, wire.PartPlugin)+"?engine="+url.QueryEscape(engine), nil)
}

// Integration says how an agent's plugin is installed in host, or for "" in the likeliest.
func (o Owner) Integration(ctx context.Context, agentID string, host wire.PluginHost) (wire.Integration, error) {
	r := o.request(http.MethodGet, "", nil)
	r.path = wire.IntegrationPath(agentID, "") + "?client=" + url.QueryEscape(string(host))
	return send[wire.Integration](ctx, r)
}
