package eventkit

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"plexus/gateway/platform"
	"plexus/gateway/source"
)

type eventWriter struct {
	*keeper
	store platform.Calendar
}

// NewEvent is an event to add.
type NewEvent struct {
	Title    string `json:"title" min:"1"`
	Start    string `json:"start" jsonschema:"a date and time, with no zone for the owner's; or the first day of an all-day event"`
	End      string `json:"end" jsonschema:"likewise, or the last day of an all-day event"`
	AllDay   *bool  `json:"allDay,omitzero" jsonschema:"by default, true if start and end are dates"`
	Calendar string `json:"calendar,omitzero" jsonschema:"the name of a calendar; leave it out for the owner's default"`
	Location string `json:"location,omitzero"`
	Notes    string `json:"notes,omitzero"`
}

func (w eventWriter) create(ctx context.Context, in NewEvent) (*source.Change[Event], error) {
	if err := cmp.Or(checkText("title", in.Title, maxLine), checkText("location", in.Location, maxLine), checkText("notes", in.Notes, maxNotes)); err != nil {
		return nil, err
	}
	return consult(ctx, w.keeper, func(s *survey) (*source.Change[Event], error) {
		e, err := in.event(s.zone)
		if err != nil {
			return nil, err
		}
		into, err := s.destination(in.Calendar)
		if err != nil {
			return nil, err
		}
		e.ListID = into.ID
		when := timeInWords(e)
		shown := sheet("Title", e.Title, "When", when+", "+s.zone.String(), "Calendar", into.name, "Location", e.Location, "Notes", e.Notes)
		gist := fmt.Sprintf("%s, %q", when, e.Title)
		if e.Location+e.Notes != "" {
			gist += ", and more"
		}
		return &source.Change[Event]{
			Target: into.name, Basis: into.ID + shown,
			Show: func() source.Preview {
				return source.Preview{Gist: gist, Diff: udiff.Unified("before", "after", "", shown)}
			},
			Apply: func(context.Context) (Event, error) {
				created, err := w.store.CreateEvent(e)
				return s.event(created), err
			},
		}, nil
	})
}

func (in NewEvent) event(zone *time.Location) (platform.Event, error) {
	start, end, err := span(in.Start, in.End, zone)
	e := platform.Event{
		Title: in.Title, Location: in.Location, Notes: in.Notes, Start: start.Time, End: end.Time,
		AllDay: *cmp.Or(in.AllDay, new(!start.hasTime && !end.hasTime)),
	}
	switch {
	case err != nil:
	case e.AllDay && (start.hasTime || end.hasTime):
		// In another zone, a time can fall on another day.
		err = source.Invalid(`An all-day event takes dates with no time: its first day as "start", and its last as "end".`)
	case e.AllDay:
		e.Start, e.End = startOfDay(e.Start, 0, zone), startOfDay(e.End, 0, zone).Add(-time.Second)
	case !start.hasTime || !end.hasTime:
		err = source.Invalid(`Give both "start" and "end" a time, or neither for an all-day event.`)
	}
	return e, err
}

const (
	dayInWords  = "Mon 2 Jan 2006"
	hourInWords = "15:04"
)

func timeInWords(e platform.Event) string {
	first, last := e.Start.Format(dayInWords), e.End.Format(dayInWords)
	switch {
	case e.AllDay && first == last:
		return first + ", all day"
	case e.AllDay:
		return first + " to " + last + ", all day"
	case first == last:
		return first + " " + e.Start.Format(hourInWords) + "–" + e.End.Format(hourInWords)
	default:
		return first + " " + e.Start.Format(hourInWords) + " to " + last + " " + e.End.Format(hourInWords)
	}
}
