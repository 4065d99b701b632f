package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"plexus/gateway/wire"
)

// prompt asks the owner at a terminal.
type prompt struct {
	*screen
	// lines is closed at the end of the input.
	lines chan string
}

// newPrompt returns nil unless a person is at both ends.
func newPrompt(s *screen) *prompt {
	if !s.terminal || !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	p := &prompt{screen: s, lines: make(chan string)}
	go func() {
		defer close(p.lines)
		for in := bufio.NewScanner(os.Stdin); in.Scan(); {
			p.lines <- in.Text()
		}
	}()
	return p
}

// errWithdrawn reports a question that stopped mattering before it was answered.
var errWithdrawn = errors.New("the request is no longer waiting")

// ask returns a line that was typed after the question was shown, and none from
// before: that was meant for something else.
func (p *prompt) ask(ctx context.Context, question string, withdrawn <-chan struct{}) (string, error) {
	if err := discardTypedInput(int(os.Stdin.Fd())); err != nil {
		return "", err
	}
	for stale := true; stale; {
		select {
		case _, stale = <-p.lines:
		default:
			stale = false
		}
	}
	p.write(question + " ")
	select {
	case line, open := <-p.lines:
		if open {
			return strings.TrimSpace(line), nil
		}
		p.write("\n")
		return "", io.EOF
	case <-withdrawn:
		p.write("\n")
		return "", errWithdrawn
	case <-ctx.Done():
		p.write("\n")
		return "", ctx.Err()
	}
}

// decide shows a card and returns the owner's answer to it.
func (p *prompt) decide(ctx context.Context, card wire.Card, withdrawn <-chan struct{}) (wire.Answer, error) {
	p.showCard(card)
	if card.Preview != nil && strings.Count(card.Preview.Diff, "\n") > longDiff {
		p.sayIn(bold, "%s", card.PendingNarration[0].Summary) // it has scrolled away
	}
	choices := choicesFor(card)
	var keys []string
	for _, ch := range choices {
		p.say("  %s  %s", keyOf[ch.Kind], ch.Words)
		keys = append(keys, keyOf[ch.Kind])
	}
	for {
		typed, err := p.ask(ctx, "Your answer ["+join(keys, "/")+"]:", withdrawn)
		if err != nil {
			return wire.Answer{}, err
		}
		i := slices.Index(keys, spelledOut.Replace(strings.ToLower(typed)))
		if i < 0 {
			continue
		}
		answer := choices[i].Answer
		if answer.Action == wire.ActionDeny {
			answer.Reason, err = p.ask(ctx, "A reason for the agent, or just Enter:", withdrawn)
		}
		if errors.Is(err, io.EOF) {
			return answer, nil // the denial stands without a reason
		}
		return answer, err
	}
}

const longDiff = 15

var spelledOut = strings.NewReplacer("yes", "y", "no", "n")
