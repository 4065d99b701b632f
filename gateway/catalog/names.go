package catalog

import (
	"cmp"
	"slices"
	"strings"

	"plexus/gateway/keyring"
	"plexus/gateway/wire"
)

// MaxMCPName leaves room for what clients put before a tool's name, within the least of
// their limits.
const MaxMCPName = 48

const suffixLength = 8

// mcpName is a tool's or a prompt's. Each kind has names of its own.
type mcpName struct {
	of   wire.Primitive
	name string
}

type names struct {
	byID   map[string]string
	byName map[mcpName]*Entry
}

// wanted returns the name that e has unless another entry has it, and whether that spells
// its own name exactly. It is empty for what has none, such as a resource.
func (e *Entry) wanted() (want mcpName, exact bool) {
	of, prefix, own := wire.Tool, "", e.ID
	if e.Origin != nil {
		of, prefix, own = e.Origin.Primitive, e.Source.Lister().ToolPrefix(), e.Origin.Name
	}
	if e.IsSkill() || (of != wire.Tool && of != wire.Prompt) {
		return mcpName{}, false
	}
	if prefix != "" {
		prefix += "_"
	}
	name := clientSafe(prefix + own)
	if name == "" || strings.HasPrefix(strings.ToLower(name), wire.FixedToolPrefix) {
		name = "x_" + name
	}
	if len(name) > MaxMCPName {
		name = suffixed(name, e.ID)
	}
	return mcpName{of, name}, strings.HasSuffix(name, own)
}

func clientSafe(name string) string {
	return strings.Map(func(r rune) rune {
		if (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z') || (r >= '0' && r <= '9') {
			return r
		}
		return '_'
	}, name)
}

func suffixed(name, id string) string {
	return name[:min(len(name), MaxMCPName-suffixLength-1)] + "_" + keyring.Fingerprint(id)[:suffixLength]
}

// claim names entries, and returns the names that had to take a suffix, sorted.
func (n names) claim(entries []*Entry) (lost []string) {
	type claim struct {
		entry *Entry
		want  mcpName
		rank  int
	}
	var claims []claim
	for _, e := range entries {
		if want, exact := e.wanted(); want.name != "" {
			claims = append(claims, claim{e, want, map[bool]int{false: 1}[exact]})
		}
	}
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Or(a.rank-b.rank, cmp.Compare(a.entry.ID, b.entry.ID)) })
	for _, c := range claims {
		e, name := c.entry, c.want
		taken := func() bool { return n.byName[name] != nil && n.byName[name].ID != e.ID }
		for taken() || (name == c.want && e.keepsSuffix(name.name)) {
			name.name = suffixed(name.name, e.ID+strings.TrimPrefix(name.name, c.want.name))
		}
		if n.byID[e.ID], n.byName[name] = name.name, e; name != c.want {
			lost = append(lost, suffixed(c.want.name, e.ID))
		}
	}
	slices.Sort(lost)
	return lost
}

// keepsSuffix reports whether e has found that name taken before.
func (e *Entry) keepsSuffix(wanted string) (kept bool) {
	if len(e.Source.Suffixed) > 0 {
		_, kept = slices.BinarySearch(e.Source.Suffixed, suffixed(wanted, e.ID))
	}
	return kept
}

func (c *Catalog) nameAll() names {
	n := names{make(map[string]string, len(c.entries)), make(map[mcpName]*Entry, len(c.entries))}
	all := slices.Clone(c.sorted)
	for _, s := range c.sources {
		all = append(all, s.Away...)
	}
	n.claim(all)
	return n
}

// Suffixes returns what [Source.Suffixed] must be for s to join c and take no name from an
// entry that has it. Stored, it keeps each name with its entry whatever comes or goes later.
func (c *Catalog) Suffixes(s *Source) []string {
	return c.nameAll().claim(slices.Concat(s.Entries, s.Away))
}

// MCPName returns the name of a tool or a prompt over MCP, or "" for any other entry.
func (c *Catalog) MCPName(id string) string { return c.names().byID[id] }

// ByMCPName returns the tool or the prompt of that name, or nil. It may be one that is away.
func (c *Catalog) ByMCPName(of wire.Primitive, name string) *Entry {
	return c.names().byName[mcpName{of, name}]
}
