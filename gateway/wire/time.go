package wire

import (
	"fmt"
	"time"
)

// Time is an instant of the wall clock, written as RFC 3339 in UTC with
// milliseconds. It has no monotonic reading, because that clock stops while a
// Mac sleeps and would stretch every expiry.
type Time struct{ t time.Time }

// At converts t, dropping everything finer than a millisecond.
func At(t time.Time) Time { return Time{t.Truncate(time.Millisecond).UTC()} }

// Forever is the expiry of what lasts until it is revoked.
var Forever = At(time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC))

// Std returns t as the standard library's type.
func (t Time) Std() time.Time { return t.t }

// IsZero reports whether t is unset.
func (t Time) IsZero() bool { return t.t.IsZero() }

// Add returns t moved by d.
func (t Time) Add(d time.Duration) Time { return At(t.t.Add(d)) }

// Sub returns the time from u to t.
func (t Time) Sub(u Time) time.Duration { return t.t.Sub(u.t) }

// Before reports whether t is earlier than u.
func (t Time) Before(u Time) bool { return t.t.Before(u.t) }

// Compare orders t and u as [time.Time.Compare] does.
func (t Time) Compare(u Time) int { return t.t.Compare(u.t) }

// Earliest returns the earlier of t and u. An unset time counts as never.
func (t Time) Earliest(u Time) Time {
	if t.IsZero() || (!u.IsZero() && u.Before(t)) {
		return u
	}
	return t
}

// AppendText implements [encoding.TextAppender].
func (t Time) AppendText(b []byte) ([]byte, error) {
	// time.RFC3339 has a fast path that a layout with milliseconds lacks.
	b = t.t.AppendFormat(b, time.RFC3339)
	ms := t.t.Nanosecond() / int(time.Millisecond)
	return append(b[:len(b)-1], '.', digit(ms/100), digit(ms/10), digit(ms), 'Z'), nil
}

func digit(n int) byte { return "0123456789"[n%10] }

// MarshalText implements [encoding.TextMarshaler].
func (t Time) MarshalText() ([]byte, error) { return t.AppendText(nil) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		return fmt.Errorf("%.40q is not a time such as 2027-01-31T09:30:00Z", text)
	}
	*t = At(parsed)
	return nil
}

func (t Time) String() string {
	text, _ := t.MarshalText()
	return string(text)
}

// Clock tells the time. Tests pass their own to move it.
type Clock func() Time

// SystemClock is the machine's wall clock.
func SystemClock() Time { return At(time.Now()) }
