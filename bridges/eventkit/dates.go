package eventkit

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"plexus/gateway/source"
)

// moment is a date, or a date and a time.
type moment struct {
	// A time is in the owner's zone. A date is the start of that day, in the zone that it names.
	time.Time
	hasTime bool
}

var (
	momentShape = regexp.MustCompile(`^(?i)(\d{4})[-/.](\d\d?)[-/.](\d\d?)` +
		`(?:(?:T|,? +)(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,]\d+)?)?)? *([ap]m\b)? *(.*)| *(Z|UTC|GMT|[+-]\d\d:\d\d|\[?[a-z]+/.+))?$`)
	offsetShape = regexp.MustCompile(`^(?i)(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?(?:\[[\w/+-]+\])?$`)
	yearLast    = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{2,4}`)
)

const (
	firstYear = 1900
	lastYear  = 2200
)

// parseMoment reads a date as agents type it. What could be read in two ways is refused.
func parseMoment(field, text string, owner *time.Location) (moment, error) {
	text = strings.TrimSpace(text)
	refuse := func(why string) (moment, error) {
		return moment{}, source.Invalid("%q is %.60q, which %s.", field, text, why)
	}
	part := momentShape.FindStringSubmatch(text)
	switch {
	case part == nil && yearLast.MatchString(text):
		return refuse("could have the day or the month first. Put the year first: 2026-03-08")
	case part == nil:
		return refuse("is not a date such as 2026-03-08, 2026-03-08 15:00 or 2026-03-08T15:00:00Z")
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(part[i]) // digits, or nothing
		return n
	}
	hour, half := number(4), strings.ToLower(part[7])
	if half != "" && (hour < 1 || hour > 12) {
		return refuse("mixes a 24-hour time with am or pm")
	} else if half != "" {
		hour = hour%12 + map[string]int{"pm": 12}[half]
	}
	wall := time.Date(number(1), time.Month(number(2)), number(3), 0, 0, 0, 0, time.UTC)
	endOfDay := hour == 24 && number(5) == 0 && number(6) == 0
	switch {
	case wall.Day() != number(3) || int(wall.Month()) != number(2) || (hour > 23 && !endOfDay) || number(5) > 59 || number(6) > 59:
		return refuse("is not in the calendar")
	case wall.Year() < firstYear || wall.Year() > lastYear:
		return refuse("is outside the years 1900 to 2200")
	case part[4] != "" && part[5] == "" && half == "":
		return refuse("needs minutes, or am or pm, after its hour")
	}
	zone, known := zoneOf(part[8]+part[9], owner)
	if !known {
		return refuse("has a zone that is unknown or, like CST, could be several. Give an offset such as -06:00, or a name such as America/Chicago")
	}
	if part[4] == "" {
		return moment{Time: startOfDay(wall, 0, zone)}, nil
	}
	wall = wall.Add(time.Duration(hour)*time.Hour + time.Duration(number(5))*time.Minute + time.Duration(number(6))*time.Second)
	switch instants := instantsOf(wall, zone); len(instants) {
	case 0:
		return refuse("the clocks skip in " + zone.String())
	case 1:
		return moment{instants[0].In(owner), true}, nil
	default:
		return refuse("happens twice in " + zone.String() + ". Add " + instants[0].Format("-07:00") + " or " + instants[1].Format("-07:00"))
	}
}

func zoneOf(text string, owner *time.Location) (*time.Location, bool) {
	if part := offsetShape.FindStringSubmatch(text); part != nil {
		offset, err := time.ParseDuration(part[1] + part[2] + "h" + cmp.Or(part[3], "0") + "m")
		return time.FixedZone("", int(offset.Seconds())), err == nil && offset.Abs() <= 14*time.Hour && part[3] < "60"
	}
	switch name := strings.Trim(text, "[]"); strings.ToUpper(name) {
	case "":
		return owner, true
	case "Z", "UTC", "GMT":
		return time.UTC, true
	default:
		zone, err := time.LoadLocation(name)
		return zone, err == nil && strings.Contains(name, "/")
	}
}

// instantsOf returns each moment at which the clocks of zone show wall, which is given
// in UTC: none where they skip it, and two where they go back.
func instantsOf(wall time.Time, zone *time.Location) []time.Time {
	var instants []time.Time
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(near).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, then := t.Zone(); then == offset && (len(instants) == 0 || !instants[0].Equal(t)) {
			instants = append(instants, t)
		}
	}
	return instants
}

// startOfDay returns the first moment in zone of the date that t shows, or of one some
// days later. Where the clocks skip midnight, that is an hour on.
func startOfDay(t time.Time, later int, zone *time.Location) time.Time {
	wall := time.Date(t.Year(), t.Month(), t.Day()+later, 0, 0, 0, 0, time.UTC)
	for {
		if instants := instantsOf(wall, zone); len(instants) > 0 {
			return instants[0]
		}
		wall = wall.Add(30 * time.Minute)
	}
}

// lastDay returns a moment in the last day of an all-day event, whether its end lies
// in that day or is the midnight after.
func lastDay(start, end time.Time) time.Time {
	if end.After(start) {
		return end.Add(-time.Second)
	}
	return start
}

// span reads the two ends of a range or an event.
func span(startText, endText string, zone *time.Location) (start, end moment, err error) {
	if start, err = parseMoment("start", startText, zone); err != nil {
		return start, end, err
	}
	if end, err = parseMoment("end", endText, zone); err != nil {
		return start, end, err
	}
	if !end.hasTime {
		end.Time = startOfDay(end.Time, 1, end.Location()) // a date includes its whole day
	}
	if end.Before(start.Time) || (!end.hasTime && end.Equal(start.Time)) {
		err = source.Invalid(`The range is reversed: "end", %.40q, is before "start", %.40q.`, endText, startText)
	}
	return start, end, err
}
