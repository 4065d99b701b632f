// Package eventkit shares Apple's Calendar and Reminders. Dates, zones, recurrence and
// paging are all decided here; the platform only fetches and stores.
package eventkit

import (
	"cmp"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/platform"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// The connectors.
var (
	Calendar  = connector("apple-calendar", "Calendar", "The events of the Calendar app.", platform.Platform.Calendar, newCalendar)
	Reminders = connector("apple-reminders", "Reminders", "The lists of the Reminders app.", platform.Platform.Reminders, newReminders)
)

func connector[Store any](kind, label, blurb string, find func(platform.Platform) (Store, error), open func(Store) source.Source) source.Connector {
	return source.Connector{
		Kind: kind, Label: label, Blurb: blurb, Provenance: wire.FirstParty, Transport: "ipc",
		Needs: func(p platform.Platform) error {
			_, err := find(p)
			return err
		},
		Configure: func(route jsontext.Value, _ source.Env) (jsontext.Value, error) {
			if wire.DecodeStrict(route, &struct{}{}) != nil {
				return nil, errors.New("this source takes no route")
			}
			return jsontext.Value("{}"), nil
		},
		Open: func(_ jsontext.Value, env source.Env) (source.Source, error) {
			store, err := find(env.Platform)
			if err != nil {
				return nil, err
			}
			return open(store), nil
		},
	}
}

const (
	defaultPage = 200
	maxPage     = 10_000
	maxLine     = 1000
	maxNotes    = 100_000
)

// Paging selects a part of a long list.
type Paging struct {
	Limit  int `json:"limit,omitzero" min:"1" jsonschema:"the most to return; 200 by default, 10000 at most"`
	Offset int `json:"offset,omitzero" min:"0" jsonschema:"where to start: an earlier reply's nextOffset"`
}

// More says where a list goes on.
type More struct {
	Truncated  bool `json:"truncated,omitzero"`
	NextOffset int  `json:"nextOffset,omitzero"`
}

func (p Paging) size() int { return min(cmp.Or(p.Limit, defaultPage), maxPage) }

func page[T any](all []T, p Paging) ([]T, More) {
	rest := all[min(p.Offset, len(all)):]
	if len(rest) <= p.size() {
		return rest, More{}
	}
	return rest[:p.size()], More{true, p.Offset + p.size()}
}

// checkText refuses what Apple's frameworks would cut short, or choke on.
func checkText(field, text string, limit int) error {
	switch {
	case strings.ContainsRune(text, 0):
		return source.Invalid("%q cannot hold a NUL character.", field)
	case len(text) > limit:
		return source.Invalid("%q may have at most %d bytes.", field, limit)
	case field == "title" && strings.TrimSpace(text) == "":
		return source.Invalid(`"title" cannot be blank.`)
	}
	return nil
}

// sheet is an item as a card shows it: a line for each field that is set.
func sheet(namesAndValues ...string) string {
	var text strings.Builder
	for i := 0; i+1 < len(namesAndValues); i += 2 {
		if name, value := namesAndValues[i], namesAndValues[i+1]; value != "" {
			text.WriteString(name + ": " + strings.ReplaceAll(value, "\n", "\n    ") + "\n")
		}
	}
	return text.String()
}
