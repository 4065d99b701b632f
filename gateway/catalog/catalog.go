// Package catalog turns configured sources into the entries that calls name.
package catalog

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sync"
)

// Catalog is a set of mounted sources. It is never changed.
type Catalog struct {
	sources map[string]*Source
	entries map[string]*Entry
	sorted  []*Entry
	names   func() names
}

// New returns the catalog of the given sources.
func New(sources iter.Seq[*Source]) *Catalog {
	c := &Catalog{sources: map[string]*Source{}, entries: map[string]*Entry{}}
	c.names = sync.OnceValue(c.nameAll)
	for s := range sources {
		c.sources[s.Config.ID] = s
		for _, e := range s.Entries {
			c.entries[e.ID] = e
		}
	}
	links := linker{c.entries, map[string]bool{}}
	for _, s := range c.Sources() {
		for _, e := range s.Entries {
			if e.IsWorkflow() {
				_, _ = links.link(e.ID) // the entry keeps the error
			}
			c.attach(e)
		}
	}
	c.sorted = slices.SortedFunc(maps.Values(c.entries), func(a, b *Entry) int { return cmp.Compare(a.ID, b.ID) })
	return c
}

// attach lists a skill on the entries of other sources that it explains.
func (c *Catalog) attach(skill *Entry) {
	for _, id := range skill.Capability.Explains {
		if e := c.entries[id]; e != nil && e.Source != skill.Source {
			explained := *e
			explained.view.Skills = append(slices.Clone(e.view.Skills), skill.ref())
			c.entries[id] = &explained
		}
	}
}

// With returns c with the source of that id replaced by s, or removed if s is nil.
func (c *Catalog) With(id string, s *Source) *Catalog {
	sources := slices.DeleteFunc(c.Sources(), func(other *Source) bool { return other.Config.ID == id })
	if s != nil {
		sources = append(sources, s)
	}
	return New(slices.Values(sources))
}

// Entry returns the entry with that id, or nil.
func (c *Catalog) Entry(id string) *Entry { return c.entries[id] }

// Entries returns all entries by id. The caller must not change the slice.
func (c *Catalog) Entries() []*Entry { return c.sorted }

// Source returns the source with that id, or nil.
func (c *Catalog) Source(id string) *Source { return c.sources[id] }

// Sources returns all sources by id.
func (c *Catalog) Sources() []*Source {
	return slices.SortedFunc(maps.Values(c.sources), func(a, b *Source) int { return cmp.Compare(a.Config.ID, b.Config.ID) })
}
