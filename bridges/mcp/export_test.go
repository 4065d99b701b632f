package mcp

import "plexus/gateway/source"

// AgeLists makes each connection's list of tools as old as one may be.
func AgeLists(opened source.Source) {
	for _, s := range opened.(*server).pool.slots {
		s.conn.tools.mu.Lock()
		s.conn.tools.latest.begun = s.conn.tools.latest.begun.Add(-listLifetime)
		s.conn.tools.mu.Unlock()
	}
}
