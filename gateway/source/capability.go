package source

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/wire"
)

// Capability is one thing that a source offers. It has Run, Plan, Members or Markdown.
type Capability struct {
	// Name follows the source's id and a dot.
	Name, Label, Describe string
	Verbs                 []wire.Verb
	// Input and Output are JSON Schemas.
	Input, Output jsontext.Value
	// Typed says that both schemas were inferred from Go types. They are then
	// known to compile, and results are known to fit.
	Typed bool
	// Transport replaces that of the connector.
	Transport string
	// Definition is set for a capability that is declared rather than built in. Grants
	// are pinned to it, in place of the source's route.
	Definition string

	Target Target
	// Reveals names the sibling that reads what Plan looks at. Why a plan fails
	// says something about that content, so an agent hears it ahead of the
	// owner's approval only if it may call that sibling.
	Reveals string

	// Timeout replaces the gateway's limit on a call.
	Timeout     time.Duration
	LongRunning bool
	// AlwaysAsks demands the owner's approval for each call, opt-in or not.
	AlwaysAsks bool

	// Run does a call. Its result is sent as JSON.
	Run func(ctx context.Context, input jsontext.Value) (any, error)
	// Plan works out a call without changing anything. The gateway plans once for
	// the card and again to act, so what the owner saw is what happens.
	Plan func(ctx context.Context, input jsontext.Value) (*Change[any], error)
	// Check, if not nil, returns the error with which Run would refuse an input out of hand.
	// It spares the owner a card for a call that cannot work.
	Check func(input jsontext.Value) error
	// Aside, if not nil, answers a request about the capability, as Run does a call.
	Aside func(ctx context.Context, aside wire.Aside, input jsontext.Value) (any, error)
	// Release, if not nil, ends what Run keeps between an actor's calls, or anyone's for "". The
	// gateway calls it when it takes access away from someone who has called. It must not block.
	Release func(actor string)
	// Members are the steps of a workflow, which the gateway runs.
	Members []wire.Member
	// Markdown is the text of a skill.
	Markdown string
	// Explains lists the entries that a skill is attached to. Nil means all of its source.
	Explains []string
}

// Target marks the input field that says what a call acts on. Cards and records
// show it, so it must not be content.
type Target struct {
	Field string
	// Action completes "wants to ...": "append to".
	Action string
	// IsFolder is set where the field names a folder rather than a file in one.
	IsFolder bool
	// MayBeFolder is set where it names either.
	MayBeFolder bool
	// IsList is set where it names a list or a calendar, which has no path.
	IsList bool
}

// Change is a planned write.
type Change[Out any] struct {
	// Target is what it really reaches, links followed.
	Target string
	// Basis is a hash of all that the plan depends on. If it differs from that
	// on the card, the write is refused as stale.
	Basis string
	// Show describes the change for the card.
	Show func() Preview
	// Undo is what the source's [Undoer] needs, or nil if there is no way back.
	Undo []byte
	// Apply makes the change. It returns [ErrStale] if the basis no longer holds.
	Apply func(ctx context.Context) (Out, error)
}

// Preview is a [Change] in words.
type Preview struct {
	// Action replaces that of the [Target] where it can say more: "create".
	Action string
	// Size measures the change for a banner: "+3 −1 lines".
	Size string
	// Gist is what is added or changed, in a few words for a banner. It is content,
	// so it is stored with the card's input and shown only to the owner.
	Gist string
	Diff string
	// Note says what the diff cannot.
	Note string
}

// Read declares a capability that changes nothing.
func Read[In, Out any](name, describe string, run func(context.Context, In) (Out, error)) Capability {
	return running(wire.Read, name, describe, run)
}

// Execute declares a capability that runs code.
func Execute[In, Out any](name, describe string, run func(context.Context, In) (Out, error)) Capability {
	return running(wire.Execute, name, describe, run)
}

// Write declares a capability that changes data.
func Write[In, Out any](name, describe string, plan func(context.Context, In) (*Change[Out], error)) Capability {
	c := typed[In, Out](wire.Write, name, describe)
	c.Plan = decoding(func(ctx context.Context, in In) (*Change[any], error) {
		change, err := plan(ctx, in)
		if err != nil {
			return nil, err
		}
		return &Change[any]{
			Target: change.Target, Basis: change.Basis, Show: change.Show, Undo: change.Undo,
			Apply: func(ctx context.Context) (any, error) { return change.Apply(ctx) },
		}, nil
	})
	return c
}

// Skill declares guidance that is attached to all of the source's capabilities.
func Skill(name, describe, markdown string) Capability {
	return Capability{Name: name, Describe: describe, Markdown: markdown}
}

// Titled returns c with a short label for people.
func (c Capability) Titled(label string) Capability {
	c.Label = label
	return c
}

// On returns c with its target marked.
func (c Capability) On(target Target) Capability {
	c.Target = target
	return c
}

// Revealing returns c with its Reveals set.
func (c Capability) Revealing(sibling string) Capability {
	c.Reveals = sibling
	return c
}

func running[In, Out any](verb wire.Verb, name, describe string, run func(context.Context, In) (Out, error)) Capability {
	c := typed[In, Out](verb, name, describe)
	c.Run = decoding(func(ctx context.Context, in In) (any, error) { return run(ctx, in) })
	return c
}

func typed[In, Out any](verb wire.Verb, name, describe string) Capability {
	return Capability{
		Name: name, Describe: describe, Verbs: []wire.Verb{verb},
		Input: schemaFor[In](), Output: schemaFor[Out](), Typed: true,
	}
}

func decoding[In, Out any](f func(context.Context, In) (Out, error)) func(context.Context, jsontext.Value) (Out, error) {
	return func(ctx context.Context, input jsontext.Value) (Out, error) {
		var in In
		if err := wire.Decode(input, &in); err != nil {
			// A schema admits a few numbers that a Go integer does not, such as 1e30.
			var none Out
			return none, wire.Errorf(wire.SchemaValidation, "The input does not fit: %v.", err).Because(wire.ReasonInvalidArguments)
		}
		return f(ctx, in)
	}
}
