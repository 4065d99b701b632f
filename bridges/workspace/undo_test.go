package workspace

import (
	"testing"

	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
)

func TestAnUndoCopyOfFormat1StillApplies(t *testing.T) {
	const stored = `{"path":"a.md","written":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad","head":1,"tail":1}` + "\nXY"
	notes := gatewaytest.NewFolder(t, "a.md", "abc")
	f := &folder{route: Route{Path: notes.Dir}}
	defer f.Close()
	require.NoError(t, f.Undo(t.Context(), []byte(stored)))
	require.Equal(t, "aXYc", notes.Read("a.md"))
}

func TestRecoverSweepsUpAndTellsWhetherAWriteHappened(t *testing.T) {
	notes := gatewaytest.NewFolder(t, "sub/a.md", "old", "sub/.plexus-tmp-crashed", "ne")
	f := &folder{route: Route{Path: notes.Dir}}
	defer f.Close()
	change, err := f.write(t.Context(), WriteInput{Path: "sub/a.md", Content: "new"})
	require.NoError(t, err)
	untouched, err := f.Recover(t.Context(), change.Undo)
	require.NoError(t, err)
	require.True(t, untouched)
	require.NoFileExists(t, notes.Path("sub/.plexus-tmp-crashed"))

	_, err = change.Apply(t.Context())
	require.NoError(t, err)
	untouched, err = f.Recover(t.Context(), change.Undo)
	require.NoError(t, err)
	require.False(t, untouched)
}
