package catalog

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/plain"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// Pins are what the owner has accepted of a [source.Lister], beside what it listed last.
// They are never changed.
type Pins struct {
	ProtocolVersion string `json:"protocolVersion,omitzero"`
	Accepted        []Pin  `json:"accepted,omitempty"`
	// Waiting is what is listed now, and is new or differs from its pin.
	Waiting []wire.Definition `json:"waiting,omitempty"`
	// Asking is set while the owner has a card for it, and Since is when it last changed.
	Asking bool      `json:"asking,omitzero"`
	Since  wire.Time `json:"since,omitzero"`
	// QuietUntil is when a server whose card was denied may next raise one.
	QuietUntil wire.Time `json:"quietUntil,omitzero"`
	// Withheld is what cannot be offered.
	Withheld []wire.Withheld `json:"withheld,omitempty"`
}

// Pin is an accepted definition.
type Pin struct {
	wire.Definition
	// Proposed is the verb that its hints stand for.
	Proposed wire.Verb `json:"proposed,omitzero"`
	// Away is set while it is not listed so. It keeps its name and its place in subsets.
	Away bool `json:"away,omitzero"`
}

type definitionKey struct {
	primitive wire.Primitive
	name      string
}

func keyOf(d wire.Definition) definitionKey { return definitionKey{d.Primitive, d.Name} }

func (p *Pins) places() map[definitionKey]int {
	places := make(map[definitionKey]int, len(p.Accepted))
	for i, pin := range p.Accepted {
		places[keyOf(pin.Definition)] = i
	}
	return places
}

// Seeing returns p after a listing, or p itself if that tells nothing new. Resources come and
// go too often to raise a card by themselves.
func (p *Pins) Seeing(lister source.Lister, listing wire.Listing, now wire.Time) *Pins {
	covered := func(of wire.Primitive) bool { return listing.Only == "" || listing.Only == of }
	same := func(a, b wire.Definition) bool {
		return keyOf(a) == keyOf(b) && (bytes.Equal(a.Raw, b.Raw) || lister.Fingerprint(a) == lister.Fingerprint(b))
	}
	next := &Pins{
		ProtocolVersion: cmp.Or(plain.Line(listing.ProtocolVersion, 20), p.ProtocolVersion), Accepted: slices.Clone(p.Accepted),
		Asking: p.Asking, Since: p.Since, QuietUntil: p.QuietUntil,
		Withheld: slices.DeleteFunc(slices.Clone(p.Withheld), func(w wire.Withheld) bool { return covered(w.Primitive) }),
		Waiting:  slices.DeleteFunc(slices.Clone(p.Waiting), func(d wire.Definition) bool { return covered(d.Primitive) }),
	}
	for i, pin := range next.Accepted {
		next.Accepted[i].Away = pin.Away || covered(pin.Primitive)
	}
	places, waited, seen := p.places(), map[definitionKey]wire.Definition{}, map[definitionKey]bool{}
	for _, d := range p.Waiting {
		waited[keyOf(d)] = d
	}
	for _, d := range listing.Definitions {
		i, pinned := places[keyOf(d)]
		problem := d.Problem
		switch {
		case !covered(d.Primitive):
		case problem != "":
		case seen[keyOf(d)]:
			problem = "it is listed twice"
		case pinned && same(p.Accepted[i].Definition, d):
			next.Accepted[i].Away = false
		case same(waited[keyOf(d)], d):
			next.Waiting = append(next.Waiting, waited[keyOf(d)])
		default:
			if d, problem = checked(d); problem == "" {
				next.Waiting, next.Since = append(next.Waiting, d), now
				next.Asking = next.Asking || (d.Primitive != wire.Resource && !now.Before(p.QuietUntil))
			}
		}
		if seen[keyOf(d)] = true; problem != "" {
			next.Withheld = append(next.Withheld, wire.Withheld{Primitive: d.Primitive, Name: plain.Line(d.Name, 100), Problem: plain.Line(problem, 300)})
		}
	}
	next.tidy()
	if next.equal(p, same) {
		return p
	}
	return next
}

// tidy makes the order in which things were listed of no account.
func (p *Pins) tidy() {
	slices.SortFunc(p.Waiting, func(a, b wire.Definition) int {
		return cmp.Or(cmp.Compare(b.Primitive, a.Primitive), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(p.Withheld, func(a, b wire.Withheld) int { return cmp.Compare(a.String(), b.String()) })
	if len(p.Waiting) == 0 {
		p.Asking, p.Since = false, wire.Time{}
	}
}

func (p *Pins) equal(other *Pins, same func(a, b wire.Definition) bool) bool {
	return p.OffersAlike(other) && slices.Equal(p.Withheld, other.Withheld) && slices.EqualFunc(p.Waiting, other.Waiting, same)
}

// OffersAlike reports whether p gives agents the same as what it became by [Pins.Seeing].
func (p *Pins) OffersAlike(seen *Pins) bool {
	return p.ProtocolVersion == seen.ProtocolVersion && slices.EqualFunc(p.Accepted, seen.Accepted, func(a, b Pin) bool { return a.Away == b.Away })
}

// checked returns d as it is stored, or why agents cannot have it. A client may refuse a
// whole list for one tool whose schema it cannot use.
func checked(d wire.Definition) (_ wire.Definition, problem string) {
	var err error
	if d.Raw, err = jsontext.AppendFormat(nil, d.Raw); err != nil || d.Primitive == "" {
		return d, "it is no definition in JSON"
	}
	if d.Primitive != wire.Tool {
		d.Verb = wire.Read
		return d, ""
	}
	d.Verb = cmp.Or(d.Verb, wire.Write)
	var tool struct {
		Input  jsontext.Value `json:"inputSchema"`
		Output jsontext.Value `json:"outputSchema"`
	}
	var root struct {
		Type string `json:"type"`
	}
	if wire.Decode(d.Raw, &tool) != nil || wire.Decode(tool.Input, &root) != nil || root.Type != "object" {
		return d, `its inputSchema lacks "type":"object"`
	}
	if _, faults := checkSchema(tool.Input, scriptPatterns); len(faults) > 0 {
		return d, fmt.Sprint("its inputSchema: ", faults)
	}
	if tool.Output.Kind() == '{' {
		if _, faults := checkSchema(tool.Output, scriptPatterns); len(faults) > 0 {
			return d, fmt.Sprint("its outputSchema: ", faults)
		}
	}
	return d, ""
}

// Asked returns p with a card for its differences, or p itself if it has one or needs none.
func (p *Pins) Asked(now wire.Time) *Pins {
	if p.Asking || len(p.Differences()) == 0 {
		return p
	}
	next := *p
	next.Asking, next.Since = true, now
	return &next
}

// Declined returns p without its card. What the server changes before quietUntil raises none.
func (p *Pins) Declined(quietUntil wire.Time) *Pins {
	next := *p
	next.Asking, next.QuietUntil = false, quietUntil
	return &next
}

// Difference is one thing that accepting would change. Old is nil for a new one, and New
// for one that is gone.
type Difference struct{ Old, New *Pin }

// Differences lists them. A changed tool keeps the owner's verb, unless its hints have
// changed and now ask for more.
func (p *Pins) Differences() []Difference {
	places := p.places()
	var all []Difference
	for _, d := range p.Waiting {
		diff := Difference{New: &Pin{Definition: d, Proposed: d.Verb}}
		if i, pinned := places[keyOf(d)]; pinned {
			diff.Old = &p.Accepted[i]
			if d.Verb == diff.Old.Proposed || slices.Index(wire.Verbs, d.Verb) < slices.Index(wire.Verbs, diff.Old.Verb) {
				diff.New.Verb = diff.Old.Verb
			}
			delete(places, keyOf(d))
		}
		all = append(all, diff)
	}
	for _, i := range slices.Sorted(maps.Values(places)) {
		if p.Accepted[i].Away {
			all = append(all, Difference{Old: &p.Accepted[i]})
		}
	}
	return all
}

// Accepting returns p with all its differences accepted.
func (p *Pins) Accepting() *Pins {
	next := &Pins{ProtocolVersion: p.ProtocolVersion, Withheld: p.Withheld}
	next.Accepted = slices.DeleteFunc(slices.Clone(p.Accepted), func(pin Pin) bool { return pin.Away })
	for _, diff := range p.Differences() {
		if diff.New != nil {
			next.Accepted = append(next.Accepted, *diff.New)
		}
	}
	return next
}

// Correcting returns p with the owner's verbs for some of its tools, by their names.
func (p *Pins) Correcting(verbs map[string]wire.Verb) (*Pins, error) {
	next, places := *p, p.places()
	next.Accepted = slices.Clone(p.Accepted)
	for _, name := range slices.Sorted(maps.Keys(verbs)) {
		i, pinned := places[definitionKey{wire.Tool, name}]
		if !pinned || verbs[name] == "" {
			return nil, fmt.Errorf("it has no tool %.100q to give a verb to", name)
		}
		next.Accepted[i].Verb = verbs[name]
	}
	return &next, nil
}

// Definitions returns the accepted ones.
func (p *Pins) Definitions() []wire.Definition {
	definitions := make([]wire.Definition, len(p.Accepted))
	for i, pin := range p.Accepted {
		definitions[i] = pin.Definition
	}
	return definitions
}

// Away returns the entry of a pin that its server does not list now, or nil.
func (c *Catalog) Away(id string) *Entry {
	for _, s := range c.sources {
		if !s.Has(id) {
			continue
		}
		if i := slices.IndexFunc(s.Away, func(e *Entry) bool { return e.ID == id }); i >= 0 {
			return s.Away[i]
		}
	}
	return nil
}
