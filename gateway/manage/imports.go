package manage

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"plexus/gateway/audit"
	"plexus/gateway/clients"
	"plexus/gateway/keyring"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

// Launchers installs agents' own commands on this machine. A dir of "" is the usual place.
type Launchers interface {
	// Path says where SetUp would put one, and changes nothing.
	Path(agentID, dir string) (string, error)
	// SetUp leaves it installed, with a working credential.
	SetUp(ctx context.Context, base wire.BaseURL, connected wire.Connected, dir string) error
	// Remove takes it away with its credential.
	Remove(agentID, dir string) error
}

// PreviewImport says what [Manager.Import] would do.
func (m *Manager) PreviewImport(req wire.ImportRequest, sight Sight) (wire.Import, error) {
	isStored := m.isStored
	if sight == Outline {
		isStored = assuming(true)
	}
	p, err := m.planImport(req, isStored)
	if err != nil {
		return wire.Import{}, err
	}
	for _, s := range p.Sources {
		if sight == Outline && s.Existing && len(s.Secrets) > 0 {
			p.Notes = append(p.Notes, fmt.Sprintf("If its secrets are not those of %s, that server becomes a source of its own. The card says which.", s.ID))
		}
	}
	return p.Import, nil
}

// Import moves MCP servers out of clients' configs, and gives each client's agent those that it had.
// It pins the listings of the request, so it starts none of them. The edits are worked out here:
// a request names servers, and supplies no byte of a file.
func (m *Manager) Import(req wire.ImportRequest) (*Change[wire.Import], error) {
	// What ends without a card must not depend on the stored secrets, or a command could guess at them unseen.
	p, err := m.planImport(req, assuming(false))
	if err == nil && len(p.moves) > 0 {
		p, err = m.planImport(req, m.isStored)
	}
	if err != nil {
		return nil, err
	}
	if len(p.moves) == 0 {
		return atOnce(func() (wire.Import, error) { return p.Import, nil }), nil
	}
	terms := p.terms
	for _, agent := range p.agents {
		terms = append(terms, m.connectTerms(agent)...)
		terms = append(terms, fmt.Sprintf("Whoever can run %s acts as %s.", p.launchers[agent.AgentID], agent.AgentID))
	}
	for _, file := range p.Files {
		terms = append(terms, fmt.Sprintf("Back up %s, which then %s.", file.File, file.Change()))
	}
	return &Change[wire.Import]{
		Title: fmt.Sprintf("move %s behind Plexus", plain.Count(len(p.Sources), "MCP server")), Terms: append(terms, p.Notes...),
		Do: func(ctx context.Context) (wire.Import, error) { return p.Import, p.do(context.WithoutCancel(ctx)) },
	}, nil
}

func (p *importPlan) do(ctx context.Context) error {
	m := p.m
	m.Backups.Lock()
	defer m.Backups.Unlock()
	if standing, _ := m.Backups.List(); !sameMoves(standing, p.standing) {
		return importsChanged()
	}
	for _, d := range p.drafts {
		if m.Authority.State().Source(d.ID) != nil {
			return changedMeanwhile(d.ID) // so that rolling back cannot take it for this import's
		}
	}
	edited, err := p.steps(ctx)
	if err == nil {
		return nil
	}
	restored, undone := m.restore(p.moves[:edited])
	failure := m.release(append(undone, p.moves[edited:]...), &restored)
	if failure != nil || len(restored.Problems) > 0 {
		return wire.Errorf(wire.Conflict, "The import failed: %s Not all of it could be taken back, so run plexus import --undo. %s",
			plain.Sentence(errors.Join(err, failure).Error()), strings.Join(restored.Problems, " "))
	}
	return wire.Errorf(wire.Conflict, "The import failed, and all of it was taken back. %s", plain.Sentence(err.Error()))
}

// steps returns how many files it has edited. The backups come first and the edits last, so that
// whatever a crash leaves can be undone, and has every client with its servers.
func (p *importPlan) steps(ctx context.Context) (edited int, err error) {
	m, serial := p.m, 1
	if len(p.standing) > 0 {
		serial += p.standing[0].Serial
	}
	for _, move := range p.moves {
		move.ID, move.Serial, move.NewAgent = keyring.ID("imp_"), serial, m.Authority.State().Agent(move.ClientID) == nil
		if err = move.Try(); err == nil {
			err = m.Backups.Put(move)
		}
		if err != nil {
			return 0, err
		}
	}
	for _, d := range p.drafts {
		if _, err := m.save(ctx, d, "source.add", nil, nothingMore); err != nil {
			return 0, err
		}
	}
	for _, agent := range p.agents {
		connected, err := m.connect(agent)
		if err == nil {
			err = m.Launchers.SetUp(ctx, m.BaseURL, connected, filepath.Dir(p.launchers[agent.AgentID]))
		}
		if err != nil {
			return 0, err
		}
	}
	for i, move := range p.moves {
		if err := move.Do(m.Backups.Put); err != nil {
			return i, err
		}
		m.noteEdit("client.import", move)
	}
	return len(p.moves), nil
}

func (m *Manager) noteEdit(recordType string, move *clients.Move) {
	m.Audit.Note(audit.Batched, &wire.Record{
		Type: recordType, AgentID: move.ClientID, Outcome: wire.OutcomeOK,
		Detail: wire.RecordDetail{Target: move.File, Note: plain.Line(strings.Join(move.Summary().Servers, ", "), 500)},
	})
}

func sameMoves(a, b []*clients.Move) bool {
	return slices.EqualFunc(a, b, func(a, b *clients.Move) bool { return a.ID == b.ID })
}

func importsChanged() error {
	return wire.Errorf(wire.Conflict, "Another import was made or undone meanwhile, so this was not done. Try again.")
}
