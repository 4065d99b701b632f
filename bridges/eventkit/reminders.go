package eventkit

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"time"

	"plexus/gateway/platform"
	"plexus/gateway/source"
)

//go:embed reminders.md
var remindersSkill string

// reminders is the source. Its reading side is given no store that can write.
type reminders struct {
	*keeper
	reader reminderReader
	writer reminderWriter
}

func newReminders(store platform.Reminders) source.Source {
	k := &keeper{store: store, app: "Reminders", noun: "list"}
	return &reminders{k, reminderReader{k, store}, reminderWriter{k, store}}
}

// Capabilities implements [source.Source].
func (r *reminders) Capabilities() []source.Capability {
	on := func(action string) source.Target { return source.Target{Field: "list", Action: action, IsList: true} }
	const reveals = "reminders.list"
	return []source.Capability{
		source.Read("lists.list", "List the owner's lists of reminders. Use to learn their names.", r.reader.lists).Titled("List the lists"),
		source.Read("reminders.list", "List the open reminders, or the completed ones, soonest due first.", r.reader.reminders).
			Titled("List reminders").On(on("list the reminders of")),
		saving(source.Write("reminders.create", "Add one reminder.", r.writer.create).
			Titled("Add a reminder").On(on("add a reminder to")).Revealing(reveals)),
		saving(source.Write("reminders.complete", "Mark a reminder as done.", r.writer.complete).
			Titled("Complete a reminder").On(source.Target{Action: "complete a reminder in"}).Revealing(reveals)),
		saving(source.Write("reminders.update", "Change a reminder's title, notes or due date. What you leave out stays.", r.writer.update).
			Titled("Change a reminder").On(source.Target{Action: "change a reminder in"}).Revealing(reveals)),
		source.Skill("how-to-use", "How to read and change reminders.", remindersSkill).Titled("How to use Reminders"),
	}
}

type reminderReader struct {
	*keeper
	store platform.ReminderReader
}

// Lists is the owner's lists of reminders.
type Lists struct {
	Lists []ListName `json:"lists"`
}

// ListName names one list.
type ListName struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func (r reminderReader) lists(ctx context.Context, _ struct{}) (Lists, error) {
	return consult(ctx, r.keeper, func(s *survey) (out Lists, _ error) {
		for _, l := range s.lists {
			out.Lists = append(out.Lists, ListName{l.ID, l.name})
		}
		return out, nil
	})
}

// ReminderQuery selects reminders.
type ReminderQuery struct {
	List      string `json:"list,omitzero" jsonschema:"the name of one list; leave it out for all"`
	Completed bool   `json:"completed,omitzero" jsonschema:"true for those that are done, in place of the open ones"`
	Paging
}

// ReminderList is reminders by due date, with those that have none last.
type ReminderList struct {
	Reminders []Reminder `json:"reminders"`
	More
}

// Reminder is one reminder.
type Reminder struct {
	ID        string `json:"id"`
	List      string `json:"list"`
	Title     string `json:"title"`
	Notes     string `json:"notes,omitzero"`
	Completed bool   `json:"completed"`
	DueDate   string `json:"dueDate,omitzero" jsonschema:"a date, or a time in the owner's zone"`
}

func (r reminderReader) reminders(ctx context.Context, in ReminderQuery) (ReminderList, error) {
	return consult(ctx, r.keeper, func(s *survey) (out ReminderList, err error) {
		listID, err := s.filter(ctx, in.List)
		if err != nil {
			return out, err
		}
		stored, err := r.store.Reminders(ctx, listID, in.Completed)
		for _, reminder := range stored {
			out.Reminders = append(out.Reminders, s.reminder(reminder))
		}
		const never = "~" // sorts after any date
		slices.SortFunc(out.Reminders, func(a, b Reminder) int {
			return cmp.Or(cmp.Compare(cmp.Or(a.DueDate, never), cmp.Or(b.DueDate, never)), cmp.Compare(a.Title, b.Title), cmp.Compare(a.ID, b.ID))
		})
		out.Reminders, out.More = page(out.Reminders, in.Paging)
		return out, err
	})
}

func (s *survey) reminder(r platform.Reminder) Reminder {
	return Reminder{
		ID: r.ID, List: s.byID[r.ListID].name, Title: r.Title, Notes: r.Notes, Completed: r.Completed,
		DueDate: s.due(r.Due, time.DateOnly, time.RFC3339),
	}
}

// due words a due date. A date is the same in every zone, and a time is the owner's.
func (s *survey) due(d platform.Due, dateLayout, timeLayout string) string {
	switch {
	case d.Year == 0:
		return ""
	case !d.HasTime:
		return time.Date(d.Year, time.Month(d.Month), d.Day, 0, 0, 0, 0, time.UTC).Format(dateLayout)
	}
	zone, known := zoneOf(d.Zone, s.zone) // which also reads Apple's GMT+0900
	if !known {
		var err error
		if zone, err = time.LoadLocation(d.Zone); err != nil {
			zone = s.zone
		}
	}
	return time.Date(d.Year, time.Month(d.Month), d.Day, d.Hour, d.Minute, d.Second, 0, zone).In(s.zone).Format(timeLayout)
}
