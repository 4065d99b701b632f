package policy

import (
	"path"
	"strings"
)

// Glob is a pattern for ids. A * stands for any text inside one segment, and
// never crosses a dot or a slash. ** alone matches every id.
type Glob string

const separators = "./"

// Match reports whether id fits g.
func (g Glob) Match(id string) bool {
	pattern := string(g)
	if pattern == id || pattern == "**" {
		return true
	}
	if !strings.Contains(pattern, "*") {
		return false
	}
	for {
		p, i := strings.IndexAny(pattern, separators), strings.IndexAny(id, separators)
		if p < 0 || i < 0 {
			return p == i && matchSegment(pattern, id)
		}
		if pattern[p] != id[i] || !matchSegment(pattern[:p], id[:i]) {
			return false
		}
		pattern, id = pattern[p+1:], id[i+1:]
	}
}

// literals keeps path.Match from giving a meaning to anything but the star.
var literals = strings.NewReplacer(`\`, `\\`, `?`, `\?`, `[`, `\[`)

func matchSegment(pattern, segment string) bool {
	ok, err := path.Match(literals.Replace(pattern), segment)
	return ok && err == nil
}

// stem returns the leading segments of g that hold no star, with the separator
// that follows them. For a glob with no star that is all of it.
func (g Glob) stem() string {
	fixed, _, starred := strings.Cut(string(g), "*")
	if !starred {
		return fixed
	}
	return fixed[:strings.LastIndexAny(fixed, separators)+1]
}

func matchAny(globs []Glob, id string) bool {
	for _, g := range globs {
		if g.Match(id) {
			return true
		}
	}
	return false
}
