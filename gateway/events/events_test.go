package events_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"plexus/gateway/events"
	"plexus/gateway/wire"
)

func TestASlowReaderIsDroppedAndHoldsNoOneUp(t *testing.T) {
	var bus events.Bus
	slow, quick := bus.Subscribe("a"), bus.Subscribe("a")
	for i := range uint64(10_000) {
		bus.Publish("a", wire.Event{Revision: i})
		got, open := quick.Take()
		require.True(t, open)
		require.Equal(t, []wire.Event{{Revision: i}}, got)
	}
	_, open := slow.Take()
	require.False(t, open)
	quick.Close()
	require.Empty(t, bus.Listeners())
}
