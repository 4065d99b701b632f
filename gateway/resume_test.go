package gateway_test

import (
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"plexus/gateway/authority"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

// resumer calls the pipeline as the MCP entry does.
type resumer struct {
	*world
	agent *gatewaytest.Agent
}

func (r resumer) caller() authority.Caller {
	caller, err := r.Manager().Authority.ByPAT(r.agent.PAT, "test")
	require.NoError(r.T, err)
	return caller
}

func (r resumer) call(id, input string) (got wire.InvokeReply) {
	req := wire.InvokeRequest{ID: id, Input: []byte(input), Resumable: true}
	r.Manager().Pipeline.Invoke(r.T.Context(), r.caller(), req, func(reply *wire.InvokeReply, _ bool) { got = *reply })
	return got
}

func (r resumer) resume(card string) (got wire.InvokeReply) {
	r.Manager().Pipeline.Resume(r.T.Context(), r.caller(), card, func(reply *wire.InvokeReply, _ bool) { got = *reply })
	return got
}

func (r resumer) storedInputs() int {
	files, err := os.ReadDir(r.Path("blobs/cards"))
	require.NoError(r.T, err)
	return len(files)
}

func TestAnApprovedCallRunsOnceHoweverManyResumeIt(t *testing.T) {
	w := newWorld(t)
	r := resumer{w, w.helper}
	id := r.call("notes.append", `{"path":"a.md","content":"more"}`).Error.PendingID
	w.restart()
	require.Equal(t, id, r.resume(id).Error.PendingID)
	w.Approve(id, anHour).OK()
	require.Equal(t, wire.UnknownCapability, resumer{w, w.Connect("other", "notes.append")}.resume(id).Error.Code)

	replies := make([]wire.InvokeReply, 20)
	var all sync.WaitGroup
	for i := range replies {
		all.Go(func() { replies[i] = r.resume(id) })
	}
	all.Wait()
	for _, reply := range replies {
		require.True(t, reply.OK, reply.Error)
		require.Equal(t, replies[0].AuditID, reply.AuditID)
	}
	require.Equal(t, "old\nmore", w.notes.Read("a.md"))
	require.Zero(t, r.storedInputs())

	w.Admin("POST", "revoke-all", "").OK()
	require.Equal(t, wire.TokenRevoked, r.resume(id).Error.Code)
}

func TestResumingAfterAPlainRetryGivesItsReply(t *testing.T) {
	w := newWorld(t)
	r := resumer{w, w.helper}
	id := r.call("lab.run", noInput).Error.PendingID
	w.Approve(id).OK()
	require.Equal(t, r.call("lab.run", noInput), r.resume(id))

	id = r.call("lab.run", noInput).Error.PendingID
	w.Approve(id).OK()
	w.helper.Call("lab.run", noInput).OK()
	require.Contains(t, r.resume(id).Error.Message, "has been made")
	require.EqualValues(t, 2, w.lab.runs.Load())
}

func TestAnApprovalThatEndsTakesItsInputAlong(t *testing.T) {
	w := newWorld(t)
	r := resumer{w, w.helper}
	for name, end := range map[string]func(){
		"time":       func() { w.Sleep(authority.TicketLifetime); w.Expire() },
		"revocation": func() { w.Admin("POST", "revoke-all", "").OK() },
		"a restart":  w.Restart,
	} {
		id := r.call("lab.run", noInput).Error.PendingID
		w.Approve(id).OK()
		require.Equal(t, 1, r.storedInputs())
		end()
		require.Contains(t, r.resume(id).Error.Message, "The approval has ended", name)
		require.Zero(t, r.storedInputs(), name)
	}
	id := r.call("lab.run", noInput).Error.PendingID
	w.Admin("POST", "pending/"+id, `{"action":"deny","reason":"Not now."}`).OK()
	require.Contains(t, r.resume(id).Error.Message, "Not now.")
	require.Zero(t, w.lab.runs.Load())
}
