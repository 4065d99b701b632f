package eventkit

import (
	"math"
	"time"

	"plexus/darwin/objc"
	"plexus/gateway/platform"
)

// component is one number of an NSDateComponents.
type component struct {
	get func(id) int
	set func(id, int)
}

func componentOf(getter, setter string) component {
	return component{objc.Method[func(id) int]("NSDateComponents", getter), objc.Method[func(id, int)]("NSDateComponents", setter)}
}

// unset is NSDateComponentUndefined.
const unset = math.MaxInt

func (c component) orZero(components id) int {
	if value := c.get(components); value != unset {
		return value
	}
	return 0
}

var (
	year, month, day     = componentOf("year", "setYear:"), componentOf("month", "setMonth:"), componentOf("day", "setDay:")
	hour, minute, second = componentOf("hour", "setHour:"), componentOf("minute", "setMinute:"), componentOf("second", "setSecond:")

	newComponents = objc.ClassMethod[func() id]("NSDateComponents", "new")
	setReckoning  = objc.Method[func(components, calendar id)]("NSDateComponents", "setCalendar:")
	zoneOf        = objc.Method[func(id) maybe]("NSDateComponents", "timeZone")
	setZone       = objc.Method[func(components, zone id)]("NSDateComponents", "setTimeZone:")
	zoneNamed     = objc.ClassMethod[func(string) id]("NSTimeZone", "timeZoneWithName:")
	reckoning     = objc.ClassMethod[func(identifier string) id]("NSCalendar", "calendarWithIdentifier:")
	dateFrom      = objc.Method[func(calendar, components id) time.Time]("NSCalendar", "dateFromComponents:")
)

// gregorian is the only calendar that a due date may have: any other throws.
func gregorian() id { return reckoning("gregorian") }

func momentOf(components id) time.Time { return dateFrom(gregorian(), components) }

func dueOf(components maybe) platform.Due {
	c := id(components)
	if c == 0 {
		return platform.Due{}
	}
	d := platform.Due{Year: year.orZero(c), Month: month.orZero(c), Day: day.orZero(c), HasTime: hour.get(c) != unset}
	d.Hour, d.Minute, d.Second = hour.orZero(c), minute.orZero(c), second.orZero(c)
	if zone := zoneOf(c); zone != 0 && d.HasTime {
		d.Zone = zoneName(id(zone))
	}
	return d
}

func componentsOf(d platform.Due) maybe {
	if d == (platform.Due{}) {
		return 0
	}
	c := newComponents()
	setReckoning(c, gregorian())
	year.set(c, d.Year)
	month.set(c, d.Month)
	day.set(c, d.Day)
	if d.HasTime {
		hour.set(c, d.Hour)
		minute.set(c, d.Minute)
		second.set(c, d.Second)
		setZone(c, zoneNamed(d.Zone))
	}
	return maybe(c)
}
