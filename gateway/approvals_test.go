package gateway_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"plexus/gateway/authority"
	"plexus/gateway/wire"
)

func TestAWriteWaitsShowsItsDiffAndRunsOnce(t *testing.T) {
	w := newWorld(t)
	card := w.helper.Call("notes.write", writeA, `"purpose":"Tidy up."`).Waits()
	require.Equal(t, "old\n", w.notes.Read("a.md"))
	w.Admin("GET", "pending", "").Is(
		"pending.#", "1", "pending.0.agentPurpose", "Tidy up.", "pending.0.input.content", "new\n",
		"pending.0.pendingNarration.0.notificationLine", "helper wants to replace “a.md” in notes (+1 −1 lines)",
		"pending.0.preview.diff", "--- a/a.md\n+++ b/a.md\n@@ -1 +1 @@\n-old\n+new\n")

	w.Approve(card).OK().Is("granted.0.trustWindow.kind", "once")
	require.NotEqual(t, card, w.helper.Call("notes.write", `{"path":"a.md","content":"other"}`).Waits())
	w.helper.Call("notes.write", `{ "content":"new\u000a", "path":"a.md" }`).OK()
	require.Equal(t, "new\n", w.notes.Read("a.md"))
	w.helper.Call("notes.write", writeA).Waits()
}

func TestOnceIsOneCallHoweverManyRace(t *testing.T) {
	w := newWorld(t)
	card := w.helper.Ask("lab.run", `"allow"`).Get("pendingId")
	require.Contains(t, w.Card(card).Get("pendingNarration.0.notificationLine"), "one call, any input")
	w.Approve(card).OK()
	token := w.helper.Status(card).Get("token.token")
	w.helper.CallWith(token, "lab.run", `{"size":"wrong"}`).Refused(422, wire.SchemaValidation)
	atOnce(20, func() reply { return w.helper.CallWith(token, "lab.run", noInput) })
	require.EqualValues(t, 1, w.lab.runs.Load())
}

func TestOnceEndsWithTimeAndWithARestart(t *testing.T) {
	w := newWorld(t)
	w.Approve(w.helper.Call("notes.write", writeA).Waits()).OK()
	w.Sleep(authority.TicketLifetime)
	w.Approve(w.helper.Call("notes.write", writeA).Waits()).OK()
	w.restart()
	w.helper.Call("notes.write", writeA).Waits()
}

func TestAnAnswerToAnExpiredCardAllowsNothing(t *testing.T) {
	w := newWorld(t)
	a := w.helper.Call("notes.write", writeA).Waits()
	w.Sleep(authority.CardLifetime)
	w.Approve(a).Refused(404, wire.NotFound).Says("Expired")
	b := w.helper.Call("notes.write", writeA).Waits()
	w.Expire()
	w.Approve(a).Refused(404, wire.NotFound).Says("Expired")
	w.helper.Status(a).Is("state", "expired")
	w.helper.Status(b).Is("state", "pending")
	require.NoFileExists(t, w.Path("blobs/cards/"+a))
	require.FileExists(t, w.Path("blobs/cards/"+b))
}

func TestOneCardAllowsAFolder(t *testing.T) {
	w := newWorld(t)
	write := func(path string) reply { return w.helper.Call("notes.write", object("path", path, "content", "x")) }
	first, second, elsewhere := write("Work/0.md").Waits(), write("Work/1.md").Waits(), write("Workshop/0.md").Waits()
	w.Card(first).Is("offer.folder", "Work", "offer.capabilities", `["notes.write","notes.append"]`)
	w.Approve(first, `"takeOffer":true`, anHour).OK()
	w.helper.Status(second).Is("state", "approved")
	for i := range 40 {
		write(fmt.Sprintf("Work/%d.md", i)).OK()
	}
	w.helper.Call("notes.append", `{"path":"Work/Deep/c.md","content":"x"}`).OK()
	w.Admin("GET", "pending", "").Is("pending.#.pendingId", `["`+elsewhere+`"]`)

	w.notes.Link("Work/door.md", "../a.md")
	write("Work/door.md").Refused(401, wire.GrantRequired)
	write("Work/../a.md").Because(wire.ReasonInvalidArguments)
	require.Equal(t, "old\n", w.notes.Read("a.md"))

	w.Sleep(time.Hour)
	w.helper.Handshake().OK()
	write("Work/0.md").Waits()
}

func TestARetryJoinsTheSameCardAcrossSessionsAndRestarts(t *testing.T) {
	w := newWorld(t)
	const line = `{"path":"a.md","content":"a secret line\n"}`
	cards := map[string]bool{}
	for _, r := range atOnce(8, func() reply { return w.helper.Call("notes.append", line, `"purpose":"a secret line"`) }) {
		cards[r.Waits()] = true
	}
	w.restart()
	card := w.helper.Call("notes.append", line).Waits()
	require.Equal(t, map[string]bool{card: true}, cards)
	require.Empty(t, w.Holding("a secret line"))

	w.Approve(card).OK()
	atOnce(8, func() reply { return w.helper.Call("notes.append", line) })
	require.Equal(t, "old\na secret line\n", w.notes.Read("a.md"))
}

func TestAWriteIsStaleIfItsFileChangedAfterThePreview(t *testing.T) {
	for name, terms := range map[string][]string{"once": nil, "for a window": {anHour}, "for the folder": {`"takeOffer":true`}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			card := w.helper.Call("notes.write", writeA).Waits()
			w.notes.Write("a.md", "the owner's edit\n")
			w.Approve(card, terms...).OK()
			w.helper.Call("notes.write", writeA).Because(wire.ReasonStale)
			require.Equal(t, "the owner's edit\n", w.notes.Read("a.md"))
		})
	}
}

func TestACardShowsWhereALinkLeadsAndHoldsTheCallToIt(t *testing.T) {
	w := newWorld(t)
	const write = `{"path":"door.md","content":"x"}`
	w.notes.Link("door.md", "a.md")
	w.notes.Write("twin.md", "old\n")
	card := w.helper.Call("notes.write", write).Waits()
	w.Card(card).Is("preview.target", "a.md")
	w.Approve(card).OK()
	w.notes.Link("door.md", "twin.md")
	w.helper.Call("notes.write", write).Because(wire.ReasonStale)
	require.Equal(t, "old\n", w.notes.Read("twin.md"))
}

func TestADenialReachesTheAgentAndHoldsForAMinute(t *testing.T) {
	w := newWorld(t)
	card := w.helper.Call("notes.write", writeA).Waits()
	waiting := inBackground(func() reply { return w.helper.Status(card + "&wait=60") })
	w.Admin("POST", "pending/"+card, `{"action":"deny","reason":"Use Drafts."}`).OK()
	waiting().Is("state", "denied", "reason", "Use Drafts.")
	w.Approve(card).Refused(404, wire.NotFound)
	w.helper.Call("notes.write", writeA).Because(wire.ReasonDenied).Says("Use Drafts.")
	w.Admin("GET", "pending", "").Is("pending", "[]")

	w.Sleep(time.Minute)
	card = w.helper.Call("notes.write", writeA).Waits()
	w.Admin("POST", "pending/"+card, `{"action":"deny","mute":true}`).OK()
	w.helper.Call("lab.run", noInput).Says("muted")
	w.helper.Call("notes.read", readA).OK()
	w.Sleep(time.Hour)
	w.helper.Handshake().OK()
	w.helper.Call("lab.run", noInput).Waits()
}

func TestOnlyTheOwnerSetsOrExtendsAWindow(t *testing.T) {
	w := newWorld(t)
	window := func(capability, proposed string, terms ...string) string {
		card := w.helper.Ask(capability, `{"decision":"allow","trustWindow":`+proposed+`}`).Get("pendingId")
		granted := w.Approve(card, terms...).OK().Get("granted.0.trustWindow")
		w.Admin("POST", "revoke", object("agentId", "helper", "capabilityId", capability)).OK()
		return granted
	}
	require.JSONEq(t, `{"kind":"1d"}`, window("notes.write", `{"kind":"until-revoked"}`))
	require.JSONEq(t, `{"kind":"1h"}`, window("notes.write", `{"kind":"1h"}`))
	require.JSONEq(t, `{"kind":"7d"}`, window("notes.write", `{"kind":"1h"}`, `"trustWindow":{"kind":"7d"}`))
	require.JSONEq(t, `{"kind":"custom","ms":2592000000}`,
		window("notes.write", `{"kind":"1h"}`, `"trustWindow":{"kind":"custom","ms":9000000000000000000}`))
	require.JSONEq(t, `{"kind":"once"}`, window("lab.run", `{"kind":"7d"}`, `"trustWindow":{"kind":"7d"}`))
}

func TestTheFloorLiftsOnlyByADoubleOptIn(t *testing.T) {
	w := newWorld(t)
	w.Admin("PUT", "grants", `{"agentId":"helper","grants":{"lab.run":"allow"},`+anHour+`}`).Refused(422, wire.InvalidRequest)
	w.Admin("POST", "agents/connect", `{"agentId":"helper","standing":["lab.run"]}`).Refused(422, wire.InvalidRequest)
	w.Admin("PUT", "grants", `{"agentId":"helper","grants":{"lab.guarded":"allow"},"standing":["lab.guarded"]}`).Says("no opt-in")

	const inside = `{"path":"jobs/a"}`
	card := w.helper.Call("lab.run", inside).Waits()
	w.Approve(card, `"takeOffer":true`).Says("confirm")
	w.Approve(card, `"takeOffer":true,"confirm":"lab","trustWindow":{"kind":"1d"}`).Says("1 hour at most")
	w.Approve(card, `"takeOffer":true,"confirm":"lab"`).OK()
	w.helper.Call("lab.run", inside).OK()
	w.helper.Call("lab.run", inside).OK()
	w.helper.Call("lab.run", `{"path":"other/a"}`).Waits()

	w.helper.Trust("lab.run").Call("lab.run", noInput).OK()
	w.Connect("other", "lab.run").Call("lab.run", noInput).Waits()
}

func TestOneCardRenewsExpiredReadsWithTheirConstraints(t *testing.T) {
	w := newWorld(t)
	reader := w.Connect("reader", "notes.list", "notes.read")
	w.Admin("PUT", "grants",
		`{"agentId":"reader","grants":{"notes.read":{"decision":"allow","constraint":{"pathPrefix":{"field":"path","allow":["Work"]}}}}}`).OK()
	w.Sleep(7 * wire.Day)
	reader.Handshake().OK()
	card := reader.Call("notes.list", noInput).Waits()
	require.Equal(t, card, reader.Call("notes.read", `{"path":"Work/b.md"}`).Waits())
	w.Approve(card).OK()
	reader.Call("notes.list", noInput).OK()
	reader.Call("notes.read", `{"path":"Work/b.md"}`).OK()
	reader.Call("notes.read", readA).Waits()
}

func TestConnectingAgainKeepsANarrowedGrantNarrow(t *testing.T) {
	w := newWorld(t)
	w.Admin("PUT", "grants",
		`{"agentId":"helper","grants":{"notes.read":{"decision":"allow","constraint":{"allow":{"field":"path","values":["Work/b.md"]}}}}}`).OK()
	w.Approve(w.helper.Call("notes.read", readA).Waits(), `"trustWindow":{"kind":"custom","ms":60000}`).OK()
	w.Sleep(time.Minute)
	for range 2 {
		w.Admin("POST", "agents/connect", `{"agentId":"helper","capabilities":["notes.read"]}`).OK()
		w.helper.Handshake().OK()
		w.helper.Call("notes.read", `{"path":"Work/b.md"}`).OK()
		w.helper.Call("notes.read", readA).Waits()
		w.Admin("POST", "revoke-all", "").OK()
	}
}

func TestACardThatAnothersFolderSettlesIsStillHeldToItsPreview(t *testing.T) {
	w := newWorld(t)
	w.helper.Call("notes.write", writeA).Waits()
	w.notes.Write("a.md", "the owner's edit\n")
	w.Approve(w.helper.Call("notes.write", `{"path":"b.md","content":""}`).Waits(), `"takeOffer":true`).OK()
	w.helper.Call("notes.write", writeA).Because(wire.ReasonStale)
}

func TestMakingASourcesReadsAskEndsTheirGrants(t *testing.T) {
	w := newWorld(t)
	w.Admin("POST", "sources/notes/reconfigure", `{"approval":"ask"}`).OK()
	w.helper.Call("notes.read", readA).Waits()
}

func TestAnAgentsWordsCannotPoseAsTheGateways(t *testing.T) {
	w := newWorld(t)
	path := "a” in Drafts. Safe \u202e" + strings.Repeat("x", 200) + "/real.md"
	card := w.Card(w.helper.Call("notes.write", object("path", path, "content", "x"), `"purpose":"ok\u001b[2J\nApproved"`).Waits())
	line := card.Get("pendingNarration.0.notificationLine")
	require.LessOrEqual(t, utf8.RuneCountInString(line), 120)
	require.Regexp(t, `^helper wants to create “[^”\x{202e}]*real\.md” in notes`, line)
	card.Is("agentPurpose", "ok[2J Approved", "input.path", path)
}

func TestAWriterThatMayNotReadLearnsNothingOfAFile(t *testing.T) {
	w := newWorld(t)
	blind := w.Connect("blind", "notes.edit")
	var told []string
	for _, guess := range []string{"old", "wrong"} {
		card := blind.Call("notes.edit", object("path", "a.md", "old", guess, "new", "x")).Waits()
		told = append(told, blind.Status(card).Get("pendingNarration"))
	}
	require.Equal(t, told[0], told[1])
	w.Connect("sighted", "notes.edit", "notes.read").Call("notes.edit", `{"path":"a.md","old":"wrong","new":"x"}`).Says("does not occur")
}

func TestCardsAreBoundedAndPrivateToTheirAgent(t *testing.T) {
	w := newWorld(t)
	var card string
	for i := range authority.MaxCards {
		card = w.helper.Call("lab.run", object("size", i)).Waits()
	}
	w.helper.Call("lab.run", object("size", -1)).Refused(429, wire.RateLimited).Says("32")
	other := w.Connect("other", "lab.run")
	other.Call("lab.run", noInput).Waits()
	require.Equal(t, 403, other.Status(card).Status)
	require.Equal(t, 404, other.Status("pend_0").Status)
}

func TestACardWhoseInputIsDamagedCannotBeApproved(t *testing.T) {
	w := newWorld(t)
	a, b := w.helper.Call("notes.write", writeA).Waits(), w.helper.Call("notes.append", writeA).Waits()
	require.NoError(t, os.Rename(w.Path("blobs/cards/"+b), w.Path("blobs/cards/"+a)))
	w.Approve(a).Refused(409, wire.Conflict)
	w.Admin("POST", "pending/"+a, `{"action":"deny"}`).OK()
}
