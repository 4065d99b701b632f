package workspace_test

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

func (v *vault) undo(write gatewaytest.Reply) gatewaytest.Reply {
	return v.g.Admin("POST", "undo", gatewaytest.JSON("auditId", write.OK().Get("auditId")))
}

func TestANoteIsCreatedInANewSubfolderAndUndoneWithIt(t *testing.T) {
	const root = "Mobile Documents/iCloud~md~obsidian/The Vault"
	v := newVault(t, root+"/Old/a.md", "a")
	v.point(v.Path(root), false)
	written := v.call("write", "path", "Old/New/Deep/b.md", "content", "b")
	require.Equal(t, "b", v.Read(root+"/Old/New/Deep/b.md"))
	v.undo(written).OK()
	v.call("list", "path", "Old").Is("output.entries.#.name", `["a.md"]`)
}

func TestAWriteKeepsTheFilesModeAndRespectsReadOnly(t *testing.T) {
	v := newVault(t, "run.sh", "a", "locked.md", "a")
	require.NoError(t, os.Chmod(v.Path("run.sh"), 0o770))
	require.NoError(t, os.Chmod(v.Path("locked.md"), 0o400))
	v.call("write", "path", "run.sh", "content", "b").OK()
	info, err := os.Stat(v.Path("run.sh"))
	require.NoError(t, err)
	require.EqualValues(t, 0o770, info.Mode().Perm())
	v.call("write", "path", "locked.md", "content", "b").Says("read-only")
}

func TestConcurrentAppendsAllLandAndReadersSeeWholeFiles(t *testing.T) {
	const line = "a whole line\n"
	v := newVault(t, "log.md", "")
	var agents sync.WaitGroup
	writes, reads := make([]gatewaytest.Reply, 20), make([]gatewaytest.Reply, 20)
	for i := range writes {
		agents.Go(func() { writes[i] = v.call("append", "path", "log.md", "content", line) })
		agents.Go(func() { reads[i] = v.call("read", "path", "log.md") })
	}
	agents.Wait()
	for i := range writes {
		writes[i].OK()
		require.Empty(t, strings.ReplaceAll(reads[i].OK().Get("output.content"), line, ""))
	}
	require.Equal(t, strings.Repeat(line, len(writes)), v.Read("log.md"))
}

func TestUndoRefusesOnceTheFileOrTheSourceHasChanged(t *testing.T) {
	v := newVault(t, "a.md", "one")
	first, second := v.call("write", "path", "a.md", "content", "two"), v.call("write", "path", "a.md", "content", "three")
	v.undo(first).Says("has changed since")
	v.Write("a.md", "THREE")
	v.undo(second).Says("has changed since")
	require.Equal(t, "THREE", v.Read("a.md"))

	v.point(gatewaytest.NewFolder(t, "a.md", "three").Dir, false)
	v.undo(second).Says("points elsewhere")
}

func TestUndoLastsSevenDaysAcrossRestarts(t *testing.T) {
	v := newVault(t, "a.md", "one", "b.md", "one")
	a, b := v.call("write", "path", "a.md", "content", "two"), v.call("write", "path", "b.md", "content", "two")
	v.g.Sleep(6 * wire.Day)
	v.g.Restart()
	v.undo(a).OK()
	v.undo(a).Refused(404, wire.NotFound)
	v.g.Sleep(2 * wire.Day)
	v.undo(b).Says("7 days")
	require.Equal(t, "onetwo", v.Read("a.md")+v.Read("b.md"))
}

func TestUndoingWritesInTurnRestoresEveryByte(t *testing.T) {
	v := newVault(t)
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab\r\né")), 0, 6, -1)
	for seed := range 15 {
		before := rapid.SliceOfN(rapid.SampledFrom([]byte("ab\n\xff\xfe\x00")), 0, 6).Example(seed)
		v.Write("f", string(before))
		var history []string
		for _, content := range rapid.SliceOfN(text, 1, 3).Example(seed) {
			history = append(history, v.Read("f"))
			v.call("write", "path", "f", "content", content).OK()
		}
		for _, earlier := range slices.Backward(history) {
			v.g.Admin("POST", "undo", "").OK()
			require.Equal(t, earlier, v.Read("f"))
		}
	}
}

func TestAFileTooLargeToKeepIsNotChanged(t *testing.T) {
	v := newVault(t, "big.md", strings.Repeat("text ", 2000))
	require.NoError(t, os.Truncate(v.Path("big.md"), 32<<20+1))
	v.call("write", "path", "big.md", "content", "x").Says("32 MiB")
	v.call("search", "query", "text").Is("output.skipped.tooLarge", "1")
	v.call("read", "path", "big.md", "maxBytes", 4).Is("output.content", "text", "output.nextOffset", "4")
}
