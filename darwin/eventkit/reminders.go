package eventkit

import (
	"cmp"
	"context"
	"time"

	"plexus/darwin/objc"
	"plexus/gateway/platform"
)

var (
	openReminders = objc.Method[func(store id, from, to, lists maybe) id](
		"EKEventStore", "predicateForIncompleteRemindersWithDueDateStarting:ending:calendars:")
	doneReminders = objc.Method[func(store id, from, to, lists maybe) id](
		"EKEventStore", "predicateForCompletedRemindersWithCompletionDateStarting:ending:calendars:")
	fetchReminders = objc.Method[func(store, predicate id, done func([]id)) maybe]("EKEventStore", "fetchRemindersMatchingPredicate:completion:")
	itemWithID     = objc.Method[func(store id, identifier string) maybe]("EKEventStore", "calendarItemWithIdentifier:")
	saveReminder   = objc.Method[func(store, reminder id, commit bool) error]("EKEventStore", "saveReminder:commit:error:")
	rollBack       = objc.Method[func(id)]("EKObject", "rollback")

	newReminder  = objc.ClassMethod[func(store id) id]("EKReminder", "reminderWithEventStore:")
	isCompleted  = objc.Method[func(id) bool]("EKReminder", "isCompleted")
	setCompleted = objc.Method[func(id, bool)]("EKReminder", "setCompleted:")
	due          = objc.Method[func(id) maybe]("EKReminder", "dueDateComponents")
	setDue       = objc.Method[func(id, maybe)]("EKReminder", "setDueDateComponents:")

	alarms      = objc.Method[func(id) []id]("EKCalendarItem", "alarms")
	addAlarm    = objc.Method[func(item, alarm id)]("EKCalendarItem", "addAlarm:")
	removeAlarm = objc.Method[func(item, alarm id)]("EKCalendarItem", "removeAlarm:")
	newAlarm    = objc.ClassMethod[func(time.Time) id]("EKAlarm", "alarmWithAbsoluteDate:")
	alarmTime   = objc.Method[func(id) time.Time]("EKAlarm", "absoluteDate")
)

// Reminders is the owner's reminders.
var Reminders platform.Reminders = reminders{storeOf(entityReminder)}

type reminders struct{ store }

func reminderOf(r id) platform.Reminder {
	return platform.Reminder{
		ID: itemID(r), ListID: idOf(calendarOf(r)), Title: title(r), Notes: notes(r), Completed: isCompleted(r), Due: dueOf(due(r)),
	}
}

// Reminders implements [platform.ReminderReader].
func (s reminders) Reminders(ctx context.Context, listID string, completed bool) ([]platform.Reminder, error) {
	type fetched struct {
		all []platform.Reminder
		err error
	}
	result, err := objc.Await(ctx, func(answer func(fetched)) {
		lists, err := s.only(listID)
		if err != nil {
			answer(fetched{err: err})
			return
		}
		predicate := openReminders
		if completed {
			predicate = doneReminders
		}
		fetchReminders(s.object(), predicate(s.object(), 0, 0, lists), func(found []id) {
			all, err := objc.Get(func() (all []platform.Reminder) {
				for _, r := range found {
					all = append(all, reminderOf(r))
				}
				return all
			})
			answer(fetched{all, err})
		})
	})
	return result.all, cmp.Or(err, result.err)
}

// find returns nil for an id that is not that of a reminder.
func (s reminders) find(identifier string) id {
	item := id(itemWithID(s.object(), identifier))
	if item == 0 || !objc.IsA(item, "EKReminder") {
		return 0
	}
	return item
}

// Reminder implements [platform.ReminderReader].
func (s reminders) Reminder(identifier string) (*platform.Reminder, error) {
	return objc.Get(func() *platform.Reminder {
		if r := s.find(identifier); r != 0 {
			return new(reminderOf(r))
		}
		return nil
	})
}

// CreateReminder implements [platform.Reminders].
func (s reminders) CreateReminder(reminder platform.Reminder) (saved platform.Reminder, err error) {
	err = objc.Do(func() error {
		list, err := s.list(reminder.ListID)
		if err != nil {
			return err
		}
		r := newReminder(s.object())
		setCalendar(r, list)
		saved, err = s.save(r, platform.ReminderPatch{Title: &reminder.Title, Notes: &reminder.Notes, Due: &reminder.Due})
		return err
	})
	return saved, err
}

// UpdateReminder implements [platform.Reminders].
func (s reminders) UpdateReminder(identifier string, patch platform.ReminderPatch) (saved platform.Reminder, err error) {
	err = objc.Do(func() (err error) {
		r := s.find(identifier)
		if r == 0 {
			return errGone
		}
		if saved, err = s.save(r, patch); err != nil {
			rollBack(r) // or the next save of this store's object would carry the change
		}
		return err
	})
	return saved, err
}

func (s reminders) save(r id, patch platform.ReminderPatch) (platform.Reminder, error) {
	if patch.Title != nil {
		setTitle(r, *patch.Title)
	}
	if patch.Notes != nil {
		setNotes(r, *patch.Notes)
	}
	if patch.Completed != nil {
		setCompleted(r, *patch.Completed)
	}
	if patch.Due != nil {
		moveDue(r, *patch.Due)
	}
	if err := saveReminder(s.object(), r, true); err != nil {
		return platform.Reminder{}, refusal(err)
	}
	return reminderOf(r), nil
}

// moveDue takes along the alarm that rings at the due time, and leaves any other.
func moveDue(r id, to platform.Due) {
	if old := due(r); old != 0 {
		for _, alarm := range alarms(r) {
			if rings := alarmTime(alarm); !rings.IsZero() && rings.Equal(momentOf(id(old))) {
				removeAlarm(r, alarm)
			}
		}
	}
	components := componentsOf(to)
	if setDue(r, components); to.HasTime {
		addAlarm(r, newAlarm(momentOf(id(components))))
	}
}
