package client

import (
	"context"
	"io"
	"net/http"

	"plexus/gateway/wire"
)

// OpenMCP returns a connection that speaks MCP as the agent, one message a line. ctx
// bounds only the opening.
func OpenMCP(ctx context.Context, credential Credential) (io.ReadWriteCloser, error) {
	r := request{base: credential.URL}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.base.At(wire.PathMCP), nil)
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {wire.MCPUpgrade}, "Authorization": {"Bearer " + credential.PAT}}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, r.unreachable(ctx, err)
	}
	if conn, ok := resp.Body.(io.ReadWriteCloser); ok && resp.StatusCode == http.StatusSwitchingProtocols {
		return conn, nil
	}
	defer resp.Body.Close()
	var refusal struct { // of JSON-RPC, with the gateway's own code as its data
		Error struct {
			Message string `json:"message"`
			Data    struct {
				Code wire.Code `json:"code"`
			} `json:"data"`
		} `json:"error"`
	}
	switch err := r.read(ctx, io.LimitReader(resp.Body, 1<<16), &refusal); {
	case err != nil:
		return nil, err
	case refusal.Error.Message == "":
		return nil, r.unreachable(ctx, errNotPlexus)
	}
	return nil, &wire.Error{Code: refusal.Error.Data.Code, Message: refusal.Error.Message}
}
