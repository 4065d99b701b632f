package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"plexus/gateway/client"
	"plexus/gateway/wire"
)

func (c *cli) pending() *cobra.Command {
	var watch bool
	cmd := &cobra.Command{
		Use:   "pending [ID]",
		Short: "Show the requests that wait for you, or answer them as they come",
		Long: `Show the requests that wait for you, each with what it would change.

With --watch it stays open. On a terminal it asks you about each request in turn;
otherwise it prints each as it comes.`,
		Example: "  plexus pending\n  plexus pending --watch\n  plexus pending --watch --json | my-notifier",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: byPosition(cardNames, cobra.NoFileCompletions),
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, args []string) error {
			switch {
			case watch && len(args) > 0:
				return usageError("--watch takes no id")
			case watch:
				return c.watch(ctx, owner)
			case len(args) > 0:
				card, err := owner.Card(ctx, args[0])
				return show(c, card, err, func() { c.showWithCommands(owner, card) })
			}
			return c.listCards(ctx, owner)
		}),
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "stay open, and answer requests as they come")
	return cmd
}

func (c *cli) listCards(ctx context.Context, owner client.Owner) error {
	brief, err := owner.Pending(ctx)
	var whole wire.Cards
	var unreadable error
	for _, listed := range brief.Pending {
		switch card, err := owner.Card(ctx, listed.PendingID); {
		case err == nil:
			whole.Pending = append(whole.Pending, card)
		case !wire.HasCode(err, wire.NotFound): // one that was settled meanwhile
			unreadable = errors.Join(unreadable, errors.New(listed.PendingID+": "+err.Error()))
		}
	}
	return errors.Join(unreadable, show(c, whole, err, func() {
		if len(brief.Pending) == 0 {
			c.say("Nothing is waiting for you.")
		}
		for i, card := range whole.Pending {
			if i > 0 {
				c.say("")
			}
			c.showWithCommands(owner, card)
		}
	}))
}

func (s *screen) showWithCommands(owner client.Owner, card wire.Card) {
	s.showCard(card)
	if !owner.HasKey() {
		s.say("See all of it, and allow it, in the Plexus app. Or: plexus deny %s", card.PendingID)
		return
	}
	choices, width := choicesFor(card), 0
	for _, ch := range choices {
		width = max(width, len(commandFor(card.PendingID, ch.Answer)))
	}
	for _, ch := range choices {
		s.say("%-*s  # %s", width, commandFor(card.PendingID, ch.Answer), ch.Words)
	}
}

// The commands that answer always name their card: "the one that waits" could be
// another by the time that the command runs.
func (c *cli) answering(cmd *cobra.Command, answer func() wire.Answer) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cobra.ExactArgs(1), byPosition(cardNames, cobra.NoFileCompletions)
	cmd.RunE = c.asOwner(func(ctx context.Context, owner client.Owner, args []string) error {
		answered, err := owner.Answer(ctx, args[0], answer())
		return show(c, answered, err, func() { c.showAnswered(answered) })
	})
	return cmd
}

func (c *cli) approve() *cobra.Command {
	var once bool
	answer := wire.Answer{Action: wire.ActionApprove}
	cmd := c.answering(&cobra.Command{
		Use:   "approve ID",
		Short: "Allow a request: once, for a while, or for its folder",
		Long: `Allow a request. With no flag, a change is allowed once, exactly as it was shown, and
a read is allowed in its folder for the recommended time.

Beside the Plexus app, this only waits for your answer there.`,
		Example: `  plexus approve pend_4be1a07c93d2f658
  plexus approve pend_4be1a07c93d2f658 --folder --for 1h
  plexus approve pend_4be1a07c93d2f658 --for 1d`,
	}, func() wire.Answer {
		if once {
			answer.TrustWindow = wire.Once
		}
		return answer
	})
	cmd.Flags().BoolVar(&once, "once", false, "allow one call")
	addWindowFlag(cmd, &answer.TrustWindow, "allow calls for this long")
	cmd.Flags().BoolVar(&answer.TakeOffer, "folder", false, "allow such calls only in the request's folder or list")
	cmd.Flags().StringVar(&answer.Confirm, "confirm", "", "with --folder, repeat the `source` to stop the asking for calls that run code")
	cmd.Flags().BoolVar(&answer.Keep, "keep", false, "keep an extension beyond the next restart")
	cmd.Flags().BoolVar(&answer.AcceptVerbs, "accept-verbs", false, "take an extension's word that its programs only read or write")
	addVerbsFlag(cmd, &answer.Verbs)
	cmd.MarkFlagsMutuallyExclusive("once", "for")
	cmd.MarkFlagsMutuallyExclusive("once", "folder")
	return cmd
}

func (c *cli) deny() *cobra.Command {
	answer := wire.Answer{Action: wire.ActionDeny}
	cmd := c.answering(&cobra.Command{
		Use:     "deny ID",
		Short:   "Refuse a request, and say why",
		Example: `  plexus deny pend_4be1a07c93d2f658 --reason "Put it in Drafts."`,
	}, func() wire.Answer { return answer })
	cmd.Flags().StringVar(&answer.Reason, "reason", "", "the `text` that the agent is told")
	cmd.Flags().BoolVar(&answer.Mute, "mute", false, "refuse all that this agent asks for an hour")
	return cmd
}
