package manage

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"plexus/gateway/wire"
)

func TestTheLatestOfTheListingsThatWereHeldBackIsTakenIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, taken := new(intakes).of("x"), make(chan string, 10)
		list := func(only wire.Primitive, name string) {
			in.paced(only, func() bool { taken <- name; return true })
		}
		for range ChangeBurst {
			in.paced(wire.Tool, func() bool { return false })
			list(wire.Tool, "at once")
			require.Len(t, taken, 1)
			<-taken
		}
		began := time.Now()
		list(wire.Tool, "outdated")
		list("", "all")
		list(wire.Tool, "outdated too")
		list(wire.Tool, "tools")
		require.Equal(t, "all", <-taken)
		require.Equal(t, "tools", <-taken)
		require.Equal(t, 2*changeEvery, time.Since(began))
	})
}
