// Package eventkit is Apple's EventKit as the platform's two stores. It fetches and
// saves, and decides nothing.
package eventkit

import (
	"context"
	"errors"
	"sync/atomic"

	"plexus/darwin/objc"
	"plexus/gateway/platform"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

type (
	id    = objc.ID
	maybe = objc.Maybe
	// granting is the block that hears the owner's answer to a prompt.
	granting = func(granted bool, err maybe)
)

var (
	entityEvent    = objc.Enum("EKEntityType", "Event", 0)
	entityReminder = objc.Enum("EKEntityType", "Reminder", 1)
	accessOf       = map[int]platform.Access{
		objc.Enum("EKAuthorizationStatus", "NotDetermined", 0): platform.NotAsked,
		objc.Enum("EKAuthorizationStatus", "Restricted", 1):    platform.Restricted,
		objc.Enum("EKAuthorizationStatus", "Denied", 2):        platform.Denied,
		objc.Enum("EKAuthorizationStatus", "FullAccess", 3):    platform.FullAccess,
		objc.Enum("EKAuthorizationStatus", "WriteOnly", 4):     platform.WriteOnly,
	}

	newStore                     = objc.ClassMethod[func() id]("EKEventStore", "new")
	authorization                = objc.ClassMethod[func(entity int) int]("EKEventStore", "authorizationStatusForEntityType:")
	requestAccess                = objc.Method[func(store id, entity int, done granting)]("EKEventStore", "requestAccessToEntityType:completion:")
	requestEvents, hasFullAccess = objc.NewerMethod[func(store id, done granting)]("EKEventStore", "requestFullAccessToEventsWithCompletion:")
	requestReminders, _          = objc.NewerMethod[func(store id, done granting)]("EKEventStore", "requestFullAccessToRemindersWithCompletion:")
	resetStore                   = objc.Method[func(store id)]("EKEventStore", "reset")
	calendarsOf                  = objc.Method[func(store id, entity int) []id]("EKEventStore", "calendarsForEntityType:")
	defaultForEvents             = objc.Method[func(store id) maybe]("EKEventStore", "defaultCalendarForNewEvents")
	defaultForReminders          = objc.Method[func(store id) maybe]("EKEventStore", "defaultCalendarForNewReminders")

	calendarID      = objc.Method[func(id) string]("EKCalendar", "calendarIdentifier")
	calendarTitle   = objc.Method[func(id) string]("EKCalendar", "title")
	calendarAccount = objc.Method[func(id) maybe]("EKCalendar", "source")
	isWritable      = objc.Method[func(id) bool]("EKCalendar", "allowsContentModifications")
	accountTitle    = objc.Method[func(id) string]("EKSource", "title")

	itemID      = objc.Method[func(id) string]("EKCalendarItem", "calendarItemIdentifier")
	calendarOf  = objc.Method[func(id) maybe]("EKCalendarItem", "calendar")
	setCalendar = objc.Method[func(item, calendar id)]("EKCalendarItem", "setCalendar:")
	title       = objc.Method[func(id) string]("EKCalendarItem", "title")
	setTitle    = objc.Method[func(id, string)]("EKCalendarItem", "setTitle:")
	notes       = objc.Method[func(id) string]("EKCalendarItem", "notes")
	setNotes    = objc.Method[func(id, string)]("EKCalendarItem", "setNotes:")

	forgetZone = objc.ClassMethod[func()]("NSTimeZone", "resetSystemTimeZone")
	systemZone = objc.ClassMethod[func() id]("NSTimeZone", "systemTimeZone")
	zoneName   = objc.Method[func(id) string]("NSTimeZone", "name")
)

// store is one kind of item. Each kind has an EKEventStore of its own, so that one
// that hangs leaves the other working, and keeps it, as an item must be saved to the
// store that it came from.
type store struct {
	entity int
	object func() id
	// admitted is whether there was full access at the last look.
	admitted *atomic.Bool
}

func storeOf(entity int) store { return store{entity, objc.Shared(newStore), new(atomic.Bool)} }

// Access implements [platform.Store].
func (s store) Access() (platform.Access, error) {
	return objc.Get(func() platform.Access {
		access := accessOf[authorization(s.entity)]
		if full := access == platform.FullAccess; s.admitted.Swap(full) != full && full {
			resetStore(s.object()) // or it keeps the empty view that it had without permission
		}
		return access
	})
}

// RequestAccess implements [platform.Store].
func (s store) RequestAccess(ctx context.Context) error {
	_, err := objc.Await(ctx, func(answer func(bool)) {
		done := func(granted bool, _ maybe) { answer(granted) }
		switch {
		case !hasFullAccess(s.object()):
			requestAccess(s.object(), s.entity, done)
		case s.entity == entityEvent:
			requestEvents(s.object(), done)
		default:
			requestReminders(s.object(), done)
		}
	})
	return err
}

// Zone implements [platform.Store].
func (store) Zone() (string, error) {
	return objc.Get(func() string {
		forgetZone()
		return zoneName(systemZone())
	})
}

// Lists implements [platform.Store].
func (s store) Lists() ([]platform.List, error) {
	return objc.Get(func() (lists []platform.List) {
		usual := defaultForReminders
		if s.entity == entityEvent {
			usual = defaultForEvents
		}
		defaultID := idOf(usual(s.object()))
		for _, c := range calendarsOf(s.object(), s.entity) {
			list := platform.List{ID: calendarID(c), Title: calendarTitle(c), Writable: isWritable(c)}
			if account := calendarAccount(c); account != 0 {
				list.Account = accountTitle(id(account))
			}
			list.Default = list.ID == defaultID
			lists = append(lists, list)
		}
		return lists
	})
}

func idOf(calendar maybe) string {
	if calendar == 0 {
		return ""
	}
	return calendarID(id(calendar))
}

var errGone = source.Fail(wire.ReasonNotFound, "It was removed just now.")

func (s store) list(listID string) (id, error) {
	for _, c := range calendarsOf(s.object(), s.entity) {
		if calendarID(c) == listID {
			return c, nil
		}
	}
	return 0, errGone
}

// only returns the lists that a predicate takes: nil stands for all.
func (s store) only(listID string) (maybe, error) {
	if listID == "" {
		return 0, nil
	}
	list, err := s.list(listID)
	if err != nil {
		return 0, err
	}
	return maybe(objc.Array(list)), nil
}

// refusal lets the agent hear why EventKit would not save.
func refusal(err error) error {
	if failure, ok := errors.AsType[*objc.Error](err); ok {
		return source.Fail(wire.ReasonConflict, "macOS did not save this: %s", failure.Text)
	}
	return err
}
