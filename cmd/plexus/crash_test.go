package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
)

func TestEverythingAcknowledgedSurvivesKill9(t *testing.T) {
	m := newMachine(t)
	m.start()
	notes := m.Share("notes", "log.md", "")
	helper := m.Connect("helper", "notes.append").Trust("notes.append")
	random := rand.New(rand.NewPCG(1, 2))
	lines, agents := 0, 0
	appendLine := func() gatewaytest.Reply {
		return helper.Call("notes.append", gatewaytest.JSON("path", "log.md", "content", fmt.Sprintln(lines)), fmt.Sprintf(`"idempotencyKey":"%d"`, lines))
	}
	var written, auditIDs, revoked []string

	for range 12 {
		var load sync.WaitGroup
		load.Go(func() {
			for r := appendLine(); r.Status == 200; r = appendLine() {
				written, auditIDs = append(written, fmt.Sprint(lines)), append(auditIDs, r.Get("auditId"))
				lines++
			}
		})
		load.Go(func() {
			for ; ; agents++ {
				body := gatewaytest.JSON("agentId", fmt.Sprint("a", agents))
				if m.Admin("POST", "agents/connect", body).Status != 200 || m.Admin("POST", "agents/revoke", body).Status != 200 {
					return
				}
				revoked = append(revoked, fmt.Sprintf(`"a%d"`, agents))
			}
		})
		<-time.After(time.Duration(random.IntN(60_000)) * time.Microsecond) // the moment of the crash
		kill(m.serve)
		load.Wait()

		m.start()
		m.Admin("GET", "status", "").Is("problems", "[]", "running", "0")
		helper.Handshake().OK()
		if retry := appendLine(); retry.Get("error.detail.reason") != "outcome_unknown" {
			retry.OK()
			written = append(written, fmt.Sprint(lines))
		}
		lines++
	}

	onDisk := map[string]int{}
	for line := range strings.FieldsSeq(notes.Read("log.md")) {
		onDisk[line]++
		require.Equal(t, 1, onDisk[line], "line %s was written twice", line)
	}
	require.NotEmpty(t, auditIDs)
	for _, line := range written {
		require.Contains(t, onDisk, line)
	}
	for _, id := range auditIDs {
		m.Admin("GET", "audit?auditId="+id, "").Is("events.#.outcome", `["ok","running"]`)
	}
	require.NotEmpty(t, revoked)
	for _, id := range revoked {
		require.NotContains(t, m.Admin("GET", "agents", "").Body, id)
	}
	m.Admin("GET", "audit/verify", "").OK()
}
