package gateway_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"plexus/gateway/wire"
)

// mutations returns v with each of its values, in turn, replaced by each wrong one.
func mutations(v any) []any {
	all := []any{nil, true, -1, 1e300, "", "\x00", []any{nil}, map[string]any{"": nil}}
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			for _, wrong := range mutations(v[key]) {
				changed := maps.Clone(v)
				changed[key] = wrong
				all = append(all, changed)
			}
		}
	case []any:
		for _, wrong := range mutations(v[0]) {
			all = append(all, []any{wrong})
		}
	}
	return all
}

func TestAWrongTypeAnywhereIsRefusedInWords(t *testing.T) {
	const decision = `{"decision":"allow","verbs":["write"],"purpose":"p","trustWindow":{"kind":"custom","ms":5000},"constraint":{
		"pathPrefix":{"field":"path","allow":["a"]},"allow":{"field":"path","values":["a"]},
		"match":[{"field":"path","op":"in","values":["a"]}]}}`
	for route, sample := range map[string]string{
		"POST /agents/enroll":                       `{"code":"plx_enroll_0"}`,
		"POST /link/handshake":                      `{"connectionKey":"k","client":{"name":"n","agentId":"a"},"only":["a"]}`,
		"PUT /grants":                               `{"sessionId":"s","grants":{"notes.write":` + decision + `,"notes.append":{"decision":"allow","input":` + writeA + `}}}`,
		"POST /invoke":                              `{"id":"notes.read","input":{"path":"a.md","offset":0,"maxBytes":9},"async":false,"idempotencyKey":"k","timeoutMs":999}`,
		"POST /invoke/cancel":                       `{"runId":"r"}`,
		"POST /grants/revoke":                       `{"agentId":"helper","capabilityId":"lab.run","capabilityIds":["lab.run"]}`,
		"POST /admin/api/agents/connect":            `{"agentId":"a","capabilities":["lab.run"],"standing":["lab.run"],` + anHour + `}`,
		"PUT /admin/api/grants":                     `{"agentId":"helper","grants":{"notes.write":` + decision + `}}`,
		"POST /admin/api/explain":                   `{"agentId":"helper","capabilityId":"notes.read","input":` + readA + `}`,
		"POST /admin/api/sources":                   `{"id":"s","kind":"workspace-dir","approval":"ask","route":{"path":"/nowhere","showHidden":true}}`,
		"POST /admin/api/sources/notes/reconfigure": `{"label":"l","route":{"path":"/nowhere"}}`,
		"POST /admin/api/exposure/notes.list":       `{"enabled":true}`,
		"POST /admin/api/undo":                      `{"auditId":"../plexus.db"}`,
	} {
		t.Run(route, func(t *testing.T) {
			w := newWorld(t)
			method, path, _ := strings.Cut(route, " ")
			var valid any
			require.NoError(t, json.Unmarshal([]byte(sample), &valid))
			for _, wrong := range mutations(valid) {
				body, err := json.Marshal(wrong)
				require.NoError(t, err)
				r := w.Do(method, path, string(body), wire.SessionHeader, w.helper.Session, wire.KeyHeader, w.Key)
				require.True(t, r.Status >= 200 && r.Status < 500, "%s gave %d %s", body, r.Status, r.Body)
				require.NotRegexp(t, `internal_error|gateway's log|wire\.|Go value`, r.Body, "%s", body)
			}
		})
	}
}

func TestAnOwnersTypoGrantsNothingAndIsNamed(t *testing.T) {
	w := newWorld(t)
	card := w.helper.Call("notes.write", writeA).Waits()
	before := w.Admin("GET", "grants", "").Body + w.Admin("GET", "agents", "").Body
	for _, c := range []struct{ method, path, body, named string }{
		{"POST", "pending/" + card, `{"action":"aprove"}`, "aprove"},
		{"POST", "pending/" + card, `{"action":"approve","trustWindw":{"kind":"once"}}`, "trustWindw"},
		{"POST", "pending/" + card, `{"action":"approve","trustWindow":{"kind":"1hr"}}`, "1hr"},
		{"POST", "pending/" + card, `{"action":"approve","trustWindow":{"kind":"7d","ms":5}}`, "disagrees"},
		{"POST", "pending/" + card, `{"action":"approve",` + anHour + `,"constraint":{"pathprefix":{}}}`, "pathprefix"},
		{"POST", "pending/" + card, `{"action":"approve",` + anHour + `,"constraint":{}}`, "constraint"},
		{"POST", "pending/" + card, `{"action":"approve",` + anHour + `,"constraint":{"pathPrefix":{"field":"pth","allow":["a"]}}}`, "pth"},
		{"POST", "agents/connect", `{"agentId":"helper","capabilities":["notes.edit","notes.raed"]}`, "Did you mean notes.read?"},
		{"PUT", "grants", `{"agentId":"helper","grants":{"notes.write":{"decision":"allow","constrant":{}}}}`, "constrant"},
		{"PUT", "grants", `{"agentId":"helpr","grants":{"notes.write":"allow"}}`, "helpr"},
		{"POST", "revoke", `{"agentId":"helper","capabilityIds":["notes.list","notes.reed"]}`, "notes.reed"},
		{"POST", "revoke", `{"agentId":"helper"}`, "capabilityId"},
		{"POST", "exposure/notes.read", `{}`, "enabled"},
		{"GET", "audit?agent=helper", "", "agent"},
		{"GET", "audit?outcome=refused", "", "refused"},
	} {
		w.Admin(c.method, c.path, c.body).Says(c.named)
	}
	require.Equal(t, before, w.Admin("GET", "grants", "").Body+w.Admin("GET", "agents", "").Body)
	w.helper.Status(card).Is("state", "pending")
}

func TestSizeAndDepthAreRefusedByName(t *testing.T) {
	w := newWorld(t)
	w.Do("POST", "/invoke", object("id", strings.Repeat("x", 64<<10))).Refused(413, wire.SchemaValidation).Says("64 KiB")
	w.helper.Call("lab.echo", `{"a":`+strings.Repeat("[", 200)+strings.Repeat("]", 200)+`}`).Refused(400, wire.SchemaValidation).Says("128 levels")
	w.helper.Call("lab.echo", `{"a":[`+strings.Repeat("0,", 250_000)+`0]}`).Says("250000 values")
	w.helper.Call("lab.echo", `{"a":1e999999999}`).Says("exponent")
	w.Do("POST", "/invoke", strings.Repeat(" ", wire.MaxBodyBytes+1), wire.SessionHeader, w.helper.Session, "Expect", "100-continue").
		Refused(413, wire.SchemaValidation).Says("16 MiB")
	w.helper.Call("lab.echo", object("a", strings.Repeat("x", 1<<20))).OK()
}
