package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"plexus/bridges/workspace"
	"plexus/gateway/client"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

// story is the demo's script. It plays both the agent and, with no prompt, the owner.
type story struct {
	*screen
	prompt *prompt
	owner  client.Owner
	agent  *client.Agent
	notes  string
	// note is the file that the agent reads, if it finds one.
	note string
}

type scene struct {
	title string
	play  func(context.Context) error
}

func (s *story) scenes() []scene {
	return []scene{
		{"The owner connects an agent, and it enrolls", s.enroll},
		{"The agent lists, reads and searches, without asking", s.browse},
		{"Its write waits for the owner", s.write},
		{"The record shows it all", s.record},
		{"Revoke-all stops it", s.revokeAll},
	}
}

// call makes one call as the agent.
func call[Out, In any](ctx context.Context, s *story, id string, in In) (out Out, err error) {
	req := wire.InvokeRequest{ID: id, Purpose: "Keep track of what I have read."}
	if req.Input, err = json.Marshal(in); err != nil {
		return out, err
	}
	reply, err := s.agent.Invoke(ctx, req)
	if err != nil {
		return out, err
	}
	err = json.Unmarshal(reply.Output, &out)
	return out, err
}

func (s *story) enroll(ctx context.Context) error {
	connected, err := s.owner.Connect(ctx, wire.ConnectRequest{AgentID: "helper", Capabilities: []string{
		notesSource + ".list", notesSource + ".read", notesSource + ".search", scratchSource + ".append",
	}})
	if err != nil {
		return err
	}
	credential, err := client.Enroll(ctx, s.owner.URL, connected.Code)
	s.agent = &client.Agent{Credential: credential, Name: "plexus demo"}
	s.say("helper may read %s, and ask to append in a scratch folder.", s.notes)
	s.showGranted(connected.Granted)
	s.say("  asks first: %s", join(connected.Skipped, ", "))
	return err
}

const shownLines = 5

func (s *story) browse(ctx context.Context) error {
	if err := s.findNote(ctx); err != nil || s.note == "" {
		return err
	}
	s.sayIn(faint, "helper: workspace.read %q", s.note)
	file, err := call[workspace.File](ctx, s, notesSource+".read", workspace.ReadInput{Path: s.note, MaxBytes: 4096})
	if _, refused := errors.AsType[*wire.Error](err); refused || file.Encoding != "" {
		s.say("  It cannot be read as text.")
		return nil
	}
	lines := slices.Collect(strings.Lines(file.Content))
	for _, line := range lines[:min(len(lines), shownLines)] {
		s.say("  │ %s", plain.Line(line, 100))
	}
	words := strings.FieldsFunc(file.Content, func(r rune) bool { return !unicode.IsLetter(r) })
	if err != nil || len(words) == 0 {
		return err
	}
	word := slices.MaxFunc(words, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	word = fmt.Sprintf("%.24s", word)
	s.sayIn(faint, "helper: workspace.search %q", word)
	found, err := call[workspace.Matches](ctx, s, notesSource+".search", workspace.SearchInput{Query: word, Limit: shownLines})
	for _, hit := range found.Hits {
		s.say("  %s:%d  %s", plain.Path(hit.RelativePath, 50), hit.Line, plain.Line(hit.Snippet, 70))
	}
	return err
}

// findNote lists the top folder, and then others until it sees a note.
func (s *story) findNote(ctx context.Context) error {
	const mostFolders = 20
	queue := []string{""}
	for i := 0; i < min(len(queue), mostFolders) && s.note == ""; i++ {
		dir, err := call[workspace.Dir](ctx, s, notesSource+".list", workspace.ListInput{Path: queue[i]})
		if err != nil && i == 0 {
			return err
		}
		var names []string
		for _, e := range dir.Entries {
			isNote := slices.Contains([]string{".md", ".txt"}, strings.ToLower(path.Ext(e.Name)))
			if e.Kind == "dir" {
				queue, e.Name = append(queue, e.RelativePath), e.Name+"/"
			} else if isNote && !e.CloudOnly {
				s.note = cmp.Or(s.note, e.RelativePath)
			}
			names = append(names, e.Name)
		}
		if i == 0 {
			s.sayIn(faint, "helper: workspace.list")
			s.say("  %s", plain.Line(cmp.Or(join(names, ", "), "(empty)"), 200))
		}
	}
	if s.note == "" {
		s.say("It finds no .md or .txt file near the top, so it reads nothing.")
	}
	return nil
}

func (s *story) write(ctx context.Context) error {
	entry := workspace.WriteInput{Path: demoLog, Content: "- Read " + cmp.Or(s.note, "nothing yet") + "\n"}
	s.sayIn(faint, "helper: scratch.append %q", demoLog)
	_, err := call[workspace.Written](ctx, s, scratchSource+".append", entry)
	waiting, ok := errors.AsType[*wire.Error](err)
	if !ok || waiting.Code != wire.ApprovalRequired {
		return errors.Join(errors.New("the write did not wait"), err)
	}
	s.say("Nothing is written yet. The owner sees:\n")
	if err := s.answer(ctx, waiting.PendingID); err != nil {
		return err
	}
	s.sayIn(faint, "\nhelper: repeats its call")
	written, err := call[workspace.Written](ctx, s, scratchSource+".append", entry)
	switch {
	case wire.HasReason(err, wire.ReasonDenied):
		s.say("  %v", err)
	case err != nil:
		return err
	default:
		s.say("  Written: %s now has %d bytes. \"plexus undo\" would take that back.", written.RelativePath, written.Bytes)
	}
	return nil
}

func (s *story) answer(ctx context.Context, pendingID string) error {
	card, err := s.owner.Card(ctx, pendingID)
	if err != nil {
		return err
	}
	answer := wire.Answer{Action: wire.ActionApprove, TrustWindow: wire.Once}
	if s.prompt == nil {
		s.showCard(card)
		s.say("There is no terminal to ask at, so the demo answers: allow once.")
	} else if answer, err = s.prompt.decide(ctx, card, nil); err != nil {
		return err
	}
	answered, err := s.owner.Answer(ctx, pendingID, answer)
	if err == nil {
		s.showAnswered(answered)
	}
	return err
}

func (s *story) record(ctx context.Context) error {
	const rows = 8
	records, _, err := activity(ctx, s.owner, url.Values{}, rows)
	if err != nil {
		return err
	}
	s.showRecords(records)
	report, err := s.owner.VerifyAudit(ctx)
	if err != nil || !report.OK {
		return errors.Join(errors.New("the record does not verify"), err)
	}
	s.say("Its hash chain is whole over %s.", plain.Count(report.Records, "record"))
	return nil
}

func (s *story) revokeAll(ctx context.Context) error {
	s.sayIn(faint, "owner: plexus revoke-all")
	if _, err := s.owner.RevokeAll(ctx); err != nil {
		return err
	}
	s.sayIn(faint, "helper: workspace.list")
	_, err := call[workspace.Dir](ctx, s, notesSource+".list", workspace.ListInput{})
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return errors.Join(errors.New("the call was not refused"), err)
	}
	s.say("  Refused (%s). Its session and its grants are gone, so even a listing needs the owner.", refusal.Code)
	return nil
}
