package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"plexus/gateway/wire"
)

// The default and the largest page.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
)

// Query selects records. Empty fields select all.
type Query struct {
	Limit int
	// Before is a page's Next, a record's id or an RFC 3339 time.
	Before       string
	AuditID      string
	AgentID      string
	CapabilityID string
	Type         string
	Outcome      wire.Outcome
}

// ErrBadQuery marks a [Query] that makes no sense.
var ErrBadQuery = errors.New("bad audit query")

// needles returns the exact text that a matching line holds for each filter.
// A value cannot fake one, since its quotes are escaped. Each starts inside its
// key, at a letter that is rare in a line, which makes the search faster.
func (q *Query) needles() [][]byte {
	var needles [][]byte
	if q.AuditID != "" {
		// A refusal has it as its id alone.
		needles = append(needles, appendQuoted([]byte(`d":`), q.AuditID))
	}
	for _, filter := range [...]struct{ key, value string }{
		{`yId":`, q.CapabilityID}, {`gentId":`, q.AgentID}, {`utcome":`, string(q.Outcome)}, {`ype":`, q.Type},
	} {
		if filter.value != "" {
			needles = append(needles, appendText(nil, filter.key, filter.value))
		}
	}
	return needles
}

// Page returns the newest records that q selects.
func (l *Log) Page(ctx context.Context, q Query) (wire.Records, error) {
	switch {
	case q.Limit < 0 || q.Limit > MaxLimit:
		return wire.Records{}, fmt.Errorf("%w: limit must lie between 1 and %d", ErrBadQuery, MaxLimit)
	case q.Outcome != "" && !slices.Contains(wire.Outcomes, q.Outcome):
		return wire.Records{}, fmt.Errorf("%w: outcome %q is not one of %q", ErrBadQuery, q.Outcome, wire.Outcomes)
	case q.Limit == 0:
		q.Limit = DefaultLimit
	}
	l.mu.Lock()
	_ = l.flush() // on a full disk, show what the file has
	l.mu.Unlock()

	from, until, err := l.locate(q.Before)
	if err != nil {
		return wire.Records{}, err
	}
	needles := append(q.needles(), nil)
	var page wire.Records
	err = l.backward(from, needles[0], func(text []byte, at position) bool {
		for _, needle := range needles[1:] {
			if !bytes.Contains(text, needle) {
				return ctx.Err() == nil
			}
		}
		if until != nil && bytes.Compare(timeOf(text), until) >= 0 {
			return ctx.Err() == nil
		}
		if stored, _, ok := parseLine(text); ok {
			page.Events = append(page.Events, stored.Record)
		}
		if len(page.Events) == q.Limit {
			page.Next = fmt.Sprintf("%s~%d", at.day, at.offset)
		}
		return page.Next == ""
	})
	return page, errors.Join(err, ctx.Err())
}

// timeOf returns a line from its time on. Times sort as text.
func timeOf(text []byte) []byte {
	_, rest, _ := bytes.Cut(text, []byte(`"at":"`))
	return rest
}

// locate turns a query's Before into where to start, or the time to stay under.
func (l *Log) locate(before string) (from position, until []byte, err error) {
	if before == "" {
		return position{}, nil, nil
	}
	if day, offset, ok := strings.Cut(before, "~"); ok {
		if n, err := strconv.ParseInt(offset, 10, 64); err == nil && n >= 0 {
			return position{day, n}, nil, nil
		}
	}
	if t, err := time.Parse(time.RFC3339, before); err == nil {
		return position{}, []byte(wire.At(t).String()), nil
	}
	err = l.backward(position{}, appendQuoted([]byte(`{"id":`), before), func(_ []byte, at position) bool {
		from = at
		return false
	})
	if err == nil && from.day == "" {
		err = fmt.Errorf("%w: before=%.60q is not a page's next, a record's id or an RFC 3339 time", ErrBadQuery, before)
	}
	return from, nil, err
}
