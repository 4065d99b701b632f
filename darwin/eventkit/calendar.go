package eventkit

import (
	"cmp"
	"time"

	"plexus/darwin/objc"
	"plexus/gateway/platform"
)

var (
	spanThisEvent = objc.Enum("EKSpan", "ThisEvent", 0)

	eventsBetween = objc.Method[func(store id, start, end time.Time, calendars maybe) id](
		"EKEventStore", "predicateForEventsWithStartDate:endDate:calendars:")
	eventsMatching = objc.Method[func(store, predicate id) []id]("EKEventStore", "eventsMatchingPredicate:")
	saveEvent      = objc.Method[func(store, event id, span int, commit bool) error]("EKEventStore", "saveEvent:span:commit:error:")

	newEvent    = objc.ClassMethod[func(store id) id]("EKEvent", "eventWithEventStore:")
	eventID     = objc.Method[func(id) string]("EKEvent", "eventIdentifier")
	occurrence  = objc.Method[func(id) time.Time]("EKEvent", "occurrenceDate")
	isDetached  = objc.Method[func(id) bool]("EKEvent", "isDetached")
	repeats     = objc.Method[func(id) bool]("EKCalendarItem", "hasRecurrenceRules")
	start       = objc.Method[func(id) time.Time]("EKEvent", "startDate")
	setStart    = objc.Method[func(id, time.Time)]("EKEvent", "setStartDate:")
	end         = objc.Method[func(id) time.Time]("EKEvent", "endDate")
	setEnd      = objc.Method[func(id, time.Time)]("EKEvent", "setEndDate:")
	isAllDay    = objc.Method[func(id) bool]("EKEvent", "isAllDay")
	setAllDay   = objc.Method[func(id, bool)]("EKEvent", "setAllDay:")
	location    = objc.Method[func(id) string]("EKCalendarItem", "location")
	setLocation = objc.Method[func(id, string)]("EKCalendarItem", "setLocation:")
)

// Calendar is the owner's events.
var Calendar platform.Calendar = calendar{storeOf(entityEvent)}

type calendar struct{ store }

func eventOf(e id) platform.Event {
	event := platform.Event{
		ID: cmp.Or(eventID(e), itemID(e)), Start: start(e), End: end(e), AllDay: isAllDay(e),
		ListID: idOf(calendarOf(e)), Title: title(e), Location: location(e), Notes: notes(e),
	}
	if repeats(e) || isDetached(e) {
		event.Occurrence = occurrence(e)
	}
	return event
}

// Events implements [platform.CalendarReader].
func (c calendar) Events(from, to time.Time, listID string) (events []platform.Event, err error) {
	err = objc.Do(func() error {
		lists, err := c.only(listID)
		if err != nil {
			return err
		}
		for _, e := range eventsMatching(c.object(), eventsBetween(c.object(), from, to, lists)) {
			events = append(events, eventOf(e))
		}
		return nil
	})
	return events, err
}

// CreateEvent implements [platform.Calendar].
func (c calendar) CreateEvent(event platform.Event) (saved platform.Event, err error) {
	err = objc.Do(func() error {
		list, err := c.list(event.ListID)
		if err != nil {
			return err
		}
		e := newEvent(c.object())
		setCalendar(e, list)
		setTitle(e, event.Title)
		setAllDay(e, event.AllDay)
		setStart(e, event.Start)
		setEnd(e, event.End)
		if event.Location != "" {
			setLocation(e, event.Location)
		}
		if event.Notes != "" {
			setNotes(e, event.Notes)
		}
		if err := saveEvent(c.object(), e, spanThisEvent, true); err != nil {
			return refusal(err)
		}
		saved = eventOf(e)
		return nil
	})
	return saved, err
}
