package wire

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Day is the length of the 1d window.
const Day = 24 * time.Hour

// WindowKind names a length of trust.
type WindowKind string

// The kinds of trust window.
const (
	KindOnce         WindowKind = "once"
	KindHour         WindowKind = "1h"
	KindDay          WindowKind = "1d"
	KindWeek         WindowKind = "7d"
	KindUntilRevoked WindowKind = "until-revoked"
	KindCustom       WindowKind = "custom"
)

// UnmarshalText accepts only the known kinds.
func (k *WindowKind) UnmarshalText(text []byte) error {
	return oneOf(k, text, KindOnce, KindHour, KindDay, KindWeek, KindUntilRevoked, KindCustom)
}

// TrustWindow is how long an approval stands. Its zero value means "not said".
type TrustWindow struct {
	Kind WindowKind `json:"kind"`
	MS   int64      `json:"ms,omitzero"`
}

// The windows that have a name.
var (
	Once         = TrustWindow{Kind: KindOnce}
	OneHour      = TrustWindow{Kind: KindHour}
	OneDay       = TrustWindow{Kind: KindDay}
	OneWeek      = TrustWindow{Kind: KindWeek}
	UntilRevoked = TrustWindow{Kind: KindUntilRevoked}
)

const endless = time.Duration(math.MaxInt64)

// WindowOf returns the window of length d, by its name if it has one.
func WindowOf(d time.Duration) TrustWindow {
	for _, named := range []TrustWindow{OneHour, OneDay, OneWeek} {
		if named.Duration() == d {
			return named
		}
	}
	return TrustWindow{Kind: KindCustom, MS: d.Milliseconds()}
}

// UnmarshalJSONFrom refuses a window that could be read in two ways.
func (w *TrustWindow) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == 'n' {
		return dec.SkipValue()
	}
	type fields TrustWindow
	if err := json.UnmarshalDecode(dec, (*fields)(w)); err != nil {
		return err
	}
	switch {
	case w.Kind == "":
		return badValue(`a window needs a "kind"`)
	case w.Kind == KindCustom && w.MS <= 0:
		return badValue(`a custom window needs "ms" above zero`)
	case w.Kind != KindCustom && w.MS != 0 && w.MS != w.Duration().Milliseconds():
		return badValue(`"ms" disagrees with the kind %q; use the kind "custom"`, w.Kind)
	case w.Kind != KindCustom:
		w.MS = 0
	}
	return nil
}

// IsZero reports whether no window was given.
func (w TrustWindow) IsZero() bool { return w.Kind == "" }

// Duration returns the length of w: zero for once, and the longest possible
// for until-revoked.
func (w TrustWindow) Duration() time.Duration {
	switch w.Kind {
	case KindHour:
		return time.Hour
	case KindDay:
		return Day
	case KindWeek:
		return 7 * Day
	case KindUntilRevoked:
		return endless
	case KindCustom:
		return time.Duration(min(w.MS, endless.Milliseconds())) * time.Millisecond
	default:
		return 0
	}
}

// Shortest returns the shorter of w and other, ignoring one that was not given.
func (w TrustWindow) Shortest(other TrustWindow) TrustWindow {
	if w.IsZero() || (!other.IsZero() && other.Duration() < w.Duration()) {
		return other
	}
	return w
}

// End returns when a window that opens at start closes.
func (w TrustWindow) End(start Time) Time {
	if w.Kind == KindUntilRevoked {
		return Forever
	}
	return start.Add(w.Duration())
}

// String returns the words that follow "allow": "once", "for 1 hour".
func (w TrustWindow) String() string {
	switch w.Kind {
	case KindOnce:
		return "once"
	case KindUntilRevoked:
		return "until revoked"
	default:
		return "for " + Span(w.Duration())
	}
}

// Span words a length of time in its two largest units: "1 day 3 hours".
func Span(d time.Duration) string {
	units := []struct {
		name string
		size time.Duration
	}{{"day", Day}, {"hour", time.Hour}, {"minute", time.Minute}, {"second", time.Second}}
	var parts []string
	for _, unit := range units {
		begun := len(parts) > 0
		switch n := d / unit.size; {
		case n == 1:
			parts = append(parts, "1 "+unit.name)
		case n > 1:
			parts = append(parts, fmt.Sprintf("%d %ss", n, unit.name))
		}
		if begun {
			break
		}
		d %= unit.size
	}
	if len(parts) == 0 {
		return "under a second"
	}
	return strings.Join(parts, " ")
}
