package mcpapi

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/catalog"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

const (
	usualHits = 10
	maxHits   = 100
	// maxTerms is how many words of a query count.
	maxTerms = 16
	// nameWeight is how much more a word counts in a name than in a description.
	nameWeight = 3
)

// index holds, for each word, the entries of a subset that have it.
type index struct {
	words    []string
	postings [][]posting
}

type posting struct {
	entry  int
	weight float64
}

func (s *subset) newIndex() *index {
	x, places := &index{}, map[string]int{}
	add := func(entry int, text string, weight float64) {
		for _, word := range wordsOf(text) {
			i, known := places[word]
			if !known {
				i, places[word] = len(x.words), len(x.words)
				x.words, x.postings = append(x.words, word), append(x.postings, nil)
			}
			if list := x.postings[i]; len(list) == 0 || list[len(list)-1].entry != entry {
				x.postings[i] = append(list, posting{entry, weight})
			}
		}
	}
	for i, e := range s.entries {
		add(i, e.ID+" "+s.nameOf(e)+" "+e.Capability.Label, nameWeight)
		add(i, e.Capability.Describe, 1)
	}
	return x
}

// nameOf returns what MCP knows an entry by: its name or its URI.
func (s *subset) nameOf(e *catalog.Entry) string {
	if kind := kindOf(e); kind == wire.Tool || kind == wire.Prompt {
		return s.catalog.MCPName(e.ID)
	}
	return uriOf(e)
}

// wordsOf splits prose and identifiers alike, so that "listEvents" is found by "list event".
func wordsOf(text string) (words []string) {
	add := func(word string) {
		if word = strings.ToLower(word); len(word) > 3 && !strings.HasSuffix(word, "ss") {
			word = strings.TrimSuffix(word, "s")
		}
		words = append(words, word)
	}
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }) {
		start, afterLower := 0, false
		for i, r := range run {
			if afterLower && unicode.IsUpper(r) {
				add(run[start:i])
				start = i
			}
			afterLower = unicode.IsLower(r)
		}
		if add(run[start:]); start > 0 {
			add(run) // "GitHub" is also one word
		}
	}
	return words
}

// likeness says how well a word answers a term of a query.
func likeness(word, term string) float64 {
	switch {
	case word == term:
		return 1
	case len(term) < 3 || len(word) < len(term):
		return 0
	case strings.HasPrefix(word, term):
		return 0.6
	case strings.Contains(word, term):
		return 0.3
	}
	return 0
}

// rank returns the places of the entries that match, best first. A rare word counts for more.
func (s *subset) rank(query string) []int {
	terms := slices.Compact(slices.Sorted(slices.Values(wordsOf(plain.Line(query, 256)))))
	scores, forTerm := make([]float64, len(s.entries)), make([]float64, len(s.entries))
	for _, term := range terms[:min(len(terms), maxTerms)] {
		x, matches := s.index(), 0.0
		for i, word := range x.words {
			like := likeness(word, term)
			if like == 0 {
				continue
			}
			for _, p := range x.postings[i] {
				if forTerm[p.entry] == 0 {
					matches++
				}
				forTerm[p.entry] = max(forTerm[p.entry], like*p.weight)
			}
		}
		rarity := math.Log(1 + float64(len(s.entries))/max(matches, 1))
		for i, score := range forTerm {
			scores[i], forTerm[i] = scores[i]+score*rarity, 0
		}
	}
	exact := cmp.Or(s.catalog.ByMCPName(wire.Tool, query), s.catalog.Entry(query))
	var found []int
	for i, e := range s.entries {
		if e == exact {
			scores[i] = math.Inf(1)
		}
		if scores[i] > 0 || strings.TrimSpace(query) == "" {
			found = append(found, i)
		}
	}
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return found
}

type hit struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Kind        string `json:"kind"`
	Description string `json:"description"`
}

func (r *request) search() jsontext.Value {
	in, e := fixedInput[struct {
		Query  string `json:"query"`
		Limit  int    `json:"limit"`
		Offset int    `json:"offset"`
	}](r)
	if e == nil && (in.Limit < 0 || in.Limit > maxHits || in.Offset < 0) {
		e = unfit(r, `"limit" must be from 1 to 100, and "offset" not below 0`)
	}
	if e = cmp.Or(r.admit(), e); e != nil {
		return r.toolError(e)
	}
	subset := r.subset(r.caller)
	found := subset.rank(in.Query)
	page := found[min(in.Offset, len(found)):]
	var hits []hit
	for _, i := range page[:min(len(page), cmp.Or(in.Limit, usualHits))] {
		entry := subset.entries[i]
		hits = append(hits, hit{entry.ID, subset.nameOf(entry), kindName(entry), plain.Line(entry.Capability.Describe, 240)})
	}
	return r.output(encode(struct {
		Results []hit `json:"results"`
		Total   int   `json:"total"`
	}{hits, len(found)}))
}
