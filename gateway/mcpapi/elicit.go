package mcpapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/keyring"
)

// questions holds the params of elicitation/create, or their results, under a server's keys.
type questions = map[string]jsontext.Value

// Why a server gets no answer.
var (
	errNoAnswer  = errors.New("the client gave no answer")
	errCallEnded = errors.New("the call has ended")
)

// label returns a server's question as the client is to get it. It opens with words that
// the server cannot remove, so that it never passes for a card of Plexus's.
func (c *call) label(question jsontext.Value) jsontext.Value {
	message := fmt.Sprintf("[This is the server behind %s asking, not Plexus. No answer here approves anything in Plexus.]\n\n%s",
		c.entry.ID, textOf(field(question, "message")))
	return with(question, member{"message", quote(message)})
}

func isAnswer(result jsontext.Value) bool {
	return slices.Contains([]string{"accept", "decline", "cancel"}, textOf(field(result, "action")))
}

// asker returns the Elicit of a client with a session, which is sent each question as a request.
func (r *request) asker(c *call, ended <-chan struct{}) func(context.Context, questions) (questions, error) {
	return func(ctx context.Context, asked questions) (questions, error) {
		answers := questions{}
		for _, key := range slices.Sorted(maps.Keys(asked)) {
			answer, err := r.ask(ctx, c, c.label(asked[key]), ended)
			if err != nil {
				return nil, err
			}
			answers[key] = answer
		}
		return answers, nil
	}
}

func (r *request) ask(ctx context.Context, c *call, question jsontext.Value, ended <-chan struct{}) (jsontext.Value, error) {
	if textOf(field(question, "mode")) == "url" && field(question, "elicitationId") == nil {
		question = with(question, member{"elicitationId", quote(keyring.ID("ask_"))}) // a newer server has none
	}
	id, arrived, forget := r.session.expect()
	defer forget()
	if !c.relay.send(func(*request) []byte { return with(notification(methodElicit, question), member{"id", id}) }) {
		return nil, errCallEnded
	}
	select {
	case answer := <-arrived:
		switch {
		case c.relay.stopped():
			return nil, errCallEnded
		case !isAnswer(answer.Result):
			return nil, errNoAnswer
		}
		return answer.Result, nil
	case <-ctx.Done():
	case <-ended:
	}
	r.post(notification(methodCancelled, with(nil, member{"requestId", id}))) // so that the form closes
	return nil, errCallEnded
}
