package main

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

// limitFiles makes every write of the gateway past size fail, as on a full disk.
func (m *machine) limitFiles(size uint64) {
	require.NoError(m.T, unix.Prlimit(m.serve.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

const (
	readA  = `{"path":"a.md"}`
	writeA = `{"path":"a.md","content":"new"}`
)

func fullDisk(t *testing.T) (*machine, gatewaytest.Folder, *gatewaytest.Agent) {
	t.Helper()
	m := newMachine(t)
	m.start()
	notes, helper := m.Share("notes", "a.md", "old"), m.Connect("helper", "notes.read", "notes.write", "notes.append")
	m.Approve(helper.Call("notes.write", writeA).Waits()).OK()
	m.limitFiles(0)
	return m, notes, helper
}

func TestOnAFullDiskNothingRunsAndNothingIsLost(t *testing.T) {
	m, notes, helper := fullDisk(t)
	helper.Call("notes.read", readA).Refused(503, wire.SourceUnavailable).Because(wire.ReasonStorage)
	helper.Call("notes.write", writeA).Because(wire.ReasonStorage)
	helper.Call("notes.append", writeA).Because(wire.ReasonStorage)
	m.Admin("PUT", "grants", `{"agentId":"helper","grants":{"notes.append":"allow"}}`).Refused(500, wire.PersistFailed).Says("Nothing was changed")
	require.Contains(t, m.Admin("GET", "status", "").Get("problems.0"), "disk space")
	require.Equal(t, "old", notes.Read("a.md"))

	m.limitFiles(unix.RLIM_INFINITY)
	helper.Call("notes.write", writeA).OK()
	helper.Call("notes.append", writeA).Waits()
	m.Admin("GET", "audit/verify", "").OK()
}

func TestAnUnsavedRevocationHoldsAndNeverComesBack(t *testing.T) {
	m, _, helper := fullDisk(t)
	m.Admin("POST", "revoke-all", "").Refused(500, wire.PersistFailed).Says("in force now, but it could not be saved")
	helper.Call("notes.read", readA).Refused(401, wire.SessionExpired)
	kill(m.serve)
	m.start()
	m.Admin("GET", "status", "").Is("needsReview", "true")
	helper.Handshake().Because(wire.ReasonPaused)
}

func TestAnUnsavedRevocationIsSavedOnceThereIsRoom(t *testing.T) {
	m, _, helper := fullDisk(t)
	m.Admin("POST", "revoke-all", "").Refused(500, wire.PersistFailed)
	m.limitFiles(unix.RLIM_INFINITY)
	require.NoError(t, m.serve.Process.Signal(unix.SIGTERM))
	require.NoError(t, m.serve.Wait())
	m.start()
	helper.Handshake().OK()
	helper.Call("notes.read", readA).Waits()
	m.Admin("GET", "audit?type=revoke.all", "").Is("events.#", "1")
}
