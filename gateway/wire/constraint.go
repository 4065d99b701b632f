package wire

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxConstraintBytes bounds a constraint, which rides in tokens and on cards.
const MaxConstraintBytes = 8 << 10

// Constraint narrows a grant to some inputs. Every clause must hold. A field is
// a dotted path into the input, and a missing field fails its clause.
type Constraint struct {
	PathPrefix *PathPrefix `json:"pathPrefix,omitzero"`
	Allow      *AllowList  `json:"allow,omitzero"`
	Match      []Match     `json:"match,omitempty"`
}

// PathPrefix holds for a path at or below one of Allow, by whole segments.
type PathPrefix struct {
	Field string   `json:"field"`
	Allow []string `json:"allow"`
}

// AllowList holds for a string that is one of Values.
type AllowList struct {
	Field  string   `json:"field"`
	Values []string `json:"values"`
}

// Match compares a field with Value (eq, prefix) or with Values (in).
type Match struct {
	Field  string   `json:"field"`
	Op     Op       `json:"op"`
	Value  *Scalar  `json:"value,omitzero"`
	Values []Scalar `json:"values,omitempty"`
}

// Op is the comparison of a [Match].
type Op string

// The comparisons.
const (
	OpEq     Op = "eq"
	OpPrefix Op = "prefix"
	OpIn     Op = "in"
)

// UnmarshalText accepts only the known comparisons.
func (o *Op) UnmarshalText(text []byte) error { return oneOf(o, text, OpEq, OpPrefix, OpIn) }

// Scalar is a JSON string, number or boolean. Numbers keep their exact digits.
type Scalar struct {
	Text     string
	IsString bool
}

// Text returns the scalar for a string.
func Text(s string) Scalar { return Scalar{Text: s, IsString: true} }

// MarshalJSONTo implements [json.MarshalerTo].
func (s Scalar) MarshalJSONTo(enc *jsontext.Encoder) error {
	if s.IsString {
		return enc.WriteToken(jsontext.String(s.Text))
	}
	return enc.WriteValue(jsontext.Value(s.Text))
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (s *Scalar) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '"', '0', 't', 'f':
		*s = Scalar{Text: token.String(), IsString: token.Kind() == '"'}
		return nil
	default:
		return badValue("must be a string, a number, true or false")
	}
}

// Under returns the constraint that keeps field at or below the given folders.
func Under(field string, folders ...string) *Constraint {
	return &Constraint{PathPrefix: &PathPrefix{Field: field, Allow: folders}}
}

// UnmarshalJSONFrom is strict on both planes: a misspelt clause that was merely
// ignored would leave a wider grant than its author meant.
func (c *Constraint) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	type fields Constraint
	if err := json.UnmarshalDecode(dec, (*fields)(c), json.RejectUnknownMembers(true)); err != nil {
		return err
	}
	return c.Validate()
}

// Validate reports a constraint that is empty, incomplete or too large.
func (c *Constraint) Validate() error {
	if c.PathPrefix == nil && c.Allow == nil && len(c.Match) == 0 {
		return badValue(`a constraint needs "pathPrefix", "allow" or "match"`)
	}
	if slices.Contains(c.Fields(), "") {
		return badValue(`every clause needs a "field"`)
	}
	if p := c.PathPrefix; p != nil {
		if len(p.Allow) == 0 {
			return badValue(`"pathPrefix" needs at least one folder in "allow"`)
		}
		for _, folder := range p.Allow {
			if !filepath.IsLocal(folder) {
				return badValue("%.100q is not a path relative to the shared folder", folder)
			}
		}
	}
	if c.Allow != nil && len(c.Allow.Values) == 0 {
		return badValue(`"allow" needs at least one of "values"`)
	}
	for _, m := range c.Match {
		if err := m.validate(); err != nil {
			return err
		}
	}
	if len(c.Key()) > MaxConstraintBytes {
		return badValue("a constraint may take at most %d bytes", MaxConstraintBytes)
	}
	return nil
}

func (m Match) validate() error {
	switch {
	case m.Op == "":
		return badValue(`a match needs an "op"`)
	case m.Op == OpIn && (len(m.Values) == 0 || m.Value != nil):
		return badValue(`"in" takes "values"`)
	case m.Op != OpIn && (m.Value == nil || len(m.Values) > 0):
		return badValue(`%q takes one "value"`, m.Op)
	case m.Op == OpPrefix && !m.Value.IsString:
		return badValue(`"prefix" takes a string`)
	}
	return nil
}

// Fields lists the input fields that c reads.
func (c *Constraint) Fields() []string {
	if c == nil {
		return nil
	}
	var fields []string
	if c.PathPrefix != nil {
		fields = append(fields, c.PathPrefix.Field)
	}
	if c.Allow != nil {
		fields = append(fields, c.Allow.Field)
	}
	for _, m := range c.Match {
		fields = append(fields, m.Field)
	}
	return fields
}

// Key returns a text that is equal for equal constraints, and empty for none.
func (c *Constraint) Key() string {
	if c == nil {
		return ""
	}
	data, _ := json.Marshal(c, jsontext.AllowInvalidUTF8(true)) // plain data: it cannot fail
	return string(data)
}

// String words c for the owner: `path under "Projects"`.
func (c *Constraint) String() string {
	if c == nil {
		return "any input"
	}
	var clauses []string
	if p := c.PathPrefix; p != nil {
		clauses = append(clauses, p.Field+" under "+either(p.Allow, func(f string) Scalar { return Text(path.Clean(f)) }))
	}
	if a := c.Allow; a != nil {
		clauses = append(clauses, a.Field+" is "+either(a.Values, Text))
	}
	for _, m := range c.Match {
		relation := " is "
		if m.Op == OpPrefix {
			relation = " starts with "
		}
		clauses = append(clauses, m.Field+relation+either(m.Operands(), func(s Scalar) Scalar { return s }))
	}
	return strings.Join(clauses, " and ")
}

// Operands returns the values that m compares with.
func (m Match) Operands() []Scalar {
	if m.Value != nil {
		return []Scalar{*m.Value}
	}
	return m.Values
}

func either[T any](values []T, scalar func(T) Scalar) string {
	words := make([]string, len(values))
	for i, v := range values {
		s := scalar(v)
		if words[i] = s.Text; s.IsString {
			words[i] = fmt.Sprintf("%q", s.Text)
		}
	}
	return strings.Join(words, " or ")
}
