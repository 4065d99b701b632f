package catalog

import (
	"regexp"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/time/rate"
)

// linearPatterns are those of Go, which no input can make slow.
func linearPatterns(pattern string) (jsonschema.Regexp, error) { return regexp.Compile(pattern) }

const (
	// matchTimeout ends a match that backtracks without end. The value then does not fit.
	matchTimeout = 100 * time.Millisecond
	// matchBudget is the time that one pattern may take in a second, since an input may have any
	// number of such values. Past it they are left to the server, whose pattern it is.
	matchBudget = matchTimeout / 2
)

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
	return backtracking{compiled, rate.NewLimiter(rate.Limit(matchBudget), int(matchTimeout))}, nil
}

type backtracking struct {
	*regexp2.Regexp
	// budget is in nanoseconds.
	budget *rate.Limiter
}

func (b backtracking) MatchString(s string) bool {
	if b.budget.Tokens() < float64(matchBudget) {
		return true
	}
	began := time.Now()
	matched, err := b.Regexp.MatchString(s)
	b.budget.ReserveN(time.Now(), int(min(time.Since(began), matchTimeout)))
	return matched && err == nil
}
