//go:build gnustep || darwin

package objc

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	joined     = Method[func(ID, string) string]("NSString", "stringByAppendingString:")
	hasPrefix  = Method[func(ID, string) bool]("NSString", "hasPrefix:")
	split      = Method[func(ID, string) []ID]("NSString", "componentsSeparatedByString:")
	join       = Method[func(ID, string) string]("NSArray", "componentsJoinedByString:")
	last       = Method[func(ID) ID]("NSArray", "lastObject")
	lastText   = Method[func(ID) string]("NSArray", "lastObject")
	lastDate   = Method[func(ID) time.Time]("NSArray", "lastObject")
	listOf     = ClassMethod[func(ID) ID]("NSArray", "arrayWithObject:")
	listOfDate = ClassMethod[func(time.Time) ID]("NSArray", "arrayWithObject:")
	components = ClassMethod[func() ID]("NSDateComponents", "new")
	hour       = Method[func(ID) int]("NSDateComponents", "hour")
	setHour    = Method[func(ID, int)]("NSDateComponents", "setHour:")
	files      = ClassMethod[func() ID]("NSFileManager", "defaultManager")
	remove     = Method[func(ID, string) error]("NSFileManager", "removeItemAtPath:error:")
	misspelt   = Method[func(ID) int]("NSString", "lenght") //nolint:misspell // on purpose
	noClass    = ClassMethod[func() ID]("NSNoSuchClass", "new")
	tooFew     = Method[func(ID) bool]("NSString", "hasPrefix:")
)

func TestValuesCrossOverAndBack(t *testing.T) {
	require.NoError(t, Do(func() error {
		require.Equal(t, "é世🙂 %@ ", joined(String("é世🙂"), " %@ "))
		require.Empty(t, joined(String(""), ""))
		require.True(t, hasPrefix(String("ab"), "a"))
		require.False(t, hasPrefix(String("ab"), "b"))
		require.Equal(t, "a+b+c", join(Array(split(String("a,b,c"), ",")...), "+"))

		moment := time.Date(1969, time.July, 20, 20, 17, 40, 5e8, time.UTC)
		require.Equal(t, moment, lastDate(listOfDate(moment)).UTC())
		require.Zero(t, lastDate(Array()))
		require.Empty(t, lastText(Array()))

		c := components()
		require.Equal(t, math.MaxInt, hour(c))
		setHour(c, -3)
		require.Equal(t, -3, hour(c))
		return nil
	}))
}

func TestAnNSErrorIsAnError(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, Do(func() error { return remove(files(), dir) }))
	require.NoDirExists(t, dir)
	failure, ok := errors.AsType[*Error](Do(func() error { return remove(files(), dir) }))
	require.True(t, ok)
	require.NotEmpty(t, failure.Text)
}

// Unchecked, most of these raise an exception that ends the process.
func TestNothingUncheckedReachesTheRuntime(t *testing.T) {
	for named, mistake := range map[string]func(){
		"without a NUL":          func() { joined(String("a"), "b\x00c") },
		"must be UTF-8":          func() { joined(String("a"), "\xff") },
		"was to be sent to nil":  func() { hasPrefix(0, "a") },
		"was to be passed nil":   func() { listOf(0) },
		"cannot hold nil":        func() { Array(0) },
		"gave nil":               func() { last(Array()) },
		"has no -[NSString len":  func() { misspelt(String("a")) },
		"has no -[NSString hasP": func() { hasPrefix(Array(), "a") },
		"no class NSNoSuchClass": func() { noClass() },
		"with 0 arguments":       func() { tooFew(String("a")) },
		"of an unexpected kind":  func() { lastDate(listOf(String("a"))) },
	} {
		require.ErrorContains(t, Do(func() error { mistake(); return nil }), named)
	}
}

func TestMissingNamesWhatTheSystemLacks(t *testing.T) {
	missing, err := Missing()
	require.NoError(t, err)
	require.Equal(t, []string{"-[NSString lenght]", "+[NSNoSuchClass new]"}, missing) //nolint:misspell // on purpose
}
