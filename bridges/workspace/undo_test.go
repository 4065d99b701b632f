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
