package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plexus/gateway/wire"
)

// Input is a call's input, as far as constraints read it.
type Input interface {
	// Field returns the string, number or boolean at a dotted path.
	Field(path string) (wire.Scalar, bool)
}

// Redirect returns in with one field replaced. It lets a path be judged again
// by where it really leads.
func Redirect(in Input, field, value string) Input { return redirected{in, field, value} }

type redirected struct {
	Input
	field, value string
}

func (r redirected) Field(path string) (wire.Scalar, bool) {
	if path == r.field {
		return wire.Text(r.value), true
	}
	return r.Input.Field(path)
}

// Holds reports whether in satisfies every clause of c. No constraint holds for
// every input.
func Holds(c *wire.Constraint, in Input) bool { return c == nil || all(c, in, false) }

// excludes reports whether in is known to lie outside c. A deny uses it, so
// that leaving a field out is no way around the deny.
func excludes(c *wire.Constraint, in Input) bool { return !all(c, in, true) }

// all reports whether every clause holds. One whose field is missing counts as
// ifMissing.
func all(c *wire.Constraint, in Input, ifMissing bool) bool {
	clause := func(field string, test func(wire.Scalar) bool) bool {
		value, ok := in.Field(field)
		if !ok {
			return ifMissing
		}
		return test(value)
	}
	if p := c.PathPrefix; p != nil &&
		!clause(p.Field, func(v wire.Scalar) bool { return v.IsString && underAny(v.Text, p.Allow) }) {
		return false
	}
	if a := c.Allow; a != nil &&
		!clause(a.Field, func(v wire.Scalar) bool { return v.IsString && slices.Contains(a.Values, v.Text) }) {
		return false
	}
	for _, m := range c.Match {
		if !clause(m.Field, func(v wire.Scalar) bool { return matches(m, v) }) {
			return false
		}
	}
	return true
}

func matches(m wire.Match, v wire.Scalar) bool {
	if m.Op == wire.OpPrefix {
		return m.Value != nil && v.IsString && strings.HasPrefix(v.Text, m.Value.Text)
	}
	return slices.Contains(m.Operands(), v)
}

func underAny(name string, folders []string) bool {
	name = path.Clean(name)
	return filepath.IsLocal(name) && slices.ContainsFunc(folders, func(folder string) bool {
		folder = path.Clean(folder)
		return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
	})
}

// Within reports whether inner provably admits no input that outer refuses. It
// compares like clauses only, so a "no" may be too cautious; a "yes" is sure.
func Within(inner, outer *wire.Constraint) bool {
	if outer == nil || inner == nil {
		return outer == nil
	}
	if o, i := outer.PathPrefix, inner.PathPrefix; o != nil &&
		(i == nil || i.Field != o.Field || !every(i.Allow, func(f string) bool { return underAny(f, o.Allow) })) {
		return false
	}
	if o, i := outer.Allow, inner.Allow; o != nil &&
		(i == nil || i.Field != o.Field || !every(i.Values, func(v string) bool { return slices.Contains(o.Values, v) })) {
		return false
	}
	return every(outer.Match, func(o wire.Match) bool {
		return slices.ContainsFunc(inner.Match, func(i wire.Match) bool {
			return i.Field == o.Field && (i.Op != wire.OpPrefix || o.Op == wire.OpPrefix) &&
				every(i.Operands(), func(v wire.Scalar) bool { return matches(o, v) })
		})
	})
}

func every[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(v T) bool { return !test(v) })
}
