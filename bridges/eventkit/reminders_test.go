package eventkit_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"plexus/gateway/platform"
	"plexus/gateway/wire"
)

func TestADueDateHasNoHourAndADueTimeHasTheOwnersZone(t *testing.T) {
	o := living(t, losAngeles)
	o.approved("reminders.create", "title", "time", "dueDate", "2026-02-04 15:00").Is("output.list", "Work")
	o.approved("reminders.create", "title", "none")
	o.approved("reminders.create", "title", "date", "dueDate", "2026-02-04")
	require.Equal(t, platform.Due{Year: 2026, Month: 2, Day: 4, HasTime: true, Hour: 15, Zone: losAngeles}, o.reminders.reminders[0].Due)
	require.Equal(t, platform.Due{Year: 2026, Month: 2, Day: 4}, o.reminders.reminders[2].Due)
	o.approved("reminders.create", "title", "twice", "dueDate", "2026-11-01T01:30-08:00").Is("output.dueDate", "2026-11-01T01:30:00-08:00")

	o.reminders.with(func() {
		o.reminders.zone = tokyo
		o.reminders.reminders[3].Due = platform.Due{Year: 2026, Month: 3, Day: 1, HasTime: true, Hour: 9} // one that floats
	})
	o.call("reminders.list").Is("output.reminders.#.title", `["date","time","twice","none"]`,
		"output.reminders.#.dueDate", `["2026-02-04","2026-02-05T08:00:00+09:00","2026-03-01T09:00:00+09:00"]`)
}

func TestAnUpdateChangesOnlyWhatItNamesAndOnlyWhatWasShown(t *testing.T) {
	o := living(t, tokyo)
	id := o.approved("reminders.create", "title", "Milk", "notes", "oat", "dueDate", "2026-02-04", "list", "h2").Get("output.id")
	o.approved("reminders.update", "id", id, "dueDate", "").Is("output.dueDate", "", "output.notes", "oat", "output.title", "Milk")
	o.call("reminders.update", "id", id).Says("to change")
	o.call("reminders.update", "id", id, "title", " ").Says("blank")
	o.call("reminders.complete", "id", "gone").Because(wire.ReasonNotFound)

	o.Card(o.call("reminders.update", "id", id, "title", "Milk, bread, and all else for the weekend", "notes", "").Waits()).Is("oneLine", "")
	card := o.call("reminders.complete", "id", id).Waits()
	o.Card(card).Is("offer", "", "oneLine", "true", "pendingNarration.0.notificationLine",
		`helper wants to complete a reminder in “Home (Google)” in Reminders (no undo): "Milk"`)
	o.Approve(card).OK()
	o.reminders.with(func() { o.reminders.reminders[0].Title = "Pay the rent" })
	o.call("reminders.complete", "id", id).Because(wire.ReasonStale)

	o.approved("reminders.complete", "id", id).Is("output.completed", "true")
	o.call("reminders.list").Is("output.reminders", "[]")
	o.call("reminders.list", "completed", true, "list", "home (google)").Is("output.reminders.#.id", `["`+id+`"]`)
}
