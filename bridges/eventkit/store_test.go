package eventkit_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"plexus/bridges/eventkit"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/platform"
)

// store stands in for EventKit, with its documented habits: without permission it
// answers with nothing, it cuts a range to four years, and it sorts nothing.
type store struct {
	mu        sync.Mutex
	access    platform.Access
	answer    platform.Access // to the system's prompt
	prompts   int
	zone      string
	lists     []platform.List
	events    []platform.Event
	reminders []platform.Reminder
}

func (s *store) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *store) Access() (a platform.Access, _ error) { s.with(func() { a = s.access }); return a, nil }
func (s *store) Zone() (zone string, _ error)         { s.with(func() { zone = s.zone }); return zone, nil }
func (s *store) Lists() ([]platform.List, error)      { return slices.Clone(s.lists), nil }

func (s *store) RequestAccess(context.Context) error {
	s.with(func() { s.access, s.prompts = s.answer, s.prompts+1 })
	return nil
}

func (s *store) Events(start, end time.Time, listID string) (found []platform.Event, _ error) {
	if cut := start.AddDate(4, 0, 0); cut.Before(end) {
		end = cut
	}
	s.with(func() {
		for _, e := range slices.Backward(s.events) {
			if s.access == platform.FullAccess && !e.Start.After(end) && !e.End.Before(start) && (listID == "" || listID == e.ListID) {
				found = append(found, e)
			}
		}
	})
	return found, nil
}

func (s *store) CreateEvent(e platform.Event) (platform.Event, error) {
	s.with(func() { e.ID = fmt.Sprint("e", len(s.events)); s.events = append(s.events, e) })
	return e, nil
}

func (s *store) Reminders(_ context.Context, listID string, completed bool) (found []platform.Reminder, _ error) {
	s.with(func() {
		found = slices.DeleteFunc(slices.Clone(s.reminders), func(r platform.Reminder) bool {
			return r.Completed != completed || (listID != "" && listID != r.ListID)
		})
	})
	return found, nil
}

func (s *store) find(id string) *platform.Reminder {
	if i := slices.IndexFunc(s.reminders, func(r platform.Reminder) bool { return r.ID == id }); i >= 0 {
		return &s.reminders[i]
	}
	return nil
}

func (s *store) Reminder(id string) (found *platform.Reminder, _ error) {
	s.with(func() {
		if r := s.find(id); r != nil {
			found = new(*r)
		}
	})
	return found, nil
}

func (s *store) CreateReminder(r platform.Reminder) (platform.Reminder, error) {
	s.with(func() { r.ID = fmt.Sprint("r", len(s.reminders)); s.reminders = append(s.reminders, r) })
	return r, nil
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func (s *store) UpdateReminder(id string, patch platform.ReminderPatch) (stored platform.Reminder, _ error) {
	s.with(func() {
		r := s.find(id)
		set(&r.Title, patch.Title)
		set(&r.Notes, patch.Notes)
		set(&r.Completed, patch.Completed)
		set(&r.Due, patch.Due)
		stored = *r
	})
	return stored, nil
}

// mac is a platform with those stores.
type mac struct {
	platform.Platform
	calendar  platform.Calendar
	reminders platform.Reminders
}

func (m mac) Calendar() (platform.Calendar, error)   { return m.calendar, nil }
func (m mac) Reminders() (platform.Reminders, error) { return m.reminders, nil }

func newStore(zone string) *store {
	return &store{answer: platform.FullAccess, zone: zone, lists: []platform.List{
		{ID: "w", Title: "Work", Account: "iCloud", Writable: true, Default: true},
		{ID: "h1", Title: "Home", Account: "iCloud", Writable: true}, {ID: "h2", Title: "Home", Account: "Google", Writable: true},
		{ID: "x", Title: "Holidays"},
	}}
}

type owner struct {
	*gatewaytest.Agent
	calendar, reminders *store
}

// living starts a gateway for an owner in zone, whose agent may read both sources.
func living(t *testing.T, zone string) *owner {
	t.Helper()
	t.Parallel()
	o := &owner{calendar: newStore(zone), reminders: newStore(zone)}
	g := gatewaytest.New(t, eventkit.Calendar, eventkit.Reminders)
	g.Platform = mac{g.Platform, o.calendar, o.reminders}
	g.Restart()
	o.Agent = g.Connect("helper")
	g.Admin("POST", "agents/connect", `{"agentId":"helper","addSources":[
		{"id":"apple-calendar","kind":"apple-calendar"},{"id":"apple-reminders","kind":"apple-reminders"}]}`).OK()
	return o
}

func (o *owner) call(id string, input ...any) gatewaytest.Reply {
	source := "apple-reminders."
	if id[0] == 'e' || id[0] == 'c' {
		source = "apple-calendar."
	}
	return o.Call(source+id, gatewaytest.JSON(input...))
}

// approved makes a call that waits, approves it and repeats it.
func (o *owner) approved(id string, input ...any) gatewaytest.Reply {
	o.T.Helper()
	o.Approve(o.call(id, input...).Waits()).OK()
	return o.call(id, input...).OK()
}

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return parsed
}
