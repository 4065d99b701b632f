package gateway_test

import (
	"database/sql"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"plexus/gateway"
	"plexus/gateway/platform/stub"
	"plexus/gateway/wire"
)

func (w *world) sql(statement string) {
	w.T.Helper()
	db, err := sql.Open("sqlite", w.Path("plexus.db"))
	require.NoError(w.T, err)
	_, err = db.ExecContext(w.T.Context(), statement)
	require.NoError(w.T, err)
	require.NoError(w.T, db.Close())
}

// keep returns a function that puts a file of the state folder back as it is now.
func (w *world) keep(name string) (restore func()) {
	w.T.Helper()
	data, err := os.ReadFile(w.Path(name))
	require.NoError(w.T, err)
	return func() { require.NoError(w.T, os.WriteFile(w.Path(name), data, 0o600)) }
}

func TestStateThatFailsItsSealIsKeptPausedAndReviewed(t *testing.T) {
	for name, tamper := range map[string]func(w *world){
		"an edited rule": func(w *world) {
			w.sql(`UPDATE authority SET body = replace(body, '"always"', '"never"') WHERE kind = 'rule'`)
		},
		"a removed row":  func(w *world) { w.sql(`DELETE FROM authority WHERE kind = 'switch'`) },
		"a removed seal": func(w *world) { require.NoError(w.T, os.Remove(w.Path("seal"))) },
		"an older database": func(w *world) {
			restore := w.keep("plexus.db")
			w.Restart()
			w.Admin("POST", "revoke-all", "").OK()
			w.Stop()
			restore()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Stop()
			tamper(w)
			for range 2 {
				w.Restart()
				w.Admin("GET", "status", "").Is("needsReview", "true", "paused", "true", "agents", "1", "sources", "2")
				w.helper.Handshake().Because(wire.ReasonPaused)
				w.Admin("POST", "resume", "").Says("plexus review")
				w.Admin("POST", "revoke-all", "").OK()
			}
			w.Admin("POST", "review/accept", "").OK()
			w.restart()
			w.Admin("GET", "status", "").Is("needsReview", "false", "grants", "0")
			w.helper.Call("notes.write", writeA).Is("ok", "false")
			w.helper.Call("notes.read", readA).Is("ok", "false")
		})
	}
}

func TestACrashBetweenTheCommitAndTheSealsCopyIsNoTampering(t *testing.T) {
	w := newWorld(t)
	restore := w.keep("seal")
	w.Admin("POST", "exposure/notes.read", `{"enabled":false}`).OK()
	w.Stop()
	restore()
	w.restart()
	w.helper.Call("notes.read", readA).Refused(403, wire.CapabilityUnexposed)
}

func TestDamagedStateIsReportedAndNeverReplaced(t *testing.T) {
	put := func(name, content string) func(*world) {
		return func(w *world) { require.NoError(w.T, os.WriteFile(w.Path(name), []byte(content), 0o600)) }
	}
	remove := func(name string) func(*world) {
		return func(w *world) { require.NoError(w.T, os.Remove(w.Path(name))) }
	}
	for name, c := range map[string]struct {
		damage func(*world)
		says   string
	}{
		"garbage database": {put("plexus.db", "this is not a database, but it is long enough to be read as one"), "plexus.db"},
		"empty database":   {put("plexus.db", ""), "plexus.db is missing or empty"},
		"no database":      {remove("plexus.db"), "plexus.db is missing or empty"},
		"cut database":     {func(w *world) { require.NoError(w.T, os.Truncate(w.Path("plexus.db"), 6000)) }, "plexus.db"},
		"unreadable row":   {func(w *world) { w.sql(`UPDATE authority SET body = '{' WHERE kind = 'agent'`) }, "helper"},
		"newer format":     {func(w *world) { w.sql(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`) }, "upgrade Plexus"},
		"no master key":    {remove("master-key"), "master-key"},
		"bad master key":   {put("master-key", "abc"), "master-key"},
		"empty owner key":  {put("connection-key", ""), "connection-key"},
		"settings typo":    {put("auth-config.json", `{"callsPerSecnd": 1}`), "callsPerSecnd"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Stop()
			c.damage(w)
			contents := func() (all []string) {
				for _, name := range []string{"plexus.db", "master-key", "connection-key", "seal"} {
					data, err := os.ReadFile(w.Path(name))
					all = append(all, string(data), strconv.FormatBool(err == nil))
				}
				return all
			}
			before := contents()
			require.ErrorContains(t, w.Open(), c.says)
			require.Equal(t, before, contents())
		})
	}
}

func TestATakenFolderOrPortIsNamedWithItsFix(t *testing.T) {
	w := newWorld(t)
	open := func(home gateway.Home, port int) error {
		_, err := gateway.New(t.Context(), gateway.Config{Home: home, Port: port, Platform: stub.Platform(home), Log: slog.New(slog.DiscardHandler)})
		return err
	}
	require.ErrorContains(t, open(w.Home, 0), "already running on "+string(w.Home)+", at "+string(w.URL))
	address, err := url.Parse(string(w.URL))
	require.NoError(t, err)
	port, err := strconv.Atoi(address.Port())
	require.NoError(t, err)
	require.Regexp(t, "port "+address.Port()+" is taken.*PLEXUS_PORT", open(gateway.Home(t.TempDir()), port))

	w.Stop()
	_, err = w.Home.Address()
	require.ErrorIs(t, err, gateway.ErrNotRunning)
}

func TestNothingInTheStateFolderIsOpenToOthers(t *testing.T) {
	w := newWorld(t)
	w.helper.Call("notes.append", writeA).Waits()
	w.helper.Trust("notes.write").Call("notes.write", writeA, `"idempotencyKey":"k"`).OK()
	require.NoError(t, filepath.Walk(string(w.Home), func(path string, info fs.FileInfo, err error) error {
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, path)
		return nil
	}))
}
