package invoke

import (
	"sync"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
)

// lingering remembers who has called each capability that keeps a process between
// calls, so that no such process outlives the access of anyone who set it to work.
type lingering struct {
	mu   sync.Mutex
	uses map[use]lastUse
}

// use is a capability as one actor has called it: by itself, or through one workflow.
type use struct{ actor, capability, called string }

type lastUse struct {
	entry *catalog.Entry
	pass  authority.Pass
}

func (l *lingering) note(c *call) {
	if c.entry.Capability.Release == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.uses == nil {
		l.uses = map[use]lastUse{}
	}
	l.uses[use{c.caller.Actor().ID, c.entry.ID, c.access.Pass.Capability()}] = lastUse{c.entry, c.access.Pass}
}

func (l *lingering) release(stopped func(authority.Pass) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, last := range l.uses {
		if stopped(last.pass) {
			last.entry.Capability.Release(key.actor)
			delete(l.uses, key)
		}
	}
}
