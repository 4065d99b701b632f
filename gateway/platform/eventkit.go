package platform

import (
	"context"
	"time"
)

// Access is how far the system lets Plexus into a store.
type Access int

// The kinds of access.
const (
	NotAsked Access = iota
	Restricted
	Denied
	FullAccess
	WriteOnly
)

// Store is what Calendar and Reminders have in common. Any method of either may block.
type Store interface {
	Access() (Access, error)
	// RequestAccess shows the system's prompt, and returns when it is answered.
	RequestAccess(ctx context.Context) error
	// Zone names the owner's time zone as of now.
	Zone() (string, error)
	Lists() ([]List, error)
}

// List is a calendar, or a list of reminders.
type List struct {
	ID, Title string
	// Account tells two of one title apart.
	Account           string
	Writable, Default bool
}

// CalendarReader is the side of Calendar that changes nothing.
type CalendarReader interface {
	Store
	// Events returns the occurrences that touch a range, in any order. A range must
	// be under four years. An empty listID stands for all calendars.
	Events(start, end time.Time, listID string) ([]Event, error)
}

// Calendar is Apple's store of events.
type Calendar interface {
	CalendarReader
	CreateEvent(e Event) (Event, error)
}

// Event is one occurrence.
type Event struct {
	// ID is shared by all occurrences of a series.
	ID string
	// Occurrence is where in its series it first stood, and is zero outside one.
	Occurrence time.Time
	// An all-day event starts at midnight in the owner's zone. It ends either in
	// its last day or at the midnight after.
	Start, End                     time.Time
	AllDay                         bool
	ListID, Title, Location, Notes string
}

// ReminderReader is the side of Reminders that changes nothing.
type ReminderReader interface {
	Store
	// Reminders returns those that are done, or those that are not. An empty listID
	// stands for all lists.
	Reminders(ctx context.Context, listID string, completed bool) ([]Reminder, error)
	// Reminder returns nil if there is none with that id.
	Reminder(id string) (*Reminder, error)
}

// Reminders is Apple's store of reminders.
type Reminders interface {
	ReminderReader
	CreateReminder(r Reminder) (Reminder, error)
	// UpdateReminder sets only the fields that the patch has.
	UpdateReminder(id string, patch ReminderPatch) (Reminder, error)
}

// Reminder is one reminder.
type Reminder struct {
	ID, ListID, Title, Notes string
	Completed                bool
	Due                      Due
}

// ReminderPatch is a change to a reminder.
type ReminderPatch struct {
	Title, Notes *string
	Completed    *bool
	Due          *Due
}

// Due is a Gregorian date as a reminder stores it. Its zero value is no date.
type Due struct {
	Year, Month, Day     int
	HasTime              bool
	Hour, Minute, Second int
	// Zone is empty for a date, and for a time that floats with the owner.
	Zone string
}
