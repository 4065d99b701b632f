package eventkit

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"plexus/gateway/platform"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

type reminderWriter struct {
	*keeper
	store platform.Reminders
}

type reminderChange = source.Change[Reminder]

// NewReminder is a reminder to add.
type NewReminder struct {
	Title   string `json:"title" min:"1"`
	List    string `json:"list,omitzero" jsonschema:"the name of a list; leave it out for the owner's default"`
	Notes   string `json:"notes,omitzero"`
	DueDate string `json:"dueDate,omitzero" jsonschema:"a date, or a date and time; with no zone, the owner's"`
}

// ReminderID names one reminder.
type ReminderID struct {
	ID string `json:"id" min:"1" jsonschema:"from reminders.list"`
}

// ReminderEdit is a change to one reminder.
type ReminderEdit struct {
	ReminderID
	Title   *string `json:"title,omitzero"`
	Notes   *string `json:"notes,omitzero" jsonschema:"an empty text removes them"`
	DueDate *string `json:"dueDate,omitzero" jsonschema:"a date, or a date and time; an empty text removes it"`
}

func parseDue(text string, zone *time.Location) (platform.Due, error) {
	if strings.TrimSpace(text) == "" {
		return platform.Due{}, nil
	}
	m, err := parseMoment("dueDate", text, zone)
	if !m.hasTime {
		return platform.Due{Year: m.Year(), Month: int(m.Month()), Day: m.Day()}, err
	}
	if len(instantsOf(time.Date(m.Year(), m.Month(), m.Day(), m.Hour(), m.Minute(), 0, 0, time.UTC), zone)) > 1 {
		m.Time, zone = m.UTC(), time.UTC // the owner's clocks show this hour twice
	}
	return platform.Due{
		Year: m.Year(), Month: int(m.Month()), Day: m.Day(),
		HasTime: true, Hour: m.Hour(), Minute: m.Minute(), Second: m.Second(), Zone: zone.String(),
	}, nil
}

func (s *survey) dueInWords(r platform.Reminder) string {
	return s.due(r.Due, dayInWords, dayInWords+" "+hourInWords)
}

func (s *survey) sheetOf(r platform.Reminder) string {
	done := map[bool]string{true: "yes"}[r.Completed]
	return sheet("Title", r.Title, "List", s.byID[r.ListID].name, "Due", s.dueInWords(r), "Done", done, "Notes", r.Notes)
}

// change plans the step from before, which is zero for a new reminder, to after.
func (s *survey) change(before, after platform.Reminder, apply func() (platform.Reminder, error)) *reminderChange {
	was, will := s.sheetOf(before), s.sheetOf(after)
	gist := fmt.Sprintf("%q", cmp.Or(before.Title, after.Title))
	if before.ID != "" && after.Title != before.Title {
		gist += fmt.Sprintf(" to %q", after.Title)
	}
	if after.Due != before.Due {
		gist += ", due " + cmp.Or(s.dueInWords(after), "never")
	}
	if before.ID != "" && after.Notes != before.Notes {
		gist += map[bool]string{true: ", erase its notes", false: ", replace its notes"}[after.Notes == ""]
	}
	return &reminderChange{
		Target: s.byID[after.ListID].name, Basis: fmt.Sprintf("%#v %#v", before, after),
		Show: func() source.Preview {
			return source.Preview{Gist: gist, Diff: udiff.Unified("before", "after", was, will)}
		},
		Apply: func(context.Context) (Reminder, error) {
			stored, err := apply()
			return s.reminder(stored), err
		},
	}
}

func (w reminderWriter) create(ctx context.Context, in NewReminder) (*reminderChange, error) {
	if err := cmp.Or(checkText("title", in.Title, maxLine), checkText("notes", in.Notes, maxNotes)); err != nil {
		return nil, err
	}
	return consult(ctx, w.keeper, func(s *survey) (*reminderChange, error) {
		due, dueErr := parseDue(in.DueDate, s.zone)
		into, err := s.destination(in.List)
		if err = cmp.Or(dueErr, err); err != nil {
			return nil, err
		}
		r := platform.Reminder{ListID: into.ID, Title: in.Title, Notes: in.Notes, Due: due}
		return s.change(platform.Reminder{}, r, func() (platform.Reminder, error) { return w.store.CreateReminder(r) }), nil
	})
}

func (w reminderWriter) complete(ctx context.Context, in ReminderID) (*reminderChange, error) {
	return consult(ctx, w.keeper, func(s *survey) (*reminderChange, error) {
		return w.patch(s, in.ID, platform.ReminderPatch{Completed: new(true)})
	})
}

func (w reminderWriter) update(ctx context.Context, in ReminderEdit) (*reminderChange, error) {
	if in.Title == nil && in.Notes == nil && in.DueDate == nil {
		return nil, source.Invalid(`Give a "title", "notes" or a "dueDate" to change.`)
	}
	return consult(ctx, w.keeper, func(s *survey) (_ *reminderChange, err error) {
		patch := platform.ReminderPatch{Title: in.Title, Notes: in.Notes}
		if in.DueDate != nil {
			patch.Due = new(platform.Due)
			*patch.Due, err = parseDue(*in.DueDate, s.zone)
		}
		if in.Title != nil {
			err = cmp.Or(err, checkText("title", *in.Title, maxLine))
		}
		if in.Notes != nil {
			err = cmp.Or(err, checkText("notes", *in.Notes, maxNotes))
		}
		if err != nil {
			return nil, err
		}
		return w.patch(s, in.ID, patch)
	})
}

func (w reminderWriter) patch(s *survey, id string, patch platform.ReminderPatch) (*reminderChange, error) {
	if err := checkText("id", id, maxLine); err != nil {
		return nil, err
	}
	before, err := w.store.Reminder(id)
	switch {
	case err != nil:
		return nil, err
	case before == nil:
		return nil, source.Fail(wire.ReasonNotFound, "There is no such reminder. Ids can change when a list syncs, so list them again.")
	}
	after := *before
	after.Title, after.Notes = *cmp.Or(patch.Title, &before.Title), *cmp.Or(patch.Notes, &before.Notes)
	after.Completed, after.Due = *cmp.Or(patch.Completed, &before.Completed), *cmp.Or(patch.Due, &before.Due)
	return s.change(*before, after, func() (platform.Reminder, error) { return w.store.UpdateReminder(id, patch) }),
		s.checkWritable(s.byID[before.ListID])
}
