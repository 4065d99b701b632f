package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/client"
	"plexus/gateway/wire"
)

// finish shows how a call ended. It waits a while for one that still runs, and saves a
// result that is too large for a reply.
func (l *launcher) finish(ctx context.Context, agent *client.Agent, reply wire.InvokeReply) error {
	switch {
	case reply.Error != nil:
		return &refusalError{reply}
	case reply.Run != nil:
		return l.collect(ctx, agent, reply.Run.RunID)
	case reply.Artifact == nil && l.save == "":
		return l.showResult(reply)
	}
	saved, err := l.saveResult(ctx, agent, reply)
	switch {
	case err != nil && reply.Artifact == nil:
		return errors.Join(fmt.Errorf("the call ran, but its result was not saved (%w), so it is printed", err), l.showResult(reply))
	case err != nil:
		return fmt.Errorf("the call ran, but its result was not saved (%w). Fetch it with: %s result %s", err, l.name, reply.Artifact.ID)
	case l.json:
		return showJSON(struct {
			wire.InvokeReply
			SavedTo string `json:"savedTo"`
		}{reply, saved.Path})
	case l.save == "":
		fmt.Fprintln(os.Stderr, "The result is too large to print, or is not text, so it is in a file.")
	}
	return showJSON(saved)
}

func (l *launcher) saveResult(ctx context.Context, agent *client.Agent, reply wire.InvokeReply) (client.Saved, error) {
	if reply.Artifact != nil {
		return agent.SaveArtifact(ctx, reply.Artifact.ID, l.save)
	}
	output := outputOf(reply)
	if text, err := jsontext.AppendUnquote(nil, output); err == nil {
		return client.Save(bytes.NewReader(text), wire.MediaText, l.save)
	}
	return client.Save(bytes.NewReader(output), wire.MediaJSON, l.save)
}

func (l *launcher) collect(ctx context.Context, agent *client.Agent, runID string) error {
	status, err := agent.RunStatus(ctx, runID, l.patience())
	switch {
	case err != nil:
		return err
	case status.Result == nil:
		return &exitError{exitPending, fmt.Sprintf("It is still running; do not start it again. Wait for it with: %s result %s", l.name, runID)}
	}
	return l.finish(ctx, agent, *status.Result)
}

// result serves the commands result and cancel.
func (l *launcher) result(ctx context.Context, agent *client.Agent, command string, args []string) error {
	switch {
	case len(args) != 1:
		return usagef("Give one id: %s %s ID", l.name, command)
	case command == "cancel":
		status, err := agent.Cancel(ctx, args[0])
		return l.answer(status, err, fmt.Sprintf("%s is no longer running.\n", args[0]))
	case strings.HasPrefix(args[0], wire.ArtifactPrefix):
		saved, err := agent.SaveArtifact(ctx, args[0], l.save)
		if err != nil {
			return err
		}
		return showJSON(saved)
	default:
		return l.collect(ctx, agent, args[0])
	}
}
