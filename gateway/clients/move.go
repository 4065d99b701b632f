package clients

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"plexus/gateway/wire"
)

// Move is what one import does to one file, with all that undoing it takes. It holds secrets.
type Move struct {
	ID string `json:"id"`
	// Serial is higher for a later import.
	Serial   int    `json:"serial"`
	ClientID string `json:"client"`
	File     string `json:"file"`
	// Launcher is set for a user's config, which gets the entry for Plexus.
	Launcher string  `json:"launcher,omitzero"`
	Servers  []Moved `json:"servers"`
	// NewAgent is set if the import made the client's agent.
	NewAgent bool `json:"newAgent,omitzero"`

	// Before is the file as it was, or nil if there was none, and After a digest of what it became.
	Before []byte `json:"before,omitzero"`
	After  string `json:"after"`
	// Entered is set if it had no entry for Plexus before.
	Entered bool `json:"entered,omitzero"`
}

// Moved is a server that left a file.
type Moved struct {
	wire.ServerPlace
	Source string `json:"source"`
	// Route is a digest of the source's stored route, if an import added the source.
	Route string `json:"route,omitzero"`
	// Given lists the capabilities that the client's agent gained.
	Given []string `json:"given"`
	// Superseded is set by an undo that finds its name taken. Its source is then all that is left of it.
	Superseded bool `json:"-"`
}

// Check refuses a place that could not be one of its client's, or not beside the others. Places come in requests.
func Check(place wire.ServerPlace, others []wire.ServerPlace) (*Client, error) {
	c := Find(place.ClientID)
	if c == nil {
		return nil, fmt.Errorf("the client %.40q is not one of %q", place.ClientID, IDs())
	}
	for _, path := range []string{place.File, place.Config} {
		if !filepath.IsAbs(path) || !slices.Contains(c.fileNames, filepath.Base(path)) {
			return nil, fmt.Errorf("%.200q is not the full path of a config of %s", path, c.Label)
		}
	}
	ofUser := place.File == place.Config && (place.Project == "" || c.projectsKey != "")
	if !ofUser && (place.Project == "" || place.File == place.Config || place.File != filepath.Join(place.Project, c.projectFile)) {
		return nil, fmt.Errorf("%s is neither the user's config nor the project's", place.File)
	}
	for _, other := range others {
		if other == place || (other.ClientID != c.ID && (other.File == place.File || other.Config == place.Config)) {
			return nil, fmt.Errorf("%s is named twice", place.File)
		}
	}
	return c, nil
}

// Reach says how moving a server widens or narrows who has it. An agent is one for all of its client.
func Reach(place wire.ServerPlace) (notes []string) {
	label := Find(place.ClientID).Label
	if profile := filepath.Dir(place.File); place.Project != "" {
		notes = append(notes, fmt.Sprintf("Only the project %s had %s. %s will have it in every project.", place.Project, place.Name, label))
	} else if place.ClientID == vscode.ID && filepath.Base(filepath.Dir(profile)) == "profiles" {
		notes = append(notes, fmt.Sprintf("The profile %s had %s. %s will have it in every profile that has Plexus.", filepath.Base(profile), place.Name, label))
	} else if profiles, _ := os.ReadDir(filepath.Join(profile, "profiles")); place.ClientID == vscode.ID && len(profiles) > 0 {
		notes = append(notes, fmt.Sprintf("The default profile had %s. %s will have it in every profile that has Plexus.", place.Name, label))
	}
	if place.File != place.Config {
		notes = append(notes, fmt.Sprintf("Whoever else uses %s loses %s.", place.File, place.Name))
	}
	return notes
}

// Adding returns moves with one more server. A user's config comes before its projects' files,
// so that the client has Plexus before it loses anything.
func Adding(moves []*Move, server Moved, launcher string) []*Move {
	of := func(file, launcher string) *Move {
		i := slices.IndexFunc(moves, func(m *Move) bool { return m.File == file })
		if i < 0 {
			i, moves = len(moves), append(moves, &Move{ClientID: server.ClientID, File: file, Launcher: launcher})
		}
		return moves[i]
	}
	of(server.Config, launcher)
	move := of(server.File, "")
	move.Servers = append(move.Servers, server)
	return moves
}

// ServersOf returns the servers of all the moves.
func ServersOf(moves []*Move) (servers []Moved) {
	for _, m := range moves {
		servers = append(servers, m.Servers...)
	}
	return servers
}

// Summary is what of a move may be shown.
func (m *Move) Summary() wire.ImportedFile {
	file := wire.ImportedFile{ClientID: m.ClientID, File: m.File, Launcher: m.Launcher}
	for _, s := range m.Servers {
		file.Servers = append(file.Servers, s.Name)
	}
	return file
}

// Client returns the client whose file it is.
func (m *Move) Client() *Client { return Find(m.ClientID) }

func (m *Move) pathOf(s Moved) []string { return append(m.Client().sectionOf(s.ServerPlace), s.Name) }

// edit returns the file without the servers, and notes how to get back.
func (m *Move) edit(old []byte) ([]byte, error) {
	doc, err := parse(m.Client().syntax, old)
	if err == nil && m.Launcher != "" {
		m.Entered, err = m.Client().enter(doc, m.File, m.Launcher)
	}
	if err != nil {
		return nil, err
	}
	for _, s := range m.Servers {
		if entry := treeAt(doc.tree, m.pathOf(s)...); entry == nil || digest(entry) != s.Digest {
			return nil, fmt.Errorf("its server %.60q has changed meanwhile; import again", s.Name)
		}
		doc.cut(m.pathOf(s))
	}
	edited, err := doc.bytes()
	m.Before, m.After = old, digest(edited)
	return edited, err
}

// Try works the edit out, and writes nothing.
func (m *Move) Try() error { return try(m.File, m.edit) }

// Do edits the file, each time after backUp has kept the move as it then is.
func (m *Move) Do(backUp func(*Move) error) error {
	return update(m.File, func(old []byte) ([]byte, error) {
		edited, err := m.edit(old)
		if err == nil {
			err = backUp(m)
		}
		return edited, err
	})
}

// ErrFolderGone reports a file that has no place to be restored to.
var ErrFolderGone = errors.New("its folder is gone; make that again, and repeat the undo")

// Undo gives the file its servers back. It may be repeated, and may follow a move that was cut off.
// With stayConnected, the entry for Plexus that the move added is left, if it is still there.
func (m *Move) Undo(stayConnected bool) (restored wire.RestoredFile, err error) {
	stayConnected = stayConnected && m.Entered && m.Client().LauncherDir(m.File) != ""
	err = update(m.File, func(now []byte) ([]byte, error) {
		restored = wire.RestoredFile{ImportedFile: m.Summary(), Connected: stayConnected}
		switch unchanged := same(now, m.Before) || digest(now) == m.After || m.onlyDisconnected(now); {
		case unchanged && stayConnected:
			return m.Client().entering(m.File, m.Launcher)(m.Before)
		case unchanged:
			restored.Exact = true
			return m.Before, nil
		case !exists(filepath.Dir(m.File)):
			return nil, ErrFolderGone
		}
		return m.merge(now, &restored)
	})
	for i, s := range m.Servers {
		m.Servers[i].Superseded = slices.Contains(restored.Superseded, s.Name)
	}
	return restored, err
}

// onlyDisconnected reports whether all that has happened to the file since is that it lost the entry that the move gave it.
func (m *Move) onlyDisconnected(now []byte) bool {
	again := *m
	after, err := again.edit(m.Before)
	if err == nil && m.Entered {
		after, err = m.Client().leaving(after)
	}
	return err == nil && same(now, after)
}

// merge puts the servers back into a file that has changed since.
func (m *Move) merge(now []byte, restored *wire.RestoredFile) ([]byte, error) {
	doc, err := parse(m.Client().syntax, now)
	if err != nil {
		return nil, err
	}
	before, err := parse(m.Client().syntax, m.Before)
	if err != nil {
		return nil, err
	}
	for _, s := range m.Servers {
		path := m.pathOf(s)
		if entry, later := treeAt(before.tree, path...), at(doc.tree, path...); later == nil {
			doc.add(path, entry, before.cut(path))
		} else if digest(later) != s.Digest {
			restored.Superseded = append(restored.Superseded, s.Name)
		}
	}
	if m.Entered && !restored.Connected {
		m.Client().leave(doc)
	}
	return doc.bytes()
}
