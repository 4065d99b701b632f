package blob_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"plexus/gateway/blob"
	"plexus/gateway/wire"
)

func shelf(t *testing.T, dir string, key byte, limits blob.Limits) *blob.Shelf {
	t.Helper()
	store := blob.Store{Dir: dir, Key: bytes.Repeat([]byte{key}, 32), Now: wire.SystemClock, Log: slog.New(slog.DiscardHandler)}
	s, err := store.Shelf("s", limits)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func TestABlobOpensOnlyWholeAndUnderItsKey(t *testing.T) {
	dir := t.TempDir()
	s := shelf(t, dir, 1, blob.Limits{})
	require.NoError(t, s.Put("a", []byte("private "), []byte("words")))
	got, err := shelf(t, dir, 1, blob.Limits{}).Get("a")
	require.NoError(t, err)
	require.Equal(t, "private words", string(got))

	_, err = shelf(t, dir, 2, blob.Limits{}).Get("a")
	require.ErrorContains(t, err, "damaged")
	stored, err := os.ReadFile(filepath.Join(dir, "s", "a"))
	require.NoError(t, err)
	require.NotContains(t, string(stored), "private")
	require.NoError(t, os.Truncate(filepath.Join(dir, "s", "a"), int64(len(stored)-1)))
	_, err = s.Get("a")
	require.Error(t, err)
}

func TestTheOldestGoPastTheSizeAndEachGoesAtItsAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s := shelf(t, dir, 1, blob.Limits{Age: time.Hour, Bytes: 25_000})
		for _, name := range []string{"a", "b", "c"} {
			require.NoError(t, s.Put(name, make([]byte, 10_000)))
			<-time.After(time.Minute)
		}
		require.NoFileExists(t, filepath.Join(dir, "s", "a"))
		require.FileExists(t, filepath.Join(dir, "s", "b"))
		<-time.After(58*time.Minute + time.Second)
		require.NoFileExists(t, filepath.Join(dir, "s", "b"))
		require.FileExists(t, filepath.Join(dir, "s", "c"))
	})
}
