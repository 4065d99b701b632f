package catalog

import (
	"regexp"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// linearPatterns are those of Go, which no input can make slow.
func linearPatterns(pattern string) (jsonschema.Regexp, error) { return regexp.Compile(pattern) }

// matchTimeout ends a match that backtracks without end. The value then does not fit.
const matchTimeout = 100 * time.Millisecond

// scriptPatterns adds the lookarounds and back-references of JavaScript, which servers'
// schemas have for things as common as an email address.
func scriptPatterns(pattern string) (jsonschema.Regexp, error) {
	if linear, err := linearPatterns(pattern); err == nil {
		return linear, nil
	}
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = matchTimeout
	return backtracking{compiled}, nil
}

type backtracking struct{ *regexp2.Regexp }

func (b backtracking) MatchString(s string) bool {
	matched, err := b.Regexp.MatchString(s)
	return matched && err == nil
}
