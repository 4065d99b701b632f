package eventkit_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plexus/bridges/eventkit"
	"plexus/gateway/platform"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const losAngeles, tokyo = "America/Los_Angeles", "Asia/Tokyo"

func (o *owner) has(events ...platform.Event) { o.calendar.with(func() { o.calendar.events = events }) }

func TestDatesWorkAsAgentsTypeThem(t *testing.T) {
	o := living(t, losAngeles)
	o.Trust("apple-calendar.events.create")
	for typed, want := range map[string]string{
		"2025-03-08T02:00Z":                           "2025-03-07T18:00:00-08:00",
		"2026-03-08 15:00":                            "2026-03-08T15:00:00-07:00",
		" 2026-3-8t15:00:30.123 ":                     "2026-03-08T15:00:30-07:00",
		"2026/03/08, 3 PM":                            "2026-03-08T15:00:00-07:00",
		"2026-03-08 12:30am":                          "2026-03-08T00:30:00-08:00",
		"2026-03-08T24:00":                            "2026-03-09T00:00:00-07:00",
		"2026-03-08T15:00:00+0530":                    "2026-03-08T01:30:00-08:00",
		"2026-03-08 15:00 UTC-3":                      "2026-03-08T11:00:00-07:00",
		"2026-03-09 9:00 Asia/Tokyo":                  "2026-03-08T17:00:00-07:00",
		"2026-03-09 9:00 America/Chicago":             "2026-03-09T07:00:00-07:00",
		"2026-11-01T01:30-08:00[America/Los_Angeles]": "2026-11-01T01:30:00-08:00",
	} {
		assert.Equal(t, want, o.call("events.create", "title", "x", "start", typed, "end", typed).Get("output.start"), typed)
	}
	for typed, named := range map[string]string{
		"03/08/2026": "day or the month first", "tomorrow": "is not a date", "2026-03-09 9-10": "needs minutes", "2026-02-30": "not in the calendar",
		"2026-03-08 25:00": "not in the calendar", "2026-03-08 15:00 pm": "mixes", "0001-01-01": "outside the years",
		"2026-03-08 15:00 CST": "could be several", "2026-03-08 15:00+19": "zone", "2026-03-08 15:00 ../../etc/passwd": "zone",
		"2026-03-08 02:30": "clocks skip", "2026-11-01 01:30": "Add -07:00 or -08:00", "2030-01-01": "reversed",
	} {
		o.call("events.list", "start", typed, "end", "2029-12-31").Because(wire.ReasonInvalidArguments).Says(named)
	}
}

func TestAnAllDayEventHasItsDateUnderEitherConvention(t *testing.T) {
	o := living(t, tokyo)
	start := at(t, "2026-09-30T00:00:00+09:00").UTC()
	o.has(
		platform.Event{ID: "a", AllDay: true, Start: start, End: start.Add(24 * time.Hour)},
		platform.Event{ID: "b", AllDay: true, Start: start, End: start.Add(24*time.Hour - time.Second)},
		platform.Event{ID: "lunch", Start: start.Add(12 * time.Hour), End: start.Add(13 * time.Hour)},
		platform.Event{ID: "next day", Start: start.Add(24 * time.Hour), End: start.Add(24 * time.Hour)},
	)
	for _, day := range [][2]string{{"2026-09-30", "2026-09-30"}, {"2026-09-30T00:00", "2026-09-30T23:59"}, {"2026-09-30T00:00", "2026-09-30T00:00"}} {
		o.call("events.list", "start", day[0], "end", day[1]).Is(
			"output.events.#.start", `["2026-09-30","2026-09-30","2026-09-30T12:00:00+09:00"]`,
			"output.events.#.end", `["2026-09-30","2026-09-30","2026-09-30T13:00:00+09:00"]`)
	}
	o.call("events.list", "start", "2026-10-01", "end", "2026-10-01").Is("output.events.#.id", `["next day"]`)
	o.call("events.list", "start", "2026-09-29", "end", "2026-09-29").Is("output.events", "[]")
}

func TestADateWithAZoneIsThatDayThere(t *testing.T) {
	o := living(t, losAngeles)
	o.has(platform.Event{ID: "a", Start: at(t, "2026-03-09T01:00:00+09:00"), End: at(t, "2026-03-09T02:00:00+09:00")})
	for day, want := range map[string]string{"2026-03-09 Asia/Tokyo": "1", "2026-03-09+09:00": "1", "2026-03-09Z": "0", "2026-03-09": "0"} {
		o.call("events.list", "start", day, "end", day).Is("output.events.#", want)
	}
	o.approved("events.create", "title", "x", "start", "2026-03-09Z", "end", "2026-03-09Z").Is("output.start", "2026-03-09", "output.end", "2026-03-09")
}

func TestASeriesOverTenYearsComesWholeInPages(t *testing.T) {
	o := living(t, "UTC")
	first := at(t, "2020-01-01T00:00:00Z")
	var daily []platform.Event
	for day := range 3653 {
		start := first.AddDate(0, 0, day)
		daily = append(daily, platform.Event{ID: "series", Occurrence: start, Start: start, End: start.Add(30 * time.Hour)})
	}
	o.has(daily...)
	two := o.call("events.list", "start", "2020-01-01", "end", "2020-01-02").
		Is("output.events.#.start", `["2020-01-01T00:00:00Z","2020-01-02T00:00:00Z"]`)
	require.NotEqual(t, two.Get("output.events.0.id"), two.Get("output.events.1.id"))

	for offset := 0; offset < len(daily); offset += 1000 {
		last := min(offset+1000, len(daily)) - 1
		o.call("events.list", "start", "2020-01-01", "end", "2029-12-31", "limit", 1000, "offset", offset).Is(
			"output.events.#", fmt.Sprint(last+1-offset), "output.events.0.start", daily[offset].Start.Format(time.RFC3339),
			fmt.Sprintf("output.events.%d.start", last-offset), daily[last].Start.Format(time.RFC3339),
			"output.truncated", map[bool]string{true: "true"}[last+1 < len(daily)])
	}
}

func TestADayWhoseMidnightIsSkippedIsStillThatDay(t *testing.T) {
	o := living(t, "America/Santiago")
	o.approved("events.create", "title", "x", "start", "2026-09-06", "end", "2026-09-06").Is("output.start", "2026-09-06", "output.end", "2026-09-06")
}

func TestAnEventsCardSaysWhatWhenAndWhereAndOffersItsCalendar(t *testing.T) {
	o := living(t, losAngeles)
	dentist := []any{"title", "Dentist", "start", "2026-03-09T22:00Z", "end", "2026-03-09 16:00", "calendar", "work"}
	card := o.call("events.create", dentist...).Waits()
	o.Admin("GET", "pending?brief=1", "").Is("pending.0.pendingNarration.0.notificationLine",
		`helper wants to add an event to “Work” in Calendar (no undo): Mon 9 Mar 2026 15:00–16:00, "Dentist"`)
	require.Contains(t, o.Card(card).Get("preview.diff"), "+When: Mon 9 Mar 2026 15:00–16:00, America/Los_Angeles\n")
	require.NotContains(t, o.Status(card).Body+o.Admin("GET", "audit", "").Body, "Dentist")

	o.Approve(card, `"takeOffer":true`).OK()
	o.call("events.create", dentist...).Is("output.calendar", "Work")
	trip := []any{"title", "Trip", "start", "2026-03-10", "end", "2026-03-12"}
	o.call("events.create", append(trip, "calendar", "Work")...).Is("output.allDay", "true", "output.end", "2026-03-12")
	require.Equal(t, at(t, "2026-03-12T23:59:59-07:00").Unix(), o.calendar.events[1].End.Unix())
	o.call("events.create", append(trip, "calendar", "Home (Google)")...).Waits()

	o.call("events.create", append(trip, "calendar", "Home")...).Says(`"Home (iCloud)" or "Home (Google)"`)
	o.call("events.create", append(trip, "calendar", "Holidays")...).Says("read-only")
	o.call("events.create", append(trip, "notes", "a\x00b")...).Says("NUL")
	o.call("events.create", append(trip, "end", "2026-03-12 10:00")...).Says("a time, or neither")
	o.call("events.list", "start", "2026-03-09", "end", "2026-03-09", "calendar", "Lunar").Because(wire.ReasonNotFound)
}

func TestAnEventIsStaleIfTheOwnersZoneChangedSinceItsCard(t *testing.T) {
	o := living(t, losAngeles)
	event := []any{"title", "Call", "start", "2026-03-09 15:00", "end", "2026-03-09 16:00"}
	o.Approve(o.call("events.create", event...).Waits()).OK()
	o.calendar.with(func() { o.calendar.zone = tokyo })
	o.call("events.create", event...).Because(wire.ReasonStale)
}

func TestPermissionIsAskedWhenAddingAndItsLossIsNeverAnEmptyList(t *testing.T) {
	o := living(t, tokyo)
	for access, fix := range map[platform.Access]string{
		platform.Denied: "Privacy & Security > Calendars", platform.WriteOnly: "full access",
		platform.Restricted: "manages this Mac", platform.NotAsked: "Plexus menu",
	} {
		o.calendar.with(func() { o.calendar.access = access })
		o.call("events.list", "start", "2026-01-01", "end", "2026-01-01").Refused(503, wire.SourceUnavailable).Says(fix)
		o.call("lists.list").OK()
	}
	require.Equal(t, 1, o.calendar.prompts)

	o.Admin("DELETE", "sources/apple-calendar", "").OK()
	o.calendar.with(func() { o.calendar.access, o.calendar.answer = platform.NotAsked, platform.Denied })
	o.Admin("POST", "sources", `{"id":"apple-calendar","kind":"apple-calendar"}`).Says("Privacy & Security")
	o.Admin("GET", "sources", "").Is("sources.#", "1")
}

type hanging struct {
	*store
	until chan struct{}
}

func (h hanging) Lists() ([]platform.List, error) {
	<-h.until
	return h.store.Lists()
}

func TestAStoreThatHangsIsNamedOnTimeAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := hanging{newStore(tokyo), make(chan struct{})}
		h.access = platform.FullAccess
		calendar, err := eventkit.Calendar.Open(nil, source.Env{Platform: mac{calendar: h}})
		require.NoError(t, err)
		list, began := calendar.Capabilities()[0].Run, time.Now()
		for range 3 {
			_, err = list(t.Context(), []byte("{}"))
			require.ErrorContains(t, err, "not answering")
		}
		require.Less(t, time.Since(began), 10*time.Second)
		close(h.until)
		synctest.Wait()
		_, err = list(t.Context(), []byte("{}"))
		require.NoError(t, err)
	})
}
