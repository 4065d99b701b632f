package authority

import (
	"maps"
	"strings"
	"time"

	"plexus/gateway/keyring"
	"plexus/gateway/policy"
	"plexus/gateway/wire"
)

// CodeLifetime is how long an enrollment code may be redeemed.
const CodeLifetime = 15 * time.Minute

// Agent is a connected agent. Its credentials are stored as fingerprints.
type Agent struct {
	ID         string    `json:"id"`
	Type       string    `json:"type,omitzero"`
	CreatedAt  wire.Time `json:"createdAt"`
	EnrolledAt wire.Time `json:"enrolledAt,omitzero"`
	MutedUntil wire.Time `json:"mutedUntil,omitzero"`
	PAT        string    `json:"pat,omitzero"`
	Code       code      `json:"code,omitzero"`
	// FixedTools is set where it is shown only the fixed tools over MCP.
	FixedTools bool `json:"fixedTools,omitzero"`
	// Narrowed holds, by capability, the constraint of the owner's last direct grant.
	// It outlasts that grant, so that connecting again does not undo it.
	Narrowed map[string]*wire.Constraint `json:"narrowed,omitempty"`
}

type code struct {
	Fingerprint string    `json:"fingerprint"`
	ExpiresAt   wire.Time `json:"expiresAt"`
	Used        bool      `json:"used,omitzero"`
}

func agentActor(id string) policy.Actor { return policy.Actor{Kind: policy.Agent, ID: id} }

// IssueCode creates the agent if it is new, and returns a code that replaces any
// earlier one. Its PAT stays valid until the code is redeemed.
func (tx *Tx) IssueCode(id, agentType string) (string, wire.Time) {
	agent := Agent{ID: id, CreatedAt: tx.now}
	if existing := tx.next.agents.get(id); existing != nil {
		agent = *existing
	}
	if agentType != "" {
		agent.Type = agentType
	}
	secret := keyring.Credential(wire.CodePrefix)
	agent.Code = code{Fingerprint: keyring.Fingerprint(secret), ExpiresAt: tx.now.Add(CodeLifetime)}
	tx.next.agents.set(tx, id, &agent)
	tx.record(wire.Record{Type: "agent.connect", AgentID: id})
	return secret, agent.Code.ExpiresAt
}

// SetTools changes which tools the agent is shown over MCP.
func (tx *Tx) SetTools(id string, tools wire.ToolList) {
	agent := *tx.next.agents.get(id)
	if tools == "" || agent.FixedTools == (tools == wire.FixedTools) {
		return
	}
	agent.FixedTools = !agent.FixedTools
	tx.next.agents.set(tx, id, &agent)
	tx.concern(id)
	tx.record(wire.Record{Type: "agent.tools", AgentID: id, Detail: wire.RecordDetail{Note: string(tools)}})
}

// SetNarrowed notes the constraint of a direct grant, which may be none.
func (tx *Tx) SetNarrowed(id, capability string, c *wire.Constraint) {
	agent := *tx.next.agents.get(id)
	if agent.Narrowed[capability].Key() == c.Key() {
		return
	}
	agent.Narrowed = maps.Collect(maps.All(agent.Narrowed))
	if agent.Narrowed[capability] = c; c == nil {
		delete(agent.Narrowed, capability)
	}
	tx.next.agents.set(tx, id, &agent)
}

// RemoveAgent ends an agent and all that it holds, and returns the record's id.
func (tx *Tx) RemoveAgent(id, reason string) string {
	recordID := tx.record(wire.Record{Type: "agent.revoke", AgentID: id, Detail: wire.RecordDetail{Note: reason}})
	for _, rule := range tx.base.Rules.Of(agentActor(id)) {
		if rule.Origin != policy.FromPolicy {
			tx.setRule(rule.ID, nil)
		}
	}
	tx.cut(id, "", "The owner revoked this agent.")
	for _, card := range tx.base.cards.rows {
		if card.Agent == id {
			tx.next.cards.set(tx, card.ID, nil)
		}
	}
	tx.removeAuthored(id)
	tx.next.agents.set(tx, id, nil)
	return recordID
}

// Enroll redeems a code for a PAT, which ends the agent's earlier PAT and its
// sessions. If that cannot be stored, the code stays good.
func (a *Authority) Enroll(secret string) (wire.Enrollment, error) {
	if !strings.HasPrefix(secret, wire.CodePrefix) {
		return wire.Enrollment{}, wire.Errorf(wire.Malformed,
			`Send {"code":"%s..."} with the one-time code that the owner gave you.`, wire.CodePrefix)
	}
	// Tried on the snapshot first, so that a stranger never holds up the writer.
	if agent, err := a.State().redeemable(secret, a.opts.Now()); err != nil {
		return wire.Enrollment{}, a.badCredential("agent.enroll", agent, err)
	}
	enrollment := wire.Enrollment{PAT: keyring.Credential(wire.PATPrefix)}
	err := a.Widen(func(tx *Tx) error {
		id, err := tx.base.redeemable(secret, tx.now)
		if err != nil {
			return err
		}
		agent := *tx.base.agents.get(id)
		tx.record(wire.Record{Type: "agent.enroll", AgentID: id})
		if agent.PAT != "" {
			tx.cut(id, "", "The agent enrolled again.")
		}
		agent.PAT, agent.EnrolledAt, agent.Code.Used = keyring.Fingerprint(enrollment.PAT), tx.now, true
		tx.next.agents.set(tx, id, &agent)
		enrollment.AgentID = id
		return nil
	})
	if err != nil {
		return wire.Enrollment{}, err
	}
	return enrollment, nil
}

// AgentOfCode returns the agent that a code would enroll, or "".
func (a *Authority) AgentOfCode(secret string) string {
	if agent, err := a.State().redeemable(secret, a.opts.Now()); err == nil {
		return agent
	}
	return ""
}

// redeemable returns the agent whose code secret is, and why it is no good.
func (s *State) redeemable(secret string, now wire.Time) (string, *wire.Error) {
	fingerprint := keyring.Fingerprint(secret)
	for id, agent := range s.agents.rows {
		switch {
		case agent.Code.Fingerprint != fingerprint:
		case agent.Code.Used:
			return id, wire.Errorf(wire.CodeConsumed,
				"This code was already used. Use the PAT that it gave, or ask the owner for a new code.")
		case !now.Before(agent.Code.ExpiresAt):
			return id, wire.Errorf(wire.CodeExpired, "This code has expired. Ask the owner for a new one.")
		default:
			return id, nil
		}
	}
	return "", wire.Errorf(wire.UnknownCode, "This code is not known. Ask the owner for a new one.")
}

func (s *State) agentByPAT(pat string) *Agent {
	fingerprint := keyring.Fingerprint(pat)
	for _, agent := range s.agents.rows {
		if agent.PAT == fingerprint {
			return agent
		}
	}
	return nil
}
