package eventkit

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strconv"
	"time"

	"plexus/gateway/platform"
	"plexus/gateway/source"
)

//go:embed calendar.md
var calendarSkill string

// calendar is the source. Its reading side is given no store that can write.
type calendar struct {
	*keeper
	reader eventReader
	writer eventWriter
}

func newCalendar(store platform.Calendar) source.Source {
	k := &keeper{store: store, app: "Calendars", noun: "calendar"}
	return &calendar{k, eventReader{k, store}, eventWriter{k, store}}
}

// Capabilities implements [source.Source].
func (c *calendar) Capabilities() []source.Capability {
	on := func(action string) source.Target {
		return source.Target{Field: "calendar", Action: action, IsList: true}
	}
	return []source.Capability{
		source.Read("calendars.list", "List the owner's calendars. Use to learn their names.", c.reader.calendars).Titled("List the calendars"),
		source.Read("events.list", "List the events between two times, each occurrence of a series apart. Use for a schedule or for free time.",
			c.reader.events).Titled("List events").On(on("list the events of")),
		saving(source.Write("events.create", "Add one event. Use dates alone for an all-day event.", c.writer.create).
			Titled("Add an event").On(on("add an event to")).Revealing("events.list")),
		source.Skill("how-to-use", "How to read the calendar and add to it.", calendarSkill).Titled("How to use Calendar"),
	}
}

type eventReader struct {
	*keeper
	store platform.CalendarReader
}

// Calendars is the names of the owner's calendars.
type Calendars struct {
	Calendars []string `json:"calendars"`
	TimeZone  string   `json:"timeZone"`
}

func (r eventReader) calendars(ctx context.Context, _ struct{}) (Calendars, error) {
	return consult(ctx, r.keeper, func(s *survey) (Calendars, error) {
		out := Calendars{TimeZone: s.zone.String()}
		for _, l := range s.lists {
			out.Calendars = append(out.Calendars, l.name)
		}
		return out, nil
	})
}

// EventRange is a stretch of time.
type EventRange struct {
	Start    string `json:"start" jsonschema:"a date, or a date and time; with no zone, the owner's"`
	End      string `json:"end" jsonschema:"likewise; a date includes that whole day"`
	Calendar string `json:"calendar,omitzero" jsonschema:"the name of one calendar; leave it out for all"`
	Paging
}

// Events is the events of a range, by start.
type Events struct {
	Events   []Event `json:"events"`
	TimeZone string  `json:"timeZone"`
	More
}

// Event is one occurrence.
type Event struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	Start    string `json:"start" jsonschema:"a time in the owner's zone, or the first day of an all-day event"`
	End      string `json:"end" jsonschema:"a time, or the last day of an all-day event"`
	AllDay   bool   `json:"allDay"`
	Calendar string `json:"calendar"`
	Location string `json:"location,omitzero"`
	Notes    string `json:"notes,omitzero"`
}

func (r eventReader) events(ctx context.Context, in EventRange) (Events, error) {
	return consult(ctx, r.keeper, func(s *survey) (Events, error) {
		start, end, err := span(in.Start, in.End, s.zone)
		if err != nil {
			return Events{}, err
		}
		if end.Equal(start.Time) { // the same time twice can only mean its day
			start.Time, end.Time = startOfDay(start.Time, 0, s.zone), startOfDay(start.Time, 1, s.zone)
		}
		listID, err := s.filter(ctx, in.Calendar)
		if err != nil {
			return Events{}, err
		}
		found, err := r.fetch(ctx, start.Time, end.Time, listID, in.Paging)
		found, more := page(found, in.Paging)
		out := Events{Events: make([]Event, len(found)), TimeZone: s.zone.String(), More: more}
		for i, e := range found {
			out.Events[i] = s.event(e)
		}
		return out, err
	})
}

// fetch asks for a year at a time, since EventKit silently cuts a range to four, and
// stops once it has more than the page needs.
func (r eventReader) fetch(ctx context.Context, start, end time.Time, listID string, p Paging) ([]platform.Event, error) {
	var found []platform.Event
	for from := start; from.Before(end) && len(found)-p.size() <= p.Offset; from = from.AddDate(1, 0, 0) {
		to := from.AddDate(1, 0, 0)
		if end.Before(to) {
			to = end
		}
		// A second more, for a store that leaves out what has no length and lies on the edge.
		part, err := r.store.Events(from.Add(-time.Second), to, listID)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		part = slices.DeleteFunc(part, func(e platform.Event) bool {
			// An event belongs to the part in which it starts, or else to the first.
			underWay := from.Equal(start) && e.End.After(start)
			return !e.Start.Before(to) || (e.Start.Before(from) && !underWay)
		})
		slices.SortFunc(part, func(a, b platform.Event) int {
			if order := a.Start.Compare(b.Start); order != 0 {
				return order
			}
			return cmp.Or(b.End.Compare(a.End), cmp.Compare(a.ID, b.ID), a.Occurrence.Compare(b.Occurrence))
		})
		found = append(found, part...)
	}
	return found, nil
}

func (s *survey) event(e platform.Event) Event {
	out := Event{ID: e.ID, Title: e.Title, AllDay: e.AllDay, Calendar: s.byID[e.ListID].name, Location: e.Location, Notes: e.Notes}
	if !e.Occurrence.IsZero() {
		out.ID += "@" + strconv.FormatInt(e.Occurrence.Unix(), 10)
	}
	layout, end := time.RFC3339, e.End
	if e.AllDay {
		layout, end = time.DateOnly, lastDay(e.Start, e.End)
	}
	out.Start, out.End = e.Start.In(s.zone).Format(layout), end.In(s.zone).Format(layout)
	return out
}
