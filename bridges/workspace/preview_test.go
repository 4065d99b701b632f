package workspace

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/stretchr/testify/require"
)

func TestLeavingOutTheSharedEndsChangesNoDiff(t *testing.T) {
	var lines []string
	for i := range 12 {
		lines = append(lines, fmt.Sprintln("line", i))
	}
	old := strings.Join(lines, "")
	for from := range len(lines) + 1 {
		for to := from; to <= len(lines); to++ {
			for _, put := range []string{"", "new\n", "line ", "@@ -1 +1 @@\n"} {
				text := strings.Join(slices.Replace(slices.Clone(lines), from, to, put), "")
				require.Equal(t, udiff.Unified("a", "b", old, text), diff("a", "b", old, text))
			}
		}
	}
}
