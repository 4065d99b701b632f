package input

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/wire"
)

// A value costs far more memory than its text, and schema validation does exact
// arithmetic on numbers, so both are bounded.
const (
	maxValues       = 250_000
	maxNumberLength = 128
	maxExponent     = 400
)

var (
	errTooManyValues = fmt.Errorf("the JSON holds more than the limit of %d values", maxValues)
	errHugeNumber    = fmt.Errorf("a number may have at most %d characters and an exponent of at most %d",
		maxNumberLength, maxExponent)
)

type treeReader struct {
	dec    jsontext.Decoder
	values int
}

var readers = sync.Pool{New: func() any { return new(treeReader) }}

// Tree reads JSON into the generic form that a schema validator takes, with
// each number's digits kept.
func Tree(raw jsontext.Value) (any, error) {
	r, _ := readers.Get().(*treeReader)
	defer readers.Put(r)
	r.dec.Reset(bytes.NewBuffer(raw))
	r.values = 0
	tree, err := r.value()
	return tree, wire.Explain(err)
}

func (r *treeReader) value() (any, error) {
	token, err := r.dec.ReadToken()
	switch r.values++; {
	case err != nil:
		return nil, err
	case r.values > maxValues:
		return nil, errTooManyValues
	case r.dec.StackDepth() > wire.MaxDepth:
		return nil, wire.ErrTooDeep
	}
	switch token.Kind() {
	case '{':
		return r.object()
	case '[':
		return r.array()
	case '"':
		return token.String(), nil
	case '0':
		return number(token.String())
	case 't', 'f':
		return token.Bool(), nil
	default:
		return nil, nil
	}
}

func (r *treeReader) object() (any, error) {
	object := map[string]any{}
	for {
		token, err := r.dec.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		name := token.String()
		if object[name], err = r.value(); err != nil {
			return nil, err
		}
	}
}

func (r *treeReader) array() (any, error) {
	array := []any{}
	for r.dec.PeekKind() != ']' {
		element, err := r.value()
		if err != nil {
			return nil, err
		}
		array = append(array, element)
	}
	_, err := r.dec.ReadToken()
	return array, err
}

func number(text string) (any, error) {
	if len(text) > maxNumberLength {
		return nil, errHugeNumber
	}
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		if exponent, err := strconv.Atoi(text[i+1:]); err != nil || max(exponent, -exponent) > maxExponent {
			return nil, errHugeNumber
		}
	}
	return stdjson.Number(text), nil
}
