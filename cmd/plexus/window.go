package main

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"plexus/gateway/wire"
)

// windowFlag is the value of --for.
type windowFlag wire.TrustWindow

func addWindowFlag(cmd *cobra.Command, window *wire.TrustWindow, usage string) {
	cmd.Flags().Var((*windowFlag)(window), "for", usage+": 30m, 1h, 7d, 2w or until-revoked")
	completeFlag(cmd, "for", cobra.FixedCompletions([]string{"1h", "1d", "7d", "until-revoked"}, cobra.ShellCompDirectiveNoFileComp))
}

var (
	windowShape = regexp.MustCompile(`^([1-9]\d{0,3}) ?([mhdw])$`)
	windowUnits = map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": wire.Day, "w": 7 * wire.Day}
)

func (f *windowFlag) Set(text string) error {
	// "1M" could be a month, so only the words ignore case.
	parts := windowShape.FindStringSubmatch(text)
	switch {
	case strings.EqualFold(text, string(wire.KindUntilRevoked)):
		*f = windowFlag(wire.UntilRevoked)
	case parts != nil:
		n, _ := strconv.Atoi(parts[1]) // a few digits
		*f = windowFlag(wire.WindowOf(time.Duration(n) * windowUnits[parts[2]]))
	default:
		return errors.New("give a number of minutes, hours, days or weeks, as in 30m, 1h, 7d or 2w, or until-revoked")
	}
	return nil
}

func (f *windowFlag) String() string { return string(f.Kind) }

func (*windowFlag) Type() string { return "window" }

// flagText returns how --for would give a window, to the minute below.
func flagText(w wire.TrustWindow) string {
	if w.Kind != wire.KindCustom {
		return string(w.Kind)
	}
	return strconv.Itoa(max(1, int(w.Duration().Minutes()))) + "m"
}
