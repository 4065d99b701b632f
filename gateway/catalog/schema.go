package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"plexus/gateway/input"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

type schema = jsonschema.Schema

// compile returns nil for no schema. A $ref may point only inside the schema:
// the library's default loader would read local files.
func compile(text jsontext.Value) (*schema, error) {
	if len(text) == 0 {
		return nil, nil
	}
	document, err := input.Tree(text)
	if err != nil {
		return nil, err
	}
	const name = "plexus:///schema"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}

// ParseInput reads a call's input and checks it against e's schema.
func (e *Entry) ParseInput(raw jsontext.Value) (*input.Value, error) {
	in, err := input.Parse(raw)
	if err == nil {
		err = validate(e.input, in.Tree())
	}
	if err != nil {
		return nil, wire.Errorf(wire.SchemaValidation, "The input does not fit %s: %v. See io.input in the manifest.", e.ID, err).
			Because(wire.ReasonInvalidArguments)
	}
	return in, nil
}

// CheckOutput checks a result against e's schema.
func (e *Entry) CheckOutput(raw jsontext.Value) error {
	if e.Capability.Typed || len(e.Capability.Output) == 0 {
		return nil
	}
	tree, err := input.Tree(raw)
	if err != nil {
		return err
	}
	return validate(e.output, tree)
}

// CheckConstraint reports a constraint on a field that e's input cannot have.
// Such a constraint would admit nothing, which is never what was meant.
func (e *Entry) CheckConstraint(c *wire.Constraint) error {
	s, err := e.input()
	if err != nil || s == nil || s.AdditionalProperties != false || len(s.PatternProperties) > 0 {
		return err
	}
	for _, field := range c.Fields() {
		if top, _, _ := strings.Cut(field, "."); s.Properties[top] == nil {
			return fmt.Errorf("%s has no input field %.60q; it has %q", e.ID, field, slices.Sorted(maps.Keys(s.Properties)))
		}
	}
	return nil
}

func validate(compiled func() (*schema, error), tree any) error {
	s, err := compiled()
	if err != nil || s == nil {
		return err
	}
	err = s.Validate(tree)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		problems := describe(failure, message.NewPrinter(language.English), nil)
		slices.Sort(problems)
		return errors.New(strings.Join(problems, "; "))
	}
	return err
}

// describe lists the first few faults, each with its place.
func describe(failure *jsonschema.ValidationError, printer *message.Printer, problems []string) []string {
	const maxProblems, maxLength = 5, 200
	if len(failure.Causes) == 0 {
		problem := failure.ErrorKind.LocalizedString(printer)
		if short, ok := failure.ErrorKind.(*kind.MinLength); ok && short.Got == 0 {
			problem = "must not be empty"
		}
		if len(failure.InstanceLocation) > 0 {
			problem = strings.Join(failure.InstanceLocation, ".") + ": " + problem
		}
		return append(problems, plain.Line(problem, maxLength))
	}
	for _, cause := range failure.Causes {
		if len(problems) < maxProblems {
			problems = describe(cause, printer, problems)
		}
	}
	return problems
}
